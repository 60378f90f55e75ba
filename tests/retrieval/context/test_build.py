from itertools import product

import pytest
from django.core.management import call_command

from memories.models import QueueName
from memories.text.script import Language
from memories.text.tokens import count_tokens
from retrieval.context.wording import WORDINGS
from retrieval.models import LoggedRecall
from retrieval.usage.metrics import recall_metrics
from retrieval.usage.rollups import Window
from tests.support.hub import run_jobs

JANUARY, APRIL, JUNE = "2025-01-10T12:00:00Z", "2025-04-10T12:00:00Z", "2025-06-10T12:00:00Z"
PLACES = ["地铁站", "办公室", "公园", "机场", "图书馆", "体育馆", "银行", "商场", "医院门口", "小区"]
EVENTS = ["人很多", "在装修", "停电了", "下起了雨", "有人唱歌", "换了招牌", "很安静", "在排队", "网络很慢", "有个展览"]
CHATTER = [f"{day}{place}{event}。" for day, place, event in product(["今天", "刚才"], PLACES, EVENTS)]


def context(hub, query, subject="ada", **options):
    return hub.post("/context", {"subject": subject, "query": query, **options})


def items(reply):
    return [line for line in reply["context"].splitlines() if line.startswith("- ")]


def offered_as_current(reply):
    return "\n".join(line for line in items(reply) if "[outdated]" not in line)


def chatter(hub):
    hub.send(messages=[{"role": "user", "content": line} for line in CHATTER], observed_at=APRIL)
    run_jobs(QueueName.EPISODES)


@pytest.mark.parametrize(
    ("allergy", "nut", "cat", "breed"),
    [
        ("我对核桃过敏", "核桃", "我养了一只布偶猫", "布偶"),
        ("I have an allergy to peanuts", "peanuts", "I have a ragdoll cat", "ragdoll"),
    ],
)
def test_old_facts_reach_the_block_past_months_of_chatter_in_either_language(hub, allergy, nut, cat, breed):
    hub.say(allergy, cat, at=JANUARY)
    chatter(hub)
    for language, dinner, shedding in (
        (Language.ZH, "给我推荐一个晚饭食谱", "我家猫最近掉毛厉害怎么办"),
        (Language.EN, "Recommend a recipe for dinner", "My cat is shedding a lot lately, what can I do?"),
    ):
        reply = context(hub, dinner, now=APRIL)
        assert nut in items(reply)[0]
        assert WORDINGS[language].instruction in reply["context"]
        assert breed in context(hub, shedding, now=APRIL)["context"]


def test_safety_and_pinned_facts_are_there_whatever_is_asked_until_forgotten(hub):
    safety = hub.state("I take warfarin.", type="safety")["memory_id"]
    pinned = hub.state("Call me Captain.")["memory_id"]
    hub.state("I keep bees.")
    hub.call("PATCH", f"/memories/{pinned}", {"pinned": True})
    for options in ({}, {"kinds": ["episodic"], "limit": 1}):
        assert [memory["id"] for memory in context(hub, "thanks", **options)["memories"]] == [safety, pinned]
    assert recall_metrics(hub.project, Window.HOUR).total.relevance.value is None
    hub.post(f"/memories/{safety}/forget")
    assert "warfarin" not in context(hub, "Which medicine do I take?")["context"]


def test_a_replaced_value_is_never_offered_as_current(hub):
    hub.say("I work at Fenwick Dairy.", at=JANUARY, session="chat")
    hub.say("I now work at Osprey Print.", at=JUNE, session="chat")
    today = context(hub, "Where do I work?", session="chat")
    assert "Osprey" in items(today)[0]
    assert "Fenwick" not in offered_as_current(today)
    then = context(hub, "Where do I work?", session="chat", as_of=APRIL)
    assert "Fenwick" in offered_as_current(then)
    assert "Osprey" not in then["context"]
    assert "2025-04-10" in then["context"]


def test_a_consolidated_habit_that_changed_is_not_offered_as_current(hub):
    for month in (1, 2, 3):
        hub.say("We deploy on Tuesdays.", at=f"2025-0{month}-10T12:00:00Z", session=f"chat{month}")
    call_command("maintain")
    hub.say("We now deploy on Thursdays instead.", at=JUNE, session="chat4")
    for session in ("chat1", "chat4"):
        current = offered_as_current(context(hub, "Which day do we deploy?", session=session))
        assert "Thursday" in current
        assert "Tuesday" not in current


def test_a_disputed_fact_names_the_conflicting_memory(hub):
    hub.state("I am allergic to peanuts.", type="safety", at=JANUARY)
    hub.state("I am not allergic to peanuts.", type="safety", at=JUNE)
    block = context(hub, "Suggest a snack")["context"]
    assert '[disputed by "I am not allergic to peanuts."] "I am allergic to peanuts."' in block


def test_the_session_summary_closes_the_block(hub):
    hub.say(*CHATTER[:60], session="chat")
    (summary,) = hub.memories(kind="summary")
    reply = context(hub, "What was going on at the airport?", session="chat")
    assert reply["context"].splitlines()[-3] == "This session so far:"
    assert summary["text"][:8] in items(reply)[-1]


def test_the_reply_and_the_log_hold_only_what_fitted(hub):
    hub.send(messages=[{"role": "user", "content": f"The bees of hive {n} swarmed at noon."} for n in range(10)])
    run_jobs(QueueName.EPISODES)
    reply = context(hub, "When did the bees swarm?", max_tokens=140)
    assert 0 < len(reply["memories"]) == len(items(reply)) < 10
    assert reply["tokens"] == count_tokens(reply["context"]) <= 140
    logged = LoggedRecall.objects.get()
    assert (str(logged.pk), logged.returned, logged.tokens) == (reply["recall_id"], len(items(reply)), reply["tokens"])


def test_an_unknown_subject_gets_an_empty_block(hub):
    reply = context(hub, "Where do I work?", "nobody")
    assert (reply["context"], reply["tokens"], reply["memories"], reply["omitted"]) == ("", 0, [], [])


@pytest.mark.parametrize("max_tokens", [0, -1, 10**9, "800", 1.5, None])
def test_a_bad_budget_is_refused_by_name(hub, max_tokens):
    response = hub.request("POST", "/context", {"subject": "ada", "query": "tea", "max_tokens": max_tokens})
    assert response.status_code == 422
    assert "max_tokens" in response.text


@pytest.mark.parametrize("kind", ["semantic", "episodic"])
def test_an_edited_memory_keeps_the_date_when_it_was_said(hub, kind):
    if kind == "semantic":
        hub.state("The kiln stands in the shed.", at=JANUARY)
    else:
        hub.observe(text="The kiln stands in the shed.", observed_at=JANUARY)
    (memory,) = hub.memories(kind=kind)
    hub.call("PATCH", f"/memories/{memory['id']}", {"text": "The kiln stands in the barn."})

    (line,) = items(context(hub, "Where does the kiln stand?"))
    assert "barn" in line and "2025-01-10" in line
