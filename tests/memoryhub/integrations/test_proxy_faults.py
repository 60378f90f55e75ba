"""With the web server in this process, where a fault can be injected and the connection pool seen."""

import openai
import pytest
from django.db import OperationalError, connection

from memories.keys import create_key
from memoryhub.integrations.proxy import turn
from memoryhub.integrations.proxy.answer import Answer
from tests.live import free_port, wait_until
from tests.memoryhub.integrations.upstream import Pause, ScriptedUpstream, event

MESSAGES = [{"role": "user", "content": "I keep bees."}]


@pytest.fixture
def upstream(settings):
    with ScriptedUpstream() as server:
        settings.UPSTREAM_BASE_URL, settings.UPSTREAM_API_KEY = server.url, "upstream-key"
        yield server


@pytest.fixture
def ask(live_server, upstream):
    secret = create_key("orchard")[1]

    def ask(key=secret, **options):
        client = openai.OpenAI(base_url=f"{live_server.url}/openai/v1", api_key=key, max_retries=0)
        return client.chat.completions.with_raw_response.create(model="m", messages=MESSAGES, user="ada", **options)

    return ask


def down(*arguments, **options):
    raise OperationalError("the connection is lost")


def test_the_chat_works_when_recall_and_storing_fail(ask, upstream, monkeypatch, caplog):
    monkeypatch.setattr(turn, "build_context", down)
    monkeypatch.setattr(turn, "observe", down)
    reply = ask()
    assert (reply.parse().choices[0].message.content, reply.headers["X-MemoryHub-Memory"]) == ("Noted.", "failed")
    assert upstream.prompt == MESSAGES
    assert upstream.requests[0].headers["authorization"] == "Bearer upstream-key"
    failures = [record.fields for record in caplog.records if record.name == turn.__name__]
    assert failures == 2 * [{"request_id": reply.headers["X-Request-ID"]}]


def test_with_the_database_down_only_a_key_that_was_lately_admitted_chats_on(ask, monkeypatch):
    unseen = create_key("orchard")[1]
    ask()
    monkeypatch.setattr("memoryhub.api.access.find_key", down)
    assert ask().headers["X-MemoryHub-Memory"] == "failed"
    with pytest.raises(openai.InternalServerError, match="503"):
        ask(unseen)


def test_an_open_stream_holds_no_database_connection(ask, upstream):
    def in_use():
        stats = connection.pool.get_stats()
        return stats["pool_size"] - stats["pool_available"]

    upstream.say("Once", end := Pause())
    stream = ask(stream=True).parse()
    next(stream)
    connection.close()
    assert wait_until(lambda: in_use() == 0, 5)
    end.set()
    assert list(stream) == []


def test_an_upstream_that_is_slow_down_or_not_set_is_named(ask, upstream, settings):
    settings.UPSTREAM_TIMEOUT = 0.05
    upstream.say(Pause())
    for url, cause in [
        (upstream.url, "504.*did not answer in time"),
        (f"http://127.0.0.1:{free_port()}/v1", "502.*ConnectError"),
        ("", "501.*MEMORYHUB_UPSTREAM_BASE_URL"),
    ]:
        settings.UPSTREAM_BASE_URL = url
        with pytest.raises(openai.InternalServerError, match=cause):
            ask()


def test_an_answer_is_put_together_wherever_its_stream_is_cut():
    events = [b": ping\n\n", event({"content": "<think>Hm.</think>蜜"}), event({"content": "蜂"}), b"data: [DONE]\n\n"]
    answer = Answer()
    for byte in b"".join(events).replace(b"\n", b"\r\n"):
        answer.read_events(bytes([byte]))
    assert (answer.text, answer.ended) == ("蜜蜂", True)
