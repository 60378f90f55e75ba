"""Records callers' feedback on a recall. Each verdict replaces the earlier one, so a repeat counts once."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import F, Q
from redis import RedisError

from memories.errors import Invalid, NotFound
from memories.models import Project
from retrieval.cache import clear_subject
from retrieval.models import JUDGED, Delivery, LoggedRecall, MemoryUse
from retrieval.usage.deliveries import delivered_texts, deliveries_of, returned_by
from retrieval.usage.inferred_use import used_in
from retrieval.usage.rollups import pending_rollup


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
    found = LoggedRecall.objects.find(project, recall_id)
    itself = LoggedRecall.objects.filter(subject=found.subject_id, pk=recall_id)
    if (logged := itself.select_for_update(no_key=True).first()) is None:
        raise NotFound("No such recall")
    subject_of = dict(returned_by(logged).values_list("pk", "subject"))
    _check_delivered("used", used or (), subject_of)
    _check_delivered("relevant", relevant or (), subject_of)
    before = [delivery for delivery in logged.deliveries.values() if delivery.memory_id in subject_of]
    counted = _counts(logged, before)

    logged.use_stated |= used is not None
    if answer is not None and not logged.use_stated:
        used = used_in(answer, delivered_texts(logged), logged.query or "")
    if used is not None:
        logged.use_reported, logged.used = True, [pk in used for pk in logged.memory_ids]
    judged = {pk: delivery.relevant for pk, delivery in logged.deliveries.items()}
    judged.update(relevant or {})
    logged.relevant = [judged[pk] if pk else None for pk in logged.memory_ids]
    itself.update(**{name: getattr(logged, name) for name in ("use_reported", "use_stated", "used", "relevant")})

    after = [delivery for delivery in logged.deliveries.values() if delivery.memory_id in subject_of]
    verdicts = {
        new.memory_id: (_verdict(logged, old), _verdict(logged, new)) for old, new in zip(before, after, strict=True)
    }
    _update_usefulness({pk: (old, new) for pk, (old, new) in verdicts.items() if old != new}, subject_of)
    changes = _counts(logged, after)
    changes.subtract(counted)
    if any(changes.values()):
        pending_rollup(logged, uuid4(), changes).save(force_insert=True)
    return Feedback(
        recall_id=logged.pk,
        used=[delivery.memory_id for delivery in after if delivery.used] if logged.use_reported else None,
        relevant={delivery.memory_id: delivery.relevant for delivery in after if delivery.relevant is not None},
    )


def deliveries_to_judge(logged: LoggedRecall) -> dict[UUID, Delivery]:
    """For each memory that the recall returned, the delivery that holds or should hold an operator's verdict on it.

    A query that is asked again in the playground takes over the earlier verdict, which would otherwise count twice.
    """
    own = deliveries_of(logged)
    if not (logged.playground and logged.query):
        return own
    unjudged = [memory_id for memory_id, delivery in own.items() if delivery.relevant is None]
    alike = JUDGED & Q(request__query=logged.query, memory_ids__overlap=unjudged)
    for subject_id in logged.subject_ids:
        for other in LoggedRecall.objects.of(subject_id).filter(alike).order_by("created_at"):
            judged = {pk: one for pk, one in other.deliveries.items() if pk in unjudged and one.relevant is not None}
            own |= {} if other.is_being_erased else judged
    return own


def _check_delivered(field: str, ids: Iterable[UUID], delivered: Iterable[UUID]) -> None:
    if unknown := set(ids).difference(delivered):
        raise Invalid(field, f"memory {min(unknown)} was not returned by this recall, or has been deleted")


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


def _update_usefulness(changed: Mapping[UUID, tuple[bool | None, bool | None]], subject_of: Mapping[UUID, int]) -> None:
    # In the order of their ids, as `roll_up` takes these rows.
    for pk, (old, new) in sorted(changed.items()):
        MemoryUse.objects.bulk_create([MemoryUse(memory_id=pk, subject_id=subject_of[pk])], ignore_conflicts=True)
        MemoryUse.objects.filter(subject=subject_of[pk], pk=pk).update(
            helpful=F("helpful") + ((new is True) - (old is True)),
            unhelpful=F("unhelpful") + ((new is False) - (old is False)),
        )
    # Now and again on commit, since a recall in between still ranks by the old usefulness.
    subject_ids = {subject_of[pk] for pk in changed}
    _clear_rankings(subject_ids)
    transaction.on_commit(lambda: _clear_rankings(subject_ids))


def _clear_rankings(subject_ids: Iterable[int]) -> None:
    """Where Redis is down, they soon expire."""
    with suppress(RedisError):
        for subject_id in subject_ids:
            clear_subject(subject_id)
