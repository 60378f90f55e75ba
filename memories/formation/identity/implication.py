"""Whether one statement follows from another. A pass is made only where code has not ruled that out."""

from memories.formation.identity.claims import LIGHT_WORDS, PLACES, Claim, Tense
from memories.formation.identity.passes import Passes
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


def repeats(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> bool:
    at_least = FAINTLY_ENTAILS if later.vocabulary <= earlier.vocabulary else ENTAILS
    return _implies(earlier, later, similarity, passes, at_least)


def covers(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> bool:
    """Tea to green tea needs little from the model; a cat to a cat allergy needs more, and other words most."""
    if earlier.vocabulary <= later.vocabulary:
        at_least = FAINTLY_ENTAILS if earlier.words[-1:] == later.words[-1:] else ENTAILS
        return _implies(later, earlier, similarity, passes, at_least)
    # The later text would take the earlier's place, so most of the earlier's words must live on in it.
    lost = earlier.vocabulary - later.vocabulary - LIGHT_WORDS
    if len(lost) > max(SPARE_WORDS[earlier.language], len(earlier.vocabulary) / 3):
        return False
    return later.adds_to(earlier) and _implies(later, earlier, similarity, passes, CLEARLY_ENTAILS)


def _implies(premise: Claim, hypothesis: Claim, similarity: float, passes: Passes, at_least: float) -> bool:
    shared = premise.vocabulary & hypothesis.vocabulary - LIGHT_WORDS
    if similarity < WORTH_A_PASS and not shared:
        return False
    if not _may_imply(premise, hypothesis, paraphrase=similarity >= PARAPHRASE):
        return False
    one_list = premise.simple and premise.listing and hypothesis.listing
    if similarity < WORTH_A_PASS or _needs_knowledge(premise, hypothesis):
        at_least = SURELY_ENTAILS
    elif not shared or (one_list and premise.adds_to(hypothesis) and hypothesis.adds_to(premise)):
        at_least = CLEARLY_ENTAILS
    return passes.read(premise.text, hypothesis.text).entails >= at_least


def _needs_knowledge(premise: Claim, hypothesis: Claim) -> bool:
    """It would rest on what the model knows of the world, and a wrong guess would lose a fact."""
    unsaid = any(not matter.value & premise.vocabulary for matter in hypothesis.matters)
    return (unsaid and not premise.shares_a_matter(hypothesis)) or not hypothesis.names <= premise.vocabulary


def _may_imply(premise: Claim, hypothesis: Claim, paraphrase: bool) -> bool:
    """What the model overlooks: digits, names, negation and tense. Where this fails, no pass could matter."""
    if not hypothesis.figures <= premise.vocabulary:
        return False
    # A town implies its country, and a name in one language the name in the other.
    places = [matter.value for matter in hypothesis.matters if matter.name in PLACES]
    regions = places if premise.shares_a_matter(hypothesis) else []
    translated = premise.language is not hypothesis.language
    if not (translated or hypothesis.names <= premise.vocabulary.union(*regions)):
        return False
    if not premise.simple:
        return True
    # Having joined implies being a member.
    leads_to = premise.cue is Cue.CHANGE and (premise.tense, hypothesis.tense) == (Tense.PAST, Tense.PRESENT)
    if premise.negated != hypothesis.negated or not (leads_to or premise.tense is hypothesis.tense):
        return False
    if translated:
        return True
    if premise.negated:
        # Not eating red meat is less than not eating meat. The same thing given up is no less.
        return bool(hypothesis.left) or not hypothesis.vocabulary < premise.vocabulary
    if premise.vocabulary <= hypothesis.vocabulary:
        return not hypothesis.adds_to(premise)
    return paraphrase or len(hypothesis.vocabulary) <= len(premise.vocabulary) + SPARE_WORDS[hypothesis.language]
