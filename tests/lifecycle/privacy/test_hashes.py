"""No stored hash lets someone without the ledger key confirm a guess at a message."""

import hashlib
import json
import re
from importlib import import_module
from io import BytesIO, StringIO
from pathlib import Path

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection

from lifecycle.export.load import load_export
from memories.ingest.schemas import ObservationInput
from memories.models import Entry, Family, IdempotencyKey, Job, Observation
from memories.search import index
from memoryhub.integrations.imports.formats import read_record
from memoryhub.integrations.imports.source import ImportFile
from tests.support.hub import run_jobs
from tests.support.story import export
from tests.support.traces import places_holding, rows

MIGRATIONS = Path(apps.get_app_config("memories").path) / "migrations"
BODY = {"subject": "ada", "text": "The test came back positive."}
KEY = {"Idempotency-Key": "visit-4"}
CHAT = json.dumps({"messages": [{"role": "user", "content": line} for line in ("I am ill.", "I keep bees.")]}).encode()


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def unkeyed(key, given):
    """What 0.1.0 stored, and anybody can work out."""
    body = json.dumps(given.model_dump(mode="json", exclude_none=True), sort_keys=True)
    return {"idempotency_hash": sha256(key), "body_hash": sha256(body)}


ENTRIES = read_record(next(iter(ImportFile(BytesIO(CHAT)).records())), "ada")
SESSION = ENTRIES[0].given.session
OLD_ROWS = [
    unkeyed(KEY["Idempotency-Key"], ObservationInput(**BODY)),
    *(unkeyed(entry.key, entry.given) | {"session": SESSION} for entry in ENTRIES),
]


@pytest.fixture
def write(tmp_path):
    def write(hub):
        (tmp_path / "chat").write_bytes(CHAT)
        hub.call("POST", "/observations", BODY, headers=KEY)
        call_command("import", tmp_path / "chat", "--project", hub.project.name, "--subject", "ada", stdout=StringIO())
        run_jobs()

    return write


def guessable():
    return {place for row in OLD_ROWS for value in row.values() for place in places_holding(value[-15:])}


def test_every_stored_hash_depends_on_the_ledger_key(hub, write, settings):
    def hashes():
        found = set(re.findall(r"[0-9a-f]{15,}", " ".join(rows("memories_observation"))))
        IdempotencyKey.objects.all().release()
        Observation.objects.update(body_hash="", session="")
        return found

    write(hub)
    assert guessable() == set()
    first, settings.LEDGER_KEY = hashes(), "another key"
    write(hub)
    assert len(first) == 7 and first.isdisjoint(hashes())


def test_the_migration_keys_old_hashes_and_they_still_recognise_a_repeat(hub, write):
    write(hub)
    tables = ("memories_observation", "memories_family", "memories_job")

    def stored():
        return (
            set(Observation.objects.values_list("pk", "idempotency_hash", "session")),
            [rows(table) for table in tables[1:]],
            set(map(bytes, Entry.objects.values_list("traits", flat=True))),
        )

    before = stored()
    for observation, old in zip(Observation.objects.order_by("received_at"), OLD_ROWS, strict=True):
        Observation.objects.filter(pk=observation.pk).update(**old)
    Family.objects.exclude(session="").update(session=SESSION)
    Job.objects.filter(args__has_key="session").update(args={"session": SESSION})
    revisions = [entry.revision for entry in Entry.objects.all()]
    Entry.objects.all().delete()
    index.add(revisions, index.prepare([revision.text for revision in revisions]))
    assert guessable() == set(tables)

    (name,) = (file.stem for file in MIGRATIONS.glob("*_key_hashes.py"))
    import_module(f"memories.migrations.{name}").key_hashes(apps, connection.schema_editor())

    assert guessable() == set()
    assert stored() == before
    write(hub)
    assert Observation.objects.count() == 3


def test_the_hashes_of_an_old_export_are_keyed_as_it_is_loaded(hub, other_hub, write):
    write(hub)
    document = json.loads(export(hub).replace(Observation.objects.latest("received_at").session.encode(), b"OLD"))
    for row, old in zip(document["provided"]["observations"], OLD_ROWS, strict=True):
        row |= old

    load_export(other_hub.project, BytesIO(json.dumps(document).replace("OLD", SESSION).encode()))

    assert guessable() == set()
    write(other_hub)
    assert Observation.objects.filter(project=other_hub.project).count() == 3
