"""What the feed reports, and how it is read."""

import io
import json
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from lifecycle.export.load import load_export
from memories.changes import publish
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import Change, Family, QueueName
from tests.support.episodes import chat
from tests.support.feed import Follower
from tests.support.hub import run_jobs
from tests.support.story import export, tell_story


def retain(hub, days_ago):
    """Age every change that there is, and run retention."""
    hub.get("/changes")
    Change.objects.update(at=F("at") - timedelta(days=days_ago))
    enqueue(JobName.RETAIN, QueueName.BULK, hub.project)
    run_jobs()


def test_each_step_in_the_life_of_a_fact_is_one_change(hub):
    feed = Follower(hub)
    fact = hub.state("My desk is on floor 2.", key="desk", at="2025-01-10")["memory_id"]
    (formed,) = feed.read()
    subject_id = hub.get("/subjects")["items"][0]["id"]
    assert formed.pop("at")
    assert formed == {"id": 1, "type": "formed", "subject_id": subject_id, "memory_id": fact, "erasure_id": None}

    for act, expected in [
        (lambda: hub.state("My desk is on floor 2.", key="desk", at="2025-01-20"), []),
        (lambda: hub.state("My desk is on floor 5.", key="desk", at="2025-02-10"), ["changed"]),
        (lambda: hub.call("PATCH", f"/memories/{fact}", {"text": "My desk is on floor 6."}), ["changed"]),
        (lambda: hub.call("PATCH", f"/memories/{fact}", {"pinned": True}), ["changed"]),
        (lambda: hub.call("PATCH", f"/memories/{fact}", {"pinned": True}), []),
        (lambda: hub.post(f"/memories/{fact}/forget"), ["forgotten"]),
        (lambda: hub.post(f"/memories/{fact}/restore"), ["restored"]),
        (lambda: hub.call("DELETE", f"/memories/{fact}"), ["deleted"]),
    ]:
        act()
        assert feed.types_of(fact) == expected
    assert [change["id"] for change in feed.seen] == list(range(1, len(feed.seen) + 1))


def test_both_sides_of_a_conflict_are_disputed_once_and_every_decision_on_it_is_followed(hub):
    old = hub.state("My blood type is A.", key="blood", type="safety", at="2025-01-10")["memory_id"]
    feed = Follower(hub)
    feed.catch_up()
    new = hub.state("My blood type is B.", key="blood", type="safety", at="2025-02-10")["memory_id"]
    feed.assert_in_step()
    told = [(change["type"], change["memory_id"]) for change in feed.seen[1:]]
    assert (told[0], sorted(told[1:])) == (("formed", new), sorted([("disputed", old), ("disputed", new)]))

    review = hub.get("/reviews")["items"][0]["id"]
    for action in ("keep_existing", "changed", "corrected", "keep_both"):
        hub.post(f"/reviews/{review}/resolve", {"action": action})
        feed.assert_in_step()
        hub.post(f"/reviews/{review}/undo")
        feed.assert_in_step()


def test_a_copy_that_is_kept_by_the_feed_alone_stays_true(hub, monkeypatch):
    feed, request = Follower(hub), hub.request

    def checked(method, *arguments, **options):
        feed.assert_in_step() if method != "GET" else None
        return request(method, *arguments, **options)

    monkeypatch.setattr(hub, "request", checked)
    tell_story(hub, "ada", "Quillon")
    hub.say("I live in Ghent. The ferry was late.", subject="bo", session="trip", at="2025-01-10")
    hub.say("I moved to Namur.", subject="bo", session="trip", at="2025-03-10")
    hub.observe("bo", messages=[{"role": "user", "name": "Wen", "content": "I keep bees."}], session="trip")
    feed.assert_in_step()
    home = hub.facts("bo")[0]["id"]
    for path in (f"/memories/{home}/forget", f"/memories/{home}/restore"):
        hub.post(path)
        run_jobs()
    load_export(hub.project, io.BytesIO(export(hub, "ada")), "twin")
    run_jobs()
    hub.call("DELETE", f"/memories/{home}")
    for whom in ({"subject": "bo", "speaker": "Wen"}, {"subject": "ada"}):
        hub.post("/erasures", whom)
        run_jobs()

    feed.assert_in_step()
    assert {copy["subject"] for copy in feed.copies.values()} == {"bo", "twin"}
    assert len({change["type"] for change in feed.seen}) == 7


