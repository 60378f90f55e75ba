import pytest

from tests.support.chat import FEB, JAN, MAR, active, user
from tests.support.hub import run_jobs
from tests.support.traces import assert_sound, places_holding

CELERY, TEMPORAL = "We use Celery for background jobs.", "We switched from Celery to Temporal."


def says(hub, name, text, at, **body):
    return hub.observe(messages=[user(text, name)], observed_at=at, session=at, **body)


@pytest.fixture
def switched(hub):
    says(hub, "Alice", CELERY, JAN)
    says(hub, "Bob", TEMPORAL, FEB)
    assert active(hub) == [TEMPORAL]


def test_a_fact_about_we_changes_whoever_says_so(hub, switched):
    assert [(fact["text"], fact["speaker"], fact["status"]) for fact in hub.facts()] == [(TEMPORAL, "ada", "active")]
    assert hub.recall("what runs our background jobs?", as_of=JAN, kinds=["semantic"])[0]["text"] == CELERY


def test_it_keeps_its_speaker_until_another_speaks_and_stays_in_its_scope(hub):
    says(hub, "Alice", CELERY, JAN, scope={"repository": "shop"})
    says(hub, "Bob", TEMPORAL, FEB, scope={"repository": "blog"})
    assert [(fact["text"], fact["speaker"]) for fact in hub.facts()] == [(CELERY, "Alice"), (TEMPORAL, "Bob")]


@pytest.mark.parametrize(
    ("alices", "bobs"),
    [("I live in Graz.", "I moved to Linz."), ("Always answer me in French.", "From now on answer me in German.")],
)
def test_a_fact_about_i_stays_the_speakers(hub, alices, bobs):
    says(hub, "Alice", alices, JAN)
    says(hub, "Bob", bobs, FEB)
    assert [fact["speaker"] for fact in hub.facts(status="active")] == ["Alice", "Bob"]


def test_a_text_with_no_scope_gives_a_rule(hub):
    hub.observe(text="Never force-push to main.")
    assert [(fact["type"], fact["text"]) for fact in hub.facts()] == [("rule", "Never force-push to main.")]


@pytest.mark.parametrize(("erased", "word", "left"), [("Alice", "background", TEMPORAL), ("Bob", "Temporal", CELERY)])
def test_erasing_one_speaker_takes_their_words_at_once_and_leaves_the_others(hub, switched, erased, word, left):
    hub.post("/erasures", {"subject": "ada", "speaker": erased})
    (fact,) = hub.facts()
    assert fact["text"] == left and word not in str(hub.get(f"/memories/{fact['id']}/revisions"))

    run_jobs()
    assert places_holding(word) == set() and active(hub) == [left]
    assert_sound()


def test_forget_that_takes_back_ones_own_change_and_not_the_teams_fact(hub):
    says(hub, "Alice", CELERY, JAN)
    hub.observe(messages=[user(TEMPORAL, "Bob"), user("Please forget what I just said.", "Bob")], observed_at=MAR)
    assert active(hub) == [CELERY]
