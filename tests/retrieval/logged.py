"""Recalls of known content and cost, put straight into the log."""

import uuid

from memories.models import Lane
from memories.records import load_records
from retrieval.log import Cost, log_recall
from retrieval.types import Recall, Recalled, RecallRequest
from tests.hub import run_jobs


def episodes(hub, *lines, subject="ada"):
    """Form these lines as episodes alone, and return their families in order."""
    hub.send(subject, messages=[{"role": "user", "content": line} for line in lines])
    run_jobs(Lane.EPISODES)
    families = hub.subject(subject).families
    return [families.get(kind="episodic", current_revision__text=line) for line in lines]


def log(project, families=(), *, scores=None, cost=Cost(10), playground=False, **request):  # noqa: B008
    records = load_records(families)
    scored = zip(records, scores or [0.5] * len(records), strict=True)
    recall = Recall(uuid.uuid4(), [Recalled(**vars(r), score=score, disputed_by=[]) for r, score in scored], [])
    given = RecallRequest(**{"subject": "ada", "query": "what is new"} | request)
    log_recall(project, given, recall, cost, playground=playground)
    return recall.recall_id
