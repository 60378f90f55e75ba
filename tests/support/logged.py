"""Recalls of known content and cost, put straight into the log."""

import uuid

from memories.history.records import load_records
from memories.models import QueueName, Subject
from retrieval.types import Recall, Recalled, RecallRequest
from retrieval.usage.log import Cost, log_recall
from tests.support.hub import run_jobs


def episodes(hub, *lines, subject="ada"):
    """Form these lines as episodes alone, and return their families in order."""
    hub.send(subject, messages=[{"role": "user", "content": line} for line in lines])
    run_jobs(QueueName.EPISODES)
    families = hub.subject(subject).families
    return [families.get(kind="episodic", current_revision__text=line) for line in lines]


def log(project, families=(), *, scores=None, cost=Cost(10), playground=False, **request):  # noqa: B008
    records = load_records(families)
    scored = zip(records, scores or [0.5] * len(records), strict=True)
    given = RecallRequest(**{"subject": "ada", "query": "what is new"} | request)
    subjects = list(Subject.objects.in_project(project).filter(name__in=given.subjects))
    memories = [
        Recalled(**vars(record), score=score, said_at=record.valid_from, disputed_by=[], doubted_by=None)
        for record, score in scored
    ]
    recall = Recall(uuid.uuid4(), memories, [], subjects=subjects)
    log_recall(project, given, recall, cost, playground=playground)
    return recall.recall_id
