"""Runs labelled conversations through the real pipeline, in a temporary project."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from redis import RedisError

from memories.errors import Refusal
from memories.ingest.observe import observe
from memories.jobs.workers.presence import live_queues
from memories.models import Observation, Project, QueueName
from memories.vocabulary import Origin
from retrieval.cache import clear_subject
from retrieval.evaluation.conversations import LabelledConversation, Question
from retrieval.evaluation.scoring import DEPTH, ScoredQuestion, cited_messages
from retrieval.recall import search
from retrieval.types import Effort, RecallRequest

POLL_SECONDS = 0.25
# Long enough for a worker to start and load its models.
WORKER_TIMEOUT_SECONDS = 60


@contextmanager
def scratch_project(like: Project | None = None) -> Iterator[Project]:
    """A project with no key and the policy of `like`, removed afterwards with all that it holds."""
    overrides = like.policy_overrides if like else {}
    project = Project.objects.create(name=f"evaluation-{secrets.token_hex(4)}", policy_overrides=overrides)
    try:
        yield project
    finally:
        # A worker that is still forming one of these finds it being erased, and writes nothing.
        project.subjects.update(erasing=True)
        for subject in project.subjects.all():
            # What stays in an unreachable Redis lapses by itself.
            with suppress(RedisError):
                clear_subject(subject.pk)
            subject.delete()
        project.delete()


def ingest(project: Project, conversations: Sequence[LabelledConversation]) -> None:
    """Store the conversations as an import, so that live writes go first."""
    for conversation in conversations:
        for observation in conversation.observations:
            observe(project, observation, origin=Origin.IMPORT)


def wait_until_formed(project: Project, on_progress: Callable[[int], object]) -> None:
    """Wait for the project's jobs, reporting progress. Raises `Refusal` if one fails or no worker runs."""
    worker_seen = time.monotonic()
    while project.jobs.pending().exists():
        on_progress(Observation.objects.filter(project=project, finished_at__isnull=False).count())
        if _has_worker():
            worker_seen = time.monotonic()
        elif time.monotonic() - worker_seen > WORKER_TIMEOUT_SECONDS:
            raise Refusal("No worker serves the bulk queue: start `memoryhub up` or `memoryhub worker`")
        time.sleep(POLL_SECONDS)
    if failed := project.jobs.failed().first():
        raise Refusal(f"A {failed.name} job failed ({failed.error}), so nothing was scored")


def ask(project: Project, conversations: Sequence[LabelledConversation], effort: Effort) -> Iterator[ScoredQuestion]:
    for conversation in conversations:
        for question in conversation.questions:
            request = request_for(conversation, question, effort)
            started = time.perf_counter()
            found = search(project, request)
            milliseconds = (time.perf_counter() - started) * 1000
            if found.degraded:
                raise Refusal(f"Recall is degraded ({', '.join(found.degraded)}): `memoryhub doctor` can say why")
            yield ScoredQuestion(conversation.subject, question, cited_messages(found.memories), milliseconds)


def request_for(conversation: LabelledConversation, question: Question, effort: Effort) -> RecallRequest:
    asked = {"subject": conversation.subject, "query": question.query, "now": question.now}
    return RecallRequest.model_validate(asked | {"limit": DEPTH, "effort": effort})


def _has_worker() -> bool:
    try:
        return QueueName.BULK in live_queues()
    except RedisError:
        return False
