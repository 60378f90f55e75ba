import uuid
from enum import StrEnum

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from lifecycle.privacy import access, ledger
from memories.errors import NotFound
from memories.models import Change, ChangeType, Project
from memories.vocabulary import choices

MAX_URL_LENGTH = 2000


class WebhookStatus(StrEnum):
    ACTIVE = "active"
    FAILING = "failing"
    PAUSED = "paused"


class WebhookQuerySet(models.QuerySet["Webhook"]):
    def find(self, project: Project, pk: uuid.UUID) -> "Webhook":
        webhook = self.filter(project=project, pk=pk).first()
        if webhook is None:
            raise NotFound("No such webhook")
        return webhook


class Webhook(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="webhooks", db_index=False)
    url = models.CharField(max_length=MAX_URL_LENGTH)
    # Empty for all, which includes those that a later release adds.
    types = ArrayField(models.CharField(max_length=16, choices=choices(ChangeType)), default=list, blank=True)
    paused = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    # The secret is made from this and the ledger key, so that the database alone signs nothing.
    salt = models.UUIDField(default=uuid.uuid4)
    previous_salt = models.UUIDField(null=True, blank=True)
    rotated_at = models.DateTimeField(null=True, blank=True)

    # It is done with the changes up to this one.
    position = models.PositiveBigIntegerField()
    failures = models.PositiveIntegerField(default=0)
    failing_since = models.DateTimeField(null=True, blank=True)
    due_at = models.DateTimeField(default=timezone.now)
    lease_token = models.UUIDField(null=True, blank=True)
    lease_until = models.DateTimeField(null=True, blank=True)

    objects = WebhookQuerySet.as_manager()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["project", "url"], name="one_webhook_url"),)

    def __str__(self) -> str:
        return f"webhook:{self.pk}"

    @property
    def row(self) -> WebhookQuerySet:
        return Webhook.objects.filter(pk=self.pk)

    @property
    def status(self) -> WebhookStatus:
        if self.paused:
            return WebhookStatus.PAUSED
        return WebhookStatus.FAILING if self.failing_since else WebhookStatus.ACTIVE

    @property
    def unsent(self) -> models.QuerySet[Change]:
        changes = Change.objects.filter(project=self.project_id, position__gt=self.position).order_by("position")
        return changes.filter(type__in=self.types) if self.types else changes


# So that a restore does not bring back one that was deleted.
access.track(
    access.Grants(
        Webhook, held_by=lambda webhook: {ledger.seal("webhook", webhook.pk)}, withdraw=lambda held, _: held.delete()
    )
)


class Attempt(models.Model):
    """One of a webhook's latest messages, and how it went. Nothing is kept of the answer but its status."""

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="attempts", db_index=False)
    # The change's, or none for a test.
    position = models.PositiveBigIntegerField(null=True, blank=True)
    type = models.CharField(max_length=16, blank=True)
    status_code = models.PositiveSmallIntegerField(null=True, blank=True)
    error = models.CharField(max_length=255, blank=True)
    milliseconds = models.PositiveIntegerField(default=0)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = (models.Index(fields=["webhook", "id"], name="attempt_listing"),)

    def __str__(self) -> str:
        return f"attempt:{self.pk}"
