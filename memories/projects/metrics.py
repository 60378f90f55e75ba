"""The dashboard's write metrics, computed from observations, candidates and families."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Aggregate, Count, DateTimeField, DurationField, F, Func, Q, QuerySet, Value
from django.db.models.functions import Greatest
from django.utils import timezone

from memories.models import Candidate, Family, Observation, ObservationStatus, Project
from memories.vocabulary import Decision, Kind, Origin, Status


@dataclass(frozen=True)
class Writes:
    """Each write is one of done, late, failed and pending. `first_try` counts some of the done."""

    done: int = 0
    first_try: int = 0
    late: int = 0
    failed: int = 0
    pending: int = 0

    @property
    def counted(self) -> int:
        return self.done + self.late + self.failed

    def __add__(self, other: "Writes") -> "Writes":
        return Writes(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(frozen=True)
class Waits:
    """The time from an observation's receipt until it can be recalled."""

    median: timedelta | None
    p95: timedelta | None


class Percentile(Aggregate):
    template = "percentile_cont(%(share)s) WITHIN GROUP (ORDER BY %(expressions)s)"


def late_after() -> timedelta:
    return timedelta(seconds=settings.LATE_WRITE_SECONDS)


def late() -> Q:
    """The live writes that took too long to form, or have already taken too long."""
    formed = Q(status=ObservationStatus.DONE, finished_at__gt=F("received_at") + late_after())
    unformed = Q(status=ObservationStatus.PENDING, received_at__lt=timezone.now() - late_after())
    return Q(origin=Origin.LIVE) & (formed | unformed)


def writes_by_step(project: Project, since: datetime, step: timedelta) -> dict[datetime, Writes]:
    """Counts of observations for each step of a chart, by time of receipt. Operators' edits are left out."""
    too_late = late()
    done = Q(status=ObservationStatus.DONE) & ~too_late
    rows = (
        _received(project, since)
        .exclude(origin=Origin.OPERATOR)
        .values_list(_step_of(F("received_at"), since, step))
        .annotate(
            done=Count("pk", filter=done),
            first_try=Count("pk", filter=done & Q(retried=False)),
            late=Count("pk", filter=too_late),
            failed=Count("pk", filter=Q(status=ObservationStatus.FAILED)),
            pending=Count("pk", filter=Q(status=ObservationStatus.PENDING) & ~too_late),
        )
    )
    return {start: Writes(*counts) for start, *counts in rows}


def waits_since(project: Project, since: datetime) -> Waits:
    """Percentiles of the wait, for live writes only: imports have a low priority by design."""
    wait = F("recallable_at") - F("received_at")
    live = _received(project, since).filter(origin=Origin.LIVE)
    return Waits(
        **live.aggregate(
            median=Percentile(wait, share=0.5, output_field=DurationField()),
            p95=Percentile(wait, share=0.95, output_field=DurationField()),
        )
    )


def decided_candidates(project: Project) -> QuerySet[Candidate]:
    """Decided facts, and everything rejected. Stored episodes are left out, since their decision is always "new"."""
    candidates = Candidate.objects.in_project(project).exclude(decision="").exclude(family__deleting=True)
    return candidates.filter(Q(kind=Kind.SEMANTIC) | Q(decision=Decision.REJECTED))


def decisions_since(project: Project, since: datetime) -> dict[Decision, int]:
    recent = decided_candidates(project).filter(created_at__gte=since)
    counts = dict(recent.values_list("decision").annotate(Count("pk")))
    return {decision: counts.get(decision, 0) for decision in Decision}


def growth_by_step(
    project: Project, since: datetime, step: timedelta, now: datetime
) -> dict[Status, Counter[datetime]]:
    """The memories made in each step, by their status now. Older ones count in the first step."""
    made = _step_of(Greatest("created_at", Value(since)), since, step)
    families = Family.objects.in_project(project)
    return {
        status: Counter(dict(families.with_status(status, now).values_list(made).annotate(count=Count("pk"))))
        for status in Status
    }


def _received(project: Project, since: datetime) -> QuerySet[Observation]:
    return Observation.objects.in_project(project).filter(project=project, received_at__gte=since)


def _step_of(moment: F | Func, since: datetime, step: timedelta) -> Func:
    return Func(Value(step), moment, Value(since), function="date_bin", output_field=DateTimeField())
