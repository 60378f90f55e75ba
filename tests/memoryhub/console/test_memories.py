from uuid import uuid4

import pytest
from django.utils import timezone

from memories.models import Family, Observation
from memoryhub.console import listing
from tests.memoryhub.console.operator import text_of
from tests.support.hub import run_jobs


@pytest.fixture
def fact(hub):
    hub.say("Good morning. I keep two goats. What should they eat?")
    return hub.facts()[0]["id"]


def found(response):
    return [family.current_revision.text for family in response.context["page"]]


def test_search_finds_words_in_either_language_and_takes_wildcards_literally(hub, owner):
    for note in ("我每周六去白塔游泳馆", "The Shed key is 100% lost", "The shed is red"):
        hub.observe(event={"note": note})
    assert found(owner.post("memories", q="游泳")) == ["note: 我每周六去白塔游泳馆"]
    assert found(owner.post("memories", q="lost shed")) == ["note: The Shed key is 100% lost"]
    assert found(owner.post("memories", q="%")) == ["note: The Shed key is 100% lost"]


def test_paging_keeps_the_search_out_of_the_address(hub, owner, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 2)
    for note in ("goat 1", "goat 2", "hen", "goat 3"):
        hub.observe(event={"note": note})
    second = owner.post("memories", q="goat", kind="episodic", page=2)
    assert found(second) == ["note: goat 1"]
    assert second.headers["HX-Replace-Url"] == owner.url("memories") + "?kind=episodic"


def test_a_filter_that_does_not_parse_shows_nothing_and_says_why(fact, owner):
    page = owner.get("memories", status="lost")
    assert found(page) == []
    assert "lost is not one of the available choices" in page.text


def test_a_subject_shows_its_profile_and_timeline(hub, owner):
    hub.state("I live in Oslo.", key="home", type="profile", at="2024-01-01")
    hub.state("I live in Bergen.", key="home", type="profile", at="2025-01-01")
    profile, timeline = owner.reads("subject", hub.subject().pk).split("Timeline")
    assert "Bergen" in profile and "Oslo" not in profile
    assert timeline.index("Bergen") < timeline.index("Not current I live in Oslo.")


def test_evidence_is_highlighted_in_its_source(fact, owner):
    page = owner.get("memory", fact)
    assert "Good morning. <mark>I keep two goats.</mark> What should they eat?" in page.text
    assert "Derives from" in page.text


def test_evidence_outlives_its_source(fact, owner):
    Observation.objects.update(content=[], purged_at=timezone.now())
    assert "<mark>I keep two goats.</mark>" in owner.get("memory", fact).text
    assert "passed retention" in owner.reads("observation", Observation.objects.get().pk)


def test_a_memory_shows_where_it_was_recalled(fact, hub, owner):
    hub.recall("How many goats do I keep?")
    assert "How many goats do I keep?" in owner.reads("memory", fact)


def test_an_edit_is_shown_as_a_diff_with_actor_and_reason_and_can_be_reverted(fact, hub, owner):
    page = owner.post("edit", fact, text="I keep three goats.", reason="Miscounted", expected_revision=1)
    assert "I keep <del>two</del><ins>three</ins> goats." in page.text
    assert "Miscounted user:olive" in text_of(page)

    owner.post("revert", fact, revision=1)
    assert [(memory["revision"], memory["text"]) for memory in hub.facts()] == [(3, "I keep two goats.")]
    assert owner.audited == ["edit", "revert"]


def test_a_stale_form_is_refused_and_keeps_the_draft(fact, hub, owner):
    hub.call("PATCH", f"/memories/{fact}", {"text": "I keep four goats."})
    page = text_of(owner.post("edit", fact, text="I keep three goats.", expected_revision=1))
    assert "changed while you were editing. It now says: I keep four goats." in page
    assert "I keep three goats." in page
    assert (hub.facts()[0]["text"], owner.audited) == ("I keep four goats.", [])


def test_an_added_fact_is_formed_like_any_other(hub, owner):
    page = owner.post("add", subject="用户 7", text="我对虾过敏。", type="safety")
    assert "Pending" in page.text
    run_jobs()
    assert [(fact["text"], fact["type"]) for fact in hub.facts("用户 7")] == [("我对虾过敏。", "safety")]


def test_pin_forget_and_restore(fact, hub, owner):
    states = []
    for action in ("pin", "unpin", "forget", "restore"):
        owner.post(action, fact)
        states.append((hub.facts()[0]["pinned"], hub.facts()[0]["status"]))
    assert states == [(True, "active"), (False, "active"), (False, "forgotten"), (False, "active")]
    assert owner.audited == ["pin", "unpin", "forget", "restore"]


def test_bulk_forget_takes_the_selection_of_this_project_only(fact, hub, other_hub, owner):
    kept, theirs = hub.state("I play chess.")["memory_id"], other_hub.state("I keep hens.")["memory_id"]
    episode = hub.memories(kind="episodic")[0]["id"]
    assert "2 memories were forgotten" in owner.post("forget_selected", memories=[fact, episode, theirs]).text
    assert {str(family.pk) for family in Family.objects.filter(forgotten_at=None)} == {kept, theirs}


def test_merging_leads_to_the_memory_that_stays(fact, hub, owner):
    other = hub.state("I play chess.")["memory_id"]
    assert found(owner.get("merge_targets", other)) == ["I keep two goats."]
    assert "Merged into this I play chess." in text_of(owner.post("merge", other, into=fact))


