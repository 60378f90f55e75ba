"""One statement against what is known, through the API and the real models."""

import pytest

from lifecycle.privacy.forget import forget_memory
from memories.models import Candidate, Family, Review
from memories.resolution import resolve
from memories.resolution.relations.local_classifier import LocalClassifier
from memories.search import index
from tests.support.chat import FEB, JAN, JUL, JUN, MAR, MAY, active
from tests.support.hub import run_jobs


def facts_recalled(hub, query, **options):
    return [memory["text"] for memory in hub.recall(query, kinds=["semantic"], **options)]


def history(hub, memory_id):
    return hub.get(f"/memories/{memory_id}/revisions")["items"]


def test_a_fact_said_on_three_days_is_one_fact_with_three_pieces_of_evidence(hub):
    confidences = []
    for moment in (JAN, FEB, MAR):
        hub.say("My locker is number 52.", at=moment, session=moment)
        [fact] = hub.facts()
        confidences.append(fact["confidence"])

    assert (len(fact["evidence"]), fact["revision"]) == (3, 1)
    assert confidences == [0.6, 0.84, 0.936]


def test_a_repeat_in_one_session_adds_evidence_and_no_confidence(hub):
    hub.state("I keep bees.", at=JAN, session="s")

    assert hub.state("I keep bees.", at=FEB, session="s")["decision"] == "duplicate"
    [fact] = hub.facts()
    assert (len(fact["evidence"]), fact["confidence"]) == (2, 0.6)


def test_identical_text_and_keys_need_no_classifier(hub, monkeypatch):
    hub.state("I keep bees.", at=JAN)
    hub.state("The theme is dark.", key="theme", at=JAN, scope={"app": "mail"})
    monkeypatch.delattr(LocalClassifier, "classify")

    assert hub.state("i keep bees.", at=FEB)["decision"] == "reinforcement"
    assert hub.state("The theme is light.", key="theme", at=FEB, scope={"app": "mail"})["decision"] == "supersession"


def test_a_new_employer_replaces_the_old_from_the_day_it_was_said(hub):
    hub.say("I work at Alder Mills.", at=JAN)
    hub.say("I now work at Birch Labs.", at=JUN)

    assert facts_recalled(hub, "Where do I work?") == ["I now work at Birch Labs."]
    assert facts_recalled(hub, "Where do I work?", as_of=MAR) == ["I work at Alder Mills."]
    found = hub.recall("Where do I work?")
    assert "Birch" in found[0]["text"]
    assert all(memory["outdated"] for memory in found if "Alder" in memory["text"])


def test_a_corrected_fact_was_never_true(hub):
    hub.state("My desk is on floor 3.", at=JAN)
    candidate = hub.state("Sorry, I misspoke: my desk is on floor 8.", at=MAR)

    assert candidate["decision"] == "revision"
    assert facts_recalled(hub, "Which floor is my desk on?", as_of=FEB) == [candidate["text"]]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I'm in the choir.", "I quit the choir."),
        ("我住在北京。", "我搬到上海了。"),
        ("I have a cat.", "I have a ragdoll cat named Miso."),
        ("I have a ragdoll cat named Miso.", "I have a cat."),
        ("I keep bees.", "I keep bees."),
        ("I was born in 1988.", "Correction: I was born in 1989."),
        ("I was born in 1988.", "I was born in 1991."),
    ],
)
def test_a_late_arrival_leaves_the_same_state_as_arrival_in_order(hub, first, second):
    said = [(first, FEB), (second, MAY)]
    for subject, order in (("in-order", said), ("late", said[::-1])):
        for text, moment in order:
            hub.state(text, subject=subject, at=moment)

    def state(subject):
        return sorted((fact["text"], fact["status"], fact["confidence"]) for fact in hub.facts(subject))

    assert state("late") == state("in-order")
    if second != "I have a ragdoll cat named Miso.":
        then = [sorted(facts_recalled(hub, first, subject=subject, as_of=MAR)) for subject in ("late", "in-order")]
        assert then[0] == then[1] != []


def test_a_further_item_of_a_list_leaves_the_first(hub):
    hub.say("I have a cat.", at=JAN)
    hub.say("I also have a dog.", at=FEB)

    assert active(hub) == ["I also have a dog.", "I have a cat."]


def test_a_correction_in_chat_holds_against_the_mistake_arriving_after_it(hub):
    hub.say("Correction, I was born in 1989.", at=MAY)
    hub.say("I was born in 1988.", at=FEB)

    assert facts_recalled(hub, "When was I born?", as_of=MAR) == active(hub) == ["I was born in 1989."]


def test_a_change_dated_before_the_fact_that_it_replaces_still_replaces_it(hub):
    hub.say("I live in Berlin.", at=FEB)
    hub.say("I moved to Munich last month.", at=MAR)

    assert active(hub) == ["I moved to Munich last month."]


def test_a_late_change_does_not_retire_what_was_said_again_after_it(hub):
    hub.state("I work at Alder Mills.", at=JAN)
    hub.state("I work at Alder Mills.", at=JUL)

    assert hub.state("I now work at Birch Labs.", at=JUN)["decision"] == "contradiction"


