"""Claims the next job: round robin over projects, then over their subjects, so that none is starved."""

import uuid
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from memories.database.cluster import has_citus
from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.models import Job, JobState, Project, QueueName, Subject
from memories.sql import columns_of, fetch, instances

# Two of these at once on one subject would void each other's judgements, and run the models again.
JUDGING = [JobName.FACTS.value, JobName.LOCAL_FACTS.value, JobName.MAINTAIN.value, JobName.REDERIVE.value]

_DUE = """
    state = 'waiting' AND queue = %(queue)s AND due_at <= %(now)s AND name = ANY(%(names)s::varchar[])
    AND (name <> ALL(%(judging)s::varchar[]) OR fairness_key <> ALL(ARRAY(SELECT fairness_key FROM busy)))
    AND fairness_key <> ALL(%(passed_by)s::bigint[])
"""
_FIRST = "ORDER BY project_id, fairness_key, id LIMIT 1 FOR UPDATE SKIP LOCKED"
# A job that another worker is claiming at this moment is skipped, but does not make its subject busy yet.
# The row comparison suits only the index `job_waiting`. With equalities, stale statistics can choose another.
_OVERTAKES = """
    CASE WHEN job.name = ANY(%(judging)s::varchar[]) THEN job.id > (
        SELECT id FROM memories_job WHERE state = 'waiting' AND due_at <= %(now)s
        AND name = ANY(%(names)s::varchar[]) AND name = ANY(%(judging)s::varchar[])
        AND (queue, project_id, fairness_key) >= (job.queue, job.project_id, job.fairness_key)
        ORDER BY queue, project_id, fairness_key, id LIMIT 1
    ) END
"""
# Each choice is read only if those before it found nothing.
_CLAIM = f"""
    WITH busy AS (
        SELECT fairness_key FROM memories_job WHERE state = 'running' AND name = ANY(%(judging)s::varchar[])
    ), turn AS (
        SELECT next.id, coalesce((%(keys)s::bigint[])[array_position(%(projects)s::bigint[], next.id)], -1) AS last_key
        FROM (SELECT coalesce(
            (SELECT min(project_id) FROM memories_job WHERE {_DUE} AND project_id > %(after)s),
            (SELECT min(project_id) FROM memories_job WHERE {_DUE})
        ) AS id) next
    ), job AS (
        UPDATE memories_job SET state = 'running', attempts = attempts + 1, once_key = NULL, lease_token = %(token)s,
            lease_until = statement_timestamp() + %(lease)s, started_at = coalesce(started_at, %(now)s)
        WHERE id = coalesce(
            (
                SELECT id FROM memories_job WHERE {_DUE}
                AND project_id = (SELECT id FROM turn) AND fairness_key > (SELECT last_key FROM turn) {_FIRST}
            ),
            (SELECT id FROM memories_job WHERE {_DUE} AND project_id = (SELECT id FROM turn) {_FIRST}),
            (SELECT id FROM memories_job WHERE {_DUE} AND (SELECT id FROM turn) IS NOT NULL {_FIRST})
        )
        RETURNING *
    )
    SELECT {_OVERTAKES}, {columns_of(job=Job, project=Project)} {{more}} FROM job
    JOIN memories_project project ON project.id = job.project_id {{join}}
"""
# On a cluster the subject lies on another node, which may be down. `Lease.begin` reads it from there.
_CLAIM_ALONE = _CLAIM.format(more="", join="")
_CLAIM_WITH_SUBJECT = _CLAIM.format(
    more=f", {columns_of(subject=Subject)}", join="LEFT JOIN memories_subject subject ON subject.id = job.subject_id"
)


@dataclass
class RoundRobin:
    """The project, and each project's fairness key, that this worker served last in one queue."""

    project: int = 0
    fairness_keys: dict[int, int] = field(default_factory=dict)


_round_robins: defaultdict[QueueName, RoundRobin] = defaultdict(RoundRobin)


def claim(queue: QueueName, names: Collection[str], except_keys: Collection[int] = ()) -> Lease | None:
    """Lease the next due job of these names. Its attempt counts now, so that a job that kills workers fails."""
    served = _round_robins[queue]
    values = {
        "queue": queue.value,
        "names": list(map(str, names)),
        "judging": JUDGING,
        "passed_by": list(except_keys),
        "now": timezone.now(),
        "after": served.project,
        "projects": list(served.fairness_keys),
        "keys": list(served.fairness_keys.values()),
        "token": uuid.uuid4(),
        "lease": timedelta(seconds=settings.JOB_LEASE_SECONDS),
    }
    statement, models = (_CLAIM_ALONE, ()) if has_citus() else (_CLAIM_WITH_SUBJECT, (Subject,))
    if not (rows := fetch(statement, values)):
        return None
    overtakes, *columns = rows[0]
    job, job.project, *subject = instances(columns, Job, Project, *models)
    if any(subject):
        job.subject = subject[0]
    lease = Lease(job, is_first_run=job.started_at == values["now"])
    if overtakes:
        started_at = None if lease.is_first_run else job.started_at
        lease.row.update(state=JobState.WAITING, attempts=job.attempts - 1, lease_until=None, started_at=started_at)
        return claim(queue, names, [*except_keys, job.fairness_key])
    served.project, served.fairness_keys[job.project_id] = job.project_id, job.fairness_key
    return lease
