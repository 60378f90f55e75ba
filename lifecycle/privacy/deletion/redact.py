"""Rewriting memories that quote deleted text, so that each keeps only what its remaining evidence supports."""

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import groupby
from uuid import UUID, uuid4

from django.db.models import F, Q, TextField, Value
from django.db.models.functions import Concat

from memories.extraction.session import messages_before
from memories.history.describe import describe
from memories.history.indexing import index_revisions
from memories.history.revising import close_overtaken_reviews, take_labels_of
from memories.models import Candidate, Evidence, Family, Observation, Revision, Subject
from memories.models.revision import SYSTEM
from memories.repeats.cuts import RedactedSpans, blanked, closed_up, restates, says_something
from memories.repeats.passages import passages_of
from memories.text.spans import Span
from memories.text.terms import terms
from memories.timeline import timeline
from memories.vocabulary import Cue, Decision, Kind, Origin


@dataclass(frozen=True)
class Remains:
    """What is left of a revision after redaction. An empty text means that the revision is deleted."""

    text: str
    evidence: list[Evidence]


def redact(memories: Collection[UUID], redacted: RedactedSpans, deleted_claims: Collection[str]) -> list[Family]:
    """Redact the memories. Returns the surviving families, whose state the caller must recompute."""
    revisions = Revision.objects.filter(family__in=memories).select_related("family").prefetch_related("evidence")
    histories = groupby(revisions.order_by("family_id", "number"), key=lambda revision: revision.family)
    return [family for family, history in histories if _redact(family, list(history), redacted, deleted_claims)]


def _redact(
    family: Family, revisions: list[Revision], redacted: RedactedSpans, deleted_claims: Collection[str]
) -> bool:
    remains = {
        revision.number: _remains(family, revision, redacted, deleted_claims)
        for revision in revisions
        if any(map(redacted.within, revision.evidence.all()))
    }
    removed = {r.number: r.corrects for r in revisions if r.number in remains and not remains[r.number].text}
    if len(removed) == len(revisions):
        return False
    if family.current_revision.number in removed:
        close_overtaken_reviews(family)
        if standing := timeline(revision for revision in revisions if revision.number not in removed):
            take_labels_of(standing[-1].revision, family)

    for revision in revisions:
        left = remains.get(revision.number) or Remains(revision.text, list(revision.evidence.all()))
        # What a removed correction had retracted stays retracted, where a later correction stands.
        corrects = revision.corrects
        while corrects in removed:
            corrects = removed[corrects]
        if revision.number in removed:
            revision.delete()
        elif (left.text, corrects) != (revision.text, revision.corrects):
            _rewrite(revision, left, corrects, last=revision is revisions[-1])
        elif revision.number in remains:
            revision.evidence.all().delete()
            Evidence.objects.bulk_create(left.evidence, ignore_conflicts=True)

    _follow_evidence(family)
    return True


def drop_questions(
    subject: Subject, sessions: Collection[str], words: Iterable[str], erased: str | None = None
) -> list[Family]:
    """Clear the question stored with a short answer if its text was deleted. Returns the changed families.

    An answer to the same words in a message that stays keeps them, unless that message is the `erased` speaker's.
    """
    asked = Candidate.objects.filter(subject=subject, observation__session__in=sessions).exclude(question="")
    answers = Revision.objects.filter(subject=subject, evidence__observation__session__in=sessions).exclude(question="")
    questions = {question for (question,) in asked.values_list("question").union(answers.values_list("question"))}
    if not questions:
        return []
    deleted = filter(says_something, map(str.strip, words))
    gone = {question for taken in deleted for question in questions if question in taken or taken in question}

    orphans = [one.pk for one in asked.filter(question__in=gone) if not _follows(one.question, one, erased)]
    Candidate.objects.filter(pk__in=orphans).update(question="")
    families = {}
    for revision in answers.filter(question__in=gone).distinct().select_related("family"):
        if any(_follows(revision.question, row, erased) for row in revision.evidence.all()):
            continue
        revision.question, families[revision.family_id] = "", revision.family
        store_again(revision)
    return list(families.values())


