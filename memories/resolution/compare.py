"""From probabilities to how a later statement stands to an earlier one. Pure, with the thresholds."""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum

from memories.resolution.relations.relation import RETIRING, Label, Relation
from memories.text.details import names_in, numbers_in, speaks_of_a_pause
from memories.text.numbers import NUMBER
from memories.text.script import language_of
from memories.text.terms import terms
from memories.vocabulary import ADDITIVE_TOPICS, OWN, Cue, Topic, are_related

# Set by what each error costs, on the calibration pairs (docs/models.md). Retiring a true fact costs the most.
RETIRES_FROM = 0.8
RETIRES_EXPECTED_FROM = 0.65
RETIRES_ANNOUNCED_FROM = 0.5
RETIRES_SAFETY_FROM = 0.93
# To the classifier, a divorce ends a home and a birthplace replaces one. A profile has many such pairs.
RETIRES_UNRELATED_FROM = 0.93
STOPS_MEDICINE_FROM = 0.55
CONFLICTS_FROM = 0.85
UNSURE_FROM = 0.3
# Most pairs in a profile are on unrelated topics, so even a rare error there would put many facts in doubt.
UNSURE_UNRELATED_FROM, UNSURE_UNRELATED_SAFETY_FROM = 0.7, 0.5
SAME_FROM = 0.7
SURELY_SAME_FROM = 0.93
REFINES_FROM = 0.85
# Two facts on different topics become one only from this cosine: the classifier is misled by a shared rare name.
ALIKE_FROM = 0.6
# A model may see only the start of a longer statement, which therefore matches nothing but its own text or key.
LONGEST_COMPARED_BYTES = 600
# Two values on one of these are mostly two facts.
LISTED_TOPICS = ADDITIVE_TOPICS | {Topic.DIET, Topic.LANGUAGE, Topic.POSSESSION}
# News on these topics mostly takes the place of what was known.
CHANGING_TOPICS = frozenset(
    {Topic.NAME, Topic.AGE, Topic.HOME, Topic.OCCUPATION, Topic.EMPLOYER, Topic.EDUCATION}
    | {Topic.RELATIONSHIP_STATUS, Topic.DIET, Topic.REPLY_STYLE}
)
# Nobody repeats it to say that they stopped the medicine.
_DOSE = re.compile(r"(?<![a-z\d.,-])\d[\d.,]*\s?(?:mg|mcg|µg|ml|iu|毫克)(?![a-z])", re.IGNORECASE)


class Match(StrEnum):
    """What the later statement is to the earlier."""

    SAME = "same"
    WEAKER = "weaker"
    RICHER = "richer"
    REPLACES = "replaces"
    ENDS = "ends"
    CORRECTS = "corrects"
    CONFLICT = "conflict"
    # It may have replaced the earlier, or both may hold.
    UNSURE = "unsure"
    APART = "apart"


AGREEING = (Match.SAME, Match.WEAKER, Match.RICHER)
AT_ODDS = (Match.REPLACES, Match.ENDS, Match.CORRECTS, Match.CONFLICT, Match.UNSURE)


class Ground(StrEnum):
    """What found the match."""

    TEXT = "text"
    KEY = "key"
    TOPIC = "topic"
    STEPS = "steps"
    MODEL = "model"
    LLM = "llm"


@dataclass(frozen=True, slots=True)
class Claim:
    """A statement as it is compared: a short answer follows its question."""

    text: str
    value: str = ""
    cue: Cue = Cue.NONE
    # Words before it that only the classifier reads.
    lead_in: str = ""
    topic: str = ""
    about: str = ""
    tentative: bool = False

    @property
    def is_comparable(self) -> bool:
        return len(self.text.encode()) <= LONGEST_COMPARED_BYTES


@dataclass(frozen=True, slots=True)
class Comparison:
    match: Match
    ground: Ground
    relation: Relation = field(default_factory=lambda: Relation({}))


def compare(earlier: Claim, later: Claim, relation: Relation, *, safety: bool = False) -> Comparison:
    return Comparison(
        _match(earlier, later, relation, safety), Ground.LLM if relation.by_llm else Ground.MODEL, relation
    )


