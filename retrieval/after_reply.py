"""Work that a recall's caller need not wait for: its log entry, and its writes to the cache."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Work = Callable[[], None]

_put_off: ContextVar[list[Work] | None] = ContextVar("put_off", default=None)


@contextmanager
def putting_off() -> Iterator[list[Work]]:
    """Collects that work, which the entry point must do in this order once it has replied."""
    work: list[Work] = []
    token = _put_off.set(work)
    try:
        yield work
    finally:
        _put_off.reset(token)


def after_reply(work: Work) -> None:
    """Outside `putting_off`, it is done at once."""
    if (later := _put_off.get()) is None:
        work()
    else:
        later.append(work)
