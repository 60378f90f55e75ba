"""The search tables. All of it can be rebuilt from the revisions."""

from django.db import models
from django.db.models import Q
from pgvector.django import HalfVectorField

from memories.models.family import Family
from memories.models.revision import Revision
from memories.models.subject import Subject
from memories.vocabulary import Kind, choices


class Entry(models.Model):
    """A revision as search sees it, with the interval in which it holds."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+", db_index=False)
    family = models.ForeignKey(Family, models.CASCADE, related_name="entries")
    revision = models.OneToOneField(Revision, models.CASCADE, related_name="entry")
    kind = models.CharField(max_length=16, choices=choices(Kind))
    speaker = models.CharField(max_length=255, blank=True)
    valid_from = models.DateTimeField()
    valid_until = models.DateTimeField(null=True, blank=True)
    # Packed as `memories.search.traits` describes, so that a subject's entries reach NumPy as two buffers.
    traits = models.BinaryField()
    terms = models.BinaryField()

    class Meta:
        indexes = (models.Index(fields=["subject", "id"], name="entry_of_subject"),)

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


class ActiveModel(models.Model):
    """The one embedding model that writes and recalls use. The first write records it; only `reembed` changes it."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    name = models.CharField(max_length=255)
    # The mean cosine of unrelated texts, which ranges from 0 to 0.8 between models.
    baseline = models.FloatField()

    class Meta:
        constraints = (models.CheckConstraint(condition=Q(id=1), name="one_active_model"),)

    def __str__(self) -> str:
        return self.name
