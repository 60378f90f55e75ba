"""The subject that the running code works on. On a cluster, `compiler` sends each statement to its shard alone."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

current_subject: ContextVar[int | None] = ContextVar("current_subject", default=None)


@contextmanager
def subject_scope(subject_id: int | None) -> Iterator[None]:
    """Promise that the statements run inside are about this subject alone. None lifts an enclosing promise."""
    token = current_subject.set(subject_id)
    try:
        yield
    finally:
        current_subject.reset(token)


def common_scope(subject_ids: Iterable[int]) -> AbstractContextManager[None]:
    """The scope of these subjects if they are all the same, and otherwise none."""
    distinct = set(subject_ids)
    return subject_scope(distinct.pop() if len(distinct) == 1 else None)


def produced_in_scope(subject_id: int, items: Generator[Item, None, None]) -> Iterator[Item]:
    """For a stream. A scope that was opened inside its generator would also cover whoever reads it."""
    with closing(items):
        while True:
            with subject_scope(subject_id):
                try:
                    item = next(items)
                except StopIteration:
                    return
            yield item
