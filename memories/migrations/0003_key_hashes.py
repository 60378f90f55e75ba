"""Put the ledger key on the plain hashes of requests, and on those in the names of imported sessions."""

import zlib
from itertools import islice
from typing import Any

from django.db import migrations

from memories.fingerprints import HASHED_SESSION, keyed, keyed_session

BATCH_SIZE = 2000

HASHES = """
UPDATE memories_observation SET idempotency_hash = given.key, body_hash = given.body
FROM unnest(%s::uuid[], %s::text[], %s::text[]) AS given (id, key, body) WHERE memories_observation.id = given.id
"""
# An entry's traits hold a checksum of its session, from their 25th byte on.
TRAITS = """
UPDATE memories_entry SET traits = overlay(traits PLACING %s FROM 25)
WHERE family_id IN (SELECT id FROM memories_family WHERE subject_id = %s AND session = %s)
"""


def key_hashes(apps: Any, schema_editor: Any) -> None:
    observations, families, jobs = (
        apps.get_model("memories", name).objects for name in ("Observation", "Family", "Job")
    )
    hashed = observations.exclude(body_hash="", idempotency_hash="")
    rows = hashed.values_list("pk", "idempotency_hash", "body_hash").iterator(BATCH_SIZE)
    with schema_editor.connection.cursor() as cursor:
        while batch := list(islice(rows, BATCH_SIZE)):
            ids, keys, bodies = zip(*batch, strict=True)
            cursor.execute(HASHES, [list(ids), list(map(keyed, keys)), list(map(keyed, bodies))])

        named = [
            table.filter(session__regex=HASHED_SESSION).values_list("subject", "session")
            for table in (observations, families)
        ]
        for subject, old in named[0].union(named[1]):
            new = keyed_session(old)
            cursor.execute(TRAITS, [zlib.crc32(f"{subject} {new}".encode()).to_bytes(4, "little"), subject, old])
            observations.filter(subject=subject, session=old).update(session=new)
            families.filter(subject=subject, session=old).update(session=new)
            jobs.filter(subject=subject, args__session=old).update(args={"session": new}, once_key=None)
    # A restore migrates in one transaction, in which a table with checks pending cannot be altered.
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("memories", "0002_spent_keys")]

    operations = [migrations.RunPython(key_hashes, migrations.RunPython.noop)]
