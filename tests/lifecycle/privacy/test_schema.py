"""Walking the schema: each table is classified, and each that can hold a subject's data is filled, then searched."""

import logging

import pytest
from django.db import connection

from lifecycle.export import shapes
from memories.models import Candidate, Evidence, Family, Mention, Observation, QueueName, Review, Revision, Transition
from memories.redis import get_redis
from memoryhub.ops.logs import JsonFormatter
from retrieval.cache import subject_key
from retrieval.usage.roll_up import roll_up_all
from tests.support.hub import run_jobs
from tests.support.segments import segment
from tests.support.story import export, memory, tell_story, upload
from tests.support.traces import assert_sound, everything, places_holding, rows

OWN = "subject_id = {}"
# Each with the condition that finds a subject's rows.
OF_A_SUBJECT = {
    "memories_subject": "id = {}",
    "memories_subjectname": OWN,
    "memories_observation": OWN,
    "memories_candidate": OWN,
    "memories_family": OWN,
    "memories_revision": OWN,
    "memories_evidence": OWN,
    "memories_entity": OWN,
    "memories_mention": OWN,
    "memories_derivation": OWN,
    "memories_echo": OWN,
    "memories_review": OWN,
    "memories_transition": OWN,
    "memories_entry": OWN,
    "memories_vector": OWN,
    "memories_job": OWN,
    "memories_transcript": OWN,
    "retrieval_logpointer": OWN,
    "retrieval_memoryuse": OWN,
    "retrieval_segment": OWN,
    "retrieval_postings": OWN,
    "retrieval_loggedrecall": "{} = ANY(subject_ids)",
    "integrations_import": OWN,
}
KEYED_HASHES = {"lifecycle_erasure", "memories_block", "memories_subjecttoken"}
OF_DELETED_ROWS = {"memories_spentkey", "lifecycle_tombstone"}
IDS_AND_NUMBERS = {
    *("retrieval_recallrollup", "retrieval_pendingrollup"),
    "console_auditentry",
    "django_admin_log",
    *("integrations_importedobservation", "memories_idempotencykey"),
    *("memories_change", "memories_pendingchange", "webhooks_attempt"),
}
OF_OPERATORS = {
    *("memories_project", "memories_apikey", "memories_activemodel", "console_membership"),
    *("console_invitation", "console_provideraccount", "webhooks_webhook"),
    *("auth_user", "auth_user_groups", "auth_user_user_permissions", "auth_group", "auth_group_permissions"),
    *("auth_permission", "django_content_type", "django_migrations", "django_session"),
    *("axes_accessattempt", "axes_accessattemptexpiration", "axes_accessfailurelog", "axes_accesslog"),
}
NAME, MARKER = "wilhelmina@example.org", "Zorblax"


@pytest.fixture
def logged(caplog):
    for package in ("", "memoryhub", "lifecycle", "retrieval", "memories"):
        caplog.set_level(logging.DEBUG, package)
    return lambda: "\n".join(map(JsonFormatter().format, caplog.records)).lower()


def rows_of(subject):
    return {table: rows(table, where.format(subject.pk)) for table, where in OF_A_SUBJECT.items()}


def test_every_table_is_classified(db):
    classified = {*OF_A_SUBJECT, *KEYED_HASHES, *OF_DELETED_ROWS, *IDS_AND_NUMBERS, *OF_OPERATORS}
    assert set(connection.introspection.table_names()) == classified


@pytest.mark.parametrize(
    ("model", "shape"),
    [
        (Observation, shapes.ObservationRow),
        (Family, shapes.MemoryRow),
        (Revision, shapes.RevisionRow),
        (Evidence, shapes.EvidenceRow),
        (Candidate, shapes.CandidateRow),
        (Mention, shapes.MentionRow),
        (Review, shapes.ReviewRow),
        (Transition, shapes.TransitionRow),
    ],
)
def test_every_column_is_exported(model, shape):
    implied = {"id", "subject_id", "project_id", "family_id", "revision_id", "deleting"}
    assert {field.attname for field in model._meta.concrete_fields} - implied <= set(shape.model_fields)


