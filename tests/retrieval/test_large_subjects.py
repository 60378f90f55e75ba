"""The two-stage search, with its sizes scaled down to subjects of a few hundred memories."""

import random
from unittest.mock import patch

import numpy as np
import pytest

from memories.inference import embedder
from memories.models import Entry, Family, Job, QueueName, Vector
from memories.search import index
from memories.search.scan import Compared
from retrieval.models import Postings, Segment
from retrieval.scan import build, held, shortlist
from tests.benchmarks.chatter import line
from tests.benchmarks.seeding import seed_subject
from tests.support.episodes import chat, explained, texts
from tests.support.hub import run_jobs
from tests.support.segments import segment
from tests.support.traces import places_holding

SAFE = "The Zorblax safe is behind the mirror."


@pytest.fixture(autouse=True)
def short_lists(monkeypatch):
    for name, value in {"SPARE_LEADERS": -15, "RESCORED_BY_TOTAL": 2, "RESCORED_BY_MATCH": 1, "FEW": 30}.items():
        monkeypatch.setattr(shortlist, name, value)


def crowd(hub, count=1000):
    return seed_subject(hub.project, "ada", count, distinct=60)


def exactly(hub, query, **options):
    with patch("retrieval.scan.scan.sketch_of", return_value=None):
        return explained(hub, query, **options)


def covered():
    return list(Segment.objects.order_by("after_id").values_list("size", flat=True))


def test_recalls_ask_for_segments_once_a_subject_is_large_and_as_it_grows(hub, monkeypatch):
    crowd(hub, 250)
    explained(hub, "kiln")
    assert not Job.objects.exists()
    for name, value in {"LARGE": 200, "SEGMENT_SIZE": 100, "SMALLEST_TAIL": 3}.items():
        monkeypatch.setattr(build, name, value)
    explained(hub, "kiln")
    run_jobs(QueueName.BULK)
    assert covered() == [100, 100, 50]

    chat(hub, SAFE)
    assert texts(explained(hub, "Where is the safe?")["memories"])[0] == SAFE
    assert not Job.objects.pending().exists()
    chat(hub, "The oboe needs reeds.", "The hives need paint.")
    explained(hub, "kiln")
    run_jobs(QueueName.BULK)
    assert covered() == [100, 100, 53]

    index.remove(Family.objects.order_by("pk").values_list("pk", flat=True)[:200])
    explained(hub, "kiln")
    run_jobs(QueueName.BULK)
    assert covered() == [] and not Postings.objects.exists()


def test_the_leaders_get_the_signals_of_the_exact_scan(hub):
    subject = crowd(hub)
    asking = ("assistant", "Which locker holds the spare oboe?")
    chat(hub, ("Ines", "Good news today."), "Hello.", "So.", "Well.", asking, ("Ines", "Number 4471."), session="club")
    segment(subject, 400)
    chat(hub, ("Ines", "The spare oboe has a crack."), session="club")
    for query in ("Which locker did Ines put the spare oboe in?", "Who painted the canoe at the harbour?"):
        staged, exact = explained(hub, query, limit=2), exactly(hub, query, limit=2)
        assert staged["trace"]["remaining"]["narrow"] == exact["trace"]["remaining"]["narrow"]
        assert texts(staged["memories"]) == texts(exact["memories"]) != []
    staged, exact = (ask(hub, "Which locker did Ines put the spare oboe in?", limit=2) for ask in (explained, exactly))
    for ours, theirs in zip(staged["trace"]["scores"], exact["trace"]["scores"], strict=True):
        pooled = {"link": 0, "update": 0}
        assert ours["shares"] | pooled == pytest.approx(theirs["shares"] | pooled, abs=0.002)


