"""One large subject, quickly: the rows that formation makes, with a few embedded lines used over and over."""

import random
from datetime import UTC, datetime, timedelta
from functools import cache

from django.db import transaction

from memories.families import start_families
from memories.models import Candidate, Evidence, Family, Observation, Revision, Subject
from memories.parts import Part
from memories.search import index
from memories.vocabulary import Decision, Form, Kind, Role
from tests.benchmarks.chatter import line

MESSAGES_AN_OBSERVATION = 10
BATCH_SIZE = 1000
FIRST_DAY = datetime(2024, 1, 1, tzinfo=UTC)


def seed_subject(project, name, memories, *, distinct=500):
    """Each observation is a session of ten messages, which give nine episodes and one fact."""
    subject, dice = Subject.objects.create(project=project, name=name), random.Random(memories)
    for first in range(0, memories, BATCH_SIZE):
        _seed(subject, first, dice.choices(_lines(distinct), k=min(BATCH_SIZE, memories - first)))
    return subject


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
