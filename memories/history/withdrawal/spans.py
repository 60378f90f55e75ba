"""Which words leave recall with a fact: those that it rests on, and their echoes.

Forgetting withdraws all that a fact ever said. A person's correction withdraws what it corrected. A model's correction
withdraws nothing, since it may be wrong: the episode is only marked as outdated.
"""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import QuerySet

from memories.history.withdrawal.refinements import corrected_refinements
from memories.models import Echo, Evidence, Family, Review
from memories.models.review import ReviewAction
from memories.models.revision import SYSTEM
from memories.repeats.cuts import RedactedSpans
from memories.repeats.find import repeats_of_quotes
from memories.text.terms import fold
from memories.timeline import timeline
from memories.vocabulary import Kind


def citations() -> QuerySet[Evidence]:
    """The evidence of the facts that were stated, as `withdrawn` needs it."""
    stated = Evidence.objects.filter(revision__family__kind=Kind.SEMANTIC, revision__family__derived=False)
    return stated.select_related("revision__family")


def withdrawn(cited: Iterable[Evidence]) -> list[Evidence]:
    """Of all the citations of some messages, those whose words are withdrawn.

    Words belong to the revision that cited them first. Later ones, such as a revert, only hold copies.
    """
    firsts: dict[tuple[UUID, int, int], dict[Family, Evidence]] = {}
    for row in sorted(cited, key=lambda row: (row.revision.recorded_at, row.revision.number)):
        firsts.setdefault((row.observation_id, row.part, row.start), {}).setdefault(row.revision.family, row)
    wrong = {fact: _withdrawn_texts(fact) for fact in {fact for by_fact in firsts.values() for fact in by_fact}}
    found = []
    for by_fact in firsts.values():
        rows = list(by_fact.values())
        found += [
            row
            for place, row in enumerate(rows)
            if row.revision.text in wrong[row.revision.family] and not _is_borrowed(row, rows[:place])
        ]
    return found


def note_echoes(fact: Family) -> set[UUID]:
    """Record the echoes of what the fact has withdrawn. Returns the episodes that echo it, or did so far."""
    noted = set(fact.echoes.values_list("episode_id", "start", "end"))
    found = _echoes(fact) if not fact.derived and _withdrawn_texts(fact) else set()
    if found != noted:
        fact.echoes.all().delete()
        Echo.objects.bulk_create(
            Echo(subject_id=fact.subject_id, fact=fact, episode_id=episode, start=start, end=end)
            for episode, start, end in found
        )
    return {episode for episode, _, _ in noted | found}


def with_merged(family: Family) -> list[Family]:
    """The family, then those that were merged into it, directly or not."""
    found = {family.pk: family}
    latest = [family]
    while latest := list(Family.objects.filter(merged_into__in=latest).exclude(pk__in=list(found))):
        found |= {one.pk: one for one in latest}
    return list(found.values())


def merge_chain(family: Family) -> list[Family]:
    """The family, then the one that it was merged into, and so on to the one that stands for them all."""
    chain = [family]
    while (into := chain[-1].merged_into) and into not in chain:
        chain.append(into)
    return chain


def _withdrawn_texts(fact: Family) -> set[str]:
    chain = merge_chain(fact)
    is_forgotten = any(one.forgotten_at for one in chain)
    revisions = list(fact.revisions.all())
    if is_forgotten:
        return {revision.text for revision in revisions}
    corrected = {revision.corrects for revision in revisions if revision.actor != SYSTEM}
    texts = {revision.text for revision in revisions if revision.number in corrected}
    # The text that combines two facts replaces both.
    if fact.merged_into_id and Review.objects.filter(rival=fact, action=ReviewAction.MERGE).exists():
        texts |= {revision.text for revision in revisions if revision.pk == fact.current_revision_id}
        chain = chain[1:]
    if not texts:
        return texts
    vaguer = [one.vaguer for one in corrected_refinements(revisions) if one.is_by_a_person and one.was_wrong]
    holding = (period.revision for one in chain for period in timeline(one.revisions.all()))
    standing = {_wording(revision.text) for revision in holding if revision not in vaguer}
    return {text for text in texts.union(one.text for one in vaguer) if _wording(text) not in standing}


def _wording(text: str) -> str:
    """An edit of case or of the full stop does not say that anything was untrue."""
    return fold(text).rstrip(".。!！ ")


def _is_borrowed(row: Evidence, earlier: Iterable[Evidence]) -> bool:
    """An undone review leaves the other fact's text on a retracted revision. Those words are still the other's."""
    revision = row.revision
    lenders = (other.revision.family for other in earlier if other.revision.text == revision.text)
    return any(merge_chain(lender)[-1] != merge_chain(revision.family)[-1] for lender in lenders)


def _echoes(fact: Family) -> set[tuple[UUID, int, int]]:
    """Each as an episode with a span of its message. Words that still support a fact are no echo."""
    sources = Evidence.objects.filter(revision__family=fact).values("observation")
    gone = withdrawn(citations().filter(observation__in=sources))
    own = [row.pk for row in gone if row.revision.family_id == fact.pk]
    if not own:
        return set()
    cuts = repeats_of_quotes(fact, Evidence.objects.filter(pk__in=own), spared=citations())
    repeats = RedactedSpans(cuts)
    quotes = Evidence.objects.filter(observation__in=repeats.observations, revision__family__kind=Kind.EPISODIC)
    return {
        (row.revision.family_id, row.start + span.start, row.start + span.end)
        for row in quotes.select_related("revision").defer("quote", "revision__text")
        for span in repeats.within(row)
    }
