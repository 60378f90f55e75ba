"""How a later statement relates to an earlier one. Code settles what it can, and asks the model the rest."""

from dataclasses import dataclass
from enum import StrEnum

from memories.formation.identity.claims import Claim
from memories.formation.identity.conflicts import LIGHT_WORDS, NEAR_TOPIC, Ground, find_conflict
from memories.formation.identity.passes import Passes
from memories.inference.entailment import Entailment, Reading
from memories.vocabulary import Cue

ENTAILS = 0.7
# Where every word of the implied statement is in the other, less is asked of the model.
ENTAILS_IN_THE_SAME_WORDS = 0.5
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
    if earlier.too_long or later.too_long or not _about_the_same_person(earlier, later):
        return Relation.APART, None, True
    if conflict := find_conflict(earlier, later, similarity, passes):
        return Relation.CONFLICT, conflict.ground, conflict.firm and not earlier.compound
    if similarity >= WORTH_A_PASS or earlier.vocabulary & later.vocabulary:
        # Where the earlier implies the later, the second pass could change nothing.
        adds, drops = later.vocabulary - earlier.vocabulary - LIGHT_WORDS, earlier.vocabulary - later.vocabulary
        if _implies(earlier, later, passes):
            return Relation.WEAKER if len(drops) > len(adds) else Relation.SAME, None, True
        if (adds or not drops) and later.cue is not Cue.ADDITION and _implies(later, earlier, passes):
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


def _plainly_the_same(one: Claim, other: Claim) -> bool:
    if one.text.casefold().rstrip(".。!") == other.text.casefold().rstrip(".。!"):
        return True
    if (one.negated, one.tense, one.owner) != (other.negated, other.tense, other.owner):
        return False
    differences = one.vocabulary ^ other.vocabulary
    if one.matters and one.matters == other.matters:
        return differences <= LIGHT_WORDS
    return one.negated and one.words == other.words


def _about_the_same_person(one: Claim, other: Claim) -> bool:
    if one.language is not other.language:
        return bool(one.owner) == bool(other.owner)
    return one.owner <= other.vocabulary and other.owner <= one.vocabulary


def _implies(premise: Claim, hypothesis: Claim, passes: Passes) -> bool:
    if not _may_imply(premise, hypothesis):
        return False
    same_words = hypothesis.vocabulary <= premise.vocabulary
    return passes.read(premise.text, hypothesis.text).entails >= (ENTAILS_IN_THE_SAME_WORDS if same_words else ENTAILS)


def _may_imply(premise: Claim, hypothesis: Claim) -> bool:
    """What the model overlooks: digits, names, negation and tense. Where this fails, no pass could matter."""
    if premise.negated != hypothesis.negated and not premise.compound:
        return False
    if premise.tense is not hypothesis.tense and not premise.compound:
        return False
    if not hypothesis.figures <= premise.vocabulary:
        return False
    if premise.language is not hypothesis.language:
        return True
    if not hypothesis.names <= premise.vocabulary:
        return False
    if premise.negated and hypothesis.negated and hypothesis.vocabulary < premise.vocabulary:
        # Not eating red meat is less than not eating meat. The same thing given up is no less.
        return bool(hypothesis.left) or premise.compound
    return premise.negated or len(hypothesis.vocabulary) <= len(premise.vocabulary) + _slack(hypothesis)


def _slack(claim: Claim) -> int:
    """How many more words a paraphrase may take. A Chinese word is about two characters."""
    return 1 if claim.text.isascii() else 3
