import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta
from datetime import timezone as fixed_zone
from enum import StrEnum

from django.db import models
from django.db.models import Q
from django.utils import timezone

from memories.models.project import Project
from memories.models.subject import OwnedQuerySet, Subject
from memories.parts import PARTS, Part
from memories.vocabulary import Form, Origin, choices


def at_offset(moment: datetime, utc_offset: int) -> datetime:
    """PostgreSQL keeps the instant only; the day that a speaker meant needs their offset too."""
    return moment.astimezone(fixed_zone(timedelta(seconds=utc_offset)))


class ObservationStatus(StrEnum):
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"


class ObservationQuerySet(OwnedQuerySet["Observation"]):
    pass


class Observation(models.Model):
    """What the application saw, stored before anything interprets it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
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
        )
        constraints = (
            models.UniqueConstraint(
                fields=["project", "idempotency_hash"], condition=~Q(idempotency_hash=""), name="one_idempotency_key"
            ),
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
    def local_time(self) -> datetime:
        """When it was observed, on the observer's clock: the reference for "yesterday"."""
        return at_offset(self.observed_at, self.utc_offset)
