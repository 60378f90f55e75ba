import uuid
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.utils import timezone

from memories.models.project import ApiKey, Project
from memories.vocabulary import Permission, choices


class SubjectTokenQuerySet(models.QuerySet["SubjectToken"]):
    def live(self) -> Self:
        return self.filter(expires_at__gt=timezone.now(), key__revoked_at=None)


class SubjectToken(models.Model):
    """A part of a key's access, for some subjects and some time. Revoking it deletes the row."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    key = models.ForeignKey(ApiKey, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    # Of its subjects, which need not exist yet. Their names travel in the secret, so that no row holds them.
    fingerprints = ArrayField(models.CharField(max_length=64))
    permissions = ArrayField(models.CharField(max_length=16, choices=choices(Permission)))
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(db_index=True)

    objects = SubjectTokenQuerySet.as_manager()

    # Set where the secret is at hand.
    subjects: tuple[str, ...] = ()

    class Meta:
        indexes = (GinIndex(fields=["fingerprints"], name="token_subjects"),)

    def __str__(self) -> str:
        return f"token:{self.pk}"

    @property
    def project(self) -> Project:
        return self.key.project

    @property
    def project_id(self) -> int:
        return self.key.project_id
