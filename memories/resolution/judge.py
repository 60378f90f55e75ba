"""What a statement would do to each known fact near it. Runs the models, takes no lock and writes nothing."""

from dataclasses import dataclass, replace

from memories.knowledge.procedures import Kinship, Runbook, kinship, read_runbook
from memories.models import Family, Revision
from memories.models.family import is_shared
from memories.policy import Policy
from memories.resolution.assertion import Assertion
from memories.resolution.compare import (
    AGREEING,
    ALIKE_FROM,
    AT_ODDS,
    Claim,
    Comparison,
    Ground,
    Match,
    compare,
    swaps_only_the_value,
)
from memories.resolution.decide import KnownFact
from memories.resolution.neighbours import Neighbour, closest, holders_of_key, in_the_same_words, procedures_near
from memories.resolution.pairing import Pairing
from memories.resolution.referent import in_the_same_terms
from memories.resolution.relations.relation import RETIRING, FactPair, Relation, RelationClassifier
from memories.resolution.second_reading import needs_second_reading, surest_change
from memories.resolution.slots import NAMED_SWITCH_FROM, SAME_SLOT_FROM, competes_with, names_the_switch
from memories.search import index
from memories.sql import fetch, fetch_for
from memories.text.details import names_part_of_list
from memories.timeline import Period
from memories.vocabulary import Cue, Decision, FactType

_SAME_TEXT = Comparison(Match.SAME, Ground.TEXT)
_MATCH_OF_KINSHIP = {Kinship.SAME: Match.SAME, Kinship.VERSION: Match.REPLACES, Kinship.ALIKE: Match.UNSURE}
# It runs for every pair. The occasion is the session, or the observation if that names none.
_SAID_ON_OCCASION = """
    SELECT FROM memories_evidence cited JOIN memories_observation said ON said.id = cited.observation_id
    WHERE cited.revision_id = %(revision)s
    AND CASE WHEN %(session)s = '' THEN said.id = %(observation)s::uuid ELSE said.session = %(session)s END LIMIT 1
"""


@dataclass(frozen=True)
class Judgement:
    assertion: Assertion
    indexable: index.Indexable
    # It holds only while the subject's `facts_version` is still this.
    facts_version: int
    # The closest first.
    pairings: list[Pairing]

    @property
    def passes(self) -> int:
        return sum(pairing.comparison.relation.passes for pairing in self.pairings)


def judge(assertion: Assertion, policy: Policy, classifier: RelationClassifier) -> Judgement:
    version = facts_version_of(assertion.subject_id)
    [indexable] = index.prepare([assertion.claim.text])
    if assertion.quoted:
        # Quotations claim nothing of their own. Searching every fact for each pattern would make maintenance quadratic.
        return Judgement(assertion, indexable, version, [])
    runbook = read_runbook(assertion.text) if assertion.type == FactType.PROCEDURE else None
    pairings = (
        _by_key(assertion)
        or _by_text(assertion)
        or (
            _by_steps(assertion, runbook, indexable)
            if runbook
            else _by_meaning(assertion, indexable, policy, classifier)
        )
    )
    return Judgement(assertion, indexable, version, pairings)


def facts_version_of(subject_id: int) -> int:
    rows = fetch("SELECT facts_version FROM memories_subject WHERE id = %(subject)s", {"subject": subject_id})
    return int(rows[0][0]) if rows else 0


def _by_key(assertion: Assertion) -> list[Pairing]:
    pairings = []
    for near in holders_of_key(assertion):
        if same := _saying(near, assertion):
            pairings.append(_pairing(assertion, near, same, _SAME_TEXT))
            continue
        # A correction is of the latest value only; anything else just takes its place in time.
        corrects = assertion.cue is Cue.CORRECTION and not near.after and assertion.said_at > near.family.last_seen_at
        comparison = Comparison(Match.CORRECTS if corrects else Match.REPLACES, Ground.KEY)
        pairings.append(_pairing(assertion, near, near.nearest, comparison))
    return pairings


