"""A recall is logged once its reply has been sent."""

import time
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID, uuid4

import pytest
from django.db import connection

from memoryhub.api.replies import EarlyReply
from retrieval import recall_ids
from retrieval.models import LoggedRecall
from retrieval.recall_ids import LOOK_AGAIN_SECONDS, new_recall_id, until_logged
from tests.support.hub import run_jobs
from tests.support.traces import cached_fields, places_holding


@pytest.fixture
def unclosed(monkeypatch):
    """The replies that were sent, whose work is still to be done."""
    replies = []
    monkeypatch.setattr(EarlyReply, "close", lambda reply, close=EarlyReply.close: replies.append(lambda: close(reply)))
    return replies


@pytest.mark.parametrize("route", ["/recall", "/context"])
def test_a_deletion_between_the_reply_and_the_log_leaves_no_query(transactional_db, hub, unclosed, route):
    said = hub.say("The Zorblax crate is in the barn.")
    assert hub.post(route, {"subject": "ada", "query": "Where is the Zorblax crate?"})["memories"]
    assert not LoggedRecall.objects.exists()

    hub.call("DELETE", f"/observations/{said['id']}")
    run_jobs()
    unclosed.pop()()

    assert LoggedRecall.objects.get().request is None
    assert places_holding("Zorblax") == cached_fields() == set()


def test_feedback_that_overtakes_the_log_waits_for_it(transactional_db, hub, unclosed, monkeypatch):
    def log_late():
        time.sleep(5 * LOOK_AGAIN_SECONDS)
        unclosed.pop()()
        connection.close()

    monkeypatch.setattr(recall_ids, "LOGGED_WITHIN_SECONDS", 60)
    hub.say("The crate is in the barn.")
    found = hub.post("/recall", {"subject": "ada", "query": "Where is the crate?"})
    used = [found["memories"][0]["id"]]
    with ThreadPoolExecutor(1) as pool:
        pool.submit(log_late)
        assert hub.post(f"/recalls/{found['recall_id']}/feedback", {"used": used})["used"] == used


def test_only_a_new_id_is_waited_for():
    new = new_recall_id()
    old = UUID(int=new.int - (60_000 << 80))
    assert new.version == 7 and new != new_recall_id()
    assert [len(list(until_logged(pk))) for pk in (old, uuid4())] == [1, 1]
