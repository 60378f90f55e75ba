from typing import Self

from django.db import models
from django.utils import timezone

from memories.models.family import Family
from memories.models.observation import Observation
from memories.models.subject import OwnedQuerySet, Subject
from memories.text.spans import Span
from memories.vocabulary import About, ChatCommand, Cue, Decision, Kind, choices


class CandidateQuerySet(OwnedQuerySet["Candidate"]):
    def undecided_facts(self) -> Self:
        return self.filter(kind=Kind.SEMANTIC, decision="", command="").order_by("position")

    def waiting_commands(self) -> Self:
        return self.filter(decision="").exclude(command="").order_by("part", "position")


class Candidate(models.Model):
    """Something that may be worth keeping, and what became of it."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    # None where consolidation proposed it.
    observation = models.ForeignKey(Observation, models.CASCADE, null=True, blank=True, related_name="candidates")
    part = models.PositiveIntegerField(default=0)
    start = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)
    # The span with the speaker's own words around it, for a second reading. Empty where it gets none.
    context_start = models.IntegerField(default=0)
    context_end = models.IntegerField(default=0)
    # Its place among the observation's candidates of this kind.
    position = models.PositiveIntegerField(default=0)

    kind = models.CharField(max_length=16, choices=choices(Kind))
    text = models.TextField(blank=True)
    type = models.CharField(max_length=255, blank=True)
    key = models.CharField(max_length=255, blank=True)
    speaker = models.CharField(max_length=255, blank=True)
    cue = models.CharField(max_length=16, choices=choices(Cue), default=Cue.NONE.value)
    topic = models.CharField(max_length=255, blank=True)
    about = models.CharField(max_length=16, choices=choices(About), blank=True)
    # The words that answer the topic; of a command, those that say what to forget.
    value = models.TextField(blank=True)
    side_values = models.JSONField(default=dict, blank=True)
    value_holds = models.BooleanField(default=True)
    # The words of the text that say whom it is about.
    mention = models.TextField(blank=True)
    question = models.TextField(blank=True)
    # It counts only where it repeats or changes a known fact.
    tentative = models.BooleanField(default=False)
    # Set where it is no statement, but something that the speaker tells the memory to do.
    command = models.CharField(max_length=16, choices=choices(ChatCommand), blank=True)
    valid_from = models.DateTimeField(null=True, blank=True)
    valid_until = models.DateTimeField(null=True, blank=True)

    # Empty until it is resolved.
    decision = models.CharField(max_length=16, choices=choices(Decision), blank=True)
    reason = models.TextField(blank=True)
    family = models.ForeignKey(Family, models.SET_NULL, null=True, blank=True, related_name="candidates")
    # For each family that it was compared with: ids, scores and the effect. No text.
    comparisons = models.JSONField(default=list, blank=True)
    # Passes of the large relation model.
    entailment_passes = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    objects = CandidateQuerySet.as_manager()

    def __str__(self) -> str:
        return f"candidate:{self.pk}"

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)
