"""Writing one derived memory from its source episodes, or withdrawing it."""

from collections.abc import Collection, Hashable, Sequence
from uuid import UUID

from pydantic import BaseModel, Field

from lifecycle.batches import ACTOR
from lifecycle.consolidation.outdated import still_true
from lifecycle.consolidation.patterns import Pattern, describe_pattern, themes_of
from memories.changes.record import record_changes
from memories.history.describe import describe
from memories.history.families import add_revision, copy_evidence, record_transition
from memories.history.revising import reassess
from memories.inference.llm.client import Llm, get_llm
from memories.inference.llm.failures import BadReply
from memories.inference.llm.splitting import ask_in_parts, halves
from memories.inputs import Text
from memories.jobs.lease import Lease, Reschedule
from memories.models import Candidate, ChangeType, Derivation, Evidence, Family, Revision, Subject, Transition
from memories.models.family import FamilyQuerySet
from memories.resolution.apply import admit, plan_of
from memories.resolution.assertion import Assertion
from memories.resolution.judge import Judgement, judge
from memories.resolution.relations.classifiers import get_classifier
from memories.resolution.resolve import record_outcome
from memories.text.credentials.mask import mask_credentials
from memories.text.script import language_of
from memories.vocabulary import Decision, Form, Kind, Role

DERIVED_TYPE = "pattern"
LESSON_LENGTH = 600
SOURCE_LENGTH = 1000
INSTRUCTIONS = (
    "These experiences are related and happened on different occasions. State the one lesson or pattern that they "
    "share, in one or two sentences and in the language that they are written in. Claim nothing beyond them."
)


class Lesson(BaseModel):
    lesson: Text = Field(max_length=LESSON_LENGTH)


def source_episodes(subject: Subject) -> FamilyQuerySet:
    """The episodes that a pattern may rest on. Archived ones count; a tool's output does not."""
    episodes = Family.objects.visible().filter(subject=subject, kind=Kind.EPISODIC).exclude(role=Role.TOOL)
    return episodes.filter(forgotten_at=None, silenced=False, merged_into=None, outdated_at=None)


def occasion_of(session: str, observation_id: UUID) -> Hashable:
    return session or observation_id


def gist_of_event(event: Family) -> str:
    """The event's values, without field names, scope and one-word labels, which make all events look alike."""
    fields = (line.partition(": ") for line in event.current_revision.text.splitlines())
    values = [value or name for name, _, value in fields if name not in event.scope]
    return "\n".join([value for value in values if len(themes_of(value)) > 1] or values)


def derive(lease: Lease, pattern: Pattern) -> bool:
    """Create, update or withdraw the pattern's derived memory. Returns whether one was written."""
    policy = lease.job.project.policy
    episodes = source_episodes(lease.subject).filter(pk__in=pattern.sources)
    cited = Evidence.objects.filter(revision__in=episodes.values("current_revision")).order_by("observed_at", "pk")
    cited = cited.select_related("revision__family__current_revision", "observation").defer("observation__content")
    evidence = still_true(list(cited))
    occasions = len({occasion_of(row.observation.session, row.observation_id) for row in evidence})
    family = Family.objects.filter(pk=pattern.memory_id, deleting=False).first() if pattern.memory_id else None

    if family and family.edited:
        _keep_edited(lease, family)
        return False
    if occasions < policy.lifecycle.consolidation_occasions:
        if family:
            withdraw(lease, family)
        return False
    if not family and _is_one_fact_repeated(pattern):
        return False

    assertion = _assertion(evidence, occasions, get_llm(lease.record_usage))
    return write_derived(lease, family, assertion, evidence, list(cited), pattern.sources, occasions)


def write_derived(
    lease: Lease,
    family: Family | None,
    assertion: Assertion,
    evidence: Sequence[Evidence],
    read: Sequence[Evidence],
    sources: Collection[UUID],
    occasions: int,
) -> bool:
    """Start or revise a derived memory, unless its sources have changed since their evidence was `read`."""
    judgement = judge(assertion, lease.policy, get_classifier(get_llm(lease.record_usage)))
    with lease.step():
        current = set(source_episodes(lease.subject).filter(pk__in=sources).values_list("current_revision", flat=True))
        if lease.subject.facts_version != judgement.facts_version or current != {row.revision_id for row in read}:
            raise Reschedule
        family = _revise(family, judgement, evidence) if family else _admit(judgement, evidence)
        if family.derived:
            existing = Family.objects.filter(subject=lease.subject, pk__in=sources)
            links = (Derivation(subject=lease.subject, derived=family, source=source) for source in existing)
            Derivation.objects.bulk_create(links, ignore_conflicts=True)
            record_transition(family, "consolidated", actor=ACTOR, reason=f"Seen on {occasions} occasions.")
    return family.derived


def _is_one_fact_repeated(pattern: Pattern) -> bool:
    """Whether every source states the same fact, which makes a pattern redundant."""
    stated = Evidence.objects.filter(episode__in=pattern.sources, revision__family__kind=Kind.SEMANTIC)
    facts = [{row.revision_id for row in stated if row.episode_id == source} for source in pattern.sources]
    return bool(set.intersection(*facts))


def _lesson(texts: Sequence[str], llm: Llm) -> str | None:
    """Ask the LLM what the texts have in common. None if its reply is unusable."""

    def ask(some: Sequence[str]) -> str:
        return llm.ask(INSTRUCTIONS, {"experiences": [text[:SOURCE_LENGTH] for text in some]}, Lesson).lesson

    try:
        # Where they do not all fit, the later half, for as long as that is more than one.
        ((_, lesson),) = ask_in_parts(ask, texts, lambda some: [half for half in halves(some)[1:] if len(half) > 1])
    except BadReply:
        return None
    if lesson is None:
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
        text=lesson or describe_pattern(texts, occasions),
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
    outcome = admit(
        judgement,
        plan_of(judgement),
        lambda revision: copy_evidence(evidence if revision.family.derived else (), revision),
    )
    assertion = judgement.assertion
    candidate = Candidate(
        subject_id=assertion.subject_id,
        kind=Kind.SEMANTIC,
        text=assertion.text if outcome.family.derived else "",
        type=assertion.type,
        speaker=assertion.speaker,
        entailment_passes=judgement.passes,
    )
    record_outcome(candidate, judgement, outcome)
    return outcome.family


def _revise(family: Family, judgement: Judgement, evidence: Sequence[Evidence]) -> Family:
    family.refresh_from_db()
    revision: Revision = judgement.assertion.draft()
    revision.family, revision.corrects, revision.actor = family, family.current_revision.number, ACTOR
    revision.decision, revision.reason = Decision.REVISION, "Its sources have changed."
    copy_evidence(evidence, add_revision(describe(revision), judgement.indexable))
    family.stale, family.last_seen_at = False, revision.said_at
    reassess(family)
    return family


def withdraw(lease: Lease, family: Family) -> None:
    """Record that too few sources are left. The hidden memory keeps its links, so that it can return."""
    history = Transition.objects.filter(memory_id=family.pk).order_by("pk").values_list("action", flat=True)
    if family.stale and history.last() != "withdrawn":
        with lease.step():
            record_transition(family, "withdrawn", actor=ACTOR, reason="Too few of its sources still stand.")


def _keep_edited(lease: Lease, family: Family) -> None:
    """Clear the stale flag of a memory that an operator edited, leaving its text as it is."""
    with lease.step():
        Family.objects.filter(pk=family.pk).update(stale=False)
        record_changes(ChangeType.CHANGED, family.subject_id, [family.pk])
