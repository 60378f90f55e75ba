"""How far a new project has come: a key, an observation, a recall, feedback."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q

from memories.models import Project
from retrieval.models import LoggedRecall, MemoryUse, RecallRollup
from retrieval.usage.roll_up import roll_up


@dataclass(frozen=True)
class FirstSteps:
    has_key: bool
    has_observed: bool
    has_recalled: bool
    # An application's latest recall, to give feedback on.
    recall_id: UUID | None


def first_steps_of(project: Project) -> FirstSteps | None:
    """None once there has been feedback, and for a project that was in use before the rollups' longest window."""
    roll_up(project.pk)
    rollups = RecallRollup.objects.filter(project=project)
    has_recalled = rollups.filter(returned__gt=0).exists()
    if has_recalled and rollups.filter(Q(reported_recalls__gt=0) | Q(judged__gt=0)).exists():
        return None
    if not has_recalled and MemoryUse.objects.filter(subject__project=project, last_used_at__isnull=False).exists():
        return None
    found = LoggedRecall.objects.filter(project=project, playground=False, returned__gt=0).order_by("-created_at")
    return FirstSteps(
        has_key=project.keys.filter(revoked_at=None).exists(),
        has_observed=project.subjects.exists(),
        has_recalled=has_recalled,
        recall_id=found.values_list("pk", flat=True).first(),
    )
