"""Stores many observations, of any subjects, in one transaction."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated

from django.db import transaction
from django.utils import timezone
from pydantic import BeforeValidator, Field

from memories.errors import Blocked, Invalid
from memories.fingerprints import keyed_hash
from memories.ingest.observe import build_observation, first_job, store_once
from memories.ingest.schemas import ObservationInput, lists_in, nested_items
from memories.inputs import MAX_PARTS, Input
from memories.jobs.notify import notify
from memories.jobs.queue import enqueue
from memories.jobs.recovery import MAX_NOTIFICATIONS
from memories.models import Observation, Project, QueueName
from memories.vocabulary import Origin

# Messages, facts, content parts and tool calls, of all the observations together.
MAX_ITEMS = 50_000


def _few_items(observations: object) -> object:
    """Each observation's own limits would still allow as many empty objects as a body holds."""
    if sum(len(items) + nested_items(items) for items in lists_in(observations, "messages", "facts")) > MAX_ITEMS:
        raise ValueError(f"must have at most {MAX_ITEMS} messages, facts, content parts and tool calls in all")
    return observations


class BatchInput(Input):
    observations: Annotated[
        list[ObservationInput], Field(min_length=1, max_length=MAX_PARTS), BeforeValidator(_few_items)
    ]


def observe_batch(project: Project, batch: BatchInput, *, idempotency_key: str = "") -> list[Observation]:
    """Store all or none, each as `observe` would. They are returned, and queued, in the order given."""
    given = batch.observations
    built = [_build(project, batch, place, idempotency_key) for place in range(len(given))]

    def chat(place: int) -> tuple[object, ...]:
        return given[place].subject, built[place].session, sorted(built[place].scope.items())

    stored: dict[int, Observation] = {}
    with transaction.atomic():
        # Every batch locks its subjects and chats in one order, so that two never wait for each other.
        for place in sorted(range(len(given)), key=chat):
            with _naming(place):
                stored[place] = store_once(built[place], given[place].subject)
        _enqueue([observation for place, observation in enumerate(built) if stored[place] is observation])
    return [stored[place] for place in range(len(given))]


def _build(project: Project, batch: BatchInput, place: int, idempotency_key: str) -> Observation:
    # No caller's own key holds a NUL.
    key = idempotency_key and f"{idempotency_key}\0{place}"
    with _naming(place):
        observation = build_observation(project, batch.observations[place], Origin.LIVE, key)
    if key:
        # A longer or a shorter batch is another body.
        observation.body_hash = keyed_hash(f"{observation.body_hash} of {len(batch.observations)}")
    return observation


def _enqueue(observations: list[Observation]) -> None:
    queued: Counter[QueueName] = Counter()
    for observation in observations:
        name, queue = first_job(observation)
        # With a time of its own, a job wakes no worker. A few notifications do for the whole batch.
        enqueue(name, queue, observation, due_at=timezone.now())
        queued[queue] += 1
    for queue, count in queued.items():
        transaction.on_commit(partial(notify, queue, min(count, MAX_NOTIFICATIONS)))


@contextmanager
def _naming(place: int) -> Iterator[None]:
    """Make a refusal say which observation it is about."""
    try:
        yield
    except Invalid as error:
        raise Invalid(f"observations.{place}.{error.field}", error.cause) from None
    except Blocked as error:
        raise Blocked(f"observations.{place}.{error}") from None
