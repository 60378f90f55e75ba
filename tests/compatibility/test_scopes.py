"""Release 0.1.0 stored a scope as it was sent, with any credential in it."""

from uuid import uuid4

from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from memories.models import Family, Observation
from retrieval.models import LoggedRecall
from tests.compatibility.test_recall_log import first_release

SENT = {"repository": "https://kim:hunter22@git.example.org/mill", "owner": "kim@example.org"}
PLAIN = {"repository": "https://git.example.org/@kim/mill"}


def test_credentials_leave_the_scopes_that_were_stored(db):
    old, now = first_release(), timezone.now()
    project = old("memories.Project").objects.create(name="orchard")
    subject = old("memories.Subject").objects.create(project=project, name="ada")
    for scope in (SENT, PLAIN):
        old("memories.Observation").objects.create(
            project=project, subject=subject, form="text", content=[], scope=scope, observed_at=now
        )
        family, revision = uuid4(), uuid4()
        old("memories.Family").objects.create(
            id=family,
            kind="semantic",
            scope=scope,
            last_seen_at=now,
            current_revision_id=revision,
            subject=subject,
            valid_from=now,
        )
        old("memories.Revision").objects.create(
            id=revision, family_id=family, subject=subject, said_at=now, valid_from=now
        )
        old("retrieval.LoggedRecall").objects.create(
            id=uuid4(), project=project, request={"query": "x", "scope": scope}
        )
    connection.check_constraints()

    call_command("migrate", verbosity=0)

    masked = SENT | {"repository": "https://kim:[secret]@git.example.org/mill"}
    for rows in (Observation.objects, Family.objects):
        assert sorted(rows.values_list("scope", flat=True), key=len) == [PLAIN, masked]
    assert [one.request["scope"] for one in LoggedRecall.objects.all() if one.request] == [PLAIN]
