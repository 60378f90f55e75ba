"""Notices a PostgreSQL that has stopped answering without closing its connections.

No server-side timeout fires in a frozen server, its kernel still acknowledges every packet, and a fixed limit here
would cut off statements that are merely long. So after a silence, a second connection asks whether the server works.
"""

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout
from psycopg.rows import TupleRow

SILENCE_SECONDS = 3.0
CONNECT_SECONDS = 4

Result = TypeVar("Result")

# One probe at a time, so that many slow statements do not use up the server's connections.
_probing = threading.Lock()
_probe_unanswered_at = 0.0
_IS_IDLE = "SELECT 1 FROM pg_stat_activity WHERE pid = %s AND starts_with(state, 'idle')"


class NoAnswer(psycopg.OperationalError):
    """The connection was closed, since the server has stopped answering."""


class WatchedConnection(psycopg.Connection[TupleRow]):
    """Waits for a statement of any length, but for a frozen server only `SILENCE_SECONDS + CONNECT_SECONDS`."""

    def wait(self, gen: PQGen[Result], *args: Any, **options: Any) -> Result:
        return super().wait(_watched(self, gen, self._is_being_served), *args, **options)

    def _is_being_served(self, silent_since: float) -> bool:
        global _probe_unanswered_at
        with _probing:
            if _probe_unanswered_at > silent_since:
                return False
            try:
                with Probe.connect(
                    self.info.dsn, password=self.info.password, connect_timeout=CONNECT_SECONDS, autocommit=True
                ) as probe:
                    # A session that is idle while we wait for it is frozen on its own. No session has a pooler's id.
                    return not probe.execute(_IS_IDLE, [self.info.backend_pid]).rowcount
            except (ConnectionTimeout, NoAnswer):
                _probe_unanswered_at = time.monotonic()
                return False
            except psycopg.Error:
                return True  # A refusal, such as "too many clients", is an answer too.


class Probe(psycopg.Connection[TupleRow]):
    """Gives up after one silence: a pooler in front of a frozen server still accepts connections."""

    def wait(self, gen: PQGen[Result], *args: Any, **options: Any) -> Result:
        return super().wait(_watched(self, gen, lambda silent_since: False), *args, **options)


def _watched(
    connection: psycopg.Connection[TupleRow], steps: PQGen[Result], keep_waiting: Callable[[float], bool]
) -> PQGen[Result]:
    """Pass on psycopg's steps. It sends a false value for each tenth of a second in which the socket was not ready."""
    silent_since, given_up = time.monotonic(), False
    try:
        wanted = next(steps)
        while True:
            if ready := (yield wanted):
                silent_since, given_up = time.monotonic(), False
            elif given_up:
                # Only now, since the answer may have come while the probe ran.
                connection.pgconn.finish()
                raise NoAnswer("the server has stopped answering")
            elif time.monotonic() - silent_since > SILENCE_SECONDS:
                given_up = not keep_waiting(silent_since)
                silent_since = time.monotonic()
            wanted = steps.send(ready)
    except StopIteration as end:
        result: Result = end.value
        return result
