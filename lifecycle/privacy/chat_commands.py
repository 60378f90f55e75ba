"""Carrying out memory commands given in a chat, such as a request to forget, to withhold or to take back."""

from collections.abc import Collection, Iterator, Sequence
from itertools import dropwhile, takewhile
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from lifecycle.batches import ACTOR as MAINTENANCE
from lifecycle.privacy.forget import forget_memories
from lifecycle.privacy.forget_targets import memories_named_by
from memories.extraction.session import earlier_than, messages_before
from memories.history.retraction import restore_ended_facts, retract
from memories.ingest.chats import chat_of
from memories.jobs.lease import Lease, Reschedule
from memories.jobs.names import JobName
from memories.models import Candidate, Evidence, Family, Job, JobState, Observation, QueueName, Revision, Transition
from memories.models.family import SHARED
from memories.models.revision import SYSTEM
from memories.repeats.passages import OBSERVATIONS_TO_A_REPLY
from memories.text.speech import is_filler
from memories.vocabulary import ChatCommand, Decision, Form, Kind, Role

ACTOR = "speaker"
WAIT_SECONDS = 1
REASONS = {
    ChatCommand.FORGET: "Its speaker asked for something to be forgotten.",
    ChatCommand.RETRACT: "Its speaker took back the message before.",
    ChatCommand.WITHHOLD: "Its speaker asked for it not to be remembered.",
}

# An observation's id and the number of one of its parts.
MessageKey = tuple[UUID, int]


def obey(lease: Lease, command: Candidate) -> None:
    """Carry out one command, once all that was said before it is formed. Each effect can be undone."""
    observation = command.observation = lease.observation
    if _earlier_jobs(observation, lease.job).exists():
        raise Reschedule(WAIT_SECONDS)
    named = memories_named_by(command) if command.value else []
    with lease.step():
        # The job that stands in for a failing LLM may have obeyed it meanwhile.
        if Candidate.objects.filter(pk=command.pk, decision="").exists():
            _carry_out(command, observation, named)


def _earlier_jobs(observation: Observation, own: Job) -> QuerySet[Job]:
    """The jobs that still form earlier messages. A live chat waits neither for bulk work nor for a failing LLM."""
    earlier = Observation.objects.filter(earlier_than(observation), subject=observation.subject_id)
    forming = Q(name=JobName.EPISODES) | Q(name__in=[JobName.FACTS, JobName.LOCAL_FACTS], error="")
    unfinished = Job.objects.filter(subject=observation.subject_id, state__in=[JobState.WAITING, JobState.RUNNING])
    jobs = unfinished.filter(forming, observation__in=earlier)
    return jobs if own.queue == QueueName.BULK else jobs.exclude(queue=QueueName.BULK)


def _carry_out(command: Candidate, observation: Observation, named: Sequence[Family]) -> None:
    action, own = ChatCommand(command.command), (observation.pk, command.part)
    targets = {own} if action is ChatCommand.WITHHOLD else set() if command.value else _previous(command, observation)
    statements = Candidate.objects.filter(kind=Kind.SEMANTIC, command="")
    unwanted = statements.filter(_at(targets) | _naming_the_target(command, observation), decision="")
    for refused in (unwanted, Candidate.objects.filter(pk=command.pk)):
        refused.update(decision=Decision.REJECTED, reason=REASONS[action], value="", side_values={}, question="")

    reachable = _not_overruled(observation)
    theirs = statements.filter(speaker=command.speaker, family__in=reachable)
    by_others = statements.filter(subject=command.subject_id).exclude(speaker=command.speaker).exclude(family=None)
    # A team's fact is not one speaker's to forget, but their own part in it is taken back.
    shared = reachable.filter(SHARED, pk__in=by_others.values("family"))
    memories = {memory.pk for memory in named}
    if action is not ChatCommand.RETRACT:
        own_facts = reachable.filter(kind=Kind.SEMANTIC, derived=False, speaker=command.speaker)
        memories |= _citing(targets, own_facts) - _changed_by(targets)
    named_of_the_team = set(shared.filter(pk__in=memories).values_list("pk", flat=True))
    memories -= named_of_the_team
    latest_first = ("-observation__observed_at", "-observation__received_at", "-position")
    for statement in theirs.filter(_at(targets) | Q(family__in=named_of_the_team)).order_by(*latest_first):
        if statement.family_id in memories:
            restore_ended_facts(statement, ACTOR)
        else:
            retract(statement, actor=ACTOR)

    messages = {own, *targets}
    sources = Evidence.objects.filter(revision__family__in=named, observation__form=Form.MESSAGES)
    sources = sources.exclude(revision__family__in=named_of_the_team)
    of_the_team = theirs.filter(family__in=named_of_the_team, observation__form=Form.MESSAGES)
    messages.update(of_the_team.values_list("observation_id", "part"))
    asked = messages.union(sources.values_list("observation_id", "part"))
    replies = {reply for message in asked for reply in _replies_to(message)}
    memories |= _citing(messages | replies, reachable.filter(kind=Kind.EPISODIC))
    # A message that goes may also hold facts that the command does not mean, or another speaker's.
    chosen = reachable.filter(pk__in=memories, merged_into=None)
    forget_memories(chosen, actor=ACTOR, reason=REASONS[action], with_their_facts=False)


