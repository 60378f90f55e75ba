from django.db import models
from django.utils import timezone

from memories.language.spans import Span
from memories.models.family import Family
from memories.models.observation import Observation
from memories.models.subject import OwnedQuerySet, Subject
from memories.vocabulary import Cue, Decision, Kind, choices


class CandidateQuerySet(OwnedQuerySet["Candidate"]):
    pass


class Candidate(models.Model):
    """Something that may be worth keeping, and what became of it."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    # None where consolidation proposed it.
    observation = models.ForeignKey(Observation, models.CASCADE, null=True, blank=True, related_name="candidates")
    part = models.PositiveIntegerField(default=0)
    start = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)
    # Its place among the observation's candidates of this kind.
    position = models.PositiveIntegerField(default=0)

    kind = models.CharField(max_length=16, choices=choices(Kind))
    text = models.TextField(blank=True)
    type = models.CharField(max_length=255, blank=True)
    key = models.CharField(max_length=255, blank=True)
    speaker = models.CharField(max_length=255, blank=True)
    cue = models.CharField(max_length=16, choices=choices(Cue), default=Cue.NONE.value)
    valid_from = models.DateTimeField(null=True, blank=True)
    valid_until = models.DateTimeField(null=True, blank=True)

    # Empty until it is resolved.
    decision = models.CharField(max_length=16, choices=choices(Decision), blank=True)
    reason = models.TextField(blank=True)
    family = models.ForeignKey(Family, models.SET_NULL, null=True, blank=True, related_name="candidates")
    # For each family that it was compared with: ids, scores and the effect. No text.
    comparisons = models.JSONField(default=list, blank=True)
    entailment_passes = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    objects = CandidateQuerySet.as_manager()

    def __str__(self) -> str:
        return f"candidate:{self.pk}"

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)
