import uuid
from datetime import datetime
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from memories.models.project import Project
from memories.models.subject import OwnedQuerySet, Subject
from memories.vocabulary import About, FactType, Kind, Role, Status, Topic, choices

WITHHELD = (
    Q(deleting=True) | Q(stale=True) | Q(silenced=True) | Q(forgotten_at__isnull=False) | Q(merged_into__isnull=False)
)

# The facts of a team: whoever said them, any speaker may change them. `is_shared` says the same of a statement.
SHARED = ~Q(type=FactType.SAFETY) & (Q(about=About.WE) | Q(type=FactType.RULE) & ~Q(topic=Topic.REPLY_STYLE))


def is_shared(type: str, about: str, topic: str) -> bool:
    """How a speaker likes to be answered is their own rule."""
    return type != FactType.SAFETY and (about == About.WE or (type == FactType.RULE and topic != Topic.REPLY_STYLE))


class FamilyQuerySet(OwnedQuerySet["Family"]):
    def visible(self) -> Self:
        return self.filter(deleting=False, stale=False)

    def in_project(self, project: Project) -> Self:
        return super().in_project(project).visible()

    def recallable(self) -> Self:
        """Visible, and neither forgotten, merged nor archived. The caller checks the validity interval."""
        return self.visible().filter(forgotten_at=None, silenced=False, merged_into=None, archived_at=None)

    def with_status(self, status: Status, at: datetime) -> Self:
        """The SQL side of `Family.status_at`."""
        conditions = {
            Status.FORGOTTEN: Q(forgotten_at__isnull=False) | Q(silenced=True),
            Status.MERGED: Q(merged_into__isnull=False),
            Status.ARCHIVED: Q(archived_at__isnull=False),
            Status.EXPIRED: Q(valid_until__lte=at),
            Status.DISPUTED: Q(disputed=True),
            Status.ACTIVE: Q(),
        }
        earlier = list(Status)[: list(Status).index(status)]
        return self.filter(conditions[status], *(~conditions[other] for other in earlier))


class Family(models.Model):
    """One evolving piece of knowledge; the API calls it a memory."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="families", db_index=False)
    kind = models.CharField(max_length=16, choices=choices(Kind))
    type = models.CharField(max_length=255, blank=True)
    key = models.CharField(max_length=255, blank=True)
    topic = models.CharField(max_length=255, blank=True)
    about = models.CharField(max_length=16, choices=choices(About), blank=True)
    # Whom it is about; None for the speaker.
    entity = models.ForeignKey("memories.Entity", models.SET_NULL, null=True, blank=True, related_name="facts")
    # Empty where the subject speaks, and on a shared fact that rests on the words of several speakers.
    speaker = models.CharField(max_length=255, blank=True)
    role = models.CharField(max_length=16, choices=choices(Role), blank=True)
    session = models.CharField(max_length=255, blank=True)
    scope = models.JSONField(default=dict, blank=True)
    metadata = models.JSONField(default=dict, blank=True)
    confidence = models.FloatField(default=1)
    pinned = models.BooleanField(default=False)
    edited = models.BooleanField(default=False)
    derived = models.BooleanField(default=False)

    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    # From an observation's `observed_at`; the other times are the server's.
    last_seen_at = models.DateTimeField()
    forgotten_at = models.DateTimeField(null=True, blank=True)
    archived_at = models.DateTimeField(null=True, blank=True)
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="merged")
    # A later fact that may have replaced this one, though not surely enough to retire it.
    doubted_by = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")
    # Hidden from every entry point: being deleted, or (a summary or a derived memory) waiting to be redone.
    deleting = models.BooleanField(default=False)
    stale = models.BooleanField(default=False)

    # `memories.history.state` derives the rest.
    current_revision = models.OneToOneField("memories.Revision", models.DO_NOTHING, related_name="+")
    valid_from = models.DateTimeField()
    valid_until = models.DateTimeField(null=True, blank=True)
    disputed = models.BooleanField(default=False)
    # For a short answer: the message that asked its question is forgotten.
    question_hidden = models.BooleanField(default=False)
    # For an episode: all that it says is forgotten or corrected; it states what `successor` replaced at `outdated_at`.
    silenced = models.BooleanField(default=False)
    outdated_at = models.DateTimeField(null=True, blank=True)
    successor = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")

    objects = FamilyQuerySet.as_manager()

    # Not stored: true of the instance that started the family, until its state is first derived.
    is_forming = False

    class Meta:
        verbose_name = "memory"
        verbose_name_plural = "memories"
        indexes = (
            models.Index(fields=["subject", "kind", "created_at"], name="family_kind"),
            models.Index(fields=["subject", "created_at", "id"], name="family_listing"),
            models.Index(fields=["created_at", "id"], name="family_created"),
            models.Index(fields=["speaker", "subject"], condition=~Q(speaker=""), name="family_speaker"),
            models.Index(fields=["subject", "speaker"], condition=~Q(speaker=""), name="family_speakers"),
            # Recall asks for the few memories that it must leave out, and for the safety and pinned facts.
            models.Index(fields=["subject"], condition=WITHHELD, name="family_withheld"),
            models.Index(
                fields=["subject"], condition=Q(type=FactType.SAFETY.value) | Q(pinned=True), name="family_standing"
            ),
        )
        constraints = (
            models.CheckConstraint(condition=Q(confidence__range=(0, 1)), name="confidence_is_a_share"),
            models.CheckConstraint(condition=~Q(merged_into=models.F("id")), name="not_merged_into_itself"),
        )

    def __str__(self) -> str:
        return f"memory:{self.pk}"

    def status_at(self, at: datetime) -> Status:
        if self.forgotten_at or self.silenced:
            return Status.FORGOTTEN
        if self.merged_into_id:
            return Status.MERGED
        if self.archived_at:
            return Status.ARCHIVED
        if self.valid_until and self.valid_until <= at:
            return Status.EXPIRED
        return Status.DISPUTED if self.disputed else Status.ACTIVE


class Derivation(models.Model):
    """A consolidated memory's link to one of its sources."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    derived = models.ForeignKey(Family, models.CASCADE, related_name="sources", db_index=False)
    source = models.ForeignKey(Family, models.CASCADE, related_name="derivatives")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["derived", "source"], name="one_derivation"),)

    def __str__(self) -> str:
        return f"derivation:{self.pk}"
