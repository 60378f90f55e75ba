"""The ways in which two statements cannot both be true.

The model both invents conflicts between unrelated statements and misses those between two employers or two names. So
a rule here must first say why these two would exclude each other, and asks of the model only what code cannot know.
"""

from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum

from memories.formation.identity import words_en, words_zh
from memories.formation.identity.claims import Claim, Tense, words_of
from memories.formation.identity.passes import Passes
from memories.vocabulary import Cue

# The least contradiction, both ways: between two values of one sort for one matter, where code has found the matter
# in dispute, and where it has only a likeness of wording.
HINTS = 0.1
CONFIRMS = 0.5
CONTRADICTS = 0.9
# The least entailment by which a statement is a case of what another denies.
FALLS_UNDER = 0.7
# The least cosine at which two statements of one shape are taken to be about one thing.
SAME_TOPIC = 0.45
NEAR_TOPIC = 0.3

# Two spellings are two values; of other matters, one value may be a case of the other.
_SPELLED = frozenset({"name", "surname", "attribute", "zodiac", "hand", "marital status"})
_PLACES = frozenset({"home", "origin", "birthplace"})
LIGHT_WORDS = frozenset(words_of(f"{words_en.LIGHT_WORDS} {words_zh.LIGHT_WORDS}"))


class Ground(StrEnum):
    VALUE = "value"
    FIGURE = "figure"
    DENIAL = "denial"
    ENDED = "ended"
    ALTERNATIVE = "alternative"
    KEY = "key"
    LLM = "llm"


@dataclass(frozen=True, slots=True)
class Conflict:
    ground: Ground
    # Firm enough to retire the earlier statement, if the later says that something changed or was wrong.
    firm: bool = True


def find_conflict(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> Conflict | None:
    if earlier.one_of_many or later.one_of_many or earlier.tense is not later.tense:
        return None
    if earlier.tense is Tense.PAST and later.cue is not Cue.CORRECTION:
        return None
    rules: tuple[Callable[[Claim, Claim, float, Passes], Conflict | None], ...] = (_ended, _denied)
    if earlier.negated == later.negated and later.cue is not Cue.ADDITION and earlier.owner == later.owner:
        rules += (_other_figure,) if later.negated else (_other_value, _other_figure, _alternative)
    return next(filter(None, (rule(earlier, later, similarity, passes) for rule in rules)), None)


def _ended(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> Conflict | None:
    """One says that something was given up, and the other that it goes on."""
    for ending, going in ((later, earlier), (earlier, later)):
        if not ending.left or going.negated or going.owner != ending.owner or going.left >= ending.left:
            continue
        thing = ending.left - LIGHT_WORDS or ending.left
        # Giving up coffee is no ground to think that the liking has gone.
        if not thing <= going.vocabulary or (going.attitude and not ending.attitude):
            continue
        rest = going.vocabulary - ending.left - ending.vocabulary - going.figures - LIGHT_WORDS
        if not rest or passes.conflict_both_ways(earlier.text, later.text, CONFIRMS):
            return Conflict(Ground.ENDED)
    return None


def _denied(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> Conflict | None:
    """One denies the other, or something that the other is a case of: no pets, and a dog."""
    for denial, positive in ((later, earlier), (earlier, later)):
        if not denial.denies or positive.negated or positive.denies == denial.denies or denial.owner != positive.owner:
            continue
        denied = frozenset(words_of(denial.denies))
        if denied == positive.vocabulary:
            return Conflict(Ground.DENIAL)
        narrower = denied > positive.vocabulary or not (denial.names | denial.figures) <= positive.vocabulary
        if narrower or not (denied & positive.vocabulary or similarity >= NEAR_TOPIC):
            continue
        if passes.read(positive.text, denial.denies).entails >= FALLS_UNDER and (
            not denial.negated or passes.read(positive.text, denial.text).contradicts >= CONFIRMS
        ):
            return Conflict(Ground.DENIAL)
    return None


def _other_value(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> Conflict | None:
    """Two values for something that has one at a time."""
    for old, new in ((old, new) for old in earlier.matters for new in later.matters if old.is_same(new)):
        if old.value <= new.value or new.value <= old.value:
            continue
        exact = (old.value - new.value) & earlier.figures and (new.value - old.value) & later.figures
        translated = earlier.language is not later.language
        if exact or (old.name in _SPELLED and not translated):
            return Conflict(Ground.VALUE)
        # Whether Leeds is in England, or a surgeon a doctor, is for the model to say.
        if passes.entails_either_way(earlier.text, later.text, CONFIRMS):
            continue
        one_sort = bool(old.value & earlier.names) == bool(new.value & later.names) and not translated
        least = CONFIRMS if not one_sort else HINTS if old.name in _PLACES or later.cue is Cue.NONE else 0
        if passes.conflict_both_ways(earlier.text, later.text, least):
            return Conflict(Ground.VALUE)
    return None


def _other_figure(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> Conflict | None:
    """The same words around another number or day."""
    old, new = earlier.figures - later.figures, later.figures - earlier.figures
    if not (old and new) or earlier.attitude:
        return None
    old_frame, new_frame = earlier.vocabulary - earlier.figures, later.vocabulary - later.figures
    if not (old_frame <= new_frame or new_frame <= old_frame) or not old_frame & new_frame:
        return None
    counted = all(figure[0].isdigit() for figure in old | new)
    if later.cue is Cue.NONE and not counted and (earlier.many_valued or later.negated):
        return None  # one can swim on Mondays and on Fridays
    if old_frame == new_frame:
        return Conflict(Ground.FIGURE)
    if (old_frame ^ new_frame) <= LIGHT_WORDS and passes.conflict_both_ways(earlier.text, later.text, CONFIRMS):
        return Conflict(Ground.FIGURE)
    return None


def _alternative(earlier: Claim, later: Claim, similarity: float, passes: Passes) -> Conflict | None:
    """One statement with one part of it swapped, where the parts are not items of a list."""
    if earlier.matters and later.matters:
        return None
    switched = later.replacing and earlier.choice and later.choice
    preferred = earlier.preference and later.preference
    if (earlier.many_valued or later.many_valued) and not (switched or preferred or later.admits_error):
        return None
    if similarity < SAME_TOPIC or not (switched or _differ_in_one_place(earlier, later)):
        return None
    if later.admits_error:
        return None if passes.entails_either_way(earlier.text, later.text, CONFIRMS) else Conflict(Ground.ALTERNATIVE)
    one_choice = preferred and (earlier.words[-1] == later.words[-1] or len(earlier.words) == len(later.words) == 2)
    least = HINTS if one_choice or switched else CONTRADICTS
    if passes.conflict_both_ways(earlier.text, later.text, least):
        return Conflict(Ground.ALTERNATIVE)
    # A rule with a condition conflicts with a rule without one in one direction only.
    conditional = not (earlier.personal or later.personal) and len(later.words) > len(earlier.words)
    if conditional and passes.read(later.text, earlier.text).contradicts >= CONTRADICTS:
        return Conflict(Ground.ALTERNATIVE, firm=False)
    return None


def _differ_in_one_place(earlier: Claim, later: Claim) -> bool:
    """They open alike, or they would be about different things, and one stretch of words replaces another."""
    edits = [tag for tag, *_ in SequenceMatcher(None, earlier.words, later.words, autojunk=False).get_opcodes()]
    return edits[:1] == ["equal"] and edits.count("replace") == 1
