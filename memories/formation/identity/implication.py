"""Whether one statement follows from another. A pass is made only where code has not ruled that out."""

import re

from memories.formation.identity import words_zh
from memories.formation.identity.claims import LIGHT_WORDS, PLACES, Claim, Tense, words_of
from memories.formation.identity.passes import Passes
from memories.language.script import Language
from memories.vocabulary import Cue

# The least entailment: for a repeat in nearly the same words, for any repeat, for new text to take the place of the
# old, and for statements that are not much alike.
FAINTLY_ENTAILS = 0.3
ENTAILS = 0.5
CLEARLY_ENTAILS = 0.7
SURELY_ENTAILS = 0.9
# By how much one reading must lead the other to say which statement is the narrower.
MARGIN = 0.05
# From this cosine one statement may be the other reworded. Below it, what is implied is at most a little longer.
PARAPHRASE = 0.7
SPARE_WORDS = {Language.EN: 1, Language.ZH: 3}
# From this cosine, further words may add nothing.
CLOSE_PARAPHRASE = 0.85
# Below this cosine, statements with no word in common are not worth a pass.
WORTH_A_PASS = 0.45


def repeats(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> bool:
    if _names_a_case(earlier, later) and later.cue is not Cue.ADDITION:
        return True
    at_least = FAINTLY_ENTAILS if later.vocabulary <= earlier.vocabulary else ENTAILS
    if _is_news(earlier, later) or not _implies(earlier, later, similarity, passes, at_least):
        return False
    if not any(old.is_same(new) and not old.value & new.value for old in earlier.matters for new in later.matters):
        return True
    # A province and its capital may each seem to imply the other: the surer reading says which lies in which.
    return passes.read(earlier.text, later.text).entails >= passes.read(later.text, earlier.text).entails - MARGIN


def rewords(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> bool:
    """The later, which implies the earlier, has further words that say nothing further."""
    if similarity < CLOSE_PARAPHRASE or not later.names | later.figures <= earlier.vocabulary:
        return False
    same_values = all(new.value <= earlier.vocabulary for new in later.matters)
    return same_values and passes.read(earlier.text, later.text).entails >= SURELY_ENTAILS


def covers(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> bool:
    """Tea to green tea needs little from the model; a cat to a cat allergy needs more, and other words most."""
    if _names_a_case(later, earlier):
        return True
    if earlier.vocabulary <= later.vocabulary:
        at_least = FAINTLY_ENTAILS if earlier.words[-1:] == later.words[-1:] else ENTAILS
        return _implies(later, earlier, similarity, passes, at_least)
    # The later text would take the earlier's place, so most of the earlier's words must live on in it.
    lost = earlier.vocabulary - later.vocabulary - LIGHT_WORDS
    if _is_news(earlier, later) or len(lost) > max(SPARE_WORDS[earlier.language], len(earlier.vocabulary) / 3):
        return False
    return later.adds_to(earlier) and _implies(later, earlier, similarity, passes, CLEARLY_ENTAILS)


def _names_a_case(narrow: Claim, wide: Claim) -> bool:
    """The same statement with a case in place of its kind: the violin, for an instrument."""
    alike = (narrow.tense, narrow.attitude) == (wide.tense, wide.attitude)
    if narrow.negated or wide.negated or not (alike and narrow.simple):
        return False
    for kind, case in words_zh.CASES:
        if re.search(kind, wide.text) and re.search(rf"(?:{case})[了的]?。?$", narrow.text):
            rest = frozenset(words_of(re.sub(rf"(?:一[种门项样])?(?:{kind})", "", wide.text)))
            return bool(rest) and rest <= narrow.vocabulary and not re.search(case, wide.text)
    return False


def _is_news(earlier: Claim, later: Claim) -> bool:
    """A thing newly got, or a matter changed in other words, is not the old state, whatever the model reads."""
    if later.having and later.beginning and not earlier.beginning:
        return True
    changed = later.cue is Cue.CHANGE and bool(earlier.matters)
    return changed and not earlier.vocabulary & later.vocabulary - LIGHT_WORDS


def _implies(premise: Claim, hypothesis: Claim, similarity: float, passes: Passes, at_least: float) -> bool:
    shared = premise.vocabulary & hypothesis.vocabulary - LIGHT_WORDS
    if similarity < WORTH_A_PASS and not shared:
        return False
    if not _may_imply(premise, hypothesis, paraphrase=similarity >= PARAPHRASE):
        return False
    one_list = premise.simple and all(claim.listing or claim.preference for claim in (premise, hypothesis))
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
