"""One call of the API: what is sent, when it is sent again, and how its outcome is read. No I/O happens here."""

import random
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx

from memoryhub_client.connection import API_PATH, Connection
from memoryhub_client.errors import ApiError, Unreachable
from memoryhub_client.wire import from_json, to_json, to_parameter

FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 60
POLL_SECONDS = 1
# After these the hub has done nothing, so any call may be sent again.
NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
NOT_DONE = (429, 503)
# A gateway lost the hub's answer.
MAYBE_DONE = (502, 504)

Outcome = httpx.Response | httpx.RequestError


@dataclass
class Call:
    method: str
    path: str
    # The type of the reply, by its status.
    replies: Mapping[int, Any]
    # In these two, None is a value that was not given.
    query: Mapping[str, object] = field(default_factory=dict)
    fields: Mapping[str, object] | None = None
    # A body that is sent as it is.
    body: Mapping[str, object] | None = None
    wait: float | None = None
    idempotency_key: str | None = None
    only_reads: bool = False

    _started: float = field(default_factory=time.monotonic, init=False)
    _failures: int = field(default=0, init=False)

    def request(self, connection: Connection) -> httpx.Request:
        wait = None if self.wait is None else round(self._wait_left, 3)
        query = _given({**self.query, "wait": wait})
        body = self.body if self.fields is None else _given(self.fields)
        headers = {"Authorization": f"Bearer {connection.api_key}", "Content-Type": "application/json"}
        if self.idempotency_key:
            headers["Idempotency-Key"] = self.idempotency_key
        return httpx.Request(
            self.method,
            f"{connection.base_url}{API_PATH}{self.path}",
            params={name: to_parameter(value) for name, value in query.items()},
            headers=httpx.Headers(headers | {"User-Agent": "memoryhub-client"}, encoding="utf-8"),
            # Half of a surrogate pair goes as its JSON escape, so that the hub can name the field that has it.
            content=None if body is None else to_json(body).encode(errors="backslashreplace"),
            extensions={"timeout": httpx.Timeout(connection.timeout, read=connection.timeout + (wait or 0)).as_dict()},
        )

    def pause_after(self, outcome: Outcome, connection: Connection) -> float | None:
        """The seconds after which to send it again. None if this outcome is final."""
        if isinstance(outcome, httpx.Response) and outcome.is_success:
            # A busy hub answers before the time is up.
            waits_on = self._wait_left > POLL_SECONDS and self.result(outcome, connection).status == "pending"
            return POLL_SECONDS if waits_on else None
        if self._failures >= connection.retries or not self._may_repeat(outcome):
            return None
        self._failures += 1
        asked = outcome.headers.get("Retry-After", "") if isinstance(outcome, httpx.Response) else ""
        backoff = FIRST_PAUSE_SECONDS * 2.0 ** (self._failures - 1) * random.uniform(0.75, 1.25)
        return min(int(asked) if asked.isdecimal() else backoff, LONGEST_PAUSE_SECONDS)

    def result(self, outcome: Outcome, connection: Connection) -> Any:
        if isinstance(outcome, httpx.RequestError):
            raise _no_hub(connection, type(outcome).__name__) from outcome
        try:
            data = outcome.json()
        except ValueError:
            data = None
        if not outcome.is_success:
            detail = data.get("detail") if isinstance(data, dict) else None
            raise ApiError(outcome.status_code, str(detail or outcome.reason_phrase))
        if not isinstance(data, dict) or outcome.status_code not in self.replies:
            raise _no_hub(connection, "the reply is another program's")
        return from_json(self.replies[outcome.status_code], data)

    @property
    def _wait_left(self) -> float:
        return max(0, (self.wait or 0) - (time.monotonic() - self._started))

    def _may_repeat(self, outcome: Outcome) -> bool:
        harmless = self.only_reads or bool(self.idempotency_key)
        if isinstance(outcome, httpx.Response):
            return outcome.status_code in NOT_DONE or (harmless and outcome.status_code in MAYBE_DONE)
        return harmless or isinstance(outcome, NOT_SENT)


def _given(values: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}


def _no_hub(connection: Connection, cause: str) -> Unreachable:
    url = httpx.URL(connection.base_url).copy_with(userinfo=b"")
    return Unreachable(f"No MemoryHub answers at {url} ({cause}): start it with `memoryhub up`, or set MEMORYHUB_URL.")
