import uuid
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from memories.models.family import Family
from memories.models.project import Project
from memories.models.subject import OwnedQuerySet, Subject
from memories.vocabulary import About, EntityKind, choices


class EntityQuerySet(OwnedQuerySet["Entity"]):
    def visible(self) -> Self:
        return self.filter(hidden=False)

    def in_project(self, project: Project) -> Self:
        return super().in_project(project).visible()


class Entity(models.Model):
    """A person, a pet or an organisation that one speaker talks about.

    `memories.knowledge.entities.refresh` derives all but its id from its facts and mentions, so it outlives no word.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="entities")
    speaker = models.CharField(max_length=255, blank=True)
    kind = models.CharField(max_length=16, choices=choices(EntityKind), default=EntityKind.PERSON.value)
    name = models.CharField(max_length=255, blank=True)
    aliases = ArrayField(models.CharField(max_length=255), default=list, blank=True)
    # To the speaker, and the extractor's class for that. Both are empty where only a name is known.
    relation = models.CharField(max_length=32, blank=True)
    about = models.CharField(max_length=16, choices=choices(About), blank=True)
    # All of its facts are forgotten or being deleted.
    hidden = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    # For recall. A key is the search terms of one alias, joined by spaces; `terms` are those of all the keys.
    name_keys = ArrayField(models.TextField(), default=list, blank=True)
    description_keys = ArrayField(models.TextField(), default=list, blank=True)
    terms = ArrayField(models.TextField(), default=list, blank=True)
    # The ids of its facts and of the episodes that state them, end to end.
    memory_ids = models.BinaryField(default=bytes)

    objects = EntityQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "entities"

    def __str__(self) -> str:
        return f"entity:{self.pk}"


class Mention(models.Model):
    """The words by which a fact refers to an entity. It lasts only while the fact's text or quotes hold them."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    entity = models.ForeignKey(Entity, models.CASCADE, related_name="mentions")
    family = models.ForeignKey(Family, models.CASCADE, related_name="mentions")
    # Of "my sister Ana": "my sister", and "Ana". Either may be empty.
    description = models.CharField(max_length=255, blank=True)
    name = models.CharField(max_length=255, blank=True)
    # To the speaker: "sister", where the embedder is sure; and the extractor's class, unless it is a lone name.
    relation = models.CharField(max_length=32, blank=True)
    about = models.CharField(max_length=16, choices=choices(About), blank=True)
    # Only a retracted revision has the words, as after a misspelt name was corrected.
    retracted = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"mention:{self.pk}"
