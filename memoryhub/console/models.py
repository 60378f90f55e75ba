import uuid
from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from lifecycle.privacy import access, ledger
from memories.models import Project
from memoryhub.console.roles import OperatorRole

INVITATION_LIFETIME = timedelta(days=7)


class Membership(models.Model):
    """A role in a project, held by a user or by everyone in a group. Roles add up."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships", verbose_name=_("Project"))
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, verbose_name=_("User"))
    group = models.ForeignKey("auth.Group", models.CASCADE, null=True, blank=True, verbose_name=_("Group"))
    role = models.CharField(_("Role"), max_length=16, choices=OperatorRole.choices)

    class Meta:
        verbose_name = _("membership")
        verbose_name_plural = _("memberships")
        constraints = (
            models.CheckConstraint(
                condition=Q(user=None, group__isnull=False) | Q(group=None, user__isnull=False),
                name="one_holder",
                violation_error_message=_("Choose either a user or a group."),
            ),
        )

    def __str__(self) -> str:
        return f"membership:{self.pk}"


def _role_grants(held: Membership) -> set[str]:
    return {ledger.seal("role", ledger.seal_project(held.project), held.user_id, held.group_id, held.role)}


access.track(
    access.Grants(
        Membership,
        held_by=_role_grants,
        withdraw=lambda held, grants: held.delete(),
        alike=lambda held: Membership.objects.filter(project=held.project_id, user=held.user_id, group=held.group_id),
        recurring=True,
    )
)


class Invitation(models.Model):
    """A role for whoever opens its link first. Its row goes when it is used or withdrawn."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=16, choices=OperatorRole.choices)
    # Whom it is meant for, as a reminder for the owners.
    note = models.CharField(max_length=255, blank=True)
    invited_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"invitation:{self.pk}"

    @property
    def expires_at(self) -> datetime:
        return self.created_at + INVITATION_LIFETIME


def _invitation_grants(invitation: Invitation) -> set[str]:
    return {ledger.seal("invitation", invitation.pk)} if invitation.expires_at > timezone.now() else set()


access.track(access.Grants(Invitation, held_by=_invitation_grants, withdraw=lambda held, grants: held.delete()))


class ProviderAccount(models.Model):
    """A user's account at an OpenID Connect provider."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="provider_accounts")
    issuer = models.TextField()
    # The provider's lasting id for the account. A name or an email address may pass to somebody else.
    sub = models.CharField(max_length=255)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["issuer", "sub"], name="one_provider_account"),)

    def __str__(self) -> str:
        return f"provider-account:{self.pk}"


class AuditEntry(models.Model):
    """What an operator did. It outlives erasure, so it names its target by an opaque id."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="audit_entries", db_index=False)
    actor = models.CharField(max_length=255)
    action = models.CharField(max_length=32)
    target = models.CharField(max_length=64, blank=True)
    # The settings that changed, or a member and a role. Never anything of a subject's.
    details = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit entries")
        indexes = (models.Index(fields=["project", "id"], name="audit_listing"),)

    def __str__(self) -> str:
        return f"audit:{self.pk}"