def store_again(revision: Revision) -> None:
    """Store a revision whose labels were changed. The caller recomputes its family's state."""
    _rewrite(revision, Remains(revision.text, list(revision.evidence.all())), revision.corrects, last=False)


def drop_borrowed_wording(subject: Subject, sessions: Collection[str], words: Iterable[str]) -> list[Family]:
    """A bare correction is worded like the statement before it, and a pronoun has the name before it in front.

    If those words were deleted, only the statement's own remain.
    """
    has_antecedent = ~Q(mention="") & Q(text__startswith=Concat("mention", Value(": "), output_field=TextField()))
    corrections = Candidate.objects.filter(
        Q(cue=Cue.CORRECTION) | has_antecedent, subject=subject, observation__session__in=sessions
    )
    unsourced = _borrowing_past_retention(subject, sessions)
    if not (corrections.exists() or unsourced):
        return []
    deleted = {term for taken in words for term in terms(taken)}
    families = {revision.family_id: revision.family for revision in unsourced if _keep_own_words(revision, deleted)}
    for correction in corrections.select_related("observation"):
        said = correction.observation.parts[correction.part :][:1] if correction.observation else []
        own = closed_up("".join(correction.span.of(part.text) for part in said))
        borrowed = set(terms(correction.text)) - set(terms(own))
        is_still_said = correction.cue != Cue.CORRECTION and any(correction.mention in part.text for part in said)
        if says_something(own) and borrowed and borrowed <= deleted and not is_still_said:
            for revision in Revision.objects.filter(family=correction.family_id, text=correction.text):
                families[revision.family_id] = revision.family
                _rewrite(revision, Remains(own, list(revision.evidence.all())), revision.corrects, last=False)
            Candidate.objects.filter(pk=correction.pk).update(text=own, mention="", side_values={})
    return list(families.values())


def _borrowing_past_retention(subject: Subject, sessions: Collection[str]) -> list[Revision]:
    """Retention deletes the candidates, so these are known by their shape, and by saying more than their quotes."""
    purged = subject.observations.filter(session__in=sessions).exclude(purged_at=None)
    cited = Evidence.objects.filter(subject=subject, observation__in=purged)
    said = Revision.objects.filter(
        Q(text__contains=": ") | Q(decision=Decision.REVISION),
        pk__in=cited.exclude(quote__contains=F("revision__text")).values("revision"),
        subject=subject,
        actor=SYSTEM,
        family__kind=Kind.SEMANTIC,
        family__derived=False,
    )
    return list(said.select_related("family").prefetch_related("evidence"))


def _keep_own_words(revision: Revision, deleted: set[str]) -> bool:
    """Word it as its quote, if all else that it says was deleted. Returns whether it did."""
    evidence = sorted(revision.evidence.all(), key=lambda row: (row.observed_at, row.pk))
    own, borrowed = closed_up(evidence[0].quote), set(terms(revision.text)) - _terms_in(evidence)
    if not (says_something(own) and borrowed and borrowed <= deleted):
        return False
    if revision.decision != Decision.REVISION:
        message = (one for one in passages_of(evidence[0].observation) if one.place.part == evidence[0].part)
        if any(borrowed <= set(terms(passage.text)) for passage in message):
            return False
    _rewrite(revision, Remains(own, evidence), revision.corrects, last=False)
    return True


def _follows(question: str, answer: Candidate | Evidence, erased: str | None) -> bool:
    """Whether a stored message before the answer still holds the question."""
    source = answer.observation
    if source is None or source.purged_at:
        return False
    asking = next((one.part for one in messages_before(source, answer.part) if one.part.text.strip()), None)
    return asking is not None and asking.speaker != erased and question in asking.text


