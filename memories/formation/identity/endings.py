"""Whether one statement says that what another tells of is over."""

import re

from memories.formation.identity import words_en, words_zh
from memories.formation.identity.claims import INCIDENTAL, LIGHT_WORDS, Claim, words_of
from memories.formation.identity.passes import CONFIRMS, Passes

_FOR_LIFE = frozenset({"origin", "birthplace"})


def ends(ending: Claim, going: Claim, passes: Passes) -> bool:
    if going.negated:
        return False
    if any(matter.name in ending.vacates for matter in going.matters):
        return True
    if not ending.left or going.left >= ending.left:
        return False
    thing = ending.left - LIGHT_WORDS or ending.left
    if not thing <= going.vocabulary or _outlasts(going, ending, thing):
        return False
    rest = going.vocabulary - ending.left - ending.vocabulary - going.figures - INCIDENTAL
    if not rest:
        return True
    # A further name makes it another thing (Google, and Google Docs), and so may another verb.
    same_thing = not rest & going.names and ending.left <= going.vocabulary
    return same_thing and passes.conflict_both_ways(ending.text, going.text, CONFIRMS)


def _outlasts(going: Claim, ending: Claim, thing: frozenset[str]) -> bool:
    """One still likes the coffee that one gave up, plays the piano that one sold, and is from the town one left."""
    if going.attitude and not ending.attitude:
        return True
    if any(matter.name in _FOR_LIFE and matter.value & thing for matter in going.matters):
        return True
    for way, lasting in words_en.OUTLASTING + words_zh.OUTLASTING:
        if re.search(way, ending.text, re.I) and (found := re.search(lasting, going.text, re.I)):
            return not set(words_of(found["verb"])) <= ending.left
    return False
