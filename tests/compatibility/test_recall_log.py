"""The recall log of 0.1.0 had a table of subjects and one of deliveries. Its recorded backup has only plain entries."""

import json
from uuid import uuid4
from zipfile import ZipFile

from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from lifecycle.backup import schema
from retrieval.models import NO_SUBJECT, LoggedRecall
from tests.compatibility.test_upgrade import RELEASES


def first_release():
    """Go back to its empty schema. Returns the getter of its models."""
    with ZipFile(RELEASES / "0.1.0" / "backup.zip") as backup:
        released = [tuple(key) for key in json.loads(backup.read("manifest.json"))["migrations"]]
    schema.rebuild(released)
    return MigrationLoader(None).project_state(released).apps.get_model


def test_recalls_over_several_subjects_or_none_keep_their_ranks_and_verdicts(db):
    old = first_release()
    project = old("memories.Project").objects.create(name="orchard")
    ada, team = (old("memories.Subject").objects.create(project=project, name=name) for name in ("ada", "team"))
    recalls = old("retrieval.LoggedRecall").objects
    shared = recalls.create(id=uuid4(), project=project, returned=3, request={"query": "bees"})
    unknown, first, third = recalls.create(id=uuid4(), project=project), uuid4(), uuid4()
    for subject in (team, ada):
        shared.links.create(subject=subject)
    shared.deliveries.create(memory_id=third, rank=3, revision=2, score=0.25, relevant=False)
    shared.deliveries.create(memory_id=first, rank=1, revision=1, score=0.5, used=True)
    connection.check_constraints()

    call_command("migrate", verbosity=0)

    logged = LoggedRecall.objects.of(ada.pk).get()
    assert (logged, logged.query) == (LoggedRecall.objects.of(team.pk).get(), "bees")
    assert [subject.name for subject in logged.subjects] == ["team", "ada"]
    assert [
        (pk, one.rank, one.revision, one.score, one.used, one.relevant) for pk, one in logged.deliveries.items()
    ] == [
        (first, 1, 1, 0.5, True, None),
        (third, 3, 2, 0.25, None, False),
    ]
    empty = LoggedRecall.objects.get(pk=unknown.pk)
    assert (empty.subject_id, empty.subjects, empty.deliveries) == (NO_SUBJECT, [], {})
