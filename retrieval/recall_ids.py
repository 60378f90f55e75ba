"""A recall's id says when it was made, so that a look-up knows whether its log entry may still be on the way."""

import secrets
import time
from collections.abc import Iterator
from uuid import UUID

LOGGED_WITHIN_SECONDS = 2
LOOK_AGAIN_SECONDS = 0.02
# RFC 9562's version 7: the milliseconds since 1970, and then these bits, random but for the version and the variant.
_OTHER_BITS = 80


def new_recall_id() -> UUID:
    random = secrets.randbits(12) << 64 | secrets.randbits(62)
    return UUID(int=time.time_ns() // 1_000_000 << _OTHER_BITS | 7 << 76 | 0b10 << 62 | random)


def until_logged(recall_id: UUID) -> Iterator[None]:
    """A loop in which to look for the recall. It runs once for one that is not new."""
    yield
    made_at, start = (recall_id.int >> _OTHER_BITS) / 1000, time.time()
    while abs(time.time() - made_at) < LOGGED_WITHIN_SECONDS and time.time() - start < LOGGED_WITHIN_SECONDS:
        time.sleep(LOOK_AGAIN_SECONDS)
        yield
