"""The audit trail of operators' actions."""

from collections.abc import Sequence
from dataclasses import asdict

from django.db import models
from django.utils.translation import gettext_lazy as _

from memories.models import Project
from memories.projects.policy_change import Change
from memoryhub.console.access import ConsoleRequest
from memoryhub.console.models import AuditEntry


class Action(models.TextChoices):
    ADD = "add", _("Added a memory")
    EDIT = "edit", _("Edited a memory")
    REVERT = "revert", _("Reverted a memory")
    PIN = "pin", _("Pinned a memory")
    UNPIN = "unpin", _("Unpinned a memory")
    MERGE = "merge", _("Merged a memory")
    MERGE_ENTITY = "merge_entity", _("Merged an entity")
    SPLIT_ENTITY = "split_entity", _("Split an entity")
    UNMERGE = "unmerge", _("Undid a merge")
    FORGET = "forget", _("Forgot a memory")
    RESTORE = "restore", _("Restored a memory")
    DELETE = "delete", _("Deleted a memory")
    DELETE_OBSERVATION = "delete_observation", _("Deleted an observation")
    RESOLVE = "resolve", _("Resolved a review")
    UNDO = "undo", _("Reopened a review")
    JUDGE = "judge", _("Judged a recall")
    RETRY = "retry", _("Retried a job")
    RETRY_ALL = "retry_all", _("Retried all failed and held-up jobs")
    IMPORT = "import", _("Started an import")
    EXPORT = "export", _("Exported a subject")
    ERASE = "erase", _("Filed an erasure")
    POLICY = "policy", _("Changed the policy")
    CREATE_PROJECT = "create_project", _("Created the project")
    INVITE = "invite", _("Made an invitation")
    WITHDRAW_INVITATION = "withdraw_invitation", _("Withdrew an invitation")
    GRANT_ROLE = "grant_role", _("Granted a role")
    REMOVE_ROLE = "remove_role", _("Removed a role")
    CREATE_KEY = "create_key", _("Created an API key")
    REVOKE_KEY = "revoke_key", _("Revoked an API key")
    CREATE_WEBHOOK = "create_webhook", _("Added a webhook")
    CHANGE_WEBHOOK = "change_webhook", _("Changed a webhook")
    RETRY_WEBHOOK = "retry_webhook", _("Retried or skipped a webhook's message")
    DELETE_WEBHOOK = "delete_webhook", _("Deleted a webhook")


def audit(request: ConsoleRequest, action: Action, target: models.Model | str = "") -> None:
    record(request.project, request.actor, action, target)


def record(project: Project, actor: str, action: Action, target: models.Model | str = "", **details: object) -> None:
    """Add an audit entry. A target model is stored as its `str`, which is an opaque id."""
    AuditEntry.objects.create(project=project, actor=actor, action=action, target=str(target), details=details)


def record_policy_change(project: Project, actor: str, changes: Sequence[Change], **signal: object) -> None:
    """Of a setting that holds prose, which may name a person, only the name is kept."""
    settings = [asdict(change) if _is_plain(change) else {"setting": change.setting} for change in changes]
    record(project, actor, Action.POLICY, settings=settings)


def _is_plain(change: Change) -> bool:
    return change.setting == "scope_keys" or isinstance(change.new, int | float | None)