def _remains(family: Family, revision: Revision, redacted: RedactedSpans, deleted_claims: Collection[str]) -> Remains:
    rows = sorted(revision.evidence.all(), key=lambda row: (row.observed_at, row.pk))
    intact = [row for row in rows if not redacted.within(row)]
    cut = [row for row in rows if redacted.within(row)]
    trimmed = [_trimmed(row, redacted.within(row)) for row in cut]

    if family.kind == Kind.EPISODIC:
        kept = intact + [row for row in trimmed if says_something(row.quote)]
        for whole, rest in zip(cut, trimmed, strict=True):
            if closed_up(whole.quote) == closed_up(revision.text):
                return Remains(closed_up(rest.quote) if says_something(rest.quote) else "", kept)
    elif deleted_claims and not restates(revision.text, deleted_claims):
        # With no word left, a quote still says which observation the fact rests on.
        return Remains(revision.text, intact + [row for row in trimmed if row.quote.strip()] or trimmed)
    else:
        kept = intact

    if not kept:
        return Remains("", [])
    # "I own a cat" may be all the evidence left for "I own a cat named Miso".
    unsupported = _terms_in(cut) - _terms_in(kept)
    return Remains(revision.text if unsupported.isdisjoint(terms(revision.text)) else _wording(kept[0]), kept)


def _terms_in(evidence: Sequence[Evidence]) -> set[str]:
    return {term for row in evidence for term in terms(row.quote)}


def _wording(row: Evidence) -> str:
    read = Candidate.objects.filter(observation=row.observation_id, part=row.part, start=row.start, end=row.end)
    text = read.filter(family=row.revision.family_id).values_list("text", flat=True).first()
    return text or closed_up(row.quote)


def _trimmed(row: Evidence, spans: Sequence[Span]) -> Evidence:
    rest = copy(row)
    rest.quote = blanked(row.quote, spans)
    if rest.quote.strip():
        inside = Span(0, len(rest.quote)).stripped(rest.quote)
        rest.quote, rest.start, rest.end = inside.of(rest.quote), row.start + inside.start, row.start + inside.end
    return rest


def _rewrite(old: Revision, left: Remains, corrects: int | None, *, last: bool) -> None:
    """Replace the revision with a new row, since revisions cannot be updated."""
    fields = {field.attname: getattr(old, field.attname) for field in Revision._meta.concrete_fields}
    new = Revision(**fields | {"id": uuid4(), "text": left.text, "corrects": corrects})
    new.family = old.family
    if new.text != old.text:
        # With a new number, an edit that began from the old words is refused as stale.
        new.number += last
        new.meant_from = new.meant_until = None
        new.question, new.value = "", old.value if old.value in new.text else ""
        new.reason = "Reworded, because some of the words that it rested on were deleted."
        describe(new)
        if old.valid_from == old.meant_from != new.meant_from:
            new.valid_from = new.said_at
    old.delete()
    new.save(force_insert=True)
    for row in left.evidence:
        row.revision = new
    Evidence.objects.bulk_create(left.evidence, ignore_conflicts=True)
    if not new.family.archived_at:
        index_revisions([new])


def _follow_evidence(family: Family) -> None:
    """Recompute the family's last-seen time, edited flag, session and metadata from the remaining evidence."""
    evidence = Evidence.objects.filter(revision__family=family).order_by("observed_at", "pk")
    if family.kind != Kind.SEMANTIC or not (rows := list(evidence.values_list("observed_at", "observation"))):
        return
    family.last_seen_at = rows[-1][0]
    family.edited &= evidence.filter(observation__origin=Origin.OPERATOR).exists()
    cited = Observation.objects.filter(pk__in={observation for _, observation in rows}).order_by("observed_at")
    labels = list(cited.values_list("session", "metadata"))
    if family.session and all(session != family.session for session, _ in labels):
        family.session = labels[0][0]
    if family.metadata and all(metadata != family.metadata for _, metadata in labels):
        family.metadata = labels[0][1]
