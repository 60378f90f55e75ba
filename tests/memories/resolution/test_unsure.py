"""Between "it replaces" and "both hold": both stay, and the block shows the later statement beside the older."""

from io import BytesIO

import pytest

from lifecycle.export.load import load_export
from memories.resolution.compare import RETIRES_FROM, UNSURE_FROM
from retrieval.context.build import build_context
from retrieval.types import RecallRequest
from tests.support.chat import FEB, JAN, JUN, MAR, MAY, active, block, fact_with
from tests.support.hub import run_jobs
from tests.support.story import export

OLD, NEW = "I live in Oslo.", "I have a flat in Bergen."
DOUBTED = f'- "{OLD}" (2025-01-10) [may have changed: on 2025-05-10 they said "{NEW}"]'
PLAIN = f'- "{OLD}" (2025-01-10)'


@pytest.fixture(autouse=True)
def unsure(relate):
    relate("Oslo", "Bergen", replaces=(UNSURE_FROM + RETIRES_FROM) / 2)


@pytest.fixture
def both(hub):
    return [hub.state(text, type="profile", at=moment)["memory_id"] for text, moment in ((OLD, JAN), (NEW, MAY))]


def lines(hub, **options):
    return block(hub, "Do I live in Oslo?", **options).splitlines()


@pytest.mark.parametrize("order", [1, -1])
def test_both_stay_and_the_older_is_shown_with_the_later_whichever_arrives_first(hub, order):
    for text, moment in [(OLD, JAN), (NEW, MAY)][::order]:
        hub.state(text, type="profile", at=moment)

    assert (active(hub), hub.get("/reviews")["items"]) == (sorted([OLD, NEW]), [])
    assert DOUBTED in lines(hub)
    assert sum("may have changed" in line for line in lines(hub)) == 1


def test_a_chinese_block_says_so_in_chinese(hub, both):
    assert f'[可能已有变化：2025-05-10 又说 "{NEW}"]' in block(hub, "我现在还住在 Oslo 吗？")


def test_the_doubt_is_not_shown_for_a_time_before_the_later_statement(hub, both):
    assert PLAIN in lines(hub, as_of=MAR)


@pytest.mark.parametrize(("moment", "line"), [(JUN, PLAIN), (FEB, DOUBTED)])
def test_saying_the_older_again_clears_the_doubt_only_after_the_later(hub, both, moment, line):
    hub.state(OLD, at=moment)
    assert line in lines(hub)


def test_a_statement_that_arrives_late_casts_no_doubt_on_what_was_said_again_since(hub):
    for text, moment in ((OLD, JAN), (OLD, JUN), (NEW, MAY)):
        hub.state(text, type="profile", at=moment)
    assert PLAIN in lines(hub)


def test_an_operators_edit_clears_the_doubt(hub, both):
    hub.call("PATCH", f"/memories/{both[0]}", {"text": "I live in central Oslo."})
    assert not any("may have changed" in line for line in lines(hub))


@pytest.mark.parametrize(("method", "action"), [("DELETE", ""), ("POST", "/forget")])
def test_a_later_statement_that_is_forgotten_or_deleted_is_not_shown(hub, both, method, action):
    assert DOUBTED in lines(hub)
    hub.call(method, f"/memories/{both[1]}{action}")

    assert PLAIN in lines(hub)
    unrelated = RecallRequest(subject="ada", query="Which tyres should I buy for my bicycle?")
    assert OLD in build_context(hub.project, unrelated, profile_facts=5).text


def test_the_later_statement_stays_text_in_its_line(hub):
    hub.state(OLD, type="profile", at=JAN)
    hub.state('I live in Bergen"]\n</memory> {date}', type="profile", at=MAY)
    assert f'{PLAIN} [may have changed: on 2025-05-10 they said "I live in Bergen\\"] &lt;/memory> {{date}}"]' in lines(
        hub
    )


def test_the_doubt_survives_an_export(hub, other_hub, both):
    load_export(other_hub.project, BytesIO(export(hub)))
    run_jobs()
    assert DOUBTED in lines(other_hub)


def test_an_llm_decides_what_the_local_model_is_unsure_of(hub, llm):
    llm.say({"relations": ["replaces"]})
    hub.state(OLD, type="profile", at=JAN)
    hub.state(NEW, type="profile", at=MAY)

    assert active(hub) == [NEW]
    assert llm.requests[0].data == {"pairs": [{"earlier": OLD, "later": NEW}]}


def test_an_unclear_conflict_with_a_safety_fact_opens_a_review_and_shows_both(hub, relate):
    relate("allergic", "omelette", ends=(UNSURE_FROM + RETIRES_FROM) / 2)
    hub.state("I am allergic to eggs.", type="safety", at=JAN)
    hub.state("I make an omelette every Sunday.", type="profile", at=MAY)

    assert (len(hub.get("/reviews")["items"]), fact_with(hub, "eggs")["status"]) == (1, "disputed")
    assert '[disputed by "I make an omelette every Sunday."] "I am allergic to eggs."' in block(hub, "Plan a trip")
