"""How a later statement relates to an earlier one. Code settles what it can, and asks the model the rest."""

from dataclasses import dataclass
from enum import StrEnum

from memories.formation.identity.claims import FRAMING, LIGHT_WORDS, Claim
from memories.formation.identity.conflicts import NEAR_TOPIC, Ground, find_conflict
from memories.formation.identity.implication import covers, repeats, rewords
from memories.formation.identity.passes import Passes
from memories.inference.entailment import Entailment, Reading
from memories.vocabulary import Cue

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
        # One event, if they do not give it two dates. Still, one can move to a town twice.
        redated = earlier.years and later.years and not earlier.years & later.years
        return (Relation.CONFLICT, Ground.FIGURE, later.admits_error) if redated else (Relation.SAME, None, True)
    if earlier.too_long or later.too_long:
        return Relation.APART, None, True
    if conflict := find_conflict(earlier, later, similarity, passes):
        return Relation.CONFLICT, conflict.ground, conflict.firm
    if not _about_the_same_person(earlier, later):
        return Relation.APART, None, True
    if repeats(earlier, later, similarity, passes):
        says_less = len(later.vocabulary) < len(earlier.vocabulary) and earlier.adds_to(later)
        return Relation.WEAKER if says_less else Relation.SAME, None, True
    if later.cue is not Cue.ADDITION and covers(earlier, later, similarity, passes):
        richer = later.adds_to(earlier) and not rewords(earlier, later, similarity, passes)
        return Relation.RICHER if richer else Relation.SAME, None, True
    return Relation.APART, None, not _may_be_one_matter(earlier, later, similarity)


def _may_be_one_matter(earlier: Claim, later: Claim, similarity: float) -> bool:
    if later.cue is Cue.ADDITION:
        return False
    if not (earlier.personal or later.personal):
        return similarity >= NEAR_TOPIC and bool(earlier.vocabulary & later.vocabulary - LIGHT_WORDS)
    two_items = earlier.many_valued and later.many_valued and later.cue is Cue.NONE
    return similarity >= SUSPICIOUSLY_ALIKE and not two_items


def _plainly_the_same(one: Claim, other: Claim) -> bool:
    if one.text and one.text.casefold().rstrip(".。!") == other.text.casefold().rstrip(".。!"):
        return True
    if (one.negated, one.tense, one.owner) != (other.negated, other.tense, other.owner):
        return False
    differences = one.vocabulary ^ other.vocabulary
    if one.matters and one.matters == other.matters:
        return differences <= FRAMING
    return one.negated and one.words == other.words


def _about_the_same_person(one: Claim, other: Claim) -> bool:
    if one.language is not other.language:
        return bool(one.owner) == bool(other.owner)
    if one.owner and other.owner:
        return one.owner <= other.vocabulary and other.owner <= one.vocabulary
    return all(not a.owner or a.owner & b.vocabulary for a, b in ((one, other), (other, one)))
