"""Cutting a text into pieces that a model reads whole."""

from itertools import pairwise
from math import ceil

from tokenizers import Tokenizer

from memories.text.spans import Span

# A piece cut out of a text can take a few more tokens than it did in place.
WINDOW_MARGIN = 4


def token_windows(text: str, tokenizer: Tokenizer, room: int) -> list[Span]:
    """Pieces of about equal length and at most `room` tokens, cut between words where there are words."""
    starts = [start for start, _ in tokenizer.encode(text, add_special_tokens=False).offsets]
    cuts, taken = [0], 0
    while len(starts) - taken > (room - WINDOW_MARGIN if taken else room):
        left = len(starts) - taken
        size = ceil(left / ceil(left / (room - WINDOW_MARGIN)))
        latest_first = range(taken + size, taken + size // 2, -1)
        taken = next((i for i in latest_first if " " in text[starts[i] - 1 : starts[i] + 1]), taken + size)
        cuts.append(starts[taken])
    return [Span(start, end) for start, end in pairwise([*sorted(set(cuts)), len(text)])]


def byte_windows(text: str, room: int) -> list[Span]:
    """Pieces of at most `room` bytes, cut between words where there are words."""
    cuts = [0]
    while (end := cuts[-1] + len(text[cuts[-1] : cuts[-1] + room].encode()[:room].decode(errors="ignore"))) < len(text):
        space = text.rfind(" ", (cuts[-1] + end) // 2, end)
        cuts.append(space if space > cuts[-1] else end)
    return [Span(start, end) for start, end in pairwise([*cuts, len(text)])]
