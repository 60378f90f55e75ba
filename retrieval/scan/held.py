"""The sketches that this process holds. Each recall asks PostgreSQL which segments are current."""

import time
from functools import cache
from threading import Lock, Thread

from django.db import DEFAULT_DB_ALIAS

from memories.sql import fetch
from retrieval.models import Segment
from retrieval.scan.sketch import Sketch

# Beside the sketch that was used last, whatever its size.
MAX_BYTES = 64 * 1024**2
# This also bounds how long the bits of a deleted memory stay here, unused.
IDLE_SECONDS = 60
CHECK_SECONDS = 5

_CURRENT = "SELECT id FROM retrieval_segment WHERE subject_id = %(subject)s AND model = %(model)s"
_COLUMNS = [field.attname for field in Segment._meta.concrete_fields]
_LOAD = f"""
    SELECT {", ".join(f'"{column}"' for column in _COLUMNS)} FROM retrieval_segment
    WHERE subject_id = %(subject)s AND model = %(model)s ORDER BY after_id
"""

# By subject, with when each was used; the latest is last.
_held: dict[int, tuple[Sketch, float]] = {}
_changing, _loading = Lock(), Lock()


def sketch_of(subject_id: int, model: str) -> Sketch | None:
    """None for a subject without segments."""
    values = {"subject": subject_id, "model": model}
    current = {pk for (pk,) in fetch(_CURRENT, values)}
    sketch = _held_with(subject_id, current)
    if sketch or not current:
        return sketch
    # One at a time, so that recalls which arrive together read it once.
    with _loading:
        if not (sketch := _held_with(subject_id, current)) and (rows := fetch(_LOAD, values)):
            _hold(subject_id, sketch := Sketch([Segment.from_db(DEFAULT_DB_ALIAS, _COLUMNS, row) for row in rows]))
    return sketch


def _held_with(subject_id: int, segment_ids: set[object]) -> Sketch | None:
    with _changing:
        sketch, _ = _held.pop(subject_id, (None, 0))
        if sketch is None or sketch.first_rows.keys() != segment_ids:
            return None
        _held[subject_id] = sketch, time.monotonic()
        return sketch


def _hold(subject_id: int, sketch: Sketch) -> None:
    with _changing:
        _start_expiring()
        while _held and sketch.size_in_bytes + sum(one.size_in_bytes for one, _ in _held.values()) > MAX_BYTES:
            del _held[next(iter(_held))]
        _held[subject_id] = sketch, time.monotonic()


def drop_idle() -> None:
    with _changing:
        for subject_id in [pk for pk, (_, used) in _held.items() if time.monotonic() - used > IDLE_SECONDS]:
            del _held[subject_id]


@cache
def _start_expiring() -> None:
    def expire() -> None:
        while True:
            time.sleep(CHECK_SECONDS)
            drop_idle()

    Thread(target=expire, name="sketches", daemon=True).start()
