"""A second reading of a statement that changed nothing: with the words around it, and against anybody's facts.

The extractor may cut off the words that tell of the change, or take it for news of the wrong person. The classifier
sees through both. But most such pairs are unrelated, so it must be surer here than in the first reading.
"""

from collections.abc import Sequence
from dataclasses import replace

from memories.knowledge.naming import place_of
from memories.resolution.assertion import Assertion
from memories.resolution.compare import Claim, Match
from memories.resolution.neighbours import Neighbour, closest
from memories.resolution.pairing import Pairing
from memories.resolution.relations.relation import RETIRING, FactPair, Relation, RelationClassifier
from memories.search.index import Indexable
from memories.vocabulary import SIDE_TOPICS, TIES, Cue, FactType, Topic

RETIRES_FROM = 0.93
# Where the extractor too read an ending.
ENDS_FROM = 0.85
# Everybody has these of their own. A name is not among them, since it may say who holds a place in the speaker's life.
PERSONAL_TOPICS = SIDE_TOPICS - {Topic.NAME}


def needs_second_reading(assertion: Assertion, pairings: Sequence[Pairing]) -> bool:
    """Where there is a sign of a change, and nothing came of it. A safety fact goes by its own words alone."""
    matches = {pairing.match for pairing in pairings}
    if not assertion.context or assertion.type == FactType.SAFETY or matches - {Match.APART, Match.UNSURE}:
        return False
    return assertion.cue is not Cue.NONE or Match.UNSURE in matches


def surest_change(
    assertion: Assertion, first: Sequence[Pairing], probe: Indexable, count: int, classifier: RelationClassifier
) -> tuple[Neighbour, Relation] | None:
    """The one fact that it retires, if any."""
    is_the_same_text = assertion.context == assertion.claim.text
    read = {pairing.family for pairing in first if is_the_same_text}
    anybodys = [near for near in closest(replace(assertion, about=""), probe, count) if near.family not in read]
    facts = [near for near in anybodys if _may_be_retired(near) and not _is_somebody_else(assertion, near)]
    relations = classifier.classify([FactPair(near.nearest.revision.full_text, assertion.context) for near in facts])
    surest = max(zip(facts, relations, strict=True), key=lambda one: one[1].chance_of(*RETIRING), default=None)
    least = ENDS_FROM if assertion.cue is Cue.ENDING and not assertion.tentative else RETIRES_FROM
    return surest if surest and surest[1].chance_of(*RETIRING) >= least else None


def _may_be_retired(near: Neighbour) -> bool:
    family = near.family
    is_left_alone = near.after or family.forgotten_at or family.derived or family.type == FactType.SAFETY
    return not is_left_alone and Claim(near.nearest.revision.full_text).is_comparable


def _is_somebody_else(assertion: Assertion, near: Neighbour) -> bool:
    """To the classifier, "my eldest" may well be "my youngest", and a friend's job the speaker's."""
    referent, family = assertion.referent, near.family
    if family.entity_id in (referent.entities if referent else [None]) or assertion.cue is Cue.CORRECTION:
        return False
    if assertion.cue is Cue.ENDING and {assertion.topic, family.topic} <= set(TIES):
        return False
    is_personal = {assertion.topic, family.topic} <= PERSONAL_TOPICS
    if referent is None:
        return is_personal
    naming, known = referent.naming, near.nearest.revision.text
    if place_of(naming.name or naming.description, known) >= 0:
        # "My friend" may be any of them.
        return is_personal and not naming.name
    return is_personal or bool(referent.aliases and family.entity_id)
