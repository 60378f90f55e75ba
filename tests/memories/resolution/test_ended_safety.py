"""A safety fact that its speaker clearly ends needs no operator, and the block says for a while that it ended."""

from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from memories.history.manual.editing import edit_memory, revert_memory
from tests.support.chat import block, fact_with, finds
from tests.support.maintenance import set_policy

TAKES, STOPPED = "I take sertraline.", "I stopped taking sertraline."
CORRECTED = "I do still take sertraline."


def days_ago(days):
    return (timezone.now() - timedelta(days=days)).isoformat()


def shown(hub, in_days=0):
    """For a query that has nothing to do with health."""
    return block(hub, "Which train goes to the airport?", now=days_ago(-in_days), kinds=["semantic"])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (TAKES, STOPPED),
        ("I am allergic to eggs.", "I have outgrown my egg allergy."),
        ("我在吃二甲双胍。", "我已经停了二甲双胍。"),
    ],
)
def test_a_clear_ending_takes_the_facts_place_and_is_marked(hub, first, second):
    hub.say(first, at=days_ago(60))
    hub.say(second, at=days_ago(1))

    (fact,) = hub.facts()
    assert (fact["ends"], fact["type"], fact["status"], hub.get("/reviews")["items"]) == (True, "safety", "active", [])
    assert f'- [ended] "{fact["text"]}"' in shown(hub)
    assert first not in shown(hub)


@pytest.mark.parametrize(
    "second",
    ["Should I stop taking sertraline?", "My neighbour stopped taking sertraline.", "I stopped taking the bus."],
)
def test_a_question_or_another_ending_ends_no_medicine(hub, second):
    hub.say(TAKES, at=days_ago(60))
    hub.say(second, at=days_ago(1))
    assert f'"{TAKES}"' in shown(hub)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (TAKES, "I stopped sertraline for two days before the scan."),
        ("For six weeks I have been taking sertraline.", "I paused sertraline."),
        (TAKES, "I stopped sertraline for now."),
        ("我在吃华法林。", "做检查前我停了两天华法林。"),
    ],
)
def test_a_pause_does_not_let_a_medicine_lapse(hub, relate, first, second):
    relate("", "", ends=1)
    hub.say(first, at=days_ago(60))
    hub.say(second, at=days_ago(1))
    assert len(hub.get("/reviews")["items"]) == 1
    assert first in shown(hub, in_days=400)


def test_the_end_of_one_allergy_in_a_list_keeps_the_others(hub, relate):
    relate("allergic", "outgrown", ends=1)
    hub.state("I am allergic to eggs and soy.", type="safety", at=days_ago(60))
    hub.state("I have outgrown my egg allergy.", type="safety", at=days_ago(1))

    assert fact_with(hub, "soy")["status"] == "disputed"
    assert "soy" in shown(hub, in_days=400)


@pytest.fixture
def ended(hub, llm, relate):
    relate(TAKES, STOPPED, ends=1)
    llm.always("Relations", {"relations": ["ends"]})
    changes = {TAKES: "holds", STOPPED: "ended", CORRECTED: "corrected"}
    finds(llm, {quote: {"type": "safety", "change": change} for quote, change in changes.items()})
    set_policy(hub, identity={"ended_safety_days": 30})
    hub.say(TAKES, at=days_ago(60))
    hub.say(STOPPED, at=days_ago(2))
    return fact_with(hub, STOPPED)["id"]


def test_the_notice_lapses_after_the_policys_time_and_the_past_is_kept(hub, ended):
    assert f'[ended] "{STOPPED}"' in shown(hub, in_days=27)
    assert "sertraline" not in shown(hub, in_days=29)
    assert f'- "{TAKES}"' in block(hub, "What do I take?", as_of=days_ago(30))


@pytest.mark.parametrize(("again", "opinion"), [(TAKES, "replaces"), (CORRECTED, "corrects")])
def test_a_medicine_that_is_taken_after_all_does_not_lapse_with_the_notice(hub, llm, relate, ended, again, opinion):
    relate(STOPPED, again, **{opinion: 1})
    llm.always("Relations", {"relations": [opinion]})
    hub.say(again, at=days_ago(1))
    assert f'- "{again}"' in shown(hub, in_days=400)


@pytest.mark.parametrize("put_back", [partial(edit_memory, text=TAKES), partial(revert_memory, number=1)])
def test_a_medicine_that_an_operator_puts_back_does_not_lapse_either(hub, ended, put_back):
    put_back(hub.family(ended), actor="test")
    assert f'- "{TAKES}"' in shown(hub, in_days=400)
