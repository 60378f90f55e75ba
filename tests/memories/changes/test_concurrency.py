"""The orders of commits in which a numbered feed is apt to lose a change."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event
from uuid import uuid4

import pytest
from django.db import connection, transaction

from memories.changes.publish import publish
from memories.changes.record import record_changes
from memories.history.families import locked
from memories.models import Change, ChangeType, Subject
from tests.support.feed import Follower

pytestmark = pytest.mark.django_db(transaction=True)


def write(subject, before_commit=lambda: None):
    memory_id = uuid4()
    try:
        with locked(subject.pk), connection.cursor() as cursor:
            cursor.execute("SET LOCAL lock_timeout = '2s'")
            record_changes(ChangeType.FORMED, subject.pk, [memory_id])
            before_commit()
    finally:
        connection.close()
    return str(memory_id)


def ids(changes):
    return [change["memory_id"] for change in changes]


@pytest.fixture
def subjects(project):
    return [Subject.objects.create(project=project, name=name) for name in ("ada", "bo")]


def test_a_slow_writer_holds_up_no_other_and_is_read_when_it_commits(hub, subjects):
    feed, recorded, may_commit = Follower(hub), Event(), Event()
    with ThreadPoolExecutor(2) as pool:
        slow = pool.submit(write, subjects[0], lambda: (recorded.set(), may_commit.wait(60)))
        recorded.wait(60)
        quick = pool.submit(write, subjects[1]).result()
        first = feed.read()
        may_commit.set()

        assert (ids(first), [slow.result()]) == ([quick], ids(feed.read()))
    assert [change["id"] for change in feed.seen] == [1, 2]


def test_a_writer_that_rolls_back_leaves_no_change_and_no_gap(hub, subjects):
    write(subjects[0])
    write(subjects[1], lambda: transaction.set_rollback(True))
    last = write(subjects[1])

    assert [(change["id"], change["memory_id"] == last) for change in Follower(hub).read()] == [(1, False), (2, True)]


def test_a_publisher_holds_up_no_writer_and_loses_nothing_if_it_dies(hub, subjects):
    first = write(subjects[0])
    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        publish(hub.project.pk)
        second = pool.submit(write, subjects[0]).result()
        assert Change.objects.count() == 1
        transaction.set_rollback(True)

    assert ids(Follower(hub).read()) == [first, second]
