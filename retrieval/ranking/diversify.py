"""Deduplicates and orders the ranked candidates, with a fact's current state before its earlier ones. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol
from uuid import UUID

import numpy as np

from memories.search.scan import ScanResult
from retrieval.ranking.candidates import Hit, Pool
from retrieval.ranking.rank import Ranking

NEAR_DUPLICATE_COSINE = 0.93
# A fact gives way to its episode when the episode is this much more on topic: the query is about the rest of it.
EPISODE_ADVANTAGE = 0.12


class Keyed(Protocol):
    @property
    def key(self) -> str: ...
    @property
    def scope(self) -> Mapping[str, str]: ...


@dataclass
class Slot:
    """One result. `pooled` are the near-duplicates whose evidence it carries."""

    index: int  # in the pool
    score: float
    pooled: list[int] = field(default_factory=list)


@dataclass
class Arrangement:
    places: list[Slot]
    # For each candidate that was merged into another result, the reason.
    folded: dict[UUID, str]


def arrange(ranking: Ranking, pool: Pool, scanned: ScanResult, scope: Mapping[str, str]) -> Arrangement:
    candidates = pool.candidates
    places = {candidate.id: Slot(index, float(ranking.scores[index])) for index, candidate in enumerate(candidates)}
    folded: dict[UUID, str] = {}
    merged_into: dict[UUID, UUID] = {}

    def fold(loser: UUID, winner: UUID, reason: str) -> None:
        places[winner].score = max(places[winner].score, places.pop(loser).score)
        folded[loser], merged_into[loser] = f"{reason} {winner}", winner

    successors = {one.id: one.successor for one in candidates if one.outdated}
    for episode, fact, current, fact_wins in _episode_fact_pairs(ranking, pool, scanned):
        if episode not in places or fact not in places:
            continue
        if current and fact_wins:
            fold(episode, fact, "Its place went to the fact that it states,")
        elif current:
            fold(fact, episode, "The episode that states it matches better, and has its place:")
        elif fact_wins:
            # The fact has been refined, and no longer cites this episode, which may say what the new text does not.
            successors[episode] = fact
    keyed = [candidate for candidate in candidates if candidate.key] if scope else []
    for wide in keyed:
        others = (other for other in keyed if other.id in places and _same_speaker(other, wide, scanned))
        if wide.id in places and (narrow := next((other for other in others if shadows(other, wide, scope)), None)):
            fold(wide.id, narrow.id, "A narrower scope has its own value for this key:")
    for kept, repeat in _near_duplicates(pool, scanned):
        if kept.id in places and repeat.id in places:
            places[kept.id].pooled += [places[repeat.id].index, *places[repeat.id].pooled]
            fold(repeat.id, kept.id, "It is a near-duplicate of")

    for earlier, successor in successors.items():
        while successor in merged_into:
            successor = merged_into[successor]
        if earlier in places and successor in places:
            places[successor].score = max(places[successor].score, places[earlier].score)

    def order(place: Slot) -> tuple[float, bool, float, float]:
        candidate = candidates[place.index]
        follows = candidate.id in successors
        return -place.score, follows, -ranking.totals[place.index], -scanned.traits["said"][candidate.row]

    return Arrangement(sorted(places.values(), key=order), folded)


def shadows(narrow: Keyed, wide: Keyed, asked: Mapping[str, str]) -> bool:
    """Whether `narrow` overrides `wide`: it has the same key, in a narrower scope that the recall names."""
    narrower_by = narrow.scope.items() - wide.scope.items()
    return (
        bool(narrow.key)
        and narrow.key == wide.key
        and narrow.scope.items() > wide.scope.items()
        and narrower_by <= asked.items()
    )


def _same_speaker(one: Hit, other: Hit, scanned: ScanResult) -> bool:
    speakers = scanned.traits["speaker"]
    return one.subject_id == other.subject_id and bool(speakers[one.row] == speakers[other.row])


def _episode_fact_pairs(ranking: Ranking, pool: Pool, scanned: ScanResult) -> list[tuple[UUID, UUID, bool, bool]]:
    """Each episode with a fact that it states, whether the revision shown cites it, and whether the fact leads.

    The episodes that lead come first: once a fact has given way, its other episodes stand for themselves.
    """
    facts = {
        candidate.id: index
        for index, candidate in enumerate(pool.candidates)
        if not scanned.traits["episode"][candidate.row] and not candidate.derived
    }
    pairs = []
    for index, episode in enumerate(pool.candidates):
        for fact in [] if episode.outdated else facts.keys() & dict(episode.cited_by):
            stated = pool.candidates[facts[fact]]
            advantage = ranking.topicality[index] - ranking.topicality[facts[fact]]
            current = (fact, int(scanned.traits["number"][stated.row])) in episode.cited_by
            if advantage <= EPISODE_ADVANTAGE or not stated.flagged:
                pairs.append((-advantage, episode.id, fact, current, advantage <= EPISODE_ADVANTAGE))
    return [pair[1:] for pair in sorted(pairs)]


def _near_duplicates(pool: Pool, scanned: ScanResult) -> list[tuple[Hit, Hit]]:
    """Pairs of which the first says all that the second does. A cosine alone would take 52 for 53, and no for yes."""
    traits, pairs = scanned.traits, []
    for first, second in np.argwhere(np.triu(pool.vectors @ pool.vectors.T, 1) >= NEAR_DUPLICATE_COSINE).tolist():
        repeat, kept = sorted(
            (pool.candidates[first], pool.candidates[second]),
            key=lambda one: (
                traits["length"][one.row],
                not traits["episode"][one.row],
                traits["said"][one.row],
                one.row,
            ),
        )
        words = iter(scanned.terms_of(kept.row).tolist())
        if (
            not repeat.flagged
            and (repeat.scope, repeat.outdated) == (kept.scope, kept.outdated)
            and repeat.key in ("", kept.key)
            and _same_speaker(repeat, kept, scanned)
            and all(traits[name][repeat.row] == traits[name][kept.row] for name in ("negated", "assistant"))
            and all(word in words for word in scanned.terms_of(repeat.row).tolist())
        ):
            pairs.append((kept, repeat))
    return pairs