@pytest.mark.parametrize("matching", [3, 40])
@pytest.mark.parametrize("narrowed", [{"metadata": {"team": "red"}}, {"observed_after": "2025-01-01T00:00:00Z"}])
def test_a_narrow_filter_loses_no_memory(hub, narrowed, matching):
    subject, dice = crowd(hub), random.Random(1)
    chat(hub, *(f"{n}: {line(dice)}" for n in range(matching)), "A kayak was left outside.", metadata={"team": "red"})
    segment(subject, 400)
    asked = "Who painted the canoe at the harbour?"
    staged, exact = explained(hub, asked, limit=3, **narrowed), exactly(hub, asked, limit=3, **narrowed)
    assert texts(staged["memories"]) == texts(exact["memories"]) != []


def test_what_replaces_a_leader_is_scanned_with_it(hub):
    subject = crowd(hub)
    hub.state("The deploy day is Friday", key="release")
    hub.state("蓝色", key="release", scope={"repository": "web"})
    segment(subject, 400)
    found = texts(explained(hub, "What is the deploy day?", scope={"repository": "web"})["memories"])
    assert found[0] == "蓝色" and "The deploy day is Friday" not in found


def test_forgetting_holds_at_once_and_a_deletion_takes_its_segment_alone(hub):
    subject = crowd(hub)
    chat(hub, SAFE)
    segment(subject, 450)
    memory = explained(hub, "Where is the safe?")["memories"][0]
    assert memory["text"] == SAFE and "search postings" in places_holding("Zorblax")
    hub.post(f"/memories/{memory['id']}/forget")
    assert SAFE not in texts(explained(hub, "Where is the safe?")["memories"])

    hub.call("DELETE", f"/memories/{memory['id']}")
    assert covered() == [450, 450] and places_holding("Zorblax") == set()
    assert explained(hub, "kiln")["trace"]["remaining"]["narrow"] == Entry.objects.count()
    assert len(held.sketch_of(subject.pk, Segment.objects.first().model)) == 900


def test_a_vector_that_arrives_after_its_segment_is_found(hub):
    subject = crowd(hub)
    chat(hub, SAFE)
    late = Vector.objects.latest("pk")
    Vector.objects.filter(pk=late.pk).delete()
    segment(subject, 400)
    index.add_vectors([late.entry], index.prepare([SAFE]))
    assert texts(explained(hub, "保险箱在镜子后面吗？")["memories"])[0] == SAFE


def test_words_alone_search_a_large_subject_while_the_embedder_is_down(hub, monkeypatch):
    subject = crowd(hub)
    chat(hub, SAFE)
    segment(subject, 400)
    monkeypatch.setattr(embedder.OnnxEmbedder, "embed_query", None)
    reply = explained(hub, "Zorblax")
    assert (texts(reply["memories"])[0], reply["degraded"]) == (SAFE, ["embed"])


def test_a_process_keeps_a_sketch_only_while_it_is_used_and_there_is_room(hub, monkeypatch):
    chat(hub, SAFE)
    chat(hub, SAFE, subject="bo")
    ada, bo = hub.subject(), hub.subject("bo")
    segment(ada)
    segment(bo)
    model = Segment.objects.first().model
    first = held.sketch_of(ada.pk, model)
    assert held.sketch_of(ada.pk, model) is first and held.sketch_of(ada.pk, "another model") is None
    first = held.sketch_of(ada.pk, model)
    monkeypatch.setattr(held, "MAX_BYTES", 1)
    held.sketch_of(bo.pk, model)
    assert (second := held.sketch_of(ada.pk, model)) is not first
    monkeypatch.setattr(held, "IDLE_SECONDS", 0)
    held.drop_idle()
    assert held.sketch_of(ada.pk, model) is not second


def test_an_entry_has_the_cosine_of_its_best_window_or_none():
    compared = Compared(np.array([7, 3, 7, 5]), np.array([0.1, -0.2, 0.4, 0.3]))
    np.testing.assert_array_equal(compared.best_of(np.array([9, 7, 3, 1])), [np.nan, 0.4, -0.2, np.nan])
