"""The client against a real hub. Faults are injected between the two."""

import asyncio
import time
from datetime import UTC, datetime

import httpx
import pytest
from openai.types.chat import ChatCompletionMessage

from memoryhub_client import ApiError, AsyncMemoryHub, MemoryHub, Unreachable, sync_calls
from memoryhub_client.models import Accepted, Revoked
from memoryhub_client.wire import from_json
from tests.support.live import free_port

LOST = "the hub's answer is lost"
REFUSED = "the connection is refused"
NO_WAIT = "the hub is too busy to wait"


class Faulty(httpx.HTTPTransport):
    """Each fault spoils one request. A response stands for one that a gateway gives in the hub's place."""

    def __init__(self, *faults):
        super().__init__()
        self.faults, self.sent = list(faults), 0

    def handle_request(self, request):
        self.sent += 1
        fault = self.faults.pop(0) if self.faults else None
        if isinstance(fault, httpx.Response):
            return fault
        if fault == REFUSED:
            raise httpx.ConnectError(fault)
        if fault == NO_WAIT:
            request.url = request.url.copy_set_param("wait", 0)
        response = super().handle_request(request)
        if fault == LOST:
            response.close()
            raise httpx.ReadError(fault)
        return response


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(sync_calls, "sleep", (taken := []).append)
    return taken


@pytest.fixture
def through(live_hub, live_key, pauses):
    return lambda transport: MemoryHub(live_hub.url, live_key, transport=transport)


def state(hub, subject, text="I live in Graz."):
    return hub.observe(subject, facts=[{"text": text}], wait=60).candidates[0].memory_id


def test_an_sdks_messages_go_in_and_typed_records_come_out(memoryhub, user):
    answer = ChatCompletionMessage(role="assistant", content="Noted.")
    said_at = datetime(2025, 3, 1, 9, 30, tzinfo=UTC)
    messages = [{"role": "user", "content": "I am allergic to celery."}, answer]

    formed = memoryhub.observe(user, messages=messages, observed_at=said_at, metadata={"via": "邮件"}, wait=60)

    assert (formed.status, formed.observed_at) == ("done", said_at)
    assert "celery" in memoryhub.context(user, "What should I cook?").context
    found = memoryhub.recall([user], "allergies", explain=True)
    assert found.memories[0].evidence[0].observed_at == said_at
    assert found.trace.scores[0].id == found.memories[0].id
    assert memoryhub.give_feedback(found.recall_id, used=[]).used == []
    assert [fact.text for fact in memoryhub.profile(user)["safety"]] == ["I am allergic to celery."]
    assert memoryhub.list_memories(subject=user, metadata={"via": {"in": ["邮件"]}}, observed_after=said_at).items
    assert memoryhub.list_memories(subject=user, metadata={"via": "chat"}).items == []
    assert memoryhub.export(user)["subject"]["name"] == user


def test_the_async_client_waits_and_pages(live_hub, live_key, user):
    facts = [{"text": f"Shelf {number}", "key": f"place-{number}"} for number in range(5)]

    async def use():
        async with AsyncMemoryHub(f"{live_hub.url}/api/v1/", live_key) as hub:
            await hub.observe(user, facts=facts, wait=60)
            return [memory.text async for memory in hub.iter_memories(subject=user, limit=2)]

    assert asyncio.run(use()) == [fact["text"] for fact in facts]


def test_a_subjects_feed_ends_while_others_go_on_writing(through, memoryhub, user):
    class Busy(httpx.HTTPTransport):
        pages = 0

        def handle_request(self, request):
            self.pages += 1
            assert self.pages <= 2
            state(memoryhub, f"not-{user}-{self.pages}")
            return super().handle_request(request)

    memory = state(memoryhub, user)
    assert [change.memory_id for change in through(Busy()).iter_changes(subject=user)] == [memory]


def test_a_null_in_a_policy_patch_is_sent(live_hub):
    hub = MemoryHub(live_hub.url, live_hub.create_key("client-policy", "configure"))
    default = hub.get_policy().ranking.floor

    assert hub.change_policy({"ranking": {"floor": 0.9}}).ranking.floor == 0.9
    assert hub.change_policy({"ranking": {"floor": None}}).ranking.floor == default


