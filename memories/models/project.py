import json
from functools import lru_cache

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from memories.policy import Policy
from memories.vocabulary import Permission, choices


@lru_cache(maxsize=256)
def _policy(overrides: str) -> Policy:
    return Policy.model_validate_json(overrides)


class Project(models.Model):
    """A tenant."""

    name = models.CharField(max_length=255, unique=True)
    # Only what differs from the defaults, so that a better default reaches every project that left it alone.
    policy_overrides = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @property
    def policy(self) -> Policy:
        return _policy(json.dumps(self.policy_overrides))


class ApiKey(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=255, blank=True)
    prefix = models.CharField(max_length=16)
    digest = models.CharField(max_length=64, unique=True)
    permissions = ArrayField(models.CharField(max_length=16, choices=choices(Permission)))
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"key:{self.prefix}"
