"""No model runs under a subject's lock, and what is reworded there still gets its vectors."""

from unittest.mock import Mock

import numpy as np
import pytest
from django.db import connection
from django.utils import timezone

from memories.errors import Outage
from memories.history.families import locked
from memories.history.manual.editing import revert_memory
from memories.inference.embedder import OnnxEmbedder, get_embedder
from memories.inference.graphs.graph import Graph
from memories.models import Entry, Family, Job, Subject
from memories.search import index
from memories.search.active_model import baseline_of
from tests.support.deciding import decide, edit, episode_with
from tests.support.hub import run_jobs


@pytest.fixture(autouse=True)
def under_lock(monkeypatch):
    """The inputs of the model calls that were made inside a transaction. There must be none."""
    calls, run_tokens = [], Graph.run_tokens

    def watched(graph, texts, wanted):
        if any(not block._from_testcase for block in connection.atomic_blocks):
            calls.extend(map(graph.tokenizer.decode, texts))
        return run_tokens(graph, texts, wanted)

    monkeypatch.setattr(Graph, "run_tokens", watched)
    baseline_of.cache_clear()
    yield calls
    assert calls == []


def assert_all_is_embedded():
    for entry in Entry.objects.all():
        (stored,) = entry.vectors.values_list("embedding", flat=True)
        assert np.asarray(stored) @ get_embedder().embed([entry.revision.full_text])[0] > 0.999
    assert not Job.objects.filter(name="embed").exclude(state="done").exists()


def test_the_watch_sees_a_model_under_the_lock(project, under_lock):
    with locked(Subject.objects.create(project=project, name="ada").pk):
        get_embedder().embed(["tea"])
    assert "tea" in under_lock.pop()


def test_an_edit_and_its_revert(hub, tell, django_capture_on_commit_callbacks):
    fact = tell("What a storm that was last night. I live in Ghent.", facts=["I live in Ghent."])
    edit(hub, fact, text="My sister Ana lives in Leeds.")
    assert Entry.objects.filter(revision__text="What a storm that was last night.").exists()
    assert_all_is_embedded()
    with django_capture_on_commit_callbacks(execute=True):
        assert revert_memory(hub.family(fact), 1, actor="op")
    assert_all_is_embedded()


@pytest.mark.parametrize("decision", [{"action": "changed"}, {"action": "merge", "text": "I have two homes."}])
def test_a_review_and_its_undoing(hub, tell, decision):
    tell("I live in Ghent.", at="2025-01-01T00:00:00Z")
    tell("I live in Leeds.", against=["I live in Ghent."], at="2025-02-01T00:00:00Z")
    hub.post(f"{decide(hub, **decision)}/undo")
    assert Entry.objects.count() > 5
    assert_all_is_embedded()


def test_a_deletion_that_rewords_an_episode(hub, tell):
    fact = tell("What a storm that was last night. I live in Ghent.", facts=["I live in Ghent."])
    hub.call("DELETE", f"/memories/{fact}")
    assert "Ghent" not in hub.get(f"/memories/{episode_with(hub, 'storm')}")["text"]
    assert_all_is_embedded()


def test_facts_that_a_worker_restates_or_brings_back_from_the_archive(hub):
    fact = hub.state("I keep bees.", at="2025-02-01T00:00:00Z")["memory_id"]
    hub.state("I keep bees.", at="2025-01-01T00:00:00Z")
    assert Entry.objects.count() == 2
    assert_all_is_embedded()

    Family.objects.update(archived_at=timezone.now())
    index.remove([fact])
    hub.state("I keep bees.", at="2025-03-01T00:00:00Z")
    assert Entry.objects.count() == 2
    assert_all_is_embedded()


def test_an_edit_holds_while_the_embedder_is_down_and_a_job_embeds_it_later(hub, monkeypatch):
    fact = hub.state("I live in Ghent.")["memory_id"]
    with monkeypatch.context() as outage:
        outage.setattr(OnnxEmbedder, "embed", Mock(side_effect=Outage("down")))
        edit(hub, fact, text="I live in Leeds.")
    assert Entry.objects.filter(vectors=None).count() == 1
    assert [memory["text"] for memory in hub.recall("Leeds")] == ["I live in Leeds."]

    Job.objects.filter(name="embed").update(due_at=timezone.now())
    run_jobs()
    assert_all_is_embedded()
