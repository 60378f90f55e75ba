"""The link signal, which compares a candidate with the best one. Pure."""

import numpy as np

from memories.search.scan import ScanResult
from memories.search.traits import codes_of
from retrieval.query.understand import Query
from retrieval.ranking.candidates import Pool
from retrieval.ranking.matching import Values, places_of

# The summed rarity of shared words at which a link is 63% made: about two words that no other candidate has.
FIRM_LINK = 6
# What a link counts for when it brings none of the query's missing words.
BARE_LINK = 0.3


def link(pool: Pool, scanned: ScanResult, query: Query, leader: int) -> Values:
    """A second hop: asked where the one who keeps bees lives, "Ines keeps bees" leads to "Ines lives in Lyon"."""
    held = [scanned.terms_of(candidate.row) for candidate in pool.candidates]
    asked = dict(zip(codes_of(query.terms).tolist(), query.terms.values(), strict=True))
    leading = set(held[leader].tolist())
    codes = np.array(sorted(leading ^ asked.keys()), dtype=np.uint32)

    everything = np.concatenate(held)
    found = places_of(codes, everything)
    holds = np.zeros((len(held), len(codes)))
    holders = np.repeat(np.arange(len(held)), [len(terms) for terms in held])
    holds[holders[found], np.searchsorted(codes, everything[found])] = 1
    spread = holds.sum(axis=0)
    rarity = np.log((len(held) + 1) / (spread + 0.5)) * (spread > 0)

    missing = rarity * [asked.get(code, 0) for code in codes.tolist()]
    shared = 1 - np.exp(-(holds @ (rarity * (missing == 0))) / FIRM_LINK)
    values: Values = shared * (BARE_LINK + np.sqrt(holds @ missing / (missing.sum() or 1)))
    return values
