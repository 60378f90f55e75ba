"""How the write path is doing, read from its own rows."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Aggregate, Count, DateTimeField, DurationField, F, Func, Q, QuerySet, Value
from django.db.models.functions import Greatest

from memories.models import Candidate, Family, Observation, ObservationStatus, Project
from memories.vocabulary import Decision, Kind, Origin, Status


@dataclass(frozen=True)
class Writes:
    done: int = 0
    first_try: int = 0
    failed: int = 0
    pending: int = 0

    @property
    def finished(self) -> int:
        return self.done + self.failed

    def __add__(self, other: "Writes") -> "Writes":
        return Writes(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(frozen=True)
class Waits:
    """From receipt until recallable."""

    median: timedelta | None
    p95: timedelta | None


class Percentile(Aggregate):
    template = "percentile_cont(%(share)s) WITHIN GROUP (ORDER BY %(expressions)s)"


def writes_by_step(project: Project, since: datetime, step: timedelta) -> dict[datetime, Writes]:
    """By the time of receipt. An operator's own text is no write by the application, and is left out."""
    done = Q(status=ObservationStatus.DONE)
    rows = (
        _received(project, since)
        .exclude(origin=Origin.OPERATOR)
        .values_list(_step_of(F("received_at"), since, step))
        .annotate(
            done=Count("pk", filter=done),
            first_try=Count("pk", filter=done & Q(retried=False)),
            failed=Count("pk", filter=Q(status=ObservationStatus.FAILED)),
            pending=Count("pk", filter=Q(status=ObservationStatus.PENDING)),
        )
    )
    return {start: Writes(*counts) for start, *counts in rows}


def waits_since(project: Project, since: datetime) -> Waits:
    """Live writes only: an import waits its turn by design."""
    wait = F("recallable_at") - F("received_at")
    live = _received(project, since).filter(origin=Origin.LIVE)
    return Waits(
        **live.aggregate(
            median=Percentile(wait, share=0.5, output_field=DurationField()),
            p95=Percentile(wait, share=0.95, output_field=DurationField()),
        )
    )


def decided_candidates(project: Project) -> QuerySet[Candidate]:
    """Facts, and whatever was rejected. An episode is always new, which says nothing."""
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
