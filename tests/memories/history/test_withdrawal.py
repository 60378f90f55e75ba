"""What is corrected, rejected or forgotten leaves recall with its echoes, and nothing else does."""

from io import BytesIO

import pytest

from lifecycle.export.load import load_export
from memories.extraction.session import context_turns, messages_before
from memories.history.manual.editing import revert_memory
from memories.history.records import load_revisions
from memories.history.withdrawal.abridging import cuts_in
from memories.models import Echo, Family, Observation
from memories.repeats.cuts import blanked, closed_up
from memories.search import index
from memories.summaries.working_memory import session_summary, working_memory
from memories.text.spans import Span
from tests.memories.summaries.test_summaries import PLACES, turns
from tests.support.chat import FEB, JAN, MAR, MAY, assistant, places_showing
from tests.support.deciding import decide, edit, episode_with, profile, shown
from tests.support.hub import run_jobs
from tests.support.story import export, texts
from tests.support.traces import assert_sound, places_holding

ALDER, BIRCH, PASSPORT = "I work at Alder Mills.", "I work at Birch Labs.", "Yesterday I lost my passport."
ECHO, ADVICE = "Since you work at Alder Mills, take the tram.", "The consulate opens at nine."
WEAVER = "I work at Alder Mills as a weaver."


@pytest.fixture
def job(tell):
    return tell(f"{ALDER} {PASSPORT}", f"{ECHO} {ADVICE}", facts=[ALDER], session="chat", at=JAN)


def episodes(hub):
    return sorted(texts(hub, kind="episodic", status="active"))


WHOLE = [f"{ALDER} {PASSPORT}", f"{ECHO} {ADVICE}"]


def test_an_edit_takes_the_old_words_and_their_echoes_out_of_recall_until_it_is_reverted(hub, job):
    hub.observe(messages=[assistant("As you work at Alder Mills, ask for a day off.")], session="later")
    edit(hub, job, text=BIRCH)

    assert places_showing(hub, "Alder") == set()
    assert "Alder" not in shown(hub, "Where did I work?", as_of=MAR)
    assert episodes(hub) == [ADVICE, PASSPORT]
    (passport,) = (one for one in hub.recall("Did I lose my passport?") if one["text"] == PASSPORT)
    assert not passport["outdated"]
    assert [part.text for part in working_memory(hub.subject(), "chat", 5)] == [PASSPORT, ADVICE]
    assert_sound()

    revert_memory(hub.family(job), 1, actor="user:olive")
    assert episodes(hub) == ["As you work at Alder Mills, ask for a day off.", *WHOLE]
    assert not Echo.objects.exists()
    assert_sound()


def test_an_edit_of_case_alone_withdraws_nothing(hub, job):
    edit(hub, job, text=ALDER.upper())
    assert episodes(hub) == WHOLE


def test_a_summary_loses_what_was_corrected(hub, job, settings):
    settings.LLM_BASE_URL = ""
    hub.observe(session="chat", messages=list(turns(PLACES)))
    assert "Alder" in session_summary(hub.subject(), "chat")

    edit(hub, job, text=BIRCH)
    assert session_summary(hub.subject(), "chat") == ""
    run_jobs()
    (summary,) = hub.memories(kind="summary")
    assert "Alder" not in str(summary)


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        ({"action": "corrected"}, ["1972"]),
        ({"action": "keep_existing"}, ["1969"]),
        ({"action": "merge", "text": "I was born in 1970."}, []),
        ({"action": "changed"}, ["1969", "1972"]),
        ({"action": "keep_both"}, ["1969", "1972"]),
    ],
)
def test_what_a_review_turns_down_leaves_with_its_echo_until_that_is_undone(hub, tell, body, kept):
    tell("I was born in 1969.", "Noted: 1969.", at=JAN)
    said = "I was born in 1972."
    tell(f"{said} {PASSPORT}", "Got it, you were born in 1972.", facts=[said], against=["1969"], at=MAR)
    before = hub.memories(kind="episodic")

    review = decide(hub, **body)
    assert [year for year in ("1969", "1972") if year in str(episodes(hub))] == kept
    assert PASSPORT in shown(hub, "Did I lose my passport?")

    hub.post(f"{review}/undo")
    assert hub.memories(kind="episodic") == before


def test_a_rejected_year_is_not_in_the_block(hub, tell):
    tell("I was born in 1969.", at=JAN)
    tell("I was born in 1972.", "Got it, you were born in 1972.", against=["1969"], at=MAR)
    decide(hub, "keep_existing")
    assert "1969" in shown(hub, "When was I born?") and "1972" not in shown(hub, "Was I born in 1972?")


def test_after_an_undone_review_forgetting_one_side_leaves_the_others_words(hub, tell):
    old = tell("I was born in 1969.", at=JAN)
    tell("I was born in 1972.", "Noted: 1972.", against=["1969"], at=MAR)
    hub.post(f"{decide(hub, 'changed')}/undo")
    hub.post(f"/memories/{old}/forget")
    assert episodes(hub) == ["I was born in 1972.", "Noted: 1972."]


