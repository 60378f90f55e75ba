"""The trail of operators' actions."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from memories.models import Project
from memoryhub.console.access import ConsoleRequest
from memoryhub.console.models import AuditEntry


class Action(models.TextChoices):
    ADD = "add", _("Added a memory")
    EDIT = "edit", _("Edited a memory")
    REVERT = "revert", _("Reverted a memory")
    PIN = "pin", _("Pinned a memory")
    UNPIN = "unpin", _("Unpinned a memory")
    MERGE = "merge", _("Merged a memory")
    FORGET = "forget", _("Forgot a memory")
    RESTORE = "restore", _("Restored a memory")
    DELETE = "delete", _("Deleted a memory")
    DELETE_OBSERVATION = "delete_observation", _("Deleted an observation")
    RESOLVE = "resolve", _("Settled a review")
    UNDO = "undo", _("Reopened a review")
    JUDGE = "judge", _("Judged a recall")
    RETRY = "retry", _("Retried a job")
    RETRY_ALL = "retry_all", _("Retried all failed jobs")
    IMPORT = "import", _("Started an import")
    EXPORT = "export", _("Exported a subject")
    ERASE = "erase", _("Filed an erasure")
    POLICY = "policy", _("Changed the policy")
    CREATE_KEY = "create_key", _("Created an API key")
    REVOKE_KEY = "revoke_key", _("Revoked an API key")


def audit(request: ConsoleRequest, action: Action, target: models.Model | str = "") -> None:
    record(request.project, request.actor, action, target)


def record(project: Project, actor: str, action: Action, target: models.Model | str = "") -> None:
    """A model's `str` is its opaque id."""
    AuditEntry.objects.create(project=project, actor=actor, action=action, target=str(target))