def test_a_refusal_is_shown_and_is_not_audited(fact, owner):
    assert "cannot be merged into itself" in owner.post("merge", fact, into=fact).text
    assert owner.audited == []


def test_deleting_leaves_only_an_id_in_the_audit_trail(fact, hub, owner):
    assert "goats" not in owner.post("delete", fact).text
    assert hub.facts() == []
    assert hub.project.audit_entries.get().target == f"memory:{fact}"


def test_an_episode_says_why_it_is_forgotten_with_its_fact(hub, owner):
    hub.say("I keep bees.")
    hub.post(f"/memories/{hub.facts()[0]['id']}/forget")
    assert "states a fact that was forgotten" in owner.get("memory", hub.memories(kind="episodic")[0]["id"]).text


def test_an_events_fields_stay_apart_in_lists(hub, owner):
    hub.observe(event={"component": "gate", "note": "It stuck."})
    for name in ("memories", "observations"):
        assert "component: gate · note: It stuck." in owner.reads(name)


def test_a_memory_shows_its_question_topic_value_ending_and_the_fact_that_puts_it_in_doubt(hub, owner):
    family = hub.family(hub.state("Not the oboe.", key="instrument")["memory_id"])
    later = hub.state("I took up the <b>harp</b>.", key="lessons")["memory_id"]
    answer = family.current_revision
    answer.pk, answer.number, answer.question, answer.value, answer.ends = uuid4(), 2, "Still playing?", "oboe", True
    answer.save(force_insert=True)
    Family.objects.filter(pk=family.pk).update(current_revision=answer, topic="hobby", doubted_by=later)

    page = owner.reads("memory", family.pk)
    for shown in ("In answer to: Still playing?", "Topic Hobby", "Value oboe", "Ended", "replaced this one: I took up"):
        assert shown in page
    assert "<b>harp" not in owner.get("memory", family.pk).text

    Family.objects.filter(pk=later).update(deleting=True)
    assert "harp" not in owner.reads("memory", family.pk)


def test_space_around_a_typed_subject_or_key_makes_no_look_alike(hub, owner):
    hub.state("The theme is dark.", key="theme")
    hub.state("I keep bees.", subject="bo ")
    for subject in ("ada ", "bo "):
        owner.post("add", subject=subject, text="The theme is light.", key="theme ")
    run_jobs()
    assert [one["subject"] for one in hub.get("/subjects")["items"]] == ["ada", "bo "]
    assert [(fact["key"], fact["text"]) for fact in hub.facts()] == [("theme", "The theme is light.")]
    assert "bo␣" in owner.reads("subjects")


def test_the_count_of_facts_leaves_out_the_merged_and_the_forgotten(hub, owner):
    kept, merged, forgotten = (hub.state(f"Locker {n} is mine.", key=str(n))["memory_id"] for n in range(3))
    hub.post(f"/memories/{merged}/merge", {"into": kept})
    hub.post(f"/memories/{forgotten}/forget")
    assert owner.get("subjects").context["rows"][0][1:3] == (3, 1)


def test_a_subjects_page_shows_a_facts_scope_and_dates_a_correction_when_it_was_made(hub, owner):
    fact = hub.state("We use tabs.", scope={"repository": "billing"}, at="2024-01-01")["memory_id"]
    hub.state("I keep bees.", at="2025-01-01")
    hub.call("PATCH", f"/memories/{fact}", {"text": "We use spaces."})
    profile, timeline = owner.reads("subject", hub.subject().pk).split("Timeline")
    assert "repository: billing" in profile
    assert timeline.index(f"{timezone.now():%Y-%m-%d}") < timeline.index("spaces") < timeline.index("bees")


def test_the_edit_form_offers_the_projects_own_topics(hub, owner):
    fact = hub.state("I keep bees.", type="profile")["memory_id"]
    hub.call("PATCH", "/policy", {"topics": [{"name": "livestock"}]})
    assert '<option value="livestock">' in owner.get("edit", fact).text


def test_a_facts_source_says_that_it_is_partly_hidden(hub, owner, tell):
    fact = tell("I keep bees. The ferry was late.", facts=["I keep bees."])
    hub.call("PATCH", f"/memories/{fact}", {"text": "I keep wasps."})
    assert "Partly hidden" in owner.reads("memory", fact).partition("Derives from")[2]


def test_the_profile_shows_an_allergy_beside_its_denial_and_marks_both_as_disputed(hub, owner, tell):
    labels = {"type": "safety", "topic": "allergy", "value": "mango"}
    tell("I am allergic to mango.", at="2025-01-01", **labels)
    tell("I am not allergic to mango.", against=["am allergic"], at="2025-02-01", **labels)
    profile = owner.reads("subject", hub.subject().pk).partition("Facts by type")[0]
    assert "Allergy mango Disputed" in profile and "Allergy I am not allergic to mango. Disputed" in profile


def test_an_edited_episode_leads_to_the_fact_that_still_has_its_old_words(hub, owner, tell):
    said, warning = "I work at Alder Mills.", "The edit did not change this fact"
    fact = tell(f"{said} It is raning.", facts=[said])
    (episode,) = (one["id"] for one in hub.memories(kind="episodic"))

    assert warning not in owner.post("edit", episode, text=f"{said} It is raining.", expected_revision=1).text
    page = owner.post("edit", episode, text="I work at Birch Labs. It is raining.", expected_revision=2)
    assert warning in page.text and [str(one.pk) for one in page.context["left_as_it_was"]] == [fact]

    owner.post("edit", fact, text="I work at Birch Labs.", expected_revision=1)
    assert warning not in owner.reads("memory", episode)
