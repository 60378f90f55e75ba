"""How a later statement relates to an earlier one. Code settles what it can, and asks the model the rest."""

from dataclasses import dataclass
from enum import StrEnum

from memories.formation.identity.claims import Claim
from memories.formation.identity.conflicts import LIGHT_WORDS, NEAR_TOPIC, PLACES, Ground, find_conflict
from memories.formation.identity.passes import Passes
from memories.inference.entailment import Entailment, Reading
from memories.language.script import Language
from memories.vocabulary import Cue

# The least entailment: for a repeat in nearly the same words, for any repeat, for new text to take the place of the
# old, and for statements that are not much alike.
FAINTLY_ENTAILS = 0.3
ENTAILS = 0.5
CLEARLY_ENTAILS = 0.7
SURELY_ENTAILS = 0.9
# From this cosine one statement may be the other reworded. Below it, what is implied is at most a little longer.
PARAPHRASE = 0.7
SPARE_WORDS = {Language.EN: 1, Language.ZH: 3}
# Below this cosine, statements with no word in common are not worth a pass.
WORTH_A_PASS = 0.45
# From this cosine, statements that were kept apart may yet be about one matter.
SUSPICIOUSLY_ALIKE = 0.6


class Relation(StrEnum):
    SAME = "same"
    WEAKER = "weaker"
    RICHER = "richer"
    CONFLICT = "conflict"
    APART = "apart"


@dataclass(frozen=True, slots=True)
class Comparison:
    """What the later statement is to the earlier."""

    relation: Relation
    ground: Ground | None = None
    # False where a second opinion is worth having. An unsure conflict retires nothing.
    sure: bool = True
    # Earlier as premise, and later as premise; None where that pass was not needed.
    forward: Reading | None = None
    backward: Reading | None = None
    passes: int = 0
    # Neither has all the words of the other: nuts, and walnuts.
    drops_words: bool = False


def compare(earlier: Claim, later: Claim, similarity: float, model: Entailment) -> Comparison:
    passes = Passes(model)
    relation, ground, sure = _relate(earlier, later, similarity, passes)
    forward, backward = passes.made(earlier.text, later.text), passes.made(later.text, earlier.text)
    nested = earlier.vocabulary <= later.vocabulary or later.vocabulary <= earlier.vocabulary
    return Comparison(relation, ground, sure, forward, backward, passes.count, drops_words=not nested)


def _relate(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> tuple[Relation, Ground | None, bool]:
    if _plainly_the_same(earlier, later):
        return Relation.SAME, None, True
    if earlier.too_long or later.too_long:
        return Relation.APART, None, True
    if conflict := find_conflict(earlier, later, similarity, passes):
        return Relation.CONFLICT, conflict.ground, conflict.firm
    if not _about_the_same_person(earlier, later):
        return Relation.APART, None, True
    if similarity >= WORTH_A_PASS or earlier.vocabulary & later.vocabulary - LIGHT_WORDS:
        # Where the earlier implies the later, the second pass could change nothing.
        adds, drops = later.vocabulary - earlier.vocabulary - LIGHT_WORDS, earlier.vocabulary - later.vocabulary
        if _implies(earlier, later, similarity, passes, ENTAILS if adds else FAINTLY_ENTAILS):
            return Relation.WEAKER if len(drops) > len(adds) else Relation.SAME, None, True
        may_add = (adds or not drops) and later.cue is not Cue.ADDITION
        if may_add and _implies(later, earlier, similarity, passes, _to_refine(earlier, later)):
            return Relation.RICHER if adds else Relation.SAME, None, True
    return Relation.APART, None, not _may_be_one_matter(earlier, later, similarity)


def _may_be_one_matter(earlier: Claim, later: Claim, similarity: float) -> bool:
    if later.cue is Cue.ADDITION:
        return False
    if not (earlier.personal or later.personal):
        return similarity >= NEAR_TOPIC and bool(earlier.vocabulary & later.vocabulary - LIGHT_WORDS)
    return similarity >= SUSPICIOUSLY_ALIKE and not (
        earlier.many_valued and later.many_valued and later.cue is Cue.NONE
    )


def _to_refine(earlier: Claim, later: Claim) -> float:
    """Tea to green tea needs little from the model; a cat to a cat allergy needs more, and other words most."""
    if not earlier.vocabulary <= later.vocabulary:
        return CLEARLY_ENTAILS
    return FAINTLY_ENTAILS if earlier.words[-1:] == later.words[-1:] else ENTAILS


def _plainly_the_same(one: Claim, other: Claim) -> bool:
    if one.text.casefold().rstrip(".。!") == other.text.casefold().rstrip(".。!"):
        return True
    if (
        one.too_long
        or other.too_long
        or (one.negated, one.tense, one.owner) != (other.negated, other.tense, other.owner)
    ):
        return False
    differences = one.vocabulary ^ other.vocabulary
    if one.matters and one.matters == other.matters:
        return differences <= LIGHT_WORDS
    return one.negated and one.words == other.words


def _about_the_same_person(one: Claim, other: Claim) -> bool:
    if one.language is not other.language:
        return bool(one.owner) == bool(other.owner)
    return one.owner <= other.vocabulary and other.owner <= one.vocabulary


def _implies(premise: Claim, hypothesis: Claim, similarity: float, passes: Passes, at_least: float) -> bool:
    if not _may_imply(premise, hypothesis, paraphrase=similarity >= PARAPHRASE):
        return False
    # Where it would rest on what the model knows of the world, and a wrong guess would lose a fact, it must be sure.
    unsaid_value = any(
        not matter.value & premise.vocabulary for matter in hypothesis.matters
    ) and not premise.shares_a_matter(hypothesis)
    swapped_item = premise.simple and premise.listing and hypothesis.listing and _swaps_a_word(premise, hypothesis)
    if similarity < WORTH_A_PASS or unsaid_value or not hypothesis.names <= premise.vocabulary:
        at_least = SURELY_ENTAILS
    elif swapped_item:
        at_least = CLEARLY_ENTAILS
    return passes.read(premise.text, hypothesis.text).entails >= at_least


def _swaps_a_word(one: Claim, other: Claim) -> bool:
    return bool(one.vocabulary - other.vocabulary - LIGHT_WORDS and other.vocabulary - one.vocabulary - LIGHT_WORDS)


def _may_imply(premise: Claim, hypothesis: Claim, paraphrase: bool) -> bool:
    """What the model overlooks: digits, names, negation and tense. Where this fails, no pass could matter."""
    if not hypothesis.figures <= premise.vocabulary:
        return False
    # A town implies its country, and a name in one language the name in the other.
    regions = [
        matter.value for matter in hypothesis.matters if matter.name in PLACES and premise.shares_a_matter(hypothesis)
    ]
    translated = premise.language is not hypothesis.language
    if not (translated or hypothesis.names <= premise.vocabulary.union(*regions)):
        return False
    if not premise.simple:
        return True
    if (premise.negated, premise.tense) != (hypothesis.negated, hypothesis.tense):
        return False
    if translated:
        return True
    if premise.negated:
        # Not eating red meat is less than not eating meat. The same thing given up is no less.
        return bool(hypothesis.left) or not hypothesis.vocabulary < premise.vocabulary
    if premise.vocabulary <= hypothesis.vocabulary:
        return hypothesis.vocabulary - premise.vocabulary <= LIGHT_WORDS
    return paraphrase or len(hypothesis.vocabulary) <= len(premise.vocabulary) + SPARE_WORDS[hypothesis.language]
