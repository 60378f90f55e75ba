import uuid
from enum import StrEnum
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from memories.errors import NotFound
from memories.fingerprints import fingerprint
from memories.models import Project, Subject
from memories.vocabulary import choices


class ErasureStatus(StrEnum):
    PENDING = "pending"
    DONE = "done"


class ErasureQuerySet(models.QuerySet["Erasure"]):
    def in_project(self, project: Project) -> Self:
        return self.filter(project=project).order_by("-accepted_at")

    def find(self, project: Project, pk: uuid.UUID | str) -> "Erasure":
        erasure = self.in_project(project).filter(pk=pk).first()
        if erasure is None:
            raise NotFound("No such erasure")
        return erasure

    def about(self, project: Project, subject_name: str, speaker: str = "") -> Self:
        return self.in_project(project).filter(fingerprint=fingerprint(project.pk, subject_name, speaker))

    def of_person(self, project: Project, identifier: str) -> Self:
        """Requests about the subject of that name, and about the speaker of that name in any subject."""
        own = fingerprint(project.pk, identifier)
        # A request that does not know its person is found through its subject, as long as that is held.
        unknown = set(self.filter(project=project, of_speaker=True, person="").values_list("fingerprint", flat=True))
        names = Subject.objects.filter(project=project).values_list("name", flat=True).iterator() if unknown else ()
        theirs = unknown.intersection(fingerprint(project.pk, name, identifier) for name in names)
        return self.in_project(project).filter(Q(person=own) | Q(fingerprint__in=[own, *theirs]))

    def unfinished(self) -> Self:
        return self.filter(status=ErasureStatus.PENDING)


class Erasure(models.Model):
    """A request to erase a subject or one of its speakers. Once done it is the receipt, and names nobody."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="erasures")
    fingerprint = models.CharField(max_length=64, db_index=True)
    # The fingerprint of the identifier alone, whichever subject it spoke in.
    person = models.CharField(max_length=64, blank=True, db_index=True)
    of_speaker = models.BooleanField(default=False)
    block = models.BooleanField(default=False)
    actor = models.CharField(max_length=255)
    # These three are emptied when it is done.
    subject = models.ForeignKey(Subject, models.SET_NULL, null=True, blank=True, related_name="+", db_constraint=False)
    speaker = models.CharField(max_length=255, blank=True)
    # The spans of the assistant's answers to the speaker that are still to be removed.
    answers = models.JSONField(default=list, blank=True)

    # Whether anything was held.
    found = models.BooleanField(default=True)
    # Imports skip what was said before it. One that found nothing bars nothing, unless a restore repeated it: what it
    # had found may only be missing from the backup.
    bars_imports = models.BooleanField(default=True)
    # The other subjects in which the identifier spoke at acceptance: by id, the speaker's fingerprint there.
    speaks_in = models.JSONField(default=dict, blank=True)

    status = models.CharField(max_length=16, choices=choices(ErasureStatus), default=ErasureStatus.PENDING.value)
    # When the person asked, which may be before it was filed here.
    received_at = models.DateTimeField()
    due_at = models.DateTimeField()
    accepted_at = models.DateTimeField(default=timezone.now)
    # Set only after a check has found nothing left.
    finished_at = models.DateTimeField(null=True, blank=True)
    # Rows of each sort: held at acceptance, and removed so far.
    expected = models.JSONField(default=dict, blank=True)
    counts = models.JSONField(default=dict, blank=True)

    objects = ErasureQuerySet.as_manager()

    class Meta:
        verbose_name = "erasure request"

    def __str__(self) -> str:
        return f"erasure:{self.pk}"

    def still_speaks_in(self) -> list[Subject]:
        """The subjects in `speaks_in` from which the speaker has not been erased since."""
        later = Erasure.objects.filter(fingerprint__in=self.speaks_in.values(), accepted_at__gte=self.accepted_at)
        erased = set(later.values_list("fingerprint", flat=True))
        left = [pk for pk, speaker in self.speaks_in.items() if speaker not in erased]
        return list(Subject.objects.filter(project=self.project_id, erasing=False, pk__in=left).order_by("name"))

    @property
    def percent(self) -> int:
        if self.status == ErasureStatus.DONE:
            return 100
        return min(99, int(100 * sum(self.counts.values()) / max(1, sum(self.expected.values()))))


class Tombstone(models.Model):
    """A deleted row, or a deleted span of an observation, under a keyed hash that the ledger holds."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    seal = models.CharField(max_length=64)
    # All 0 for a whole row.
    part = models.PositiveIntegerField(default=0)
    start = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)
    of_fact = models.BooleanField(default=False)
    at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["project", "seal", "part", "start", "end", "of_fact"], name="one_tombstone"
            ),
        )

    def __str__(self) -> str:
        return f"tombstone:{self.pk}"
