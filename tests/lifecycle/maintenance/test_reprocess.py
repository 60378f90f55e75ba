"""An LLM stands for an earlier release: it stores junk and misses facts. The local models then read it all again."""

from io import BytesIO, StringIO
from uuid import UUID

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from lifecycle.export.load import load_export
from lifecycle.maintenance import reprocess as reprocessing
from lifecycle.maintenance.retention import purge_observations
from memories.extraction.local.extractor import LocalExtractor
from memories.history.manual.entity_editing import merge_entities
from memories.inference.graphs.graph import Graph
from memories.models import Entity, Family, Job
from tests.support.chat import FEB, JAN, MAR, fact_with, finds, holds
from tests.support.feed import Follower
from tests.support.hub import run_jobs, skip_back_off
from tests.support.story import export
from tests.support.traces import assert_sound, everything

JUNK, BEES, LEIDEN = "I need a title for this essay", "I keep bees.", "I live in Leiden."


@pytest.fixture
def earlier_release(hub, llm, settings, monkeypatch):
    """Call it with what was said, and with those of the messages that became facts."""

    def store(*said, facts=None, opinion="unrelated", **body):
        finds(llm, {quote: {} for quote in (said if facts is None else facts)})
        llm.always("Relations", lambda asked: {"relations": [opinion] * len(asked.data["pairs"])})
        settings.LLM_BASE_URL = llm.url
        with monkeypatch.context() as patch:
            patch.setattr(LocalExtractor, "extract", lambda self, turns: [])
            observations = [hub.say(text, **body) for text in said]
        settings.LLM_BASE_URL = None
        return observations

    return store


def command(*options):
    call_command("reprocess", "--project=orchard", *options, stdout=(out := StringIO()))
    return out.getvalue()


def reprocess(*options):
    command(*options)
    for _ in range(10):
        run_jobs()
        skip_back_off()
    assert not Job.objects.pending().exists()
    assert_sound()


def test_junk_goes_what_was_missed_forms_and_a_true_fact_keeps_its_id(hub, earlier_release):
    earlier_release(JUNK, BEES, LEIDEN, facts=[JUNK, LEIDEN])
    kept, episodes = fact_with(hub, "Leiden")["id"], [one["id"] for one in hub.memories(kind="episodic")]

    for _ in range(2):
        reprocess()
        assert holds(hub, "bees", "Leiden")
        assert [fact_with(hub, "Leiden")[field] for field in ("id", "topic", "value")] == [kept, "home", "Leiden"]
        assert [one["id"] for one in hub.memories(kind="episodic")] == episodes


def test_a_missed_change_replaces_the_stale_fact(hub, earlier_release):
    earlier_release(LEIDEN, at=JAN)
    earlier_release("I moved to Delft.", facts=[], at=FEB)
    reprocess()
    assert holds(hub, "Delft")


@pytest.mark.parametrize("batch_size", [1, 50])
def test_every_fact_that_was_wrongly_retired_holds_again(hub, earlier_release, relate, monkeypatch, batch_size):
    monkeypatch.setattr(reprocessing, "BATCH_SIZE", batch_size)
    earlier_release(LEIDEN, at=JAN)
    hub.state(BEES, type="profile", at=JAN)
    relate("Leiden", JUNK, replaces=1)
    relate("bees", JUNK, replaces=0.9)
    earlier_release(JUNK, opinion="replaces", at=FEB)
    assert holds(hub, JUNK)

    reprocess()
    assert holds(hub, "Leiden", "bees")
    assert not any(episode["outdated"] for episode in hub.memories(kind="episodic"))


def test_a_kept_fact_may_be_doubted_by_one_that_goes(hub, earlier_release):
    earlier_release(LEIDEN, BEES, JUNK)
    junk = fact_with(hub, JUNK)["id"]
    Family.objects.filter(kind="semantic").exclude(pk=junk).update(doubted_by=junk)
    reprocess()
    assert holds(hub, "Leiden", "bees")


def test_a_dry_run_counts_and_changes_nothing(hub, earlier_release):
    earlier_release(JUNK, BEES, LEIDEN, facts=[JUNK, LEIDEN])
    hub.call("PATCH", f"/memories/{fact_with(hub, 'Leiden')['id']}", {"pinned": True})
    before = everything()

    assert command("--dry-run").splitlines() == [
        "Subjects: 1. Observations to read again: 3.",
        "Facts that may change: 1. Facts that stay as they are: 1.",
        "Nothing was changed.",
    ]
    assert everything() == before


@pytest.mark.parametrize("edit", [{"pinned": True}, {"text": "I write essays."}])
def test_an_operators_pin_or_edit_stays(hub, earlier_release, edit):
    earlier_release(JUNK)
    hub.call("PATCH", f"/memories/{hub.facts()[0]['id']}", edit)
    before = hub.facts()
    reprocess()
    assert hub.facts() == before


def test_an_operators_merge_of_two_entities_stays(hub):
    hub.say("My son is 6.", session="a", at=JAN)
    hub.say("Theo has just started playing the cello.", session="b", at=FEB)
    merge_entities(*Entity.objects.all(), actor="user:operator")
    (before,) = hub.get("/entities", subject="ada")["items"]
    reprocess()
    assert hub.get("/entities", subject="ada")["items"] == [before]
    assert {fact["about"]["id"] for fact in hub.facts()} == {before["id"]}


