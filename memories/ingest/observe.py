"""The write path's entry: store an observation and its first job in one transaction. No model runs here."""

import json
import time
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from django.db import IntegrityError, transaction
from django.utils import timezone
from pydantic import JsonValue

from memories.database.cluster import until_committed
from memories.database.scope import subject_scope
from memories.errors import Blocked, Conflict
from memories.fingerprints import fingerprint, keyed_hash
from memories.ingest.chats import last_spoken_before
from memories.ingest.masking import masked, opens_with_bare_answer, parts_masked_alone, scope_of, with_answers_masked
from memories.ingest.resent import new_places
from memories.ingest.schemas import ObservationInput
from memories.ingest.subjects import lock_or_create
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue, queue_for
from memories.models import (
    Block,
    Candidate,
    IdempotencyKey,
    Observation,
    ObservationStatus,
    Project,
    QueueName,
    SpentKey,
    Subject,
)
from memories.models.observation import IdempotencyKeyQuerySet
from memories.parts import Part
from memories.text.credentials.mask import mask_credentials
from memories.vocabulary import Decision, Form, Kind, Origin

FIRST_POLL_SECONDS = 0.01
LONGEST_POLL_SECONDS = 0.25
KEY_IN_USE = "Idempotency-Key: it was already used with another body"
RESENT = "Messages that the chat held already were left out."


def observe(
    project: Project,
    given: ObservationInput,
    *,
    idempotency_key: str = "",
    origin: Origin = Origin.LIVE,
    include_erased: bool = False,
    all_new: bool = False,
    guidance: Mapping[str, JsonValue] | None = None,
    valid_until: datetime | None = None,
) -> Observation:
    """Store the observation, or return the one that this key stored before.

    Where that one was deleted, nothing is stored unless `include_erased`, and the result has only its id and status.
    Resent history is left out, unless the messages are known to be `all_new`. `guidance` holds `topics` or
    `instructions` that take the place of the policy's. With `valid_until`, the memories that it gives expire then.
    """
    observation = build_observation(project, given, origin, idempotency_key)
    if valid_until:
        observation.parts = [replace(part, valid_until=valid_until) for part in observation.parts]
    args: dict[str, JsonValue] = {"guidance": dict(guidance)} if guidance else {}
    with transaction.atomic():
        stored = store_once(observation, given.subject, include_erased=include_erased, all_new=all_new)
        if stored is observation:
            enqueue(*first_job(observation), observation, args=args)
    return stored


def store_once(
    observation: Observation, subject_name: str, *, include_erased: bool = False, all_new: bool = False
) -> Observation:
    """Save it and return it, or return the one that had its key before. The caller's transaction adds its job."""
    # An importer knows what it has stored by its keys.
    may_repeat = observation.form == Form.MESSAGES and observation.origin == Origin.LIVE and not all_new
    if not observation.idempotency_hash:
        _save(observation, subject_name, may_repeat)
        return observation
    if earlier := _stored_before(observation):
        return earlier
    try:
        with transaction.atomic():
            _save(observation, subject_name, may_repeat)
            IdempotencyKey.objects.take([observation])
            # After the insert, which waits for a deletion of the same key that is under way.
            if not include_erased and (deleted := _deleted_before(observation)):
                transaction.set_rollback(True)
                return deleted
        return observation
    except IntegrityError:
        # Two requests raced with one key, and the other won.
        if earlier := _stored_before(observation):
            return earlier
        raise


def first_job(observation: Observation) -> tuple[JobName, QueueName]:
    """Stated facts need no episodes, and go straight to the facts job."""
    if observation.form == Form.FACTS:
        return JobName.FACTS, queue_for(observation, QueueName.KNOWLEDGE)
    return JobName.EPISODES, queue_for(observation, QueueName.EPISODES)


