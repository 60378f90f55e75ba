import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from datetime import timezone as fixed_zone
from enum import StrEnum
from typing import Any, Self

from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Exists, F, Func, OuterRef
from django.utils import timezone

from memories.database.cluster import has_citus
from memories.database.scope import subject_scope
from memories.models.project import Project
from memories.models.subject import OwnedQuerySet, Subject
from memories.parts import PARTS, Part
from memories.vocabulary import Form, Origin, choices

# The names of those who speak in an observation, as a JSON list.
SPEAKERS = Func(
    "content", template="jsonb_path_query_array(%(expressions)s, '$[*].speaker')", output_field=models.JSONField()
)

# The scope key of mem0's `run_id`.
RUN = "run"


def at_offset(moment: datetime, utc_offset: int) -> datetime:
    """The moment in the speaker's UTC offset, which PostgreSQL does not keep with it."""
    return moment.astimezone(fixed_zone(timedelta(seconds=utc_offset)))


class ObservationStatus(StrEnum):
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"


class ObservationQuerySet(OwnedQuerySet["Observation"]):
    def spoken_by(self, speaker: str) -> Self:
        return self.alias(speakers=SPEAKERS).filter(speakers__contains=[speaker])

    def without(self, jobs: models.QuerySet[Any]) -> Self:
        """Those that have none of these jobs. A shard cannot look into the coordinator's table, and is sent a list."""
        if has_citus():
            return self.exclude(pk__in=jobs.exclude(observation=None).values("observation"))
        return self.filter(~Exists(jobs.filter(observation=OuterRef("pk"))))

    def lock(self, *, skip_locked: bool = False) -> list[uuid.UUID]:
        """Lock these rows, and return the ids of those that are still there. A cluster locks a shard at a time."""
        groups = defaultdict(list)
        for subject_id, pk in sorted(self.values_list("subject", "pk")):
            groups[subject_id if has_citus() else None].append(pk)
        locking = Observation.objects.select_for_update(no_key=True, skip_locked=skip_locked)
        held: list[uuid.UUID] = []
        for scope, ids in groups.items():
            with subject_scope(scope):
                held += locking.filter(pk__in=ids).values_list("pk", flat=True)
        return held


class Observation(models.Model):
    """What the application saw, stored before anything interprets it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False, db_constraint=False)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="observations", db_index=False)
    session = models.CharField(max_length=255, blank=True)
    form = models.CharField(max_length=16, choices=choices(Form))
    origin = models.CharField(max_length=16, choices=choices(Origin), default=Origin.LIVE.value)
    content = models.JSONField(default=list)
    scope = models.JSONField(default=dict, blank=True)
    metadata = models.JSONField(default=dict, blank=True)
    observed_at = models.DateTimeField()
    utc_offset = models.IntegerField(default=0)
    idempotency_hash = models.CharField(max_length=64, blank=True)
    body_hash = models.CharField(max_length=64, blank=True)

    status = models.CharField(
        max_length=16, choices=choices(ObservationStatus), default=ObservationStatus.PENDING.value
    )
    retried = models.BooleanField(default=False)
    received_at = models.DateTimeField(default=timezone.now)
    recallable_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    # Past retention: the content is gone, and this stub keeps its evidence resolvable.
    purged_at = models.DateTimeField(null=True, blank=True)

    objects = ObservationQuerySet.as_manager()

    class Meta:
        indexes = (
            models.Index(fields=["subject", "session", "observed_at"], name="observation_session"),
            models.Index(fields=["project", "received_at"], name="observation_received"),
            GinIndex(SPEAKERS, name="observation_speakers"),
        )

    def __str__(self) -> str:
        return f"observation:{self.pk}"

    @property
    def parts(self) -> tuple[Part, ...]:
        """Parsed from `content` on each access."""
        return PARTS.validate_python(self.content)

    @parts.setter
    def parts(self, parts: Sequence[Part]) -> None:
        self.content = PARTS.dump_python(tuple(parts), mode="json", exclude_defaults=True)

    def part(self, number: int) -> Part:
        return PARTS.validate_python([self.content[number]])[0]

    @property
    def scope_of_facts(self) -> dict[str, str]:
        """A run that is only the chat's session does not confine what people say in it: it holds in the next too."""
        is_a_chat = self.form == Form.MESSAGES and self.scope.get(RUN) == self.session
        return {key: value for key, value in self.scope.items() if not (is_a_chat and key == RUN)}

    @property
    def local_time(self) -> datetime:
        """When it was observed, on the observer's clock: the reference for "yesterday"."""
        return at_offset(self.observed_at, self.utc_offset)


class IdempotencyKeyQuerySet(models.QuerySet["IdempotencyKey"]):
    def among(self, project: Project | int, hashes: Collection[str]) -> Self:
        return self.filter(project=project, idempotency_hash__in=hashes)

    def take(self, observations: Iterable[Observation]) -> None:
        """Raises `IntegrityError` if another observation has one of their keys."""
        shared = ("project_id", "subject_id", "idempotency_hash")
        self.bulk_create(
            IdempotencyKey(observation_id=one.pk, **{name: getattr(one, name) for name in shared})
            for one in observations
            if one.idempotency_hash
        )

    def observations(self) -> ObservationQuerySet:
        held = list(self.values_list("observation", "subject_id"))
        return Observation.objects.filter(pk__in=[pk for pk, _ in held], subject__in={subject for _, subject in held})

    def release(self) -> None:
        """Take these keys from their observations."""
        self.observations().update(idempotency_hash="")
        self.delete()


class IdempotencyKey(models.Model):
    """The unique index of the observations' keys, as a table, since no index spans shards."""

    observation = models.OneToOneField(
        Observation, models.CASCADE, primary_key=True, related_name="+", db_constraint=False
    )
    # A constraint would make every writer lock the project's row.
    project = models.ForeignKey(Project, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False)
    subject_id = models.BigIntegerField()
    idempotency_hash = models.CharField(max_length=64)

    objects = IdempotencyKeyQuerySet.as_manager()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["project", "idempotency_hash"], name="one_key_holder"),)

    def __str__(self) -> str:
        return f"idempotency-key:{self.pk}"


class SpentKeyQuerySet(models.QuerySet["SpentKey"]):
    def remember(self, observations: models.QuerySet[Observation], *, erased: bool = False) -> None:
        """Call this before the observations are deleted."""
        keyed = observations.exclude(idempotency_hash="")
        rows = keyed.values("project_id", "idempotency_hash", "body_hash", observation_id=F("pk"))
        spent = [SpentKey(erased=erased, **row) for row in rows]
        self.bulk_create(spent, ignore_conflicts=True)


class SpentKey(models.Model):
    """The idempotency key of a deleted observation, as a keyed hash, so that a late retry stores nothing."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    idempotency_hash = models.CharField(max_length=64)
    body_hash = models.CharField(max_length=64)
    # What the first request was answered with.
    observation_id = models.UUIDField()
    # It was erased with its subject, which may start afresh and use the key for another body.
    erased = models.BooleanField(default=False)

    objects = SpentKeyQuerySet.as_manager()

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["project", "idempotency_hash", "body_hash"], name="one_spent_key"),
        )

    def __str__(self) -> str:
        return f"spent-key:{self.pk}"