def test_a_write_whose_answer_is_lost_is_stored_once(through, memoryhub, user):
    hub = through(faulty := Faulty(LOST, httpx.Response(502), LOST))
    assert isinstance(hub.observe(user, text="The kiln cracked."), Accepted)
    faulty.faults = [LOST]
    hub.observe_batch([{"subject": user, "text": "The kiln is mended."}])

    assert faulty.sent == 6
    assert [each.observations for each in memoryhub.iter_subjects() if each.subject == user] == [2]


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(LOST, Unreachable), (httpx.Response(504), ApiError), (REFUSED, None), (httpx.Response(503), None)],
)
def test_an_edit_is_sent_again_only_if_it_cannot_have_happened(through, memoryhub, user, fault, raised):
    memory, faulty = state(memoryhub, user), Faulty(fault)

    if raised:
        with pytest.raises(raised):
            through(faulty).edit_memory(memory, text="I live in Linz.")
    else:
        assert through(faulty).edit_memory(memory, text="I live in Linz.").revision == 2
    assert faulty.sent == (1 if raised else 2)


def test_pauses_double_or_follow_the_hub_and_the_retries_end(through, pauses, user):
    limited = httpx.Response(429, headers={"Retry-After": "7"}, json={"detail": "Over the limit"})
    with pytest.raises(ApiError, match="Over the limit"):
        through(Faulty(LOST, REFUSED, limited, limited)).recall(user, "anything")

    assert pauses == [pytest.approx(0.25, rel=0.25), pytest.approx(0.5, rel=0.25), 7]


def test_a_wait_goes_on_where_the_hub_answers_early(through, user):
    faulty = Faulty(NO_WAIT)
    lines = [{"role": "user", "content": f"I keep {count} hives of bees."} for count in range(2, 8)]

    assert through(faulty).observe(user, messages=lines, wait=60).status == "done"
    assert faulty.sent == 2


@pytest.mark.parametrize(
    ("text", "cause"), [(" ", "text: must not be empty"), ("half \ud83d", "text: must not contain a lone surrogate")]
)
def test_a_refusal_names_its_cause_and_is_not_repeated(through, user, text, cause):
    with pytest.raises(ApiError) as raised:
        through(faulty := Faulty()).observe(user, text=text)

    assert (raised.value.status, raised.value.detail, faulty.sent) == (422, cause, 1)


def test_no_hub_or_another_program_is_reported_without_a_secret(through, pauses):
    with pytest.raises(Unreachable, match="start it with") as raised:
        MemoryHub(f"http://me:hunter2@127.0.0.1:{free_port()}", "mh_key").get_status()
    assert "hunter2" not in str(raised.value)

    with pytest.raises(Unreachable, match="another program's"):
        through(Faulty(httpx.Response(200, html="<p>It works!</p>"))).get_status()


def test_an_id_cannot_lead_to_another_route(through):
    with pytest.raises(ValueError, match="UUID"):
        through(Faulty()).get_memory("../status")


def test_a_time_with_no_zone_is_local(memoryhub, user, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Shanghai")
        time.tzset()
        formed = memoryhub.observe(user, text="Fired.", observed_at=datetime.fromisoformat("2025-03-01T09:30"), wait=0)
    time.tzset()

    assert formed.observed_at.isoformat() == "2025-03-01T09:30:00+08:00"


@pytest.mark.parametrize(
    ("given", "cause"),
    [({"api_key": ""}, "api_key"), ({"api_key": "mh_a\nb"}, "api_key"), ({"base_url": "localhost:8000"}, "address")],
)
def test_a_bad_key_or_address_is_refused_at_once(monkeypatch, given, cause):
    monkeypatch.setenv("MEMORYHUB_API_KEY", "mh_from_the_environment")

    assert "mh_" not in repr(MemoryHub().connection)
    with pytest.raises(ValueError, match=cause):
        MemoryHub(**given)


def test_a_field_of_a_later_hub_is_passed_over():
    assert from_json(Revoked, {"id": "1", "revoked": True, "by": "key"}) == Revoked("1", True)


def test_the_feed_is_followed_to_its_end_and_resumed(memoryhub, user):
    cursor = memoryhub.list_changes(cursor="latest").next
    formed = [memoryhub.observe(user, event={"crate": number}, wait=60).candidates[0].memory_id for number in range(3)]

    assert [change.memory_id for change in memoryhub.iter_changes(cursor=cursor, subject=user, limit=2)] == formed
    assert memoryhub.list_changes(cursor=memoryhub.list_changes(subject=user).next, subject=user).items == []
