"""Asking the LLM again in smaller requests, where the same one would only fail again."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from memories.inference.llm.failures import Declined, GatewayTimeout, TooLong, TooSlow

Request = TypeVar("Request")
Answer = TypeVar("Answer")

# Each costs a whole timeout, and a server that hangs answers no request, however small.
SPLITS_FOR_SLOWNESS = 2


def ask_in_parts(
    ask: Callable[[Request], Answer],
    request: Request,
    smaller: Callable[[Request], Sequence[Request]],
    splits_for_slowness: int = SPLITS_FOR_SLOWNESS,
) -> Iterator[tuple[Request, Answer | None]]:
    """Each request that was made in the end, with its answer, or with None where the provider declined it.

    `smaller` gives the requests to make in place of one, and none where it cannot be made smaller.
    """
    try:
        answer = ask(request)
    except (TooLong, TooSlow, GatewayTimeout, Declined) as failure:
        left = splits_for_slowness - isinstance(failure, TooSlow | GatewayTimeout)
        if left >= 0 and (parts := smaller(request)):
            for part in parts:
                yield from ask_in_parts(ask, part, smaller, left)
        elif isinstance(failure, Declined):
            yield request, None
        else:
            raise
    else:
        yield request, answer


def halves(items: Sequence[Request]) -> list[Sequence[Request]]:
    middle = len(items) // 2
    return [items[:middle], items[middle:]] if middle else []
