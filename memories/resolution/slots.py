"""Slots, which hold one value at a time: a caller's keys, a project's single-valued topics, a team's tool for a job."""

from memories.history.revising import restate
from memories.models import Candidate, Evidence, Family, Revision
from memories.policy import Policy
from memories.resolution.assertion import Assertion
from memories.resolution.compare import Claim, Match
from memories.text.terms import terms
from memories.timeline import timeline
from memories.vocabulary import PASSING_TYPES, About, Cue, Decision, Kind

# A statement may be filed under a topic by mistake. One that the classifier finds unrelated to the known value
# replaces it only from this cosine, and otherwise puts it in doubt.
SAME_SLOT_FROM = 0.4
# The least probability of a retiring relation, where the words too say which value gives way to which.
NAMED_SWITCH_FROM = 0.5


def competes_with(assertion: Assertion, known: Revision, match: Match, policy: Policy) -> bool:
    """Whether the two give one person different values on a single-valued topic, which the classifier could not know.

    "My son" may be either of two, so only the speaker and their team count. A plan or a passing state retires nothing.
    """
    family = known.family
    return (
        match in (Match.APART, Match.UNSURE, Match.CONFLICT)
        and any(topic.single_valued and topic.name == assertion.topic == family.topic for topic in policy.topics)
        and assertion.about == family.about
        and assertion.about in (About.SELF, About.WE)
        and not PASSING_TYPES & {assertion.type, family.type}
        and terms(assertion.value or assertion.text) != terms(known.value or known.text)
    )


def names_the_switch(earlier: Claim, later: Claim) -> bool:
    """Whether the later tells of a change, names the earlier's value, and has another: "went from Jira to Linear"."""
    old, new = set(terms(earlier.value)), set(terms(later.value))
    return later.cue is Cue.CHANGE and bool(old and new) and old.isdisjoint(new) and old <= set(terms(later.text))


def put_in_order(family: Family) -> None:
    """Keep a keyed family's history the same in whatever order its values arrive.

    A repeat is kept as evidence only. Where a late value lands between the two, the repeat is a revision after all.
    With A in January and again in March, B from February must not become current.
    """
    revisions = list(family.revisions.all())
    if len(revisions) < 2 or family.edited:
        return
    statements = _statements(family, revisions)
    in_order = [period.revision for period in timeline([*revisions, *statements.values()])]
    evidence = {statement.number: row for row, statement in statements.items()}
    coming = [revision for revision in reversed(in_order) if revision.number not in evidence]
    held = None
    for revision in in_order:
        if revision.number not in evidence:
            held = _value(coming.pop())
        elif _value(revision) not in (held, *map(_value, coming[-1:])):
            reason = "It was stated again on the other side of a value that arrived late."
            restate(revision, family, Decision.SUPERSESSION, reason, evidence=[evidence[revision.number]])
            held = _value(revision)


def _value(revision: Revision) -> object:
    return revision.text, revision.valid_until


def _statements(family: Family, revisions: list[Revision]) -> dict[Evidence, Revision]:
    """Each time that an unretracted value was stated under the key, as an unsaved revision with a number below 0."""
    standing = {period.revision.pk: period.revision for period in timeline(revisions)}
    evidence = list(Evidence.objects.filter(revision__in=standing))
    candidates = Candidate.objects.filter(
        observation__in={row.observation_id for row in evidence}, kind=Kind.SEMANTIC, key=family.key
    )
    stated = {(c.observation_id, c.part): c for c in candidates.only("observation", "part", "position", "valid_from")}
    statements = {}
    for row in evidence:
        if candidate := stated.get((row.observation_id, row.part)):
            source = standing[row.revision_id]
            statements[row] = Revision(
                number=-row.pk,
                text=source.text,
                valid_from=candidate.valid_from or row.observed_at,
                valid_until=source.valid_until,
                stated_change=source.stated_change,
                said_at=row.observed_at,
                position=candidate.position,
                utc_offset=source.utc_offset,
            )
    return statements
