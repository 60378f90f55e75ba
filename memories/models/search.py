from django.db import models
from pgvector.django import HalfVectorField

from memories.models.family import Family
from memories.models.revision import Revision
from memories.models.subject import Subject


class Entry(models.Model):
    """A revision as search sees it, with the interval in which it holds."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    family = models.ForeignKey(Family, models.CASCADE, related_name="entries")
    revision = models.OneToOneField(Revision, models.CASCADE, related_name="entry")
    valid_from = models.DateTimeField()
    valid_until = models.DateTimeField(null=True, blank=True)
    length = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"entry:{self.pk}"


class Vector(models.Model):
    """One window of an entry's text, under one model."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="vectors")
    model = models.CharField(max_length=255)
    embedding = HalfVectorField()

    def __str__(self) -> str:
        return f"vector:{self.pk}"


class Posting(models.Model):
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+", db_index=False)
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="postings")
    term = models.CharField(max_length=64)
    count = models.PositiveIntegerField()

    class Meta:
        indexes = (models.Index(fields=["subject", "term"], name="posting_term"),)

    def __str__(self) -> str:
        return f"posting:{self.pk}"
