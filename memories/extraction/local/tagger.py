"""Running the extraction model."""

from collections.abc import Iterator
from itertools import pairwise

from memories.extraction.local.decoding import TaggedMessage, decode
from memories.extraction.local.encoding import MESSAGE_TOKENS, ChatContext, encode
from memories.inference.fine_tuned import FineTuned, get_fine_tuned
from memories.inference.windows import token_windows
from memories.text.sentences import split_sentences
from memories.text.spans import Span


def tag(text: str, context: ChatContext) -> TaggedMessage:
    """One pass over the start of a text, as far as the model reads."""
    graph = get_fine_tuned(FineTuned.EXTRACTOR)
    encoded = encode(text, context, graph.tokenizer)
    return decode(text, encoded.offsets, graph.run_ids(encoded.ids, encoded.message))


def windows(text: str) -> Iterator[Span]:
    """Consecutive pieces that the model reads whole, cut between sentences where there are any."""
    tokenizer = get_fine_tuned(FineTuned.EXTRACTOR).tokenizer
    if len(tokenizer.encode(text, add_special_tokens=False)) <= MESSAGE_TOKENS:
        yield Span(0, len(text))
        return
    start = taken = 0
    for begin, end in pairwise([0, *(sentence.start for sentence in split_sentences(text)[1:]), len(text)]):
        for piece in token_windows(text[begin:end], tokenizer, MESSAGE_TOKENS):
            size = len(tokenizer.encode(piece.of(text[begin:end]), add_special_tokens=False))
            if taken and taken + size > MESSAGE_TOKENS:
                yield Span(start, begin + piece.start)
                start, taken = begin + piece.start, 0
            taken += size
    yield Span(start, len(text))