@pytest.fixture
def two_homes(relate):
    """Neither is known to have replaced the other."""
    relate("Prague", "live in Warsaw", conflicts=1)
    for city in ("Prague", "Warsaw"):
        relate(city, "Vienna", replaces=1)


def test_one_change_ends_every_fact_that_it_conflicts_with(hub, two_homes):
    hub.say("I live in Prague.", at=JAN)
    hub.say("I live in Warsaw.", at=FEB)
    hub.say("I like dumplings.", at=FEB)
    hub.say("I moved to Vienna.", at=JUN)

    assert active(hub) == ["I like dumplings.", "I moved to Vienna."]
    assert hub.get("/reviews")["items"] == []
    assert sorted(facts_recalled(hub, "Where do I live?", as_of=MAR)[:2]) == ["I live in Prague.", "I live in Warsaw."]
    outdated = {episode["text"] for episode in hub.memories(kind="episodic") if episode["outdated"]}
    assert outdated == {"I live in Prague.", "I live in Warsaw."}


def test_deleting_a_change_brings_back_every_fact_that_it_ended(hub, two_homes):
    hub.say("I live in Prague.", at=JAN)
    hub.say("I live in Warsaw.", at=FEB)
    hub.call("DELETE", f"/observations/{hub.say('I moved to Vienna.', at=JUN)['id']}")

    assert sorted(fact["text"] for fact in hub.facts(status="disputed")) == ["I live in Prague.", "I live in Warsaw."]
    assert not any(episode["outdated"] for episode in hub.memories(kind="episodic"))


def test_keyed_values_that_differ_only_in_case_are_two_values(hub):
    hub.state("Branch is Release-A", key="branch", at=JAN)
    hub.state("Branch is release-a", key="branch", at=FEB)

    assert active(hub) == ["Branch is release-a"]


def test_a_fact_repeated_as_a_safety_fact_becomes_one(hub):
    for type_ in ("state", "safety", "preference"):
        hub.state("I avoid nuts.", type=type_)

    assert [(fact["type"], fact["valid_until"]) for fact in hub.facts()] == [("safety", None)]


def test_news_of_a_move_settles_the_review_that_it_answers(hub, relate, two_homes):
    relate("Prague", "moved to Warsaw", replaces=1)
    relate("Warsaw", "moved to Warsaw", same=1)
    hub.state("I live in Prague.", at=JAN)
    hub.state("I live in Warsaw.", at=FEB)

    assert hub.state("I moved to Warsaw.", at=MAR)["decision"] == "supersession"
    assert (active(hub), hub.get("/reviews")["items"]) == (["I moved to Warsaw."], [])


def test_the_fact_on_the_same_matter_is_found_among_many_that_sound_closer(hub):
    others = [f"I love the {thing} at Birch Labs." for thing in ("canteen", "garden", "library", "gym", "view")]
    hub.observe(facts=[{"text": text} for text in ("I work for Kowalski & Sons.", *others)], observed_at=JAN)

    assert hub.state("I now work at Birch Labs.", at=JUN)["decision"] == "supersession"
    assert active(hub) == sorted([*others, "I now work at Birch Labs."])


def test_other_speakers_and_scopes_are_left_alone(hub):
    hub.observe(messages=[{"role": "user", "name": "Bo", "content": "I live in Oslo."}], observed_at=JAN)
    hub.state("I live in Bergen.", at=JAN, scope={"agent": "travel"})

    assert hub.state("I now live in Tromsø.", at=JUN)["decision"] == "new"
    assert len(active(hub)) == 3


def test_facts_for_different_times_do_not_conflict(hub):
    hub.state("I live in Prague.", at=JAN, valid_until=FEB)

    assert hub.state("I live in Warsaw.", at=MAR)["decision"] == "new"


def test_a_fact_said_again_after_it_ended_holds_again(hub):
    hub.state("I am on call.", type="rule", at=JAN, valid_until=FEB)
    hub.state("I am on call.", type="rule", at=MAR)

    assert active(hub) == ["I am on call."]


@pytest.mark.parametrize("again", ["I keep bees.", "I keep bees on my roof."])
def test_a_forgotten_fact_said_again_stays_forgotten(hub, again):
    first = hub.state("I keep bees.", at=JAN)
    forget_memory(hub.family(first["memory_id"]), actor="test")
    [*_, candidate] = hub.say(again, at=FEB)["candidates"]

    assert (candidate["memory_id"], "stays forgotten" in candidate["reason"]) == (first["memory_id"], True)
    assert hub.recall("bees") == []


def test_an_archived_fact_said_again_comes_back(hub):
    first = hub.state("I really enjoy hiking.", at=JAN)
    Family.objects.filter(pk=first["memory_id"]).update(archived_at=JAN)
    index.remove([first["memory_id"]])

    assert hub.state("I love hiking.", at=FEB)["memory_id"] == first["memory_id"]
    assert facts_recalled(hub, "hiking") == ["I really enjoy hiking."]


