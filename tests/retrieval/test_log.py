from datetime import timedelta

import pytest
from django.utils import timezone

from memories.errors import Conflict, NotFound
from memories.models import Subject
from memories.records import load_records
from retrieval.log import replay_request, where_recalled
from retrieval.log_removal import erase_recalls, expire_recalls, scrub_queries
from retrieval.models import Delivery, LoggedRecall, MemoryUse, RecallTally
from retrieval.types import RecallRequest
from tests.retrieval.logged import episodes, log


def test_logging_costs_one_statement_beyond_reading_the_memories(hub, django_assert_num_queries):
    families = episodes(hub, "The hives need paint.", "The oboe needs reeds.")
    load_records(families)
    with django_assert_num_queries(2):
        log(hub.project, families)
    assert list(Delivery.objects.order_by("rank").values_list("memory", "rank")) == [
        (families[0].pk, 1),
        (families[1].pk, 2),
    ]


def test_a_logged_recall_replays_as_it_was_asked(hub):
    episodes(hub, "The hives need paint.")
    asked = {"query": "hives 100% '%s'", "limit": 3, "scope": {"agent": "a"}, "as_of": "2025-01-01T08:00:00+08:00"}
    logged = LoggedRecall.objects.get(pk=log(hub.project, **asked))
    assert replay_request(logged) == RecallRequest(subject="ada", now=logged.created_at, **asked)


def test_a_secret_in_a_query_is_not_logged(hub):
    episodes(hub, "The hives need paint.")
    log(hub.project, query="my password is hunter2")
    assert LoggedRecall.objects.get().query == "my password is [secret]"


def test_a_query_that_no_erasure_could_find_is_not_kept(hub):
    episodes(hub, "The hives need paint.")
    logged = LoggedRecall.objects.get(pk=log(hub.project, subject=["ada", "nobody"]))
    assert logged.request is None
    with pytest.raises(Conflict, match="unknown subject"):
        replay_request(logged)


def test_a_memory_knows_where_it_was_recalled(hub):
    hives, oboe = episodes(hub, "The hives need paint.", "The oboe needs reeds.")
    for query, found in (("first", [hives]), ("second", [oboe]), ("third", [oboe, hives])):
        log(hub.project, found, query=query)
    assert [(row.recall.query, row.rank) for row in where_recalled(hives)] == [("third", 2), ("first", 1)]


def test_last_use_is_rewritten_only_once_it_is_stale(hub):
    families = episodes(hub, "The hives need paint.")
    log(hub.project, families)
    first = MemoryUse.objects.get().last_used_at
    log(hub.project, families)
    assert MemoryUse.objects.get().last_used_at == first
    MemoryUse.objects.update(last_used_at=first - timedelta(days=1))
    log(hub.project, families)
    assert MemoryUse.objects.get().last_used_at > first


def test_a_playground_recall_is_logged_but_is_no_use(hub):
    log(hub.project, episodes(hub, "The hives need paint."), playground=True)
    assert (Delivery.objects.count(), MemoryUse.objects.count(), RecallTally.objects.count()) == (1, 0, 0)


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
    assert expire_recalls(hub.project, moment) == 1
    assert (Delivery.objects.get().recall_id, MemoryUse.objects.count()) == (recent, 1)