def _by_text(assertion: Assertion) -> list[Pairing]:
    pairings = []
    for near in in_the_same_words(assertion):
        if near.family.derived or not (same := _saying(near, assertion)):
            continue
        if near.family.merged_into_id is None:
            pairings.append(_pairing(assertion, near, same, _SAME_TEXT))
        elif heir := _heir(near.family):
            revision = heir.current_revision
            revision.family = heir
            period = Period(revision, heir.valid_from, revision.valid_until)
            pairings.append(
                _pairing(assertion, Neighbour(heir, period, None), period, replace(_SAME_TEXT, match=Match.WEAKER))
            )
    return pairings


def _heir(merged: Family) -> Family | None:
    """The family that it was merged into, while that still says what it said then."""
    heirs = Family.objects.visible().filter(merged=merged, merged_into=None)
    return heirs.filter(current_revision__recorded_at__lte=merged.updated_at).first()


def _saying(near: Neighbour, assertion: Assertion) -> Period | None:
    """The period next to the statement that has its very words; for a key or steps, their case and end too."""
    is_literal = assertion.key or assertion.type == FactType.PROCEDURE
    for period in near.periods:
        known = period.revision
        exactly = (known.text, known.valid_until) == (assertion.text, assertion.valid_until)
        if exactly if is_literal else known.full_text.casefold() == assertion.claim.text.casefold():
            return period
    return None


def _by_steps(assertion: Assertion, runbook: Runbook, probe: index.Indexable) -> list[Pairing]:
    """A procedure is too long for the classifier. Of several that it could be a version of, it retires none."""
    kin = [
        (near, known, found)
        for near in procedures_near(assertion, probe)
        if (known := read_runbook(near.nearest.revision.text))
        and (found := kinship(known, runbook)) is not Kinship.NONE
    ]
    kin = [one for one in kin if one[1].title == runbook.title] or kin
    pairings = []
    for near, _, found in kin:
        match = Match.REPLACES if found is Kinship.ALIKE and assertion.cue is Cue.CHANGE else _MATCH_OF_KINSHIP[found]
        match = Match.UNSURE if match is Match.REPLACES and len(kin) > 1 else match
        pairings.append(_pairing(assertion, near, near.nearest, Comparison(match, Ground.STEPS)))
    return pairings


def _by_meaning(
    assertion: Assertion, probe: index.Indexable, policy: Policy, classifier: RelationClassifier
) -> list[Pairing]:
    if not assertion.claim.is_comparable:
        return []
    places = [
        (near, period, _in_order(assertion, near, period))
        for near in closest(assertion, probe, policy.identity.neighbours)
        for period in near.periods
        if Claim(period.revision.full_text).is_comparable
    ]
    relations = classifier.classify([_as_pair(assertion, near, *claims) for near, _, claims in places])
    pairings: list[Pairing] = []
    for (near, period, claims), relation in zip(places, relations, strict=True):
        # A repeat of what came before it is no news to what came after.
        if not (pairings and pairings[-1].family == near.family and pairings[-1].match in (Match.SAME, Match.WEAKER)):
            pairings.append(_compared(assertion, near, period, claims, relation, policy))
    if needs_second_reading(assertion, pairings) and (
        change := surest_change(assertion, pairings, probe, policy.identity.neighbours, classifier)
    ):
        near, relation = change
        known, claim = _in_order(assertion, near, near.nearest)
        claims = known, replace(claim, text=assertion.context)
        second = _compared(assertion, near, near.nearest, claims, relation, policy)
        pairings = [second, *(first for first in pairings if first.family != near.family)]
    return pairings


def _as_pair(assertion: Assertion, near: Neighbour, earlier: Claim, later: Claim) -> FactPair:
    texts, referent = (earlier.text, later.text), assertion.referent
    if referent and near.family.entity_id in referent.entities:
        texts = in_the_same_terms(*texts, referent.aliases)
    return FactPair(texts[0], later.lead_in + texts[1])


def _in_order(assertion: Assertion, near: Neighbour, period: Period) -> tuple[Claim, Claim]:
    revision = period.revision
    known = Claim(revision.full_text, revision.value, topic=near.family.topic, about=near.family.about)
    if period is near.after:
        return assertion.claim, replace(known, cue=_cue_of(revision))
    return known, assertion.claim