def test_what_was_corrected_stays_out_when_its_fact_is_merged_into_another(hub, job, tell):
    edit(hub, job, text=BIRCH)
    hub.post(f"/memories/{job}/merge", {"into": tell("My employer is Birch Labs.")})
    assert "Alder" not in str(episodes(hub))


def test_forgetting_a_fact_keeps_the_rest_of_its_message(hub, job):
    hub.post(f"/memories/{job}/forget")
    assert places_showing(hub, "Alder") == set()
    assert {"recall", "block", "working memory"} == places_showing(hub, "passport")
    later = Observation.objects.get(pk=hub.send(messages=[assistant("Hello again.")], session="chat"))
    assert ALDER not in str(context_turns(messages_before(later, 0)))

    hub.post(f"/memories/{job}/restore")
    assert episodes(hub) == WHOLE


def test_forgetting_an_episode_forgets_the_facts_that_rest_on_it_alone(hub, job):
    episode = episode_with(hub, "passport")
    hub.post(f"/memories/{episode}/forget")
    assert places_showing(hub, "Alder") == places_showing(hub, "passport") == set()

    hub.post(f"/memories/{episode}/restore")
    assert (profile(hub), episodes(hub)) == ([ALDER], WHOLE)


def test_a_fact_that_was_also_said_elsewhere_stays_without_the_forgotten_quote(hub, job, tell):
    assert tell(ALDER, at=MAR) == job
    hub.post(f"/memories/{episode_with(hub, 'passport')}/forget")
    (fact,) = hub.recall("Where do I work?", kinds=["semantic"])
    assert [piece["observed_at"] for piece in fact["evidence"]] == [MAR]


def test_an_episode_that_was_forgotten_by_itself_does_not_return_with_its_fact(hub, job):
    hub.post(f"/memories/{job}/forget")
    hub.post(f"/memories/{episode_with(hub, 'passport')}/forget")
    hub.post(f"/memories/{job}/restore")
    assert (profile(hub), episodes(hub)) == ([ALDER], WHOLE[1:])


def test_an_echo_that_was_forgotten_whole_with_two_facts_returns_only_in_part(hub, tell):
    """As release 0.1.0 left it."""
    bees = "I keep bees."
    job = tell(f"{ALDER} {bees}", f"{ECHO} Since you keep bees, plant clover.", facts=[ALDER, bees])
    Family.objects.update(forgotten_at=JAN)
    Family.objects.filter(current_revision__text=bees).update(forgotten_at=MAR)

    hub.post(f"/memories/{job}/restore")
    assert episodes(hub) == [ALDER, ECHO]


def test_an_edited_episode_goes_whole_only_while_it_has_the_words(hub, job):
    episode = episode_with(hub, "passport")
    hub.post(f"/memories/{job}/forget")
    assert edit(hub, episode, text="I lost my passport at Alder Mills.")["status"] == "forgotten"
    assert edit(hub, episode, text="I lost my passport on Monday.")["status"] == "active"


@pytest.mark.parametrize("word", ["Alder", "passport"])
def test_deletion_reaches_an_episode_that_is_partly_hidden(hub, tell, word):
    facts = [ALDER, PASSPORT]
    tell(f"The ferry was late. {ALDER} {PASSPORT}", facts=facts)
    ids = {one: next(fact["id"] for fact in hub.facts() if one in fact["text"]) for one in ("Alder", "passport")}
    hub.post(f"/memories/{ids['Alder']}/forget")
    hub.call("DELETE", f"/memories/{ids[word]}")

    assert places_holding(word) == set()
    assert episodes(hub) == ["The ferry was late." + (f" {PASSPORT}" if word == "Alder" else "")]
    assert_sound()


def test_an_echo_stays_out_when_the_forgotten_facts_source_is_deleted(hub, tell):
    job = tell(ALDER, session="chat")
    hub.observe(messages=[assistant(f"{ECHO} {ADVICE}")], session="later")
    hub.post(f"/memories/{job}/forget")
    hub.call("DELETE", f"/observations/{hub.facts()[0]['evidence'][0]['observation_id']}")
    episode = episode_with(hub, ADVICE)
    assert edit(hub, episode, pinned=True)["text"] == ADVICE
    assert hub.post(f"/memories/{episode}/restore")["text"] == f"{ECHO} {ADVICE}"


def test_what_is_hidden_stays_so_in_a_loaded_export_and_can_be_restored_there(hub, other_hub, job):
    hub.post(f"/memories/{job}/forget")
    load_export(other_hub.project, BytesIO(export(hub)))
    run_jobs()
    assert edit(other_hub, episode_with(other_hub, ADVICE), pinned=True)["text"] == ADVICE

    other_hub.post(f"/memories/{other_hub.facts()[0]['id']}/restore")
    assert episodes(other_hub) == WHOLE