def test_erasing_one_of_two_subjects_leaves_no_trace_of_it_and_the_other_unchanged(hub, logged):
    tell_story(hub, NAME, MARKER)
    tell_story(hub, "bob", "Quillon")
    erased, other = hub.subject(NAME), hub.subject("bob")
    hub.post("/tokens", {"subjects": [NAME]})
    hub.post("/tokens", {"subjects": ["bob"]})
    for name in (NAME, "bob"):
        hub.say("Hello.", subject=f"smaller than {len(name)}")
        hub.recall("the cat", subject=name)
        hub.recall("the cat", subject=[name, f"smaller than {len(name)}"])
        segment(hub.subject(name))
    roll_up_all()
    upload(hub, NAME, MARKER)
    upload(hub, "bob", "Quillon")
    theirs = rows_of(other)
    assert all(rows_of(erased).values()) and all(theirs.values())
    hub.recall(f"the cat {MARKER}", subject=[NAME, "bob"])
    assert get_redis().exists(subject_key(erased.pk))
    assert {"file", "search", "memories_job"} <= {place.split()[0] for place in places_holding(MARKER)}
    assert MARKER.encode() in export(hub, NAME)

    erasure = hub.post("/erasures", {"subject": NAME, "block": True})
    run_jobs(QueueName.KNOWLEDGE)

    receipt = hub.get(f"/erasures/{erasure['id']}")
    assert (receipt["status"], receipt["counts"]) == ("done", receipt["expected"])
    assert all(receipt["counts"].values())
    assert places_holding(MARKER) == places_holding("wilhelmina") == set()
    assert logged() and MARKER.lower() not in logged() and "wilhelmina" not in logged()
    assert hub.request("GET", "/export", subject=NAME).status_code == 404
    assert not any(rows_of(erased).values()) and not get_redis().exists(subject_key(erased.pk))
    assert all(everything()[table] for table in KEYED_HASHES)
    # The recall over both subjects counted as a use of the other's memories.
    shared = {"retrieval_memoryuse": [], "retrieval_logpointer": []}
    assert rows_of(other) | shared == theirs | shared
    assert any(place.startswith("file") for place in places_holding("Quillon"))


def test_deleting_one_memory_leaves_no_trace_of_it_and_the_rest_unchanged(hub, logged):
    tell_story(hub, "ada", "Quillon")
    hub.say(f"I work at {MARKER} Bakery. The ferry was late.", subject="bob", session="trip")
    hub.call("DELETE", f"/memories/{memory(hub, MARKER, 'bob')['id']}")
    theirs, before = rows_of(hub.subject("bob")), hub.memories()

    hub.say(f"I am allergic to {MARKER} nuts. Is the shop open?", session="trip")
    fact = memory(hub, MARKER)["id"]
    hub.state(f"I am allergic to {MARKER} nuts")
    hub.call("PATCH", f"/memories/{fact}", {"text": f"I am badly allergic to {MARKER} nuts", "reason": MARKER})
    hub.state(f"I am not allergic to {MARKER} nuts")
    (review,) = (item for item in hub.get("/reviews", subject="ada")["items"] if MARKER in str(item))
    hub.post(f"/reviews/{review['id']}/resolve", {"action": "changed"})
    hub.post(f"/memories/{fact}/forget", {"reason": f"no more {MARKER}"})
    hub.post(f"/memories/{fact}/restore")
    run_jobs()
    assert fact in [found["id"] for found in hub.recall(f"{MARKER} nuts")]
    tables = {f"memories_{name}" for name in ("observation", "candidate", "revision", "evidence", "transition")}
    assert tables | {"retrieval_loggedrecall", "search terms"} <= places_holding(MARKER)

    hub.call("DELETE", f"/memories/{fact}")

    assert places_holding(MARKER) == set()
    run_jobs()
    assert_sound()
    assert places_holding(MARKER) == set()
    assert logged() and MARKER.lower() not in logged() and MARKER.encode() not in export(hub)
    assert rows_of(hub.subject("bob")) == theirs
    *kept, shortened = (item for item in hub.memories() if item["kind"] != "summary")
    assert kept == [item for item in before if item["kind"] != "summary"]
    assert shortened["text"] == "Is the shop open?"
