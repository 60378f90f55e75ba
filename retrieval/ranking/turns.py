"""A subject's episodes laid out as the conversations that they came from. Pure."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from retrieval.ranking.matching import Values, WordMatch

# What a query's word counts for when it stands this many turns before (-) or after a memory.
NEARBY_WORD = {0: 0.8, -1: 0.8, 1: 0.5, -2: 0.6, 2: 0.4}
REACH = max(NEARBY_WORD)


@dataclass(frozen=True)
class Turns:
    """A turn is one message. Its number leaves a gap between sessions, so that an offset never crosses into another."""

    of_row: NDArray[np.int64]
    session_of_row: NDArray[np.int64]
    opens_session: NDArray[np.bool_]
    count: int

    def best(self, values: Values) -> Values:
        """Each turn's best value, or 0."""
        best = np.zeros(self.count)
        np.maximum.at(best, self.of_row, values)
        return best

    def at(self, offset: int, by_turn: Values) -> Values:
        """For each memory, the value of the turn that far from its own."""
        return by_turn[self.of_row + offset]

    def session_best(self, values: Values) -> Values:
        best = np.zeros(self.count)
        np.maximum.at(best, self.session_of_row, values)
        return best[self.session_of_row]

    def words_nearby(self, words: WordMatch) -> Values:
        """The share of the query's words that each memory holds, with part credit for the turns around it."""
        width = len(words.shares)
        credit = np.zeros((self.count, width), dtype=np.float32)
        turns = self.of_row[words.rows]
        for offset in sorted(NEARBY_WORD, key=NEARBY_WORD.__getitem__):
            credit[turns - offset, words.terms] = NEARBY_WORD[offset]
        own = (1 - credit[turns, words.terms]) * words.shares[words.terms]
        nearby: Values = (credit @ words.shares.astype(np.float32))[self.of_row].astype(float)
        nearby += np.bincount(words.rows, own, len(self.of_row))
        return nearby


def lay_out(traits: NDArray[np.void]) -> Turns:
    """A fact, like an episode with no session, has no neighbours; a fact still belongs to its session."""
    order = np.lexsort((traits["recorded"], traits["said"], traits["episode"], traits["session"]))

    def changes(name: str) -> NDArray[np.bool_]:
        column = traits[name][order]
        return np.concatenate([[True], column[1:] != column[:-1]])

    sessionless = traits["session"][order] == 0
    in_chat = traits["episode"][order] & ~sessionless
    new_session = changes("session") | sessionless
    apart = new_session | changes("episode") | ~in_chat
    new_turn = apart | changes("said") | changes("position") | changes("speaker") | changes("assistant")
    turns = np.cumsum(new_turn + REACH * apart)
    opens = in_chat & (turns == np.maximum.accumulate(turns * apart))

    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    return Turns(turns[back], np.cumsum(new_session)[back], opens[back], int(turns[-1]) + REACH + 1)