def _match(earlier: Claim, later: Claim, relation: Relation, safety: bool) -> Match:
    at_odds = relation.chance_of(*RETIRING, Label.CONFLICTS)
    # The speaker's "I misspoke" says which side of a conflict is right.
    is_correction = later.cue is Cue.CORRECTION and not safety
    if (at_odds if is_correction else relation.chance_of(*RETIRING)) >= retires_from(earlier, later, safety=safety):
        # The models read a pause as an end, after which the medicine would lapse from the block.
        if safety and speaks_of_a_pause(later.text):
            return Match.UNSURE
        return Match.CORRECTS if is_correction else Match(max(RETIRING, key=relation.chance_of))
    if at_odds >= CONFLICTS_FROM and 2 * relation.chance_of(Label.CONFLICTS) >= at_odds:
        return Match.CONFLICT
    unrelated_from = UNSURE_UNRELATED_SAFETY_FROM if safety else UNSURE_UNRELATED_FROM
    if at_odds >= (unrelated_from if _are_unrelated(earlier, later) else UNSURE_FROM):
        return Match.UNSURE
    # A liking that is surely said again need not be in the same words.
    is_sure = relation.chance_of(Label.SAME) >= SURELY_SAME_FROM and earlier.topic == later.topic and not safety
    repeat = replace(later, value="") if is_sure else later
    # What only leaves words out refines nothing, whatever the classifier says.
    agreeing = (Label.SAME, Label.REFINES) if set(terms(later.text)) < set(terms(earlier.text)) else (Label.SAME,)
    if relation.chance_of(*agreeing) >= SAME_FROM and keeps_details(earlier, repeat, safety=safety):
        return Match.WEAKER if _says_less(later, earlier) else Match.SAME
    if relation.chance_of(Label.REFINES) >= REFINES_FROM and keeps_details(later, earlier, safety=safety):
        # The medicine that is taken for an illness must not take the illness's place.
        return Match.APART if {earlier.topic, later.topic} == {Topic.CONDITION, Topic.MEDICATION} else Match.RICHER
    numbers = numbers_in(earlier.text), numbers_in(later.text)
    is_other_number = numbers[0] - numbers[1] and numbers[1] - numbers[0]
    return Match.UNSURE if relation.chance_of(Label.SAME) >= SAME_FROM and is_other_number else Match.APART


def retires_from(earlier: Claim, later: Claim, *, safety: bool) -> float:
    """The classifier need be less sure where the extractor, a model of its own, also read that such a fact changed."""
    if safety:
        name = set(terms(_DOSE.sub(" ", earlier.value)))
        if not name or not name <= set(terms(later.text)) or later.cue is not Cue.ENDING or later.tentative:
            return RETIRES_SAFETY_FROM
        return STOPS_MEDICINE_FROM if earlier.topic == later.topic == Topic.MEDICATION else RETIRES_FROM
    if later.cue in (Cue.NONE, Cue.CHANGE) and _are_unrelated(earlier, later):
        return RETIRES_UNRELATED_FROM
    if later.tentative:
        return RETIRES_FROM
    # Which of the speaker's people it is about was settled when the two were paired.
    same_person = earlier.about == later.about or not {earlier.about, later.about} & {*OWN, ""}
    same_slot = later.topic in CHANGING_TOPICS and are_related(earlier.topic, later.topic) and same_person
    if same_slot and later.cue is not Cue.NONE:
        return RETIRES_ANNOUNCED_FROM
    # With no sign of a change, an employer may well be that of the known job.
    is_expected = later.cue is Cue.ENDING or (same_slot and earlier.topic == later.topic)
    return RETIRES_EXPECTED_FROM if is_expected else RETIRES_FROM


def _are_unrelated(earlier: Claim, later: Claim) -> bool:
    topics = earlier.topic, later.topic
    return all(topic in list(Topic) and topic != Topic.OTHER for topic in topics) and not are_related(*topics)


def keeps_details(kept: Claim, dropped: Claim, *, safety: bool = False) -> bool:
    """Whether the kept wording has every number and name of the dropped one: to a model, 4471 says the same as 4417.

    Of a safety fact it must have the value too, since walnuts are not peanuts. So too of a liking or a food, and
    across topics, where two facts may share no more than a long way of naming whom they are about.
    """
    if not numbers_in(dropped.text) <= numbers_in(kept.text):
        return False
    if language_of(kept.text) is not language_of(dropped.text):
        return not safety
    needs_value = safety or dropped.topic in LISTED_TOPICS or not are_related(kept.topic, dropped.topic)
    value = terms(dropped.value) if needs_value else ()
    return names_in(dropped.text).union(value) <= set(terms(kept.text))


def swaps_only_the_value(earlier: Claim, later: Claim) -> bool:
    """As the extractor writes a correction that gives nothing but the right value."""
    if not later.value or earlier.text == later.text:
        return False
    if NUMBER.match(later.value) and NUMBER.sub("0", earlier.text) == NUMBER.sub("0", later.text):
        return True
    return bool(earlier.value) and earlier.text.replace(earlier.value, later.value, 1) == later.text


def _says_less(one: Claim, other: Claim) -> bool:
    return set(terms(one.text)) < set(terms(other.text)) or not keeps_details(one, other)
