"""What callers say of a recall. Each verdict replaces the earlier one, so repeating it counts nothing twice."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F

from memories.errors import Invalid
from memories.models import Family, Project, Revision
from retrieval import tallies
from retrieval.inferred_use import used_in
from retrieval.models import Delivery, LoggedRecall, MemoryUse

_COUNTERS = ("reported_recalls", "reported_memories", "used", "judged", "relevant")
_TALLY = tallies.adding({name: f"%({name})s" for name in _COUNTERS})


@dataclass(frozen=True)
class Feedback:
    """Everything that is now recorded for the recall. `used` is null until use is reported."""

    recall_id: UUID
    used: list[UUID] | None
    relevant: dict[UUID, bool]


@transaction.atomic
def give_feedback(
    project: Project,
    recall_id: UUID,
    *,
    used: Collection[UUID] | None = None,
    relevant: Mapping[UUID, bool] | None = None,
    answer: str | None = None,
) -> Feedback:
    """`used` is the whole list of what was used. Use is inferred from `answer` only while no such list was given."""
    if used is None and relevant is None and answer is None:
        raise Invalid("body", "give at least one of used, relevant and answer")
    logged = LoggedRecall.objects.select_for_update(no_key=True, of=["self"]).find(project, recall_id)
    deliveries = list(logged.deliveries.order_by("rank"))
    _check_delivered("used", used or (), deliveries)
    _check_delivered("relevant", relevant or (), deliveries)
    counted, verdicts = _counts(logged, deliveries), [_verdict(logged, delivery) for delivery in deliveries]

    logged.use_stated |= used is not None
    if answer is not None and not logged.use_stated:
        used = used_in(answer, _delivered_texts(deliveries), logged.query or "")
    logged.use_reported |= used is not None
    for delivery in deliveries:
        delivery.used = delivery.used if used is None else delivery.memory_id in used
        delivery.relevant = (relevant or {}).get(delivery.memory_id, delivery.relevant)
    logged.save(update_fields=["use_reported", "use_stated"])
    Delivery.objects.bulk_update(deliveries, ["used", "relevant"])

    _move_usefulness({d.memory_id: (old, _verdict(logged, d)) for d, old in zip(deliveries, verdicts, strict=True)})
    _move_tallies(logged, counted, _counts(logged, deliveries))
    return Feedback(
        recall_id=logged.pk,
        used=[delivery.memory_id for delivery in deliveries if delivery.used] if logged.use_reported else None,
        relevant={delivery.memory_id: delivery.relevant for delivery in deliveries if delivery.relevant is not None},
    )


def _check_delivered(field: str, ids: Iterable[UUID], deliveries: list[Delivery]) -> None:
    if strangers := set(ids) - {delivery.memory_id for delivery in deliveries}:
        raise Invalid(field, f"memory {min(strangers)} was not returned by this recall, or has been deleted")


def _delivered_texts(deliveries: list[Delivery]) -> dict[UUID, str]:
    numbers = {delivery.memory_id: delivery.revision for delivery in deliveries}
    revisions = Revision.objects.filter(family__in=numbers, number__in=set(numbers.values()))
    rows = revisions.values_list("family_id", "number", "text")
    return {memory_id: text for memory_id, number, text in rows if numbers[memory_id] == number}


def _verdict(logged: LoggedRecall, delivery: Delivery) -> bool | None:
    """Whether the memory helped. Going unused is no fault: an allergy is delivered far more often than it matters."""
    if delivery.relevant is None and delivery.used and not logged.playground:
        return True
    return delivery.relevant


def _counts(logged: LoggedRecall, deliveries: list[Delivery]) -> Counter[str]:
    counts = Counter(
        judged=sum(delivery.relevant is not None for delivery in deliveries),
        relevant=sum(delivery.relevant is True for delivery in deliveries),
    )
    if logged.use_reported and logged.returned and not logged.playground:
        used = sum(delivery.used is True for delivery in deliveries)
        counts.update(reported_recalls=1, reported_memories=logged.returned, used=used)
    return counts


def _move_usefulness(verdicts: Mapping[UUID, tuple[bool | None, bool | None]]) -> None:
    changed = [memory_id for memory_id, (old, new) in verdicts.items() if old != new]
    # In the order of their ids, as a recall takes these rows.
    for memory_id, subject_id in Family.objects.filter(pk__in=changed).order_by("pk").values_list("pk", "subject_id"):
        old, new = verdicts[memory_id]
        MemoryUse.objects.bulk_create([MemoryUse(memory_id=memory_id, subject_id=subject_id)], ignore_conflicts=True)
        MemoryUse.objects.filter(pk=memory_id).update(
            helpful=F("helpful") + ((new is True) - (old is True)),
            unhelpful=F("unhelpful") + ((new is False) - (old is False)),
        )


def _move_tallies(logged: LoggedRecall, before: Counter[str], after: Counter[str]) -> None:
    if before != after:
        changes = {name: after[name] - before[name] for name in _COUNTERS}
        with connection.cursor() as cursor:
            cursor.execute(_TALLY, tallies.place(logged.project_id, logged.created_at, logged.latency_ms) | changes)
