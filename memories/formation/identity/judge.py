"""What a statement would do to each known fact near it. Runs the models, takes no lock and writes nothing."""

from dataclasses import dataclass, replace

from django.db.models import Q

from memories.formation.identity import arbiter
from memories.formation.identity.assertion import Assertion
from memories.formation.identity.claims import Claim, read_claim
from memories.formation.identity.compare import Comparison, Relation, compare
from memories.formation.identity.conflicts import Ground
from memories.formation.identity.decide import Standing
from memories.formation.identity.neighbours import Neighbour, closest, holders_of_key, in_the_same_words
from memories.formation.identity.pairing import Pairing
from memories.inference.entailment import get_entailment
from memories.inference.llm import Llm
from memories.language.cues import without_preamble
from memories.models import Family, Revision, Subject
from memories.policy import Policy
from memories.search import index
from memories.timeline import Period
from memories.vocabulary import Cue, Decision, FactType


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
        return sum(pairing.comparison.passes for pairing in self.pairings)


def judge(assertion: Assertion, policy: Policy, llm: Llm | None = None) -> Judgement:
    version = Subject.objects.filter(pk=assertion.subject_id).values_list("facts_version", flat=True).first() or 0
    [indexable] = index.prepare([assertion.text])
    if assertion.quoted:
        # Quotations claim nothing of their own. Searching every fact for each pattern would make maintenance quadratic.
        return Judgement(assertion, indexable, version, [])
    pairings = _by_key(assertion) or _by_text(assertion) or _by_meaning(assertion, indexable, policy, llm)
    return Judgement(assertion, indexable, version, pairings)


def _by_key(assertion: Assertion) -> list[Pairing]:
    pairings = []
    for near in holders_of_key(assertion):
        if same := _saying(near, assertion):
            pairings.append(_pairing(assertion, near, same, Comparison(Relation.SAME)))
            continue
        # A correction is of the latest value only; anything else just takes its place in time.
        corrects = assertion.admits_error and not near.after and assertion.said_at > near.family.last_seen_at
        pairing = _pairing(assertion, near, near.nearest, Comparison(Relation.CONFLICT, Ground.KEY))
        pairings.append(replace(pairing, cue=Cue.CORRECTION if corrects else Cue.NONE))
    return pairings


def _by_text(assertion: Assertion) -> list[Pairing]:
    pairings = []
    for near in in_the_same_words(assertion):
        if near.family.derived or not (same := _saying(near, assertion)):
            continue
        if near.family.merged_into_id is None:
            pairings.append(_pairing(assertion, near, same, Comparison(Relation.SAME)))
        elif heir := _heir(near.family):
            revision = heir.current_revision
            revision.family = heir
            period = Period(revision, heir.valid_from, revision.valid_until)
            pairings.append(_pairing(assertion, Neighbour(heir, period, None), period, Comparison(Relation.WEAKER)))
    return pairings


def _heir(merged: Family) -> Family | None:
    """The family that it was merged into, while that still says what it said then."""
    heirs = Family.objects.visible().filter(merged=merged, merged_into=None)
    return heirs.filter(current_revision__recorded_at__lte=merged.updated_at).first()


def _saying(near: Neighbour, assertion: Assertion) -> Period | None:
    """The period next to the statement that has its very words; for a key, their case and its stated end too."""
    for period in filter(None, (near.before, near.after)):
        known = period.revision
        exactly = (known.text, known.valid_until) == (assertion.text, assertion.valid_until)
        if exactly or (not assertion.key and known.text.casefold() == assertion.text.casefold()):
            return period
    return None


def _by_meaning(assertion: Assertion, probe: index.Indexable, policy: Policy, llm: Llm | None) -> list[Pairing]:
    claim = replace(read_claim(assertion.statement, assertion.cue), admits_error=assertion.admits_error)
    pairings = []
    for near in closest(assertion, claim, probe, policy.identity.neighbours):
        for period in filter(None, (near.before, near.after)):
            pairings.append(pairing := _compared(assertion, claim, probe, near, period))
            if pairing.relation in (Relation.SAME, Relation.WEAKER):
                break
    settled = any(pairing.relation is Relation.SAME for pairing in pairings)
    return pairings if llm is None or settled else _with_second_opinions(assertion, pairings, llm)


def _compared(assertion: Assertion, claim: Claim, probe: index.Indexable, near: Neighbour, period: Period) -> Pairing:
    late = period is near.after
    known = _as_said(period.revision) if late else read_claim(period.revision.text)
    earlier, later = (claim, known) if late else (known, claim)
    similarity = (
        0.0 if known.too_long else float(index.prepare([period.revision.text])[0].vectors[0] @ probe.vectors[0])
    )
    comparison = compare(earlier, later, similarity, get_entailment())
    # A derived memory is not worth a person's time unless the conflict is firm.
    idle = near.family.derived and not comparison.sure
    if idle or (comparison.relation is Relation.CONFLICT and not _overlap(period, assertion)):
        comparison = replace(comparison, relation=Relation.APART, ground=None, sure=True)
    # A change does not retire what was said again after it.
    said_since = not (late or near.after or assertion.dated) and near.family.last_seen_at > assertion.said_at
    pairing = _pairing(assertion, near, period, comparison)
    return replace(pairing, cue=Cue.NONE if said_since else later.cue, similarity=similarity)


def _as_said(revision: Revision) -> Claim:
    """With the cue that it was said with. A correction is stored without its apology, but its candidate knows."""
    if not revision.stated_change:
        return read_claim(revision.text)
    corrections = revision.family.candidates.filter(cue=Cue.CORRECTION).values_list("text", flat=True)
    corrected = revision.decision == Decision.REVISION or revision.text in map(without_preamble, corrections)
    return read_claim(revision.text, Cue.CORRECTION if corrected else Cue.CHANGE)


def _overlap(period: Period, assertion: Assertion) -> bool:
    ended = period.revision.valid_until
    return not (ended and ended <= assertion.valid_from) and not (
        assertion.valid_until and assertion.valid_until <= period.start
    )


def _with_second_opinions(assertion: Assertion, pairings: list[Pairing], llm: Llm) -> list[Pairing]:
    unsure = [i for i, pairing in enumerate(pairings) if _is_unsure(pairing)]
    if not unsure:
        return pairings
    pairs = [(pairings[i].revision.text, assertion.statement) for i in unsure]
    in_order = [(new, old) if pairings[i].late else (old, new) for i, (old, new) in zip(unsure, pairs, strict=True)]
    pairings = list(pairings)
    for i, opinion in zip(unsure, arbiter.ask_about(in_order, llm), strict=True):
        comparison, cue = arbiter.overrule(pairings[i].comparison, opinion)
        pairings[i] = replace(pairings[i], comparison=comparison, cue=cue)
    return pairings


def _is_unsure(pairing: Pairing) -> bool:
    if pairing.family.forgotten_at:
        return False
    by_wording = pairing.comparison.ground is Ground.ALTERNATIVE and pairing.verdict.decision is Decision.CONTRADICTION
    return by_wording or not pairing.comparison.sure


def _pairing(assertion: Assertion, near: Neighbour, period: Period, comparison: Comparison) -> Pairing:
    family = near.family
    occasion = (
        Q(observation__session=assertion.session) if assertion.session else Q(observation=assertion.observation_id)
    )
    standing = Standing(
        pinned=family.pinned,
        edited=family.edited,
        safety=FactType.SAFETY in (family.type, assertion.type),
        same_session=period.revision.evidence.filter(occasion).exists(),
        outranks=assertion.derived and not family.derived,
    )
    return Pairing(period, period is near.after, comparison, assertion.cue, standing)
