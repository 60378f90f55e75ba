"""Deriving a procedure from a sequence of tool calls that has succeeded several times."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from uuid import UUID

from django.db.models import Exists, OuterRef, Q

from lifecycle.batches import LOOK_BACK, since_last_run
from lifecycle.consolidation.derive import occasion_of, source_episodes, withdraw, write_derived
from lifecycle.consolidation.tool_runs import Message, ToolRun, successful_runs
from lifecycle.privacy.deletion.dependents import DERIVATIVE_DELETED
from memories.jobs.lease import Lease
from memories.models import Evidence, Family, Observation, Subject, Transition
from memories.models.family import FamilyQuerySet
from memories.resolution.assertion import Assertion
from memories.vocabulary import About, FactType, Form, Role, Topic

MOST_RUNS = 20
TITLE_CHARS = 200
_HOLDS_A_CALL = r"(^|\n)[\w.-]+\((\{|\))"


def may_complete_a_routine(subject: Subject) -> FamilyQuerySet:
    calling = source_episodes(subject).filter(role=Role.ASSISTANT, current_revision__text__regex=_HOLDS_A_CALL)
    return since_last_run(calling, subject)


def derive_routines(lease: Lease, episodes: Sequence[Family]) -> None:
    """Create or update the procedure of each sequence that these episodes are part of."""
    cited = Evidence.objects.filter(revision__family__in=episodes)
    places = list(cited.values_list("observation", "part", "observed_at"))
    if not places:
        return
    wanted = {place[:2] for place in places}
    for runs in _runs_until(lease.subject, max(place[2] for place in places)):
        is_wanted = any((one.observation_id, one.number) in wanted for run in runs for one in run.callers)
        is_routine = len(runs) >= lease.policy.lifecycle.consolidation_occasions
        if is_wanted and is_routine and _derive(lease, runs[-MOST_RUNS:]):
            lease.yield_to_others()


def rederive_routine(lease: Lease, family: Family) -> None:
    derive_routines(lease, list(Family.objects.filter(derivatives__derived=family)))
    if still_stale := Family.objects.filter(pk=family.pk, stale=True).first():
        withdraw(lease, still_stale)


def _runs_until(subject: Subject, moment: datetime) -> list[list[ToolRun]]:
    """The successful runs of the latest chats with tools, by scope and sequence, each list in order of time."""
    chats = subject.observations.filter(form=Form.MESSAGES)
    with_tools = chats.filter(observed_at__lte=moment, content__contains=[{"role": Role.TOOL}])
    latest = list(with_tools.order_by("-observed_at").values_list("pk", "session")[:LOOK_BACK])
    sessions = {session for _, session in latest} - {""}
    related = chats.filter(Q(pk__in=[pk for pk, _ in latest]) | Q(session__in=sessions))
    read = chats.filter(pk__in=related.order_by("-observed_at").values("pk")[: 4 * LOOK_BACK])

    said_at: dict[UUID, tuple[datetime, datetime]] = {}

    def messages(chat: Iterator[Observation]) -> Iterator[Message]:
        for observation in chat:
            said_at[observation.pk] = observation.observed_at, observation.received_at
            yield from (Message(observation.pk, number, part) for number, part in enumerate(observation.parts))

    found: defaultdict[Hashable, list[ToolRun]] = defaultdict(list)
    in_order = read.order_by("session", "observed_at", "received_at").iterator(20)
    for (_, scope), chat in groupby(in_order, lambda row: (occasion_of(row.session, row.pk), row.scope_of_facts)):
        for run in successful_runs(messages(chat)):
            found[frozenset(scope.items()), run.signature].append(run)
    return [sorted(runs, key=lambda run: said_at[run.callers[0].observation_id]) for runs in found.values()]


def _derive(lease: Lease, runs: Sequence[ToolRun]) -> bool:
    """Whether anything was written. A run counts only while every one of its calls may be recalled."""
    unwanted = Transition.objects.filter(memory_id=OuterRef("pk"), action=DERIVATIVE_DELETED)
    usable = source_episodes(lease.subject).filter(~Exists(unwanted), edited=False)
    episodes = _episodes_of(runs)
    standing = set(usable.filter(pk__in=[pk for pks in episodes.values() for pk in pks]).values_list("pk", flat=True))

    def stands(message: Message | None) -> bool:
        return bool(message and (pks := episodes.get((message.observation_id, message.number))) and pks <= standing)

    runs = [run for run in runs if all(map(stands, run.callers))]
    if len(runs) < lease.policy.lifecycle.consolidation_occasions:
        return False
    request = next((run.request for run in reversed(runs) if stands(run.request)), None)
    calling = {pk for run in runs for one in run.callers for pk in episodes[one.observation_id, one.number]}
    sources = calling | (episodes[request.observation_id, request.number] if request else set())

    known = lease.subject.families.filter(derived=True, type=FactType.PROCEDURE, deleting=False)
    family = known.filter(sources__source__in=calling).first()
    if family and (family.edited or (not family.stale and calling <= {one.source_id for one in family.sources.all()})):
        return False
    cited = Evidence.objects.filter(revision__in=usable.filter(pk__in=sources).values("current_revision"))
    evidence = list(cited.select_related("observation").defer("observation__content").order_by("observed_at", "pk"))
    if not evidence:
        return False
    assertion = _assertion(runs[-1], request, evidence[-1].observation)
    return write_derived(lease, family, assertion, evidence, evidence, sources, len(runs))


def _episodes_of(runs: Sequence[ToolRun]) -> dict[tuple[UUID, int], set[UUID]]:
    observations = {one.observation_id for run in runs for one in (run.request, *run.callers) if one}
    cited = Evidence.objects.filter(
        observation__in=observations, revision__family__role__in=(Role.USER, Role.ASSISTANT)
    )
    episodes = defaultdict(set)
    for observation, number, episode in cited.values_list("observation", "part", "revision__family"):
        episodes[observation, number].add(episode)
    return episodes


def _assertion(run: ToolRun, request: Message | None, latest: Observation) -> Assertion:
    """The latest run's commands, under the request that led to them. It is the request that a later query resembles."""
    title = " ".join(request.part.text.split())[:TITLE_CHARS] if request else ""
    steps = (f"{number}. {call}" for number, call in enumerate(run.calls, 1))
    return Assertion(
        subject_id=latest.subject_id,
        text="\n".join([title, *steps]).strip(),
        quoted=True,
        said_at=latest.observed_at,
        valid_from=latest.observed_at,
        utc_offset=latest.utc_offset,
        type=FactType.PROCEDURE,
        topic=Topic.TOOLING,
        about=About.WE,
        scope=latest.scope_of_facts,
        derived=True,
    )