@pytest.mark.parametrize(
    ("fact", "edit", "cause"),
    [
        *(({"key": key}, {"pinned": True}, "pinned") for key in (None, "home")),
        *(({"key": key}, {"text": "I live in Lyon, France."}, "operator") for key in (None, "home")),
        ({"key": "home", "type": "safety"}, None, "safety"),
    ],
)
def test_only_a_person_overrules_a_protected_fact(hub, fact, edit, cause):
    first = hub.state("I live in Lyon.", at=JAN, **fact)
    if edit:
        hub.call("PATCH", f"/memories/{first['memory_id']}", edit)
    candidate = hub.state("I now live in Madrid.", at=JUN, key=fact["key"])

    assert (candidate["decision"], cause in candidate["reason"]) == ("contradiction", True)
    assert "Lyon" in hub.get(f"/memories/{first['memory_id']}")["text"]
    assert [memory["status"] for memory in hub.facts()] == ["disputed", "disputed"]


def test_a_repeated_rival_opens_no_second_review(hub):
    hub.state("I was born in 1988.", at=JAN)
    rival = hub.state("I was born in 1991.", at=FEB)

    for text in ("I was born in 1991.", "My birth year is 1991."):
        assert hub.state(text, at=MAR)["memory_id"] == rival["memory_id"]
    assert Review.objects.count() == 1


def test_a_candidate_records_what_it_was_compared_with_and_no_text(hub):
    known = hub.state("I have a cat.", at=JAN)
    hub.state("I have a ragdoll cat named Miso.", at=FEB)

    candidate = Candidate.objects.get(decision="refinement")
    [compared] = candidate.comparisons
    assert (compared["memory_id"], compared["relation"], compared["effect"]) == (
        known["memory_id"],
        "richer",
        "revised",
    )
    assert max(compared["probabilities"], key=compared["probabilities"].get) == "refines"
    assert candidate.entailment_passes == 1
    assert "cat" not in f"{candidate.reason} {candidate.comparisons}"


def test_a_decision_is_made_again_where_the_facts_changed_meanwhile(hub, monkeypatch):
    known = hub.state("I keep bees.", at=JAN)
    judge, looks = resolve.judge, []

    def judge_then_forget(*arguments):
        looks.append(judge(*arguments))
        forget_memory(hub.family(known["memory_id"]), actor="test")
        return looks[-1]

    monkeypatch.setattr(resolve, "judge", judge_then_forget)
    candidate = hub.state("I keep bees.", at=FEB)

    assert (len(looks), "stays forgotten" in candidate["reason"]) == (2, True)


PAGINATION = (
    ("Use offset pagination", JAN),
    ("Use cursor pagination for large datasets", MAR),
    ("Cursor pagination needs a deterministic order with a stable secondary key", JUN),
)
API = {"repository": "api"}


def test_three_rules_under_one_key_are_three_revisions(hub):
    ids = {hub.state(text, key="pagination", scope=API, at=moment)["memory_id"] for text, moment in PAGINATION}

    assert [len(history(hub, memory_id)) for memory_id in ids] == [3]
    for (text, _), moment in zip(PAGINATION, (FEB, MAY, None), strict=True):
        assert facts_recalled(hub, "How do we do pagination?", scope=API, as_of=moment) == [text]


def test_with_no_key_the_llm_makes_one_family_of_them(hub, llm, relate):
    relate("pagination", "pagination", replaces=0.4)
    llm.say({"relations": ["replaces"]}, {"relations": ["refines"]})
    decisions = [hub.state(text, scope=API, at=moment)["decision"] for text, moment in PAGINATION]

    assert decisions == ["new", "supersession", "refinement"]
    assert active(hub) == [PAGINATION[2][0]]
    assert llm.requests[0].data == {"pairs": [{"earlier": PAGINATION[0][0], "later": PAGINATION[1][0]}]}


@pytest.mark.parametrize(("chances", "requests"), [({}, 0), ({"same": 1}, 0), ({"same": 0.7}, 1), ({"replaces": 1}, 1)])
def test_the_llm_is_asked_unless_the_pair_is_surely_harmless_and_has_the_last_word(hub, llm, relate, chances, requests):
    relate("row", "scull", **chances)
    llm.always("Relations", {"relations": ["unrelated"]})
    hub.state("I row.", at=JAN)
    hub.state("I scull.", at=FEB)

    assert (len(llm.requests), "I row." in active(hub)) == (requests, True)


def test_where_the_llm_miscounts_the_local_model_decides(hub, llm, relate):
    relate("offset", "cursor", conflicts=1)
    llm.always("Relations", {"relations": ["replaces", "replaces"]})
    hub.state(PAGINATION[0][0], at=JAN)
    observation = hub.send(facts=[{"text": PAGINATION[1][0]}])
    run_jobs(allow_errors=True)

    assert hub.get(f"/observations/{observation}")["status"] == "pending"
    assert [fact["status"] for fact in hub.facts()] == ["disputed", "disputed"]


def test_a_shared_name_does_not_make_two_facts_one(hub, relate):
    relate("", "", same=1)
    said = ["I bank with Tervola.", "I collect Tervola postcards."]
    assert [hub.state(text)["decision"] for text in said] == ["new", "new"]
