"""A large subject of memories that all differ, with few embeddings.

Each text joins three lines of the models' training data, and its vector is a random blend of theirs. The lines of a
session are near one another in meaning. Queries are other lines of that data, which no memory holds.
"""

import random
from datetime import timedelta
from functools import cache
from uuid import UUID

import numpy as np
from django.db import connection, transaction

from memories.models import Entry, Evidence, Family, Revision, Vector
from memories.search import index
from memories.search.traits import TRAITS, code_of, codes_of, day_of, pack_traits
from memories.training.examples import read_messages
from memories.vocabulary import Kind
from tests.benchmarks.seeding import FIRST_DAY, seed_subject

LINES, SESSION_LENGTH, LINES_ON_A_TOPIC = 2000, 20, 200
SPEAKERS = ("Ines", "Tomas", "Ravi", "Mei", "Olga", "Kofi", "Lena", "Yusuf")
SPAN = timedelta(days=600)
LAST_DAY = FIRST_DAY + SPAN

STAGED = {
    "n": "int8",
    "uuid": "uuid",
    "kind": "text",
    "role": "text",
    "speaker": "text",
    "session": "text",
    "at": "timestamptz",
    "text": "text",
    "traits": "bytea",
    "terms": "bytea",
    "embedding": "halfvec",
}
# A column that is neither here nor staged under its own name is copied from a memory that was stored in the usual way.
FROM_STAGED = {
    **dict.fromkeys(("family_id", "revision_id", "current_revision_id"), "uuid"),
    **dict.fromkeys(("valid_from", "said_at", "last_seen_at", "observed_at"), "at"),
    "entry_id": "n",
    "quote": "text",
}


@cache
def texts():
    """The lines for memories, and those for queries."""
    found = sorted({message.text for message in read_messages() if 25 <= len(message.text) <= 90})
    random.Random(0).shuffle(found)
    return found[:LINES], found[LINES:]


def queries():
    """A third of them name a speaker or a time."""
    for number, text in enumerate(texts()[1]):
        asked, speaker = text.rstrip(".?!。？！"), SPEAKERS[number % len(SPEAKERS)]
        yield {0: f"What did {speaker} say about this, {asked}?", 3: f"In March 2025, {asked}?"}.get(number % 6, text)


@cache
def prepared():
    return index.prepare(texts()[0])


def blend_subject(project, name, count):
    subject = seed_subject(project, name, 1, distinct=1)
    prepared()  # it sends a query, which would wait for ever inside the COPY
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")  # checking each foreign key would take minutes
        cursor.execute(f"CREATE TEMP TABLE staged ({', '.join(map(' '.join, STAGED.items()))})")
        cursor.execute("SELECT greatest(max(id), (SELECT max(id) FROM memories_vector)) FROM memories_entry")
        (last_id,) = cursor.fetchone()
        with cursor.copy("COPY staged FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types([*list(STAGED.values())[:-1], "bytea"])
            for row in _rows(subject, count - 1, last_id + 1):
                copy.write_row(row)
        for model in (Family, Revision, Evidence, Entry, Vector):
            _insert(cursor, model, subject)
        cursor.execute("DROP TABLE staged")
        cursor.execute("SET LOCAL session_replication_role = DEFAULT")
    return subject


def _insert(cursor, model, subject):
    table, given = model._meta.db_table, FROM_STAGED | {name: name for name in STAGED}
    given["id"] = "uuid" if model in (Family, Revision) else "n"
    columns = [field.column for field in model._meta.concrete_fields if model is not Evidence or field.name != "id"]
    values = (f"staged.{given[column]}" if column in given else f'usual."{column}"' for column in columns)
    cursor.execute(
        f"""INSERT INTO {table} ("{'", "'.join(columns)}") SELECT {", ".join(values)}
            FROM (SELECT * FROM {table} WHERE subject_id = {subject.pk} LIMIT 1) usual, staged"""
    )
    cursor.execute(f"ANALYZE {table}")
    if model in (Entry, Vector):
        cursor.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")


def _rows(subject, count, first_id):
    dice, lines = np.random.default_rng(count), texts()[0]
    vectors = np.array([line.vectors[0] for line in prepared()])
    terms = [codes_of(line.terms.elements()).tobytes() for line in prepared()]
    nearest = np.argsort(-vectors @ vectors.T)[:, :LINES_ON_A_TOPIC]
    family = Family(subject=subject, kind=Kind.EPISODIC, role="user")
    usual = (pack_traits(Revision(family=family, text=line, said_at=FIRST_DAY), 0) for line in lines)
    of_lines = np.frombuffer(b"".join(usual), TRAITS)
    header = np.array([vectors.shape[1], 0], ">u2").tobytes()

    for start in range(0, count, SESSION_LENGTH):
        size, session, at = min(SESSION_LENGTH, count - start), f"chat {start}", FIRST_DAY + SPAN * (start / count)
        picks = np.column_stack([dice.choice(dice.choice(nearest), (size, 2)), dice.integers(LINES, size=size)])
        blends = (vectors[picks] * dice.uniform(0.3, 1, (size, 3, 1))).sum(axis=1)
        blends = (blends / np.linalg.norm(blends, axis=1, keepdims=True)).astype(">f2")
        places, speaker = np.arange(size), SPEAKERS[dice.integers(len(SPEAKERS))]
        is_fact, is_reply = places % 10 == 9, (places % 2 == 1) & (places % 10 != 9)
        ids = [int(first_id + start + place).to_bytes(8, "big") + dice.bytes(8) for place in places]
        held = [b"".join(terms[line] for line in picked) for picked in picks.tolist()]
        traits = of_lines[picks[:, 0]]
        traits["family"], traits["length"] = np.array(ids, "V16"), [len(packed) // 4 for packed in held]
        traits["session"], traits["speaker"] = code_of(f"{subject.pk} {session}"), ~is_reply * code_of(speaker)
        traits["position"], traits["said"], traits["recorded"] = places, day_of(at), day_of(at) + places * 1e-6
        traits["episode"], traits["assistant"], traits["binding"] = ~is_fact, is_reply, places == 19
        for place, picked in enumerate(picks.tolist()):
            kind, role = ("semantic", "") if is_fact[place] else ("episodic", "assistant" if place % 2 else "user")
            who, text = "" if is_reply[place] else speaker, " ".join(lines[line] for line in picked)
            packed = traits[place].tobytes(), held[place], header + blends[place].tobytes()
            yield first_id + start + place, UUID(bytes=ids[place]), kind, role, who, session, at, text, *packed
