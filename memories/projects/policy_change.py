"""Changing a project's policy. A setting is named by its path, such as `retention.job_days`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone
from pydantic import JsonValue

from memories.errors import Conflict
from memories.inputs import parse
from memories.models import Project
from memories.policy import Policy

# A path that starts so ends in a type, which may hold dots of its own.
LIFETIMES = "lifecycle.lifetime_days."

# Sent with `project`, `actor` and `changes`, inside the transaction. The audit trail lies in a higher layer.
policy_changed = Signal()


@dataclass(frozen=True)
class Change:
    setting: str
    old: JsonValue
    new: JsonValue


class StalePolicy(Conflict):
    """`current` has the settings that somebody else has changed, with their values now."""

    def __init__(self, current: dict[str, JsonValue]) -> None:
        super().__init__(f"Somebody else has changed {', '.join(current)}")
        self.current = current


def values_by_path(policy: Policy) -> dict[str, JsonValue]:
    def flattened(values: dict[str, Any], prefix: str) -> dict[str, JsonValue]:
        flat: dict[str, JsonValue] = {}
        for name, value in values.items():
            flat |= flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
        return flat

    return flattened(policy.model_dump(mode="json"), "")


@transaction.atomic
def set_policy(project: Project, values: object, *, actor: str = "") -> list[Change]:
    """Replace the policy. What `values` leaves out, or gives its default, follows the defaults from now on."""
    old = _locked_policy(project)
    project.policy_overrides = parse(Policy, values).model_dump(mode="json", exclude_defaults=True)
    project.save(update_fields=["policy_overrides"])
    if project.policy.lifecycle != old.lifecycle:
        # Maintenance visits only the subjects that changed.
        project.subjects.update(changed_at=timezone.now())
    before, after = values_by_path(old), values_by_path(project.policy)
    pairs = ((path, before.get(path), after.get(path)) for path in before | after)
    changes = [Change(path, was, now) for path, was, now in pairs if was != now]
    if changes and actor:
        policy_changed.send(Project, project=project, actor=actor, changes=changes)
    return changes


@transaction.atomic
def change_settings(
    project: Project, wanted: Mapping[str, JsonValue], *, seen: Mapping[str, JsonValue], actor: str
) -> list[Change]:
    """Change these settings and no others. Refuses if one of them is no longer what the caller has `seen`."""
    policy = _locked_policy(project)
    now = values_by_path(policy)
    if stale := {path: now.get(path) for path, value in wanted.items() if now.get(path) not in (seen.get(path), value)}:
        raise StalePolicy(stale)
    values = policy.model_dump(mode="json")
    for path, value in wanted.items():
        *parents, name = path.split(".", 2)
        section = values
        for parent in parents:
            section = section[parent]
        section[name] = value
        if value is None and path.startswith(LIFETIMES):
            del section[name]
    return set_policy(project, values, actor=actor)


def _locked_policy(project: Project) -> Policy:
    project.refresh_from_db(fields=["policy_overrides"], from_queryset=Project.objects.select_for_update(no_key=True))
    return project.policy
