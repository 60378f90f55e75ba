from django.db import models

from memories.models.family import Family
from memories.models.subject import Subject
from memories.text.spans import Span


class Echo(models.Model):
    """Words of an episode that repeat a forgotten or corrected fact without being its evidence.

    They are kept out of recall. An export lacks these rows, which are found again when it is loaded.
    """

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    # None once the fact is deleted, which must not bring its echoes back.
    fact = models.ForeignKey(Family, models.SET_NULL, null=True, blank=True, related_name="echoes")
    episode = models.ForeignKey(Family, models.CASCADE, related_name="+")
    # Offsets in the episode's message.
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()

    class Meta:
        verbose_name_plural = "echoes"

    def __str__(self) -> str:
        return f"echo:{self.pk}"

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)
