"""Accepting an observation: one transaction stores it with its job. No model runs here."""

import hashlib
import json
import time
from collections.abc import Collection
from datetime import datetime, timedelta

from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from memories.errors import Blocked, Conflict
from memories.fingerprints import fingerprint
from memories.intake import masked, parts_of, scope_of
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue, lane_for
from memories.language.credentials import mask_credentials
from memories.models import Block, Lane, Observation, ObservationStatus, Project, Subject
from memories.observation_input import ObservationInput
from memories.parts import Part
from memories.vocabulary import Form, Origin

FIRST_POLL_SECONDS = 0.01
LONGEST_POLL_SECONDS = 0.25


def observe(
    project: Project, given: ObservationInput, *, idempotency_key: str = "", origin: Origin = Origin.LIVE
) -> Observation:
    """Store the observation, or return the one that this key stored before."""
    observed_at = given.observed_at or timezone.now()
    parts = parts_of(given)
    observation = Observation(
        project=project,
        session=given.session or "",
        form=given.form,
        origin=origin,
        scope=scope_of(given, project.policy),
        metadata=masked(given.metadata or {}),
        observed_at=observed_at,
        utc_offset=_offset(observed_at),
    )
    observation.parts = parts
    if idempotency_key:
        observation.idempotency_hash = key_hash(idempotency_key)
        observation.body_hash = key_hash(json.dumps(given.model_dump(mode="json", exclude_none=True), sort_keys=True))
        if earlier := _stored_before(observation):
            return earlier

    try:
        with transaction.atomic():
            observation.subject_id = hold_subject(project, given.subject, {part.speaker for part in parts} - {""})
            observation.save(force_insert=True)
            if given.form == Form.FACTS:
                enqueue(JobName.FACTS, lane_for(observation, Lane.KNOWLEDGE), observation)
            else:
                enqueue(JobName.EPISODES, lane_for(observation, Lane.EPISODES), observation)
    except IntegrityError:
        # Two requests raced with one key, and the other won.
        if idempotency_key and (earlier := _stored_before(observation)):
            return earlier
        raise
    return observation


def key_hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def hold_subject(project: Project, name: str, speakers: Collection[str] = ()) -> int:
    """The id of the subject, made if it is new. Until the transaction ends, no erasure of it is accepted."""
    with connection.cursor() as cursor:
        # KEY SHARE, which the ORM lacks, waits for an erasure's lock and not for a worker's.
        cursor.execute(
            "SELECT id FROM memories_subject WHERE project_id = %s AND name = %s AND NOT erasing FOR KEY SHARE",
            [project.pk, name],
        )
        row = cursor.fetchone()
    # Before the blocks are read: a first write waits here for an erasure of the same name, and then sees its block.
    subject_id = int(row[0]) if row else Subject.objects.get_or_create(project=project, name=name, erasing=False)[0].pk
    if speakers and Block.objects.filter(fingerprint__in=[fingerprint(project.pk, name, s) for s in speakers]).exists():
        raise Blocked("messages: a speaker was erased, and later writes for them are blocked")
    if not row and Block.objects.filter(fingerprint=fingerprint(project.pk, name)).exists():
        raise Blocked("subject: it was erased, and later writes for it are blocked")
    return subject_id


def record_operator_text(subject: Subject, text: str, speaker: str = "") -> Observation:
    """What an operator wrote, as an observation that needs no forming: the evidence of an edit."""
    now = timezone.now()
    observation = Observation(
        project_id=subject.project_id,
        subject=subject,
        form=Form.FACTS,
        origin=Origin.OPERATOR,
        observed_at=now,
        status=ObservationStatus.DONE,
        recallable_at=now,
        finished_at=now,
    )
    observation.parts = [Part(mask_credentials(text), speaker=speaker)]
    observation.save(force_insert=True)
    return observation


def wait_until_formed(observation: Observation, seconds: float) -> None:
    """Refresh its `status` until it is no longer pending, or the time is up."""
    deadline, pause = time.monotonic() + seconds, FIRST_POLL_SECONDS
    statuses = Observation.objects.filter(pk=observation.pk).values_list("status", flat=True)
    while observation.status == ObservationStatus.PENDING and (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        pause = min(pause * 1.3, LONGEST_POLL_SECONDS)
        if (status := statuses.all().first()) is None:
            return
        observation.status = status


def _stored_before(observation: Observation) -> Observation | None:
    same_key = Observation.objects.filter(project=observation.project, idempotency_hash=observation.idempotency_hash)
    earlier = same_key.select_related("subject").defer("content").first()
    if earlier and earlier.subject.erasing:
        same_key.filter(pk=earlier.pk).update(idempotency_hash="")
        return None
    if earlier and earlier.body_hash != observation.body_hash:
        raise Conflict("Idempotency-Key: it was already used with another body")
    return earlier


def _offset(moment: datetime) -> int:
    return int((moment.utcoffset() or timedelta()).total_seconds())
