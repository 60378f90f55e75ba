from django.db import models
from django.db.models import F, Q

from memories.models.family import Family
from memories.models.observation import Observation
from memories.models.revision import SYSTEM, Revision
from memories.models.subject import Subject
from memories.text.spans import Span
from memories.vocabulary import Kind

# The evidence, in any revision, of an episode whose current revision is an abridgement.
OF_ABRIDGED_EPISODE = Q(
    revision__family__kind=Kind.EPISODIC,
    revision__family__current_revision__corrects__isnull=False,
    revision__family__current_revision__actor=SYSTEM,
)


class Evidence(models.Model):
    """A revision's link to a span of an observation, with a copy of the quote that outlives the raw content."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="evidence", db_index=False)
    observation = models.ForeignKey(Observation, models.CASCADE, related_name="evidence", db_index=False)
    part = models.PositiveIntegerField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    quote = models.TextField()
    message_id = models.CharField(max_length=255, blank=True)
    observed_at = models.DateTimeField()
    # For a fact or a summary: the episode that holds this span.
    episode = models.ForeignKey(Family, models.SET_NULL, null=True, blank=True, related_name="citations")

    class Meta:
        verbose_name_plural = "evidence"
        indexes = (models.Index(fields=["observation", "part"], name="evidence_source"),)
        constraints = (
            models.UniqueConstraint(fields=["revision", "observation", "part", "start"], name="one_citation"),
            models.CheckConstraint(condition=Q(start__lt=F("end")), name="evidence_has_a_span"),
        )

    def __str__(self) -> str:
        return f"evidence:{self.pk}"

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)
