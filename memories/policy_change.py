"""Changing a project's policy."""

from django.db import transaction
from django.utils import timezone

from memories.inputs import parse
from memories.models import Project
from memories.policy import Policy


@transaction.atomic
def set_policy(project: Project, values: object) -> None:
    """Replace the policy. What `values` leaves out, or gives its default, follows the defaults from now on."""
    lifecycle = project.policy.lifecycle
    project.policy_overrides = parse(Policy, values).model_dump(mode="json", exclude_defaults=True)
    project.save(update_fields=["policy_overrides"])
    if project.policy.lifecycle != lifecycle:
        # Maintenance visits only the subjects that changed.
        project.subjects.update(changed_at=timezone.now())
