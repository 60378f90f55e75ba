"""The ways in which two statements cannot both be true.

The model both invents conflicts between unrelated statements and misses those between two employers or two names. So
a rule here must first say why these two would exclude each other, and asks of the model only what code cannot know.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum
from itertools import product

from memories.formation.identity import words_en, words_zh
from memories.formation.identity.claims import INCIDENTAL, Claim, Tense, words_of
from memories.formation.identity.endings import ends
from memories.formation.identity.passes import CONFIRMS, CONTRADICTS, HINTS, Passes
from memories.language.script import Language
from memories.vocabulary import Cue

# The least entailment by which a statement is a case of what another denies.
FALLS_UNDER = 0.7
# The least cosine at which two statements of one shape are taken to be about one thing.
SAME_TOPIC = 0.45
NEAR_TOPIC = 0.25

# Two spellings are two values; of other matters, one value may be a case of the other.
_SPELLED = frozenset({"name", "surname", "zodiac", "hand", "marital status", "faith", "sign", "ethnicity", "shift"})
# The model sees no conflict between two of these, so it is enough that neither implies the other.
_UNSEEN_BY_THE_MODEL = frozenset({"employer", "occupation", "favorite"})


class Ground(StrEnum):
    VALUE = "value"
    FIGURE = "figure"
    DENIAL = "denial"
    ENDED = "ended"
    ALTERNATIVE = "alternative"
    MODEL = "model"
    KEY = "key"
    LLM = "llm"


@dataclass(frozen=True, slots=True)
class Conflict:
    ground: Ground
    # Firm enough to retire the earlier statement, if the later says that something changed or was wrong.
    firm: bool = True


def find_conflict(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> Conflict | None:
    for old, new in product(earlier.clauses or (earlier,), later.clauses or (later,)):
        # A likeness of the whole statements says little about two of their clauses.
        likeness = similarity if (old, new) == (earlier, later) or old.vocabulary & new.vocabulary else 0
        if conflict := _between_clauses(old, new, likeness, passes):
            # The rest of the earlier statement may still be true, and a cue speaks for its own clause only.
            whole = not earlier.clauses and (new.cue is later.cue or later.admits_error)
            return conflict if whole else Conflict(conflict.ground, firm=False)
    return _incompatible(earlier, later, similarity, passes)


def _between_clauses(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> Conflict | None:
    if _presupposed(earlier, later) or _presupposed(later, earlier):
        return Conflict(Ground.DENIAL, firm=False)
    if not _of_one_person_and_time(earlier, later):
        return None
    rules: tuple[Callable[[Claim, Claim, float, Passes], Conflict | None], ...] = (_ended, _denied)
    adds = later.cue is Cue.ADDITION
    if earlier.negated == later.negated and (not adds or earlier.cue is Cue.ADDITION):
        if later.negated or adds:
            rules += (_other_figure,)
        else:
            rules += (_other_value,) if later.beginning else (_other_value, _other_figure, _alternative)
    return next(filter(None, (rule(earlier, later, similarity, passes) for rule in rules)), None)


def _presupposed(denial: Claim, other: Claim) -> bool:
    """One has no children, and the other speaks of "my daughter"."""
    return bool(denial.denies and other.owner and not denial.owner) and _is_a_case(other.text, denial.denies)


def _of_one_person_and_time(earlier: Claim, later: Claim) -> bool:
    if earlier.owner != later.owner or earlier.one_of_many or earlier.tense is not later.tense:
        return False
    return earlier.tense is not Tense.PAST or later.cue is Cue.CORRECTION


def _incompatible(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> Conflict | None:
    """No rule applies, but they are on one topic and the model is sure: a night owl, and a morning person."""
    if later.cue is Cue.ADDITION or later.left or earlier.left or not _of_one_person_and_time(earlier, later):
        return None
    if earlier.about_work and later.about_work:
        two_livings = passes.conflict_both_ways(earlier.text, later.text, CONFIRMS)
        return Conflict(Ground.MODEL, firm=False) if two_livings else None
    if (earlier.matters and later.matters) or (earlier.figures and later.figures) or earlier.tense is not Tense.PRESENT:
        return None
    if not (earlier.personal and later.personal):
        return None
    changed = later.cue is Cue.CHANGE and not later.beginning and similarity >= SAME_TOPIC
    lists = (earlier.listing, later.listing)
    if similarity < NEAR_TOPIC or all(lists) or (any(lists) and not changed):
        return None
    if not passes.conflict_both_ways(earlier.text, later.text, CONTRADICTS):
        return None
    return Conflict(Ground.MODEL, firm=changed and earlier.simple and not (earlier.matters or earlier.attitude))


def _ended(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> Conflict | None:
    """One says that something was given up, and the other that it goes on."""
    return Conflict(Ground.ENDED) if ends(later, earlier, passes) or ends(earlier, later, passes) else None


def _denied(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> Conflict | None:
    """One denies the other, or something that the other is a case of: no pets, and a dog."""
    for denial, positive in ((later, earlier), (earlier, later)):
        if not denial.denies or positive.negated or positive.denies == denial.denies:
            continue
        if not denial.negated and denial.vocabulary <= positive.vocabulary:
            continue  # a retired teacher is retired too
        denied = frozenset(words_of(denial.denies))
        if denied == positive.vocabulary or _is_a_case(positive.text, denial.denies):
            return Conflict(Ground.DENIAL)
        narrower = denied > positive.vocabulary or not (denial.names | denial.figures) <= positive.vocabulary
        # To the model, whoever has a piano plays it.
        merely_owned = positive.having and not denial.having
        if narrower or merely_owned or not (denied & positive.vocabulary or similarity >= NEAR_TOPIC):
            continue
        if passes.read(positive.text, denial.denies).entails >= FALLS_UNDER and (
            not denial.negated or passes.read(positive.text, denial.text).contradicts >= CONFIRMS
        ):
            return Conflict(Ground.DENIAL)
    return None


def _is_a_case(text: str, denied: str) -> bool:
    kinds = words_en.KINDS + words_zh.KINDS
    return any(re.search(kind, denied, re.I) and re.search(case, text, re.I) for kind, case in kinds)


def _other_value(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> Conflict | None:
    """Two values for something that has one at a time."""
    for old, new in ((old, new) for old in earlier.matters for new in later.matters if old.is_same(new)):
        if old.value <= new.value or new.value <= old.value:
            continue
        exact = (old.value - new.value) & earlier.figures and (new.value - old.value) & later.figures
        translated = earlier.language is not later.language
        named = (bool(old.value & earlier.names), bool(new.value & later.names))
        # "My manager is away" names no manager. Chinese has no capitals, but would not say that with 是.
        spelled = old.name in _SPELLED or (old.name == "attribute" and (all(named) or later.language is Language.ZH))
        if exact or ((spelled or later.admits_error) and not translated):
            return Conflict(Ground.VALUE)
        # Whether Leeds is in England, or a surgeon a doctor, is for the model to say: the more surely after a change.
        if passes.entails_either_way(earlier.text, later.text, FALLS_UNDER if later.cue is Cue.CHANGE else CONFIRMS):
            continue
        one_sort = named[0] == named[1] and not translated
        if one_sort and old.name in _UNSEEN_BY_THE_MODEL:
            return Conflict(Ground.VALUE)
        if passes.conflict_both_ways(earlier.text, later.text, HINTS if one_sort else CONFIRMS):
            # Two descriptions of one thing may both fit it.
            doubtful = old.name == "description" or (not one_sort and re.search(words_en.DOUBTFUL_PLACE, later.text))
            return Conflict(Ground.VALUE, firm=not doubtful)
    return None


def _other_figure(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> Conflict | None:
    """The same words around another number or day."""
    old, new = earlier.figures - later.figures, later.figures - earlier.figures
    if earlier.has_one and later.cue is not Cue.NONE and new - {"1"} and later.vocabulary - new == earlier.vocabulary:
        return Conflict(Ground.FIGURE)  # a dog, and now two
    if not (old and new) or earlier.attitude:
        return None
    old_frame, new_frame = earlier.vocabulary - earlier.figures, later.vocabulary - later.figures
    if not (old_frame <= new_frame or new_frame <= old_frame) or not old_frame & new_frame:
        return None
    counted = all(figure[0].isdigit() for figure in old | new)
    habit = (earlier.personal or earlier.many_valued or later.negated) and not earlier.matters
    if habit and not counted and later.cue in (Cue.NONE, Cue.ADDITION):
        return None  # one can swim on Mondays and on Fridays
    if old_frame == new_frame:
        return Conflict(Ground.FIGURE)
    if (old_frame ^ new_frame) <= INCIDENTAL and passes.conflict_both_ways(earlier.text, later.text, CONFIRMS):
        return Conflict(Ground.FIGURE)
    return None


def _alternative(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> Conflict | None:
    """One statement with one part of it swapped, where the parts are not items of a list."""
    if earlier.matters and later.matters:
        return None
    choices = earlier.choice and later.choice
    switched = choices and later.replacing
    if switched and earlier.tool and later.tool:
        other_tool = earlier.tool == later.tool and earlier.adds_to(later) and later.adds_to(earlier)
        return Conflict(Ground.ALTERNATIVE) if other_tool else None
    preferred = earlier.preference and later.preference
    if preferred and _is_reversed(earlier, later):
        return Conflict(Ground.ALTERNATIVE)
    if (earlier.many_valued or later.many_valued) and not (switched or preferred or later.admits_error):
        return None
    if switched and NEAR_TOPIC <= similarity < SAME_TOPIC:
        plausible = passes.conflict_both_ways(earlier.text, later.text, CONTRADICTS)
        return Conflict(Ground.ALTERNATIVE, firm=earlier.words[-2:] == later.words[-2:]) if plausible else None
    if similarity < SAME_TOPIC or not (switched or _differ_in_one_place(earlier, later)):
        return None
    if later.admits_error:
        reworded = passes.read(earlier.text, later.text).entails >= FALLS_UNDER
        return None if reworded else Conflict(Ground.ALTERNATIVE)
    one_choice = preferred and _are_one_choice(earlier, later)
    least = HINTS if one_choice or switched else CONTRADICTS
    if passes.conflict_both_ways(earlier.text, later.text, least):
        return Conflict(Ground.ALTERNATIVE)
    if one_choice and passes.conflict_either_way(earlier.text, later.text, HINTS):
        return Conflict(Ground.ALTERNATIVE, firm=False)
    # A rule with a condition conflicts with a rule without one in one direction only.
    conditional = not (earlier.personal or later.personal) and len(later.words) > len(earlier.words)
    if conditional and passes.read(later.text, earlier.text).contradicts >= CONTRADICTS:
        return Conflict(Ground.ALTERNATIVE, firm=False)
    return None


def _is_reversed(earlier: Claim, later: Claim) -> bool:
    """Tea to coffee, and coffee to tea."""
    same_words = earlier.vocabulary == later.vocabulary and earlier.words[:1] == later.words[:1]
    return same_words and earlier.words[-1:] != later.words[-1:]


def _are_one_choice(earlier: Claim, later: Claim) -> bool:
    """Two kinds of one thing (aisle and window seats), or two things whole (tea and coffee)."""
    if earlier.words[-1] == later.words[-1]:
        return True
    if later.language is Language.ZH:
        return min(len(earlier.vocabulary - later.vocabulary), len(later.vocabulary - earlier.vocabulary)) <= 2
    return min(len(earlier.words), len(later.words)) == 2


def _differ_in_one_place(earlier: Claim, later: Claim) -> bool:
    """They open alike, or they would be about different things, and one stretch of words replaces another."""
    edits = [tag for tag, *_ in SequenceMatcher(None, earlier.words, later.words, autojunk=False).get_opcodes()]
    return edits[:1] == ["equal"] and edits.count("replace") == 1
