"""A recall that overlaps a deletion keeps no query: the deletion could not have scrubbed it."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from lifecycle.privacy.deletion.delete import delete_memory, delete_observation
from lifecycle.privacy.erasure.request import request_erasure
from memories.database.cluster import has_citus
from memories.history.families import locked
from memories.models import Family, Observation, Project
from retrieval.cache import RequestCache, clear_all
from retrieval.models import LoggedRecall, PendingRollup, RecallRollup
from retrieval.recall import recall, search
from retrieval.types import RecallRequest
from retrieval.usage.log import Cost, log_recall
from retrieval.usage.roll_up import roll_up_all
from tests.support.hub import run_jobs
from tests.support.traces import cached_fields

pytestmark = pytest.mark.django_db(transaction=True)

ASKED = RecallRequest(subject=["ada", "team"], query="Where is the Zorblax crate?")
DELETIONS = {
    "memory": lambda hub: delete_memory(hub.subject().families.get(kind="episodic"), actor="test"),
    "observation": lambda hub: delete_observation(Observation.objects.get(subject=hub.subject()), actor="test"),
    "speaker": lambda hub: request_erasure(hub.project, "ada", speaker="mel", actor="test"),
    "subject": lambda hub: request_erasure(hub.project, "ada", actor="test"),
}


@pytest.fixture
def finish_recall(hub, settings, tmp_path):
    """A recall has searched. This logs it, on a connection of its own, and returns the future of that."""
    settings.MEDIA_ROOT = tmp_path
    hub.observe(messages=[{"role": "user", "name": "mel", "content": "The Zorblax crate is in the barn."}])
    hub.say("The gate is green.", subject="team")
    found = search(hub.project, ASKED)

    def log():
        try:
            log_recall(hub.project, ASKED, found, Cost(1))
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        yield lambda: pool.submit(log)


def queries():
    return [logged.query for logged in LoggedRecall.objects.all()]


def assert_only_what_is_left_is_logged():
    left = Family.objects.filter(deleting=False, subject__erasing=False).values_list("pk", flat=True)
    logged = LoggedRecall.objects.get()
    assert logged.request is None and None in logged.memory_ids
    assert logged.deliveries.keys() <= set(left)


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT EXISTS (SELECT FROM {'citus' if has_citus() else 'pg'}_locks WHERE NOT granted)")
        return cursor.fetchone()[0]


@pytest.mark.parametrize("deleted", DELETIONS)
def test_a_recall_that_is_logged_after_a_deletion_keeps_no_query(hub, finish_recall, deleted):
    DELETIONS[deleted](hub)
    run_jobs()
    hub.say("The fence is white.")
    finish_recall().result()
    assert_only_what_is_left_is_logged()


@pytest.mark.parametrize("deleted", DELETIONS)
def test_a_recall_that_is_logged_during_a_deletion_keeps_no_query(hub, finish_recall, deleted):
    with transaction.atomic():
        DELETIONS[deleted](hub)
        logging = finish_recall()
        while not (logging.done() or someone_waits_for_a_lock()):
            pass
    logging.result()
    assert_only_what_is_left_is_logged()


def test_a_deletion_waits_for_the_log_entry_that_is_being_written(hub, finish_recall):
    def delete():
        try:
            DELETIONS["observation"](hub)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        log_recall(hub.project, ASKED, search(hub.project, ASKED), Cost(1), playground=True)
        deleting = pool.submit(delete)
        while not (deleting.done() or someone_waits_for_a_lock()):
            pass
    deleting.result()
    assert_only_what_is_left_is_logged()


@pytest.mark.parametrize("deleted", DELETIONS)
def test_a_recall_takes_back_what_it_cached_after_a_deletion(hub, finish_recall, monkeypatch, deleted):
    def delete_and_flush(cache):
        DELETIONS[deleted](hub)
        run_jobs()
        flush(cache)

    flush = RequestCache.flush
    monkeypatch.setattr(RequestCache, "flush", delete_and_flush)
    clear_all()
    assert recall(hub.project, ASKED.model_copy(update={"subject": "ada"})).memories
    assert cached_fields() == set()


def test_a_write_neither_delays_the_log_nor_costs_it_the_query(hub, finish_recall):
    with locked(hub.subject().pk):
        finish_recall().result(timeout=60)
    assert queries() == [ASKED.query]


def test_a_recall_locks_no_row_of_the_project(hub, finish_recall):
    log_recall(hub.project, ASKED, search(hub.project, ASKED), Cost(1))
    roll_up_all()
    with transaction.atomic():
        assert Project.objects.select_for_update() and RecallRollup.objects.select_for_update()
        finish_recall().result(timeout=60)
    assert queries() == [ASKED.query] * 2


def test_a_recall_that_is_logged_after_its_project_was_deleted_stops_no_roll_up(project):
    gone = Project.objects.create(name="gone")
    found = search(gone, ASKED)
    Project.objects.filter(pk=gone.pk).delete()
    log_recall(gone, ASKED, found, Cost(1))
    recall(project, ASKED)

    roll_up_all()
    assert not PendingRollup.objects.exists()
    assert set(RecallRollup.objects.values_list("project", "recalls")) == {(project.pk, 1)}