@pytest.mark.parametrize("action", ["keep_existing", "keep_both", "changed"])
def test_a_reviews_decision_stays(hub, earlier_release, relate, action):
    relate("Leiden", "Delft", conflicts=1)
    earlier_release(LEIDEN, at=JAN)
    earlier_release("I live in Delft.", opinion="conflicts", at=FEB)
    (review,) = hub.get("/reviews")["items"]
    hub.post(f"/reviews/{review['id']}/resolve", {"action": action})
    before = hub.facts()

    reprocess()
    assert (hub.facts(), hub.get("/reviews")["items"]) == (before, [])


def test_stated_facts_and_those_past_retention_stay(hub, earlier_release):
    earlier_release(JUNK)
    purge_observations(hub.project, timezone.now())
    hub.state("What a day!", type="profile")
    before = hub.facts()
    reprocess()
    assert hub.facts() == before


@pytest.mark.parametrize(("method", "action"), [("DELETE", ""), ("POST", "/forget")])
@pytest.mark.parametrize(("facts", "kind"), [([BEES], "semantic"), ([], "episodic")])
def test_what_was_forgotten_or_deleted_does_not_come_back(hub, earlier_release, method, action, facts, kind):
    earlier_release(BEES, facts=facts)
    hub.call(method, f"/memories/{hub.memories(kind=kind)[0]['id']}{action}")
    reprocess()
    assert hub.recall("bees") == []


@pytest.mark.parametrize("said", ["Please forget that.", "Just kidding!"])
@pytest.mark.parametrize("pinned", [False, True])
def test_an_old_command_is_obeyed_unless_an_operator_has_touched_the_fact_since(hub, earlier_release, said, pinned):
    earlier_release(BEES, said, facts=[BEES], session="chat")
    hub.call("PATCH", f"/memories/{hub.facts()[0]['id']}", {"pinned": pinned})
    reprocess()
    assert holds(hub, *(["bees"] if pinned else []))


def test_a_command_is_not_obeyed_a_second_time(hub):
    hub.say(BEES, "Please forget that.", at=MAR)
    for memory in sorted(hub.memories(), key=lambda one: one["kind"], reverse=True):
        hub.post(f"/memories/{memory['id']}/restore")
    reprocess()
    assert {memory["status"] for memory in hub.memories()} == {"active"}


def test_a_fact_from_another_speakers_line_goes_to_that_speaker(hub, earlier_release):
    earlier_release("Ilse: I live in Bremen.", facts=["I live in Bremen."])
    reprocess()
    assert [fact["speaker"] for fact in hub.facts()] == ["Ilse"]


@pytest.mark.parametrize(("options", "left"), [([], []), (["--subject=bo"], ["ada", "cy"])])
def test_it_reaches_the_chosen_subjects_only(hub, earlier_release, options, left):
    for subject in ("ada", "bo", "cy"):
        earlier_release(JUNK, subject=subject)
    reprocess(*options)
    assert [subject for subject in ("ada", "bo", "cy") if hub.facts(subject)] == left


@pytest.mark.parametrize(
    ("option", "cause"), [("--project=nowhere", "No such project"), ("--subject=nobody", "No such subject")]
)
def test_a_bad_option_is_named(hub, option, cause):
    with pytest.raises(CommandError, match=cause):
        command(option)


def test_a_dropped_fact_leaves_the_feeds_readers_and_no_earlier_export_brings_it_back(hub, earlier_release):
    earlier_release(JUNK, LEIDEN)
    follower, content = Follower(hub), export(hub)
    follower.catch_up()

    reprocess()
    follower.assert_in_step()
    load_export(hub.project, BytesIO(content))
    assert holds(hub, "Leiden")


def test_the_subject_after_one_that_was_erased_midway_is_read_from_its_start(hub, earlier_release):
    for name in ("bo", "ada"):
        earlier_release(JUNK, subject=name)
    command()
    job = Job.objects.get(name="reprocess")
    Job.objects.filter(pk=job.pk).update(args=job.args | {"after": str(UUID(int=2**128 - 1))})
    hub.post("/erasures", {"subject": "bo"})

    run_jobs()
    assert hub.facts() == []


def test_kept_facts_about_one_person_get_one_entity_and_no_model_runs_under_the_lock(hub, monkeypatch):
    hub.say("My sister lives in Leeds.", "My sister is a nurse.")
    kept = {fact["id"] for fact in hub.facts()}
    Family.objects.update(entity=None)
    Entity.objects.all().delete()
    in_transaction, run_tokens = [], Graph.run_tokens

    def watched(*arguments):
        in_transaction.append(any(not block._from_testcase for block in connection.atomic_blocks))
        return run_tokens(*arguments)

    monkeypatch.setattr(Graph, "run_tokens", watched)
    reprocess()

    assert set(in_transaction) == {False}
    assert {fact["id"]: fact["about"]["id"] for fact in hub.facts()} == dict.fromkeys(
        kept, str(Entity.objects.get().pk)
    )
    assert len(kept) == 2
