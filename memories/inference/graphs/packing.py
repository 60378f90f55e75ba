"""Several texts as one input of a graph that we built."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Beyond this, a batch's activations outgrow the CPU's cache, and it gets slower again.
BATCH_TOKENS = 256
_IGNORED = np.float32(-1e9)


def batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """The texts' numbers, in groups of about the same length."""
    batch: list[int] = []
    for number in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[number] > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(number)
    if batch:
        yield batch


def pack(lengths: Sequence[int], wanted: Sequence[range]) -> dict[str, NDArray[Any]]:
    """The texts' tokens follow each other with no padding, and only attention sets them side by side.

    `slots` says which token stands where in that layout, and `padding` which places are empty. `text_of` and
    `positions` lead back. The last layer is computed only for the `wanted` tokens of each text.
    """
    sizes = np.array(lengths)
    starts, places = sizes.cumsum() - sizes, np.arange(sizes.max())
    is_token = places < sizes[:, None]
    text_of, positions = is_token.nonzero()
    return {
        "slots": starts[:, None] + places * is_token,
        "padding": (~is_token * _IGNORED)[:, None, None, :],
        "text_of": np.ascontiguousarray(text_of),
        "positions": np.ascontiguousarray(positions),
        "wanted": np.array([start + place for start, of in zip(starts, wanted, strict=True) for place in of], np.int64),
    }