def _cue_of(revision: Revision) -> Cue:
    if not revision.stated_change:
        return Cue.NONE
    corrections = revision.family.candidates.filter(cue=Cue.CORRECTION, text=revision.text)
    return Cue.CORRECTION if revision.decision == Decision.REVISION or corrections.exists() else Cue.CHANGE


def _compared(
    assertion: Assertion,
    near: Neighbour,
    period: Period,
    claims: tuple[Claim, Claim],
    relation: Relation,
    policy: Policy,
) -> Pairing:
    pairing = _pairing(assertion, near, period, _SAME_TEXT)
    comparison = compare(*claims, relation, safety=pairing.known.safety)
    if not pairing.known.safety and competes_with(assertion, period.revision, comparison.match, policy):
        is_sure = comparison.match is not Match.APART or (near.similarity or 0) >= SAME_SLOT_FROM
        comparison = replace(comparison, match=Match.REPLACES if is_sure else Match.UNSURE, ground=Ground.TOPIC)
    elif (
        comparison.match is Match.UNSURE
        and _is_a_teams_switch(assertion, claims, relation)
        and not pairing.known.safety
    ):
        comparison = replace(comparison, match=Match.REPLACES)
    match = comparison.match
    if claims[1].cue is Cue.CORRECTION and pairing.known.same_session and swaps_only_the_value(*claims):
        comparison = replace(comparison, match=Match.CORRECTS, ground=Ground.TEXT)
    elif (match in AT_ODDS and not _overlap(period, assertion)) or (match in AGREEING and _far_apart(near, *claims)):
        comparison = replace(comparison, match=Match.APART)
    elif match is Match.UNSURE and near.family.derived:
        # A derived memory is not worth anybody's time unless the conflict is firm.
        comparison = replace(comparison, match=Match.APART)
    elif match in (Match.REPLACES, Match.ENDS, Match.CORRECTS) and _was_said_since(assertion, near):
        comparison = replace(comparison, match=Match.CONFLICT)
    elif match in (Match.REPLACES, Match.ENDS) and not relation.by_llm and _touches_only_a_part(*claims):
        comparison = replace(comparison, match=Match.UNSURE)
    return replace(pairing, comparison=comparison, similarity=near.similarity)


def _is_a_teams_switch(assertion: Assertion, claims: tuple[Claim, Claim], relation: Relation) -> bool:
    is_likely = relation.chance_of(*RETIRING) >= NAMED_SWITCH_FROM
    return is_likely and is_shared(assertion.type, assertion.about, assertion.topic) and names_the_switch(*claims)


def _far_apart(near: Neighbour, earlier: Claim, later: Claim) -> bool:
    return earlier.topic != later.topic and near.similarity is not None and near.similarity < ALIKE_FROM


def _touches_only_a_part(earlier: Claim, later: Claim) -> bool:
    """The end of one allergy must not take with it the others that were listed in the same statement."""
    return names_part_of_list(earlier.value, later.text)


def _was_said_since(assertion: Assertion, near: Neighbour) -> bool:
    """A change does not retire what was said again after it."""
    return not (near.after or assertion.dated) and near.family.last_seen_at > assertion.said_at


def _overlap(period: Period, assertion: Assertion) -> bool:
    ended = period.revision.valid_until
    return not (ended and ended <= assertion.valid_from) and not (
        assertion.valid_until and assertion.valid_until <= period.start
    )


def _pairing(assertion: Assertion, near: Neighbour, period: Period, comparison: Comparison) -> Pairing:
    family = near.family
    occasion = {"revision": period.revision.pk, "session": assertion.session, "observation": assertion.observation_id}
    known = KnownFact(
        pinned=family.pinned,
        edited=family.edited,
        safety=FactType.SAFETY in (family.type, assertion.type),
        same_session=bool(fetch_for([assertion.subject_id], _SAID_ON_OCCASION, occasion)),
        outranks=assertion.derived and not family.derived,
    )
    return Pairing(period, period is near.after, comparison, known)