def _changed_by(messages: Collection[MessageKey]) -> set[UUID]:
    """The facts that were known before, and that these messages changed. Only the change goes with them."""
    cited = Evidence.objects.filter(revision=OuterRef("pk"))
    revisions = Revision.objects.filter(family__in=Evidence.objects.filter(_at(messages)).values("revision__family"))
    older = revisions.filter(~Exists(cited.filter(_at(messages))))
    changes = revisions.filter(~Exists(cited.exclude(_at(messages))), family__in=older.values("family"))
    return set(changes.filter(family__edited=False, family__pinned=False).values_list("family", flat=True))


def _not_overruled(observation: Observation) -> QuerySet[Family]:
    """The memories that no operator has touched since the command was given, which may be long ago."""
    since, automatic, memory = observation.received_at, (SYSTEM, MAINTENANCE, ACTOR), OuterRef("pk")
    return Family.objects.visible().filter(
        ~Exists(Transition.objects.filter(memory_id=memory, created_at__gt=since).exclude(actor__in=automatic)),
        ~Exists(Revision.objects.filter(family=memory, recorded_at__gt=since).exclude(actor__in=automatic)),
        subject=observation.subject_id,
    )


def _naming_the_target(command: Candidate, observation: Observation) -> Q:
    """The statements that an LLM found in the very words that say what to forget."""
    start = observation.part(command.part).text.find(command.value) if command.value else -1
    if start < 0:
        return Q(pk=None)
    return Q(observation=observation, part=command.part, start__lt=start + len(command.value), end__gt=start)


def _previous(command: Candidate, observation: Observation) -> set[MessageKey]:
    """The speaker's last message, skipping filler such as "ok". One that a deletion blanked is still the last."""
    for one in messages_before(observation, command.part):
        if one.part.role is Role.USER and one.part.speaker == command.speaker:
            message = (one.observation_id, one.number)
            if not (one.part.text.strip() and is_filler(one.part.text)) or _gave_a_fact(message):
                return {message}
    return set()


def _gave_a_fact(message: MessageKey) -> bool:
    return Candidate.objects.filter(_at([message]), kind=Kind.SEMANTIC).exclude(decision=Decision.REJECTED).exists()


def _replies_to(message: MessageKey) -> Iterator[MessageKey]:
    """What the assistant answered to a person's message, before a person spoke again."""
    source, place = Observation.objects.get(pk=message[0]), message[1]
    if source.purged_at or source.part(place).role is not Role.USER:
        return iter(())
    later = chat_of(source).exclude(earlier_than(source)).order_by("observed_at", "received_at")
    following = [
        (part.role, (observation.pk, number))
        for observation in (source, *later[:OBSERVATIONS_TO_A_REPLY])
        for number, part in enumerate(observation.parts)
        if observation is not source or number > place
    ]
    answer = takewhile(lambda one: one[0] is not Role.USER, dropwhile(lambda one: one[0] is Role.USER, following))
    return (reply for role, reply in answer if role is Role.ASSISTANT)


def _citing(messages: Collection[MessageKey], memories: QuerySet[Family]) -> set[UUID]:
    cited = Evidence.objects.filter(_at(messages), revision__family__in=memories)
    return set(cited.values_list("revision__family", flat=True))


def _at(messages: Collection[MessageKey]) -> Q:
    return Q(*(Q(observation=observation, part=part) for observation, part in messages), Q(pk=None), _connector=Q.OR)