@pytest.mark.parametrize(
    ("text", "hidden", "left"),
    [
        ("I keep bees, and I lost my passport.", "I keep bees", "and I lost my passport."),
        ("The ferry was late. Also, I keep bees!", "I keep bees", "The ferry was late."),
        ("我在砚台公司上班，昨天丢了护照。", "我在砚台公司上班", "昨天丢了护照。"),
        ("Hi.   The ferry was late.", "   ", "Hi. The ferry was late."),
    ],
)
def test_a_cut_takes_its_sentence_along_only_where_too_little_is_left(text, hidden, left):
    start = text.index(hidden)
    assert closed_up(blanked(text, cuts_in(text, [Span(start, start + len(hidden))]))) == left


def test_a_rejected_year_no_longer_dates_the_rest_of_its_message(hub, tell):
    def dates():
        (recalled,) = (one for one in hub.recall("Did I lose my umbrella?") if "umbrella" in one["text"])
        return {one["valid_from"][:10] for one in (recalled, hub.get(f"/memories/{recalled['id']}"))}

    fact = tell("I was born in 1972. I lost my umbrella.", facts=["I was born in 1972."], at=MAR)
    hub.post(f"/memories/{fact}/forget")
    assert dates() == {MAR[:10]}
    edit(hub, episode_with(hub, "umbrella"), pinned=True)
    assert dates() == {MAR[:10]}
    hub.post(f"/memories/{fact}/restore")
    assert dates() == {"1972-01-01"}


def test_correcting_a_refined_fact_withdraws_the_vaguer_words_only_if_it_changes_their_value(hub, relate, tell):
    def vaguer():
        return [(one["status"], one["outdated"]) for one in hub.memories(kind="episodic") if one["text"] == ALDER]

    weaver, labels = "I work at Alder Mills as a weaver.", {"topic": "employer", "value": "Alder Mills"}
    fact = tell(ALDER, ECHO, at=JAN, **labels)
    relate(ALDER, weaver, refines=1)
    assert tell(weaver, at=MAR, **labels) == fact

    edit(hub, fact, text="I work at Alder Mills as a dyer.")
    assert vaguer() == [("active", False)]
    edit(hub, fact, text="I work at Birch Labs as a dyer.")
    assert "Alder" not in shown(hub, "Where do I work?")
    assert_sound()
    revert_memory(hub.family(fact), 2, actor="user:olive")
    assert vaguer() == [("active", False)] and ECHO in episodes(hub)


@pytest.fixture
def refined(relate, tell):
    fact = tell(ALDER, at=JAN, topic="employer", value="Alder Mills")
    relate(ALDER, WEAVER, refines=1)
    assert tell(WEAVER, at=MAR, topic="employer", value="Alder Mills") == fact
    return fact


def true_in_february(hub, **options):
    return [one["text"] for one in hub.recall("Where do I work?", kinds=["semantic"], as_of=FEB, **options)]


def test_what_a_corrected_fact_had_refined_was_never_true_either(hub, refined):
    def attributes():
        return [one["value"] for one in hub.get("/attributes", subject="ada", as_of=FEB)["items"]]

    edit(hub, refined, text="I work at Alder Mills as a dyer.")
    assert (true_in_february(hub), attributes()) == ([ALDER], ["Alder Mills"])
    edit(hub, refined, text="I work at Birch Labs as a dyer.")
    assert (true_in_february(hub), attributes()) == ([], [])
    assert [one.retracted for one in load_revisions(hub.family(refined))] == [True, True, True, False]

    revert_memory(hub.family(refined), 2, actor="user:olive")
    assert (true_in_february(hub), attributes()) == ([ALDER], ["Alder Mills"])
    assert_sound()


@pytest.mark.parametrize(("employer", "left"), [("Birch Labs", []), ("Alder Mills", [ALDER])])
def test_that_holds_in_the_archive_too(hub, refined, employer, left):
    edit(hub, refined, text=f"I work at {employer} as a dyer.")
    Family.objects.filter(pk=refined).update(archived_at=MAY)
    index.remove([refined])
    assert true_in_february(hub, include_archived=True) == left


@pytest.mark.parametrize(
    ("said", "topic", "value", "left"),
    [
        ("I misspoke, I work at Birch Labs.", "employer", "Birch Labs", []),
        ("I misspoke, I work as a dyer.", "occupation", "dyer", [ALDER]),
    ],
)
def test_a_correction_in_the_chat_reaches_it_by_another_value_on_its_topic(
    hub, relate, tell, refined, said, topic, value, left
):
    relate(WEAVER, said, corrects=1)
    assert tell(said, at=MAY, topic=topic, value=value, change="corrected") == refined
    assert hub.family(refined).current_revision.corrects == 2
    assert true_in_february(hub) == left
