"""The write path after `ingest.observe`: episodes first, so that the words are recallable at once, then facts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings

from memories.errors import JobError, Outage
from memories.extraction.candidates import store_candidates
from memories.extraction.extractors import get_extractor
from memories.extraction.topics.screening import screen
from memories.inference.llm.client import Llm, get_llm
from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue, queue_for
from memories.models import Candidate, ObservationStatus, QueueName
from memories.resolution.relations.classifiers import get_classifier
from memories.resolution.resolve import resolve_candidates
from memories.vocabulary import Form, Kind

# Carrying out a chat command, and deleting excluded words. Both are passed in, since they lie in the layer above.
Obey = Callable[[Lease, Candidate], None]
DeleteExcluded = Callable[[Lease], None]


def form_facts(lease: Lease, obey: Obey, delete_excluded: DeleteExcluded) -> None:
    """The job that follows `episodes.store.form_episodes`."""
    with _local_facts_on_failure(lease):
        _form(lease, obey, delete_excluded, get_llm(lease.record_usage))
    observation = lease.observation
    with lease.finish():
        lease.finish_observation()
        if observation.form == Form.MESSAGES and observation.session:
            queue = queue_for(observation, QueueName.KNOWLEDGE)
            enqueue(JobName.SUMMARIZE, queue, lease.subject, args={"session": observation.session}, once=True)


def form_facts_locally(lease: Lease, obey: Obey, delete_excluded: DeleteExcluded) -> None:
    """The job that stands in while the LLM fails. The observation stays unfinished until the LLM has read it too."""
    _form(lease, obey, delete_excluded, None)
    with lease.finish():
        pass


def _form(lease: Lease, obey: Obey, delete_excluded: DeleteExcluded, llm: Llm | None) -> None:
    """A command acts on what was said before it, and so runs before any later statement is resolved."""
    observation = lease.observation
    # Stated facts have no episodes job to screen them, and what is read again may be older than the policy.
    is_unread = observation.form == Form.FACTS and not observation.candidates.filter(kind=Kind.SEMANTIC).exists()
    if is_unread or observation.status == ObservationStatus.DONE:
        screen(lease)
        delete_excluded(lease)
    store_candidates(lease, get_extractor(llm, lease.policy))
    delete_excluded(lease)
    classifier = get_classifier(llm)
    candidates = observation.candidates
    for command in candidates.waiting_commands():
        resolve_candidates(lease, candidates.undecided_facts().filter(part__lt=command.part), classifier)
        obey(lease, command)
    resolve_candidates(lease, candidates.undecided_facts(), classifier)


@contextmanager
def _local_facts_on_failure(lease: Lease) -> Iterator[None]:
    try:
        yield
    except (JobError, Outage):
        if settings.LLM_BASE_URL and not lease.job.args.get("fell_back"):
            unread = {"resume_at": lease.job.args.get("resume_at", [])} | lease.guidance
            with lease.step(fell_back=True):
                enqueue(JobName.LOCAL_FACTS, QueueName(lease.job.queue), lease.observation, args=unread)
        raise
