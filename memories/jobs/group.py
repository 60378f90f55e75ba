"""Running several small jobs of one subject as one, which commits once.

The followers share the first job's lease. Only jobs that have never started are grouped, so that after a failure or a
crash each runs alone, and a bad one fails by itself.
"""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from psycopg.types.json import Jsonb

from memories.jobs.lease import Lease
from memories.sql import fetch

_NEXT_IN_LINE = """
    SELECT id, observation_id FROM memories_job
    WHERE state = 'waiting' AND queue = %(queue)s AND project_id = %(project)s AND fairness_key = %(key)s
    AND id > %(after)s AND name = %(name)s AND args = %(args)s AND due_at <= %(now)s AND started_at IS NULL
    ORDER BY id LIMIT %(most)s
"""
_TAKE_ALONG = """
    UPDATE memories_job SET state = 'running', attempts = attempts + 1, once_key = NULL, lease_token = %(token)s,
        lease_until = statement_timestamp() + %(lease)s, started_at = %(now)s
    WHERE id = ANY(ARRAY(
        SELECT id FROM memories_job WHERE id = ANY(%(jobs)s::bigint[]) AND state = 'waiting' AND started_at IS NULL
        FOR UPDATE SKIP LOCKED
    ))
    RETURNING id
"""


def next_in_line(lease: Lease, most: int) -> dict[int, UUID]:
    """The subject's next jobs that differ from this one only in their observation: its id, by the job's."""
    job = lease.job
    if not lease.is_first_run:
        return {}
    place = {"queue": job.queue, "project": job.project_id, "key": job.fairness_key, "after": job.pk}
    alike = {"name": job.name, "args": Jsonb(job.args), "now": timezone.now(), "most": most}
    return dict(fetch(_NEXT_IN_LINE, place | alike))


def take_along(lease: Lease, jobs: list[int]) -> None:
    """Make followers of those that no other worker has taken meanwhile."""
    if jobs:
        held = {"token": lease.job.lease_token, "lease": timedelta(seconds=settings.JOB_LEASE_SECONDS)}
        lease.followers = sorted(pk for (pk,) in fetch(_TAKE_ALONG, {"jobs": jobs, "now": timezone.now(), **held}))
