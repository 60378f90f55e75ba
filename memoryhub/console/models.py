from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memories.models import Project
from memoryhub.console.roles import Role


class Membership(models.Model):
    """A role in a project, held by a user or by everyone in a group. Roles add up."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships", verbose_name=_("Project"))
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, verbose_name=_("User"))
    group = models.ForeignKey("auth.Group", models.CASCADE, null=True, blank=True, verbose_name=_("Group"))
    role = models.CharField(_("Role"), max_length=16, choices=Role.choices)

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


class AuditEntry(models.Model):
    """What an operator did. It outlives erasure, so it names its target by an opaque id and holds no free text."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="audit_entries", db_index=False)
    actor = models.CharField(max_length=255)
    action = models.CharField(max_length=32)
    target = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = (models.Index(fields=["project", "id"], name="audit_listing"),)

    def __str__(self) -> str:
        return f"audit:{self.pk}"
