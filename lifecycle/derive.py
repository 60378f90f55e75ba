"""Writing one derived memory from its source episodes, or withdrawing it."""

from collections.abc import Hashable, Sequence
from uuid import UUID

from pydantic import BaseModel, Field

from lifecycle.batches import ACTOR
from lifecycle.overtaken import still_true
from lifecycle.patterns import Pattern, describe_pattern, themes_of
from memories.families import add_revision, copy_evidence, record_transition
from memories.formation.admit import admit
from memories.formation.entities import describe
from memories.formation.identity.assertion import Assertion
from memories.formation.identity.judge import Judgement, judge
from memories.formation.resolve import record_outcome
from memories.inference.llm import BadReply, Llm, get_llm
from memories.inputs import Text
from memories.jobs.lease import Again, Lease
from memories.language.credentials import mask_credentials
from memories.language.script import language_of
from memories.models import Candidate, Derivation, Evidence, Family, Revision, Subject, Transition
from memories.models.family import FamilyQuerySet
from memories.revising import reassess
from memories.vocabulary import Decision, Form, Kind

DERIVED_TYPE = "pattern"
LESSON_LENGTH = 600
SOURCE_LENGTH = 1000
INSTRUCTIONS = (
    "These experiences are related and happened on different occasions. State the one lesson or pattern that they "
    "share, in one or two sentences and in the language that they are written in. Claim nothing beyond them."
)


class Lesson(BaseModel):
    lesson: Text = Field(max_length=LESSON_LENGTH)


def standing_episodes(subject: Subject) -> FamilyQuerySet:
    """Archiving a source changes nothing about what happened, so archived ones count."""
    episodes = Family.objects.visible().filter(subject=subject, kind=Kind.EPISODIC)
    return episodes.filter(forgotten_at=None, silenced=False, merged_into=None, outdated_at=None)


def occasion_of(session: str, observation_id: UUID) -> Hashable:
    return session or observation_id


def gist_of_event(event: Family) -> str:
    """What it tells. Field names, scope and one-word labels recur in every event, and would make all of them alike."""
    fields = (line.partition(": ") for line in event.current_revision.text.splitlines())
    values = [value or name for name, _, value in fields if name not in event.scope]
    return "\n".join([value for value in values if len(themes_of(value)) > 1] or values)


def derive(lease: Lease, pattern: Pattern) -> bool:
    """Whether a derived memory now stands for it."""
    policy = lease.job.project.policy
    standing = standing_episodes(lease.subject).filter(pk__in=pattern.sources)
    cited = Evidence.objects.filter(revision__in=standing.values("current_revision")).order_by("observed_at", "pk")
    cited = cited.select_related("revision__family__current_revision", "observation").defer("observation__content")
    evidence = still_true(list(cited))
    occasions = len({occasion_of(row.observation.session, row.observation_id) for row in evidence})
    family = Family.objects.filter(pk=pattern.memory_id, deleting=False).first() if pattern.memory_id else None

    if family and family.edited:
        _hand_over(lease, family)
        return False
    if occasions < policy.lifecycle.consolidation_occasions:
        if family:
            _withdraw(lease, family)
        return False
    if not family and _is_one_fact_repeated(pattern):
        return False

    llm = get_llm(lease.record_usage)
    judgement = judge(_assertion(evidence, occasions, llm), policy, llm)
    with lease.step():
        sources = set(standing.values_list("current_revision", flat=True))
        if lease.subject.facts_version != judgement.facts_version or sources != {row.revision_id for row in cited}:
            raise Again
        family = _redo(family, judgement, evidence) if family else _admit(judgement, evidence)
        if family.derived:
            existing = Family.objects.filter(subject=lease.subject, pk__in=pattern.sources)
            links = (Derivation(subject=lease.subject, derived=family, source=source) for source in existing)
            Derivation.objects.bulk_create(links, ignore_conflicts=True)
            record_transition(family, "consolidated", actor=ACTOR, reason=f"Seen on {occasions} occasions.")
    return family.derived


def _is_one_fact_repeated(pattern: Pattern) -> bool:
    """Then that fact, with its evidence, says it all."""
    stated = Evidence.objects.filter(episode__in=pattern.sources, revision__family__kind=Kind.SEMANTIC)
    facts = [{row.revision_id for row in stated if row.episode_id == source} for source in pattern.sources]
    return bool(set.intersection(*facts))


def _lesson(texts: Sequence[str], llm: Llm) -> str | None:
    """None where the reply is of no use; the sources' own words then serve."""
    try:
        lesson = llm.ask(INSTRUCTIONS, {"experiences": [text[:SOURCE_LENGTH] for text in texts]}, Lesson).lesson
    except BadReply:
        return None
    return mask_credentials(lesson.strip()) if language_of(lesson) is language_of(" ".join(texts)) else None


def _assertion(evidence: Sequence[Evidence], occasions: int, llm: Llm | None) -> Assertion:
    texts = [
        gist_of_event(row.revision.family) if row.observation.form == Form.EVENT else row.revision.text
        for row in evidence
    ]
    lesson, latest = _lesson(texts, llm) if llm else None, evidence[-1].revision
    return Assertion(
        subject_id=latest.subject_id,
        statement=lesson or describe_pattern(texts, occasions),
        quoted=not lesson,
        said_at=latest.said_at,
        valid_from=latest.said_at,
        utc_offset=latest.utc_offset,
        type=DERIVED_TYPE,
        speaker=latest.family.speaker,
        scope=latest.family.scope,
        derived=True,
    )


def _admit(judgement: Judgement, evidence: Sequence[Evidence]) -> Family:
    # A fact known at first hand gains no evidence from a pattern that only repeats it.
    outcome = admit(judgement, lambda revision: copy_evidence(evidence if revision.family.derived else (), revision))
    assertion = judgement.assertion
    candidate = Candidate(
        subject_id=assertion.subject_id,
        kind=Kind.SEMANTIC,
        text=assertion.text if outcome.family.derived else "",
        type=assertion.type,
        speaker=assertion.speaker,
    )
    record_outcome(candidate, judgement, outcome, judgement.passes)
    return outcome.family


def _redo(family: Family, judgement: Judgement, evidence: Sequence[Evidence]) -> Family:
    family.refresh_from_db()
    revision: Revision = judgement.assertion.draft()
    revision.family, revision.corrects, revision.actor = family, family.current_revision.number, ACTOR
    revision.decision, revision.reason = Decision.REVISION, "Its sources have changed."
    copy_evidence(evidence, add_revision(describe(revision), judgement.indexable))
    family.stale, family.last_seen_at = False, revision.said_at
    reassess(family)
    return family


def _withdraw(lease: Lease, family: Family) -> None:
    """It stays hidden, with its links, so that restoring a source or a further occasion brings it back."""
    history = Transition.objects.filter(memory_id=family.pk).order_by("pk").values_list("action", flat=True)
    if family.stale and history.last() != "withdrawn":
        with lease.step():
            record_transition(family, "withdrawn", actor=ACTOR, reason="Too few of its sources still stand.")


def _hand_over(lease: Lease, family: Family) -> None:
    """An operator's words are not redone."""
    with lease.step():
        Family.objects.filter(pk=family.pk).update(stale=False)
