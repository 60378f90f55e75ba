from datetime import timedelta

import pytest
from django.utils import timezone

from memories.errors import Conflict, NotFound
from memories.history.records import load_records
from memories.models import Subject
from retrieval.models import LoggedRecall, MemoryUse, PendingRollup, RecallRollup
from retrieval.replay import logged_call
from retrieval.types import RecallRequest
from retrieval.usage.deliveries import where_recalled
from retrieval.usage.log_removal import erase_recalls, expire_recalls, scrub_queries
from retrieval.usage.roll_up import roll_up_all
from tests.support.logged import episodes, log
from tests.support.traces import places_holding


def test_logging_costs_one_statement_beyond_reading_the_memories_and_subjects(hub, django_assert_num_queries):
    families = episodes(hub, "The hives need paint.", "The oboe needs reeds.")
    load_records(families)
    with django_assert_num_queries(3):
        log(hub.project, families)
    assert LoggedRecall.objects.get().memory_ids == [family.pk for family in families]


def test_a_logged_recall_replays_as_it_was_asked(hub):
    episodes(hub, "The hives need paint.")
    asked = {"query": "hives 100% '%s'", "limit": 3, "scope": {"agent": "a"}, "as_of": "2025-01-01T08:00:00+08:00"}
    logged = LoggedRecall.objects.get(pk=log(hub.project, **asked))
    assert logged_call(logged).request == RecallRequest(subject="ada", now=logged.created_at, **asked)


def test_a_secret_in_a_query_is_not_logged(hub):
    episodes(hub, "The hives need paint.")
    log(hub.project, query="my password is hunter2")
    assert LoggedRecall.objects.get().query == "my password is [secret]"


def test_a_query_that_no_erasure_could_find_is_not_kept(hub):
    episodes(hub, "The hives need paint.")
    logged = LoggedRecall.objects.get(pk=log(hub.project, subject="nobody"))
    assert logged.request is None
    with pytest.raises(Conflict, match="no known subject"):
        logged_call(logged)


@pytest.mark.parametrize("later", ["erased unknown", "erased", "erased as a speaker", "deleted from"])
def test_a_query_that_named_an_unknown_subject_goes_when_that_one_is_erased(hub, later):
    episodes(hub, "The hives need paint.")
    log(hub.project, subject=["ada", "wilhelmina"], query="first")
    log(hub.project, subject=["ada", "somebody else"], query="second")
    assert places_holding("wilhelmina") == set()
    if later != "erased unknown":
        said = hub.send("wilhelmina", messages=[{"role": "user", "name": "mel", "content": "The gate is green."}])
    if later == "deleted from":
        hub.call("DELETE", f"/observations/{said}")
    else:
        hub.post("/erasures", {"subject": "wilhelmina", "speaker": "mel" if "speaker" in later else None})
    assert {logged.query for logged in LoggedRecall.objects.all()} == {None, "second"}


def test_a_memory_knows_where_it_was_recalled(hub):
    hives, oboe = episodes(hub, "The hives need paint.", "The oboe needs reeds.")
    for query, found in (("first", [hives]), ("second", [oboe]), ("third", [oboe, hives])):
        log(hub.project, found, query=query)
    assert [(row.recall.query, row.rank) for row in where_recalled(hives, 8)] == [("third", 2), ("first", 1)]


def test_last_use_is_rewritten_only_once_it_is_stale(hub):
    families = episodes(hub, "The hives need paint.")
    log(hub.project, families)
    roll_up_all()
    first = MemoryUse.objects.get().last_used_at
    log(hub.project, families)
    roll_up_all()
    assert MemoryUse.objects.get().last_used_at == first
    MemoryUse.objects.update(last_used_at=first - timedelta(days=1))
    log(hub.project, families)
    roll_up_all()
    assert MemoryUse.objects.get().last_used_at > first


def test_a_playground_recall_is_logged_but_is_no_use(hub):
    log(hub.project, episodes(hub, "The hives need paint."), playground=True)
    roll_up_all()
    assert (LoggedRecall.objects.count(), MemoryUse.objects.count(), RecallRollup.objects.count()) == (1, 0, 0)


def test_a_recall_over_two_subjects_goes_with_either(hub):
    episodes(hub, "The hives need paint.")
    episodes(hub, "The oboe needs reeds.", subject="team")
    shared, own = log(hub.project, subject=["ada", "team"]), log(hub.project)
    team = hub.subject("team")
    Subject.objects.filter(pk=team.pk).update(erasing=True)
    with pytest.raises(NotFound):
        LoggedRecall.objects.find(hub.project, shared)
    assert (erase_recalls(team), erase_recalls(team)) == (1, 0)
    assert LoggedRecall.objects.get().pk == own


def test_deleted_words_leave_the_queries_that_held_or_found_them(hub):
    (hives,) = episodes(hub, "The zorblat hives need paint.")
    episodes(hub, "The oboe needs reeds.", subject="bob")
    log(hub.project, [hives], query="蜂箱")
    log(hub.project, query="Zorblats?")
    log(hub.project, query="oboe reeds")
    log(hub.project, query="paint", subject="bob")
    assert scrub_queries(hub.subject(), [hives.pk], [hives.current_revision.text]) == 2
    assert {logged.query for logged in LoggedRecall.objects.all()} == {None, "oboe reeds", "paint"}


def test_retention_takes_old_recalls_and_leaves_last_use(hub):
    families = episodes(hub, "The hives need paint.")
    log(hub.project, families)
    moment = timezone.now()
    recent = log(hub.project, families)
    roll_up_all()
    assert expire_recalls(hub.project, moment) == 1
    assert (LoggedRecall.objects.get().pk, MemoryUse.objects.count()) == (recent, 1)


def test_a_recall_only_appends_and_its_counts_arrive_once(hub):
    log(hub.project, episodes(hub, "The hives need paint."))
    assert (PendingRollup.objects.count(), MemoryUse.objects.count(), RecallRollup.objects.count()) == (1, 0, 0)
    roll_up_all()
    roll_up_all()
    assert (PendingRollup.objects.count(), MemoryUse.objects.count()) == (0, 1)
    assert list(RecallRollup.objects.values_list("recalls", flat=True)) == [1] * 4


@pytest.mark.parametrize("names", [["ada", "team"], ["team", "ada"]])
def test_a_deletion_reaches_a_recall_whichever_subject_holds_it(hub, names):
    (hives,) = episodes(hub, "The zorblat hives need paint.")
    (oboe,) = episodes(hub, "The oboe needs reeds.", subject="team")
    Subject.objects.filter(name=names[0]).update(history_tokens=1000)
    recall_id = log(hub.project, [hives, oboe], subject=names, query="zorblat")
    assert LoggedRecall.objects.get().subject == hub.subject(names[1])

    hub.call("DELETE", f"/memories/{hives.pk}")
    roll_up_all()

    logged = LoggedRecall.objects.get()
    assert (logged.request, logged.memory_ids) == (None, [None, oboe.pk])
    assert MemoryUse.objects.get().pk == oboe.pk
    assert hub.post(f"/recalls/{recall_id}/feedback", {"used": [str(oboe.pk)]})["used"] == [str(oboe.pk)]
