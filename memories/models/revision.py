import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from memories.models.family import Family
from memories.models.subject import Subject
from memories.vocabulary import About, Decision, choices

SYSTEM = "system"


class Revision(models.Model):
    """One version of a family. A trigger refuses any update; only deletion removes one."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    family = models.ForeignKey(Family, models.CASCADE, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField(default=1)
    text = models.TextField()
    # The question to which the text is a short answer, and the words of the text that answer its topic.
    question = models.TextField(blank=True)
    value = models.TextField(blank=True)
    # By topic, other words of the text that say something of the same person: the employer beside a job.
    side_values = models.JSONField(default=dict, blank=True)
    # False where the words say that the value is over, or lies ahead.
    value_holds = models.BooleanField(default=True)
    # As they were read. The family has the current ones, which an operator may change.
    topic = models.CharField(max_length=255, blank=True)
    about = models.CharField(max_length=16, choices=choices(About), blank=True)
    # It says that the family's earlier claim is over, and puts nothing in its place.
    ends = models.BooleanField(default=False)

    # The validity that was asserted; `memories.timeline` says when the revision really holds.
    valid_from = models.DateTimeField()
    valid_until = models.DateTimeField(null=True, blank=True)
    stated_change = models.BooleanField(default=False)
    # A number, not a foreign key: deleting the target must not update this row.
    corrects = models.PositiveIntegerField(null=True, blank=True)
    # When it was said, and its place among the statements of that observation.
    said_at = models.DateTimeField()
    position = models.PositiveIntegerField(default=0)
    utc_offset = models.IntegerField(default=0)

    keywords = ArrayField(models.CharField(max_length=255), default=list, blank=True)
    meant_from = models.DateTimeField(null=True, blank=True)
    meant_until = models.DateTimeField(null=True, blank=True)
    sentiment = models.FloatField(default=0)

    decision = models.CharField(max_length=16, choices=choices(Decision), default=Decision.NEW.value)
    actor = models.CharField(max_length=255, default=SYSTEM)
    reason = models.TextField(blank=True)
    recorded_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["family", "number"], name="one_revision_number"),)

    def __str__(self) -> str:
        return f"revision:{self.family_id}:{self.number}"

    @property
    def is_abridgement(self) -> bool:
        """For an episode's revision: it is the one before, less the words of forgotten or corrected facts."""
        return self.corrects is not None and self.actor == SYSTEM

    @property
    def full_text(self) -> str:
        """What is indexed and compared."""
        return with_question(self.question, self.text)


def with_question(question: str, text: str) -> str:
    return f"{question} {text}" if question else text
