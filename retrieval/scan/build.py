"""Builds a large subject's segments, in a job that recalls ask for. A write does nothing for them.

Entries are written under their subject's lock, so none appears later within the ids that a segment covers.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from django.db import DatabaseError, transaction

from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.queue import enqueue
from memories.models import QueueName, Subject, Vector
from memories.search.active_model import active_name
from memories.search.scan import ENTRY_COLUMNS, Ids, array_text, ids_from, scan_result
from memories.sql import fetch, fetch_for
from memories.vocabulary import Kind
from retrieval.models import Postings, Segment
from retrieval.scan.sketch import pack_segment

Range = tuple[int, int]

# In vectors: from here two stages are the quicker. A subject keeps its segments until it has shrunk to half of this.
LARGE = 8000
# In entries. A segment's rows are numbered in 16 bits.
SEGMENT_SIZE = 8192
# Fewer entries than this outside the segments are simply all scanned.
SMALLEST_TAIL = 512
NO_END = 2**63 - 1

_BETWEEN = """
    SELECT string_agg(int8send(id), '' ORDER BY id) FROM (
        SELECT id FROM unnest(%(afters)s::bigint[], %(lasts)s::bigint[]) AS gap(after_id, last_id), LATERAL (
            SELECT id FROM memories_entry WHERE subject_id = %(subject)s AND id > after_id AND id <= last_id
            ORDER BY subject_id, id LIMIT %(limit)s
        ) entry LIMIT %(limit)s
    ) found
"""
# One statement, so that the entries and the vectors agree.
_CONTENT = f"""
    SELECT * FROM (
        SELECT {ENTRY_COLUMNS}, array_agg(kind)
        FROM (SELECT * FROM memories_entry WHERE id = ANY(%(among)s::bigint[]) ORDER BY id) entry
    ) entries, (
        SELECT string_agg(int8send(entry_id), ''), string_agg(substring(halfvec_send(embedding) FROM 5), '')
        FROM memories_vector WHERE entry_id = ANY(%(among)s::bigint[]) AND model = %(model)s
    ) vectors
"""
_OUTDATED = """
    SELECT id FROM retrieval_segment segment WHERE subject_id = %(subject)s AND NOT (
        SELECT count(*) = segment.size AND segment.speakers <@ array_agg(DISTINCT speaker) FROM memories_entry
        WHERE subject_id = %(subject)s AND id > segment.after_id AND id <= segment.last_id
    )
"""


def ask_for_segments(subject: Subject) -> None:
    # A read-only database still answers recalls.
    with suppress(DatabaseError), transaction.atomic():
        enqueue(JobName.SEGMENT, QueueName.BULK, subject, once=True)


def build_segments(lease: Lease) -> None:
    subject, model = lease.subject, active_name()
    segments = Segment.objects.filter(subject=subject).only("after_id", "last_id", "size").order_by("after_id")
    if not lease.job.args:
        drop_outdated_segments(subject)
        is_large = Vector.objects.filter(subject=subject, model=model).count() >= LARGE // 2
        with lease.step(is_large=is_large):
            (segments.exclude(model=model) if is_large else segments).delete()
    while lease.job.args["is_large"] and (piece := _next_piece(subject.pk, list(segments.filter(model=model)))):
        _build(lease, model, *piece)
        lease.yield_to_others()
    with lease.finish():
        pass


def drop_outdated_segments(subject: Subject) -> None:
    """Delete the segments that have lost an entry or a speaker, and with them all that they hold of those."""
    if outdated := [pk for (pk,) in fetch(_OUTDATED, {"subject": subject.pk})]:
        Segment.objects.filter(subject=subject, pk__in=outdated).only("pk").delete()


def gaps_in(ranges: Sequence[Range]) -> list[Range]:
    """The ids that these ascending ranges leave out. A range runs from after its first id up to its second."""
    gaps = zip([0, *(last for _, last in ranges)], [*(after for after, _ in ranges), NO_END], strict=True)
    return [(after, last) for after, last in gaps if after < last]


def entries_between(subject_id: int, ranges: Sequence[Range], limit: int) -> Ids:
    afters, lasts = map(array_text, zip(*ranges, strict=True))
    return ids_from(fetch(_BETWEEN, {"subject": subject_id, "afters": afters, "lasts": lasts, "limit": limit})[0][0])


def _next_piece(subject_id: int, segments: Sequence[Segment]) -> tuple[Range, Ids] | None:
    """The range and the entries of a segment that is missing."""
    *holes, tail = gaps_in([(segment.after_id, segment.last_id) for segment in segments])
    for after, last in holes:
        if len(ids := entries_between(subject_id, [(after, last)], SEGMENT_SIZE)):
            return (after, last if len(ids) < SEGMENT_SIZE else int(ids[-1])), ids
    if len(entries_between(subject_id, [tail], SMALLEST_TAIL)) < SMALLEST_TAIL:
        return None
    after = segments[-1].after_id if segments and segments[-1].size < SEGMENT_SIZE else tail[0]
    ids = entries_between(subject_id, [(after, NO_END)], SEGMENT_SIZE)
    return ((after, int(ids[-1])), ids) if len(ids) else None


def _build(lease: Lease, model: str, covered: Range, ids: Ids) -> None:
    subject = lease.subject
    values = {"among": array_text(ids.tolist()), "model": model}
    ((*columns, kinds, packed_ids, halves),) = fetch_for([subject.pk], _CONTENT, values)
    if not kinds:
        return  # all removed since they were listed
    vector_ids = ids_from(packed_ids)
    vectors = np.frombuffer(halves, ">f2").reshape(len(vector_ids), -1) if halves else np.zeros((0, 1))
    segment, postings = pack_segment(
        scan_result(*columns), list(map(Kind, kinds)), vector_ids, vectors.astype(np.float32)
    )
    segment.subject, segment.model, (segment.after_id, segment.last_id) = subject, model, covered
    # The step fails if anything of the subject's was deleted meanwhile.
    with lease.step():
        overlapped = Segment.objects.filter(subject=subject, after_id__lt=covered[1], last_id__gt=covered[0])
        overlapped.only("pk").delete()
        segment.save(force_insert=True)
        Postings.objects.bulk_create(
            Postings(subject=subject, segment=segment, bucket=bucket, packed=packed)
            for bucket, packed in postings.items()
        )
