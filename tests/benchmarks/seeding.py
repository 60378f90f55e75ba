"""One large subject, quickly: the rows that formation makes, with a few embedded lines used over and over."""

import random
from datetime import UTC, datetime, timedelta
from functools import cache

from django.db import connection, models, transaction

from memories.history.families import start_families
from memories.models import Candidate, Entry, Evidence, Family, Observation, Revision, Subject, Vector
from memories.parts import Part
from memories.search import index
from memories.vocabulary import Decision, Form, Kind, Role
from tests.benchmarks.chatter import line

MESSAGES_AN_OBSERVATION = 10
BATCH_SIZE = 250
# More than the rows of one batch in any table.
ID_STRIDE = 4 * BATCH_SIZE
COPIED = (Observation, Family, Revision, Evidence, Candidate, Entry, Vector)
FIRST_DAY = datetime(2024, 1, 1, tzinfo=UTC)


def seed_subject(project, name, memories, *, distinct=BATCH_SIZE):
    """Each observation is a session of ten messages, which give nine episodes and one fact."""
    subject, dice = Subject.objects.create(project=project, name=name), random.Random(memories)
    batches, rest = divmod(memories, BATCH_SIZE)
    if batches:
        _seed(subject, 0, dice.choices(_lines(distinct), k=BATCH_SIZE))
        _multiply(subject, batches - 1)
    _seed(subject, memories - rest, dice.choices(_lines(distinct), k=rest))
    return subject


def add_memories(subject, memories):
    """Further ones, in sessions of their own."""
    _seed(subject, subject.families.count(), random.Random(memories).choices(_lines(BATCH_SIZE), k=memories))


@transaction.atomic
def _multiply(subject, copies):
    """Copy the subject's rows, which are the newest of their tables, under new ids and sessions."""
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")  # checking each foreign key would take minutes
        for model in COPIED:
            fields, table = model._meta.concrete_fields, model._meta.db_table
            columns = ", ".join(f'"{field.column}"' for field in fields)
            cursor.execute(
                f"""INSERT INTO {table} ({columns}) SELECT {", ".join(map(_copy_of, fields))}
                    FROM generate_series(1, {copies}) AS n, {table} WHERE subject_id = {subject.pk} ORDER BY n"""
            )
            if isinstance(model._meta.pk, models.BigAutoField):
                cursor.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")
        cursor.execute("SET LOCAL session_replication_role = DEFAULT")


def _copy_of(field):
    column = f'"{field.column}"'
    if field.name == "session":
        return "session || '/' || n"
    if field.name in ("created_at", "received_at"):
        return f"{column} - n * interval '1 minute'"
    if field.name == "traits":  # they begin with the family's id
        return "overlay(traits PLACING uuid_send(md5(family_id::text || n)::uuid) FROM 1)"
    if field.primary_key or field.related_model in COPIED:
        is_uuid = isinstance(field.target_field if field.is_relation else field, models.UUIDField)
        return f"md5({column}::text || n)::uuid" if is_uuid else f"{column} + n * {ID_STRIDE}"
    return column


@cache
def _lines(count):
    dice = random.Random(count)
    texts = [line(dice) for _ in range(count)]
    return list(zip(texts, index.prepare(texts), strict=True))


def _seed(subject, first, lines):
    observations, revisions, evidence, candidates = [], [], [], []
    for number, (text, _) in enumerate(lines):
        part, at = number % MESSAGES_AN_OBSERVATION, FIRST_DAY + timedelta(minutes=first + number)
        if part == 0:
            observation = Observation(project=subject.project, subject=subject, form=Form.MESSAGES, status="done")
            observation.session, observation.observed_at = f"chat {first + number}", at
            observation.parts = [Part(said, Role.USER) for said, _ in lines[number:][:MESSAGES_AN_OBSERVATION]]
            observations.append(observation)
        family = Family(subject=subject, kind=Kind.EPISODIC, role=Role.USER, session=observation.session)
        if part == 0:
            family.kind, family.role, family.type, family.confidence = Kind.SEMANTIC, "", "profile", 0.6
        revisions.append(Revision(family=family, text=text, valid_from=at, said_at=at, position=part))
        place = {"subject": subject, "observation": observation, "part": part, "start": 0, "end": len(text)}
        evidence.append(Evidence(revision=revisions[-1], quote=text, observed_at=observation.observed_at, **place))
        candidates.append(Candidate(kind=family.kind, text=text, decision=Decision.NEW, family=family, **place))

    with transaction.atomic():
        Observation.objects.bulk_create(observations)
        start_families(revisions, [indexable for _, indexable in lines])
        Evidence.objects.bulk_create(evidence)
        Candidate.objects.bulk_create(candidates)
