"""Clustering experiences into patterns, and describing a pattern without an LLM. Pure functions."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memories.text.script import Language, language_of
from memories.text.sentences import split_sentences
from memories.text.terms import terms

MOST_SOURCES = 20
NEIGHBOURS = 30
# A member must be like the others on average, so it may be this much less like the newest one.
SLACK = 0.1
MOST_EXCERPTS = 5
EXCERPT_LENGTH = 200

_WORDING = {
    Language.EN: ("Seen {count} times: {excerpts}.", "; "),
    Language.ZH: ("出现过 {count} 次：{excerpts}。", "；"),
}


@dataclass(frozen=True, eq=False)
class Experience:
    id: UUID
    # Only experiences in one group (a scope and a speaker) are compared.
    group: Hashable
    occasion: Hashable
    vector: NDArray[np.float32]
    themes: frozenset[str]
    least_similarity: float


@dataclass(frozen=True)
class Pattern:
    # The derived memory that it has already, if any.
    memory_id: UUID | None
    sources: tuple[UUID, ...]


def themes_of(text: str) -> frozenset[str]:
    """The terms that could name a topic: no single character, no bare number."""
    return frozenset(term for term in terms(text) if len(term) > 1 and not term.isdigit())


def find_patterns(
    experiences: Sequence[Experience], first_new: int, known: Mapping[UUID, Sequence[UUID]], occasions: int
) -> list[Pattern]:
    """The patterns that the experiences from `first_new` on start or extend. `known` gives each existing one's sources.

    Every member shares a theme with all the others and is like them on average, so a chain of loose
    neighbours (pottery, a pottery shop's parking, parking fines) never becomes one.
    """
    by_id = {experience.id: experience for experience in experiences}
    drafts = [Pattern(memory_id, tuple(sources)) for memory_id, sources in known.items()]
    draft_of = {source: number for number, draft in enumerate(drafts) for source in draft.sources}
    changed = set()

    for new, neighbours in _with_neighbours(experiences, first_new):
        if new.id in draft_of:
            continue
        for number in dict.fromkeys(draft_of[n.id] for n in neighbours if n.id in draft_of):
            sources = drafts[number].sources
            if len(sources) < MOST_SOURCES and _fits(new, [by_id[source] for source in sources if source in by_id]):
                drafts[number] = Pattern(drafts[number].memory_id, (*sources, new.id))
                break
        else:
            members = _gather(new, [n for n in neighbours if n.id not in draft_of])
            if len({member.occasion for member in members}) < occasions:
                continue
            number = len(drafts)
            drafts.append(Pattern(None, tuple(member.id for member in members)))
        draft_of |= dict.fromkeys(drafts[number].sources, number)
        changed.add(number)
    return [drafts[number] for number in sorted(changed)]


def describe_pattern(texts: Sequence[str], occasions: int) -> str:
    """Give the number of occasions, then the most typical sentence of each source."""
    spread = Counter(theme for text in texts for theme in themes_of(text))
    excerpts = list(dict.fromkeys(_excerpt(text, spread) for text in texts))[-MOST_EXCERPTS:]
    wording, separator = _WORDING[language_of(" ".join(texts))]
    return wording.format(count=occasions, excerpts=separator.join(excerpts))


def _with_neighbours(
    experiences: Sequence[Experience], first_new: int
) -> Iterator[tuple[Experience, list[Experience]]]:
    """Each new experience, with the earlier ones of its group that are most like it."""
    if first_new == len(experiences):
        return
    vectors = np.stack([experience.vector for experience in experiences])
    numbers: dict[Hashable, int] = {}
    groups = np.array([numbers.setdefault(experience.group, len(numbers)) for experience in experiences])
    for place, cosines in enumerate(vectors[first_new:] @ vectors.T, first_new):
        new = experiences[place]
        alike = np.flatnonzero((cosines[:place] >= new.least_similarity - SLACK) & (groups[:place] == groups[place]))
        yield new, [experiences[i] for i in alike[np.argsort(-cosines[alike], kind="stable")[:NEIGHBOURS]]]


def _gather(seed: Experience, neighbours: Sequence[Experience]) -> list[Experience]:
    members = [seed]
    for neighbour in neighbours:
        if len(members) < MOST_SOURCES and _fits(neighbour, members):
            members.append(neighbour)
    return members


def _fits(one: Experience, members: Sequence[Experience]) -> bool:
    if not one.themes.intersection(*(member.themes for member in members)):
        return False
    return sum(float(one.vector @ member.vector) for member in members) / len(members) >= one.least_similarity


def _excerpt(text: str, spread: Mapping[str, int]) -> str:
    def typicality(sentence: str) -> tuple[int, int]:
        counts = [spread.get(theme, 0) for theme in themes_of(sentence)]
        # A heading is in every source too, but says less than a sentence.
        return max(counts, default=0) * min(len(counts), 3), len(counts)

    sentence = " ".join(max((span.of(text) for span in split_sentences(text)), key=typicality).split())
    return sentence.rstrip(".。!！;；") if len(sentence) <= EXCERPT_LENGTH else f"{sentence[:EXCERPT_LENGTH]}…"