def build_observation(project: Project, given: ObservationInput, origin: Origin, idempotency_key: str) -> Observation:
    """An unsaved observation for `store_once`. Its credentials are masked, except those that are bare answers."""
    observed_at = given.observed_at or timezone.now()
    parts = parts_masked_alone(given)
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
        observation.idempotency_hash = keyed_hash(idempotency_key)
        observation.body_hash = keyed_hash(json.dumps(given.model_dump(mode="json", exclude_none=True), sort_keys=True))
    return observation


def _save(observation: Observation, subject_name: str, may_repeat: bool) -> None:
    parts = observation.parts
    speakers = {part.speaker for part in parts} - {""}
    observation.subject_id = hold_subject(observation.project, subject_name, speakers)
    asked = last_spoken_before(observation) if opens_with_bare_answer(parts) else None
    # A question may be history that is left out, and history is known by its words from before this masking.
    sent = kept = with_answers_masked([asked, *parts])[1:] if asked else with_answers_masked(parts)
    if may_repeat:
        with subject_scope(observation.subject_id):
            kept = [sent[place] for place in new_places(observation)]
    observation.parts = kept
    observation.save(force_insert=True)
    if len(kept) < len(sent):
        left_out = {"kind": Kind.EPISODIC, "decision": Decision.REJECTED, "reason": RESENT}
        Candidate.objects.create(subject_id=observation.subject_id, observation=observation, **left_out)


def hold_subject(project: Project, name: str, speakers: Collection[str] = ()) -> int:
    """The id of the subject, made if it is new. Until the transaction ends, no erasure of it is accepted."""
    # KEY SHARE waits for an erasure's lock and not for a worker's. It comes before the blocks are read, so that a
    # first write waits here for an erasure of the same name, and then sees its block.
    subject_id, is_new = lock_or_create(project, name, "KEY SHARE")
    if speakers and Block.objects.filter(fingerprint__in=[fingerprint(project.pk, name, s) for s in speakers]).exists():
        raise Blocked("messages: a speaker was erased, and later writes for them are blocked")
    if is_new and Block.objects.filter(fingerprint=fingerprint(project.pk, name)).exists():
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
    row = Observation.objects.filter(pk=observation.pk, subject=observation.subject_id)
    statuses = row.values_list("status", flat=True)
    while observation.status == ObservationStatus.PENDING and (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        pause = min(pause * 1.3, LONGEST_POLL_SECONDS)
        if (status := statuses.all().first()) is None:
            return
        observation.status = status


def _stored_before(observation: Observation) -> Observation | None:
    """The observation that has the same idempotency key. Raises `Conflict` if its body differs."""
    key = IdempotencyKey.objects.among(observation.project, [observation.idempotency_hash])
    if (earlier := _holder_of(key)) is None:
        return None
    if earlier.subject.erasing:
        key = key.filter(observation=earlier)
        SpentKey.objects.remember(key.observations(), erased=True)
        key.release()
        return None
    if earlier.body_hash != observation.body_hash:
        raise Conflict(KEY_IN_USE)
    return earlier


def _holder_of(key: IdempotencyKeyQuerySet) -> Observation | None:
    for _ in until_committed():
        if not (held := key.values("subject_id", "observation")[:1]):
            break
        holder = Observation.objects.filter(subject=held[0]["subject_id"], pk=held[0]["observation"])
        if earlier := holder.select_related("subject").defer("content").first():
            return earlier
    return None


def _deleted_before(observation: Observation) -> Observation | None:
    """A stub for the deleted observation that had this key and body, if there was one."""
    spent = list(SpentKey.objects.filter(project=observation.project, idempotency_hash=observation.idempotency_hash))
    for key in spent:
        if key.body_hash == observation.body_hash:
            return Observation(id=key.observation_id, project=observation.project, status=ObservationStatus.DONE)
    if not all(key.erased for key in spent):
        raise Conflict(KEY_IN_USE)
    return None


def _offset(moment: datetime) -> int:
    return int((moment.utcoffset() or timedelta()).total_seconds())