def test_expiry_and_archiving_are_reported_by_maintenance(hub):
    fact = hub.state("My parking permit is blue.", at="2020-01-10", valid_until="2020-06-01")["memory_id"]
    feed = Follower(hub, cursor="latest")
    feed.read()
    long_ago = timezone.now() - timedelta(days=800)

    for ageing, status in (({}, "expired"), ({"created_at": long_ago, "updated_at": long_ago}, "archived")):
        Family.objects.update(**ageing)
        enqueue(JobName.MAINTAIN, QueueName.BULK, hub.subject())
        run_jobs()
        assert (feed.types_of(fact), hub.get(f"/memories/{fact}")["status"]) == (["changed"], status)
    hub.post(f"/memories/{fact}/restore")
    assert feed.types_of(fact) == ["restored"]


@pytest.mark.parametrize("read_before", [False, True])
def test_the_reader_of_a_subject_learns_of_its_erasure_from_ids_alone(hub, read_before):
    chat(hub, "I grow quillwort.", subject="wilhelmina")
    chat(hub, "I grow ferns.", subject="bo")
    feed = Follower(hub, subject="wilhelmina")
    if read_before:
        feed.read()
    receipt = hub.post("/erasures", {"subject": "wilhelmina"})
    run_jobs()
    chat(hub, "I am back.", subject="wilhelmina")
    feed.read()

    formed, erased, afresh = feed.seen
    assert [change["type"] for change in feed.seen] == ["formed", "erased", "formed"]
    assert (erased["memory_id"], erased["erasure_id"]) == (None, receipt["id"])
    assert formed["subject_id"] == erased["subject_id"] != afresh["subject_id"]
    assert not any(word in json.dumps(hub.get("/changes")) for word in ("wilhelmina", "quillwort"))


def test_a_cursor_is_never_null_and_resumes_at_any_page_size(hub, other_hub, monkeypatch):
    monkeypatch.setattr(publish, "BATCH_SIZE", 2)
    empty = hub.get("/changes")
    assert (empty["items"], hub.get("/changes", cursor=empty["next"])) == ([], empty)
    for subject in ("ada", "bo", "ada"):
        chat(other_hub, "Not theirs.")
        chat(hub, f"The {subject} crate is here.", "It is heavy.", subject=subject)
        chat(hub, "Another chat entirely.", subject=subject)

    everything = Follower(hub, cursor=empty["next"]).read()
    assert [change["id"] for change in everything] == list(range(1, len(hub.get("/memories")["items"]) + 1))
    assert Follower(hub, limit=1).read() == Follower(hub, limit=len(everything)).read() == everything
    of_bo = [change for change in everything if change["subject_id"] == hub.subject("bo").pk]
    assert Follower(hub, subject="bo", limit=2).read() == of_bo != []
    assert hub.get("/changes", subject="nobody") == hub.get("/changes", cursor="latest")


def test_a_reader_that_would_miss_something_is_told(hub, other_hub):
    start = hub.get("/changes")["next"]
    chat(hub, "The kiln cracked.", "The glaze ran.", "The shelf fell.")
    chat(other_hub, "The press jammed.")
    early = hub.get("/changes", limit=1)["next"]
    assert other_hub.request("GET", "/changes", cursor=early).status_code == 409

    retain(hub, days_ago=29)
    assert len(hub.get("/changes", cursor=start)["items"]) == 3
    retain(hub, days_ago=2)
    (kept,), latest = (hub.get("/changes")[part] for part in ("items", "next"))
    assert [hub.request("GET", "/changes", cursor=cursor).status_code for cursor in (start, early)] == [409, 409]
    chat(hub, "The wheel stuck.")
    assert (kept["id"], [change["id"] for change in hub.get("/changes", cursor=latest)["items"]]) == (3, [4])


def test_a_cursor_from_after_a_restored_backup_is_refused_although_its_number_is_given_out_again(hub):
    chat(hub, "The kiln cracked.", "The glaze ran.")
    cursor = hub.get("/changes")["next"]
    Change.objects.filter(position=2).delete()
    chat(hub, "The shelf fell.", "The wheel stuck.")

    response = hub.request("GET", "/changes", cursor=cursor)
    assert (response.status_code, "latest" in response.json()["detail"]) == (409, True)


@pytest.mark.parametrize("cursor", ["7", "bm9wZQ", "Wy0xLG51bGxd", "光标"])
def test_a_cursor_that_is_none_is_refused(hub, cursor):
    response = hub.request("GET", "/changes", cursor=cursor)

    assert (response.status_code, response.json()["detail"][:7]) == (422, "cursor:")
