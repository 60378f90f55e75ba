"""One call to the upstream, which can be abandoned at any moment.

A thread blocked on a socket cannot be interrupted, so the calls run as tasks on one event loop and the request's
thread waits on a queue. It is then free to notice that its client has left while the upstream is silent.
"""

import asyncio
import queue
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx
from django.conf import settings
from ninja.errors import HttpError

from memoryhub.integrations.proxy.body import Payload
from memoryhub.integrations.proxy.providers import Address
from memoryhub.waiting import slots

CONNECT_SECONDS = 10
WATCH_SECONDS = 0.2
# The starts of the names of the reply's headers that reach the caller.
PASSED_HEADERS = (
    "content-type",
    "retry-after",
    "x-should-retry",
    "x-request-id",
    "request-id",
    "x-ratelimit-",
    "anthropic-ratelimit-",
    "openai-processing-ms",
)


class ClientLeft(Exception):
    pass


@dataclass(frozen=True)
class Head:
    status: int
    headers: dict[str, str]

    @property
    def streams(self) -> bool:
        return self.headers.get("content-type", "").startswith("text/event-stream")


class Upstream:
    """One upstream call. It holds one of the process's `PROXY_STREAMS` slots until it is closed."""

    def __init__(self, client_left: Callable[[], bool]) -> None:
        if not slots.acquire(blocking=False):
            raise HttpError(429, f"Over the limit of {settings.PROXY_STREAMS} open upstream calls a web process")
        self._undo: list[Callable[[], object]] = [slots.release]
        self._client_left = client_left
        self._arrivals: queue.SimpleQueue[Head | bytes | Exception | None] = queue.SimpleQueue()

    def send(self, address: Address, body: Payload | None = None) -> Head:
        """Send the request and wait for the response's head."""
        loop, client = _connections()
        self._undo.append(asyncio.run_coroutine_threadsafe(self._fetch(client, address, body), loop).cancel)
        head = self._next()
        assert isinstance(head, Head)
        return head

    def chunks(self) -> Iterator[bytes]:
        while isinstance(chunk := self._next(), bytes):
            yield chunk

    def close(self) -> None:
        while self._undo:
            self._undo.pop()()

    def _next(self) -> Head | bytes | None:
        while True:
            try:
                arrival = self._arrivals.get(timeout=WATCH_SECONDS)
            except queue.Empty:
                if self._client_left():
                    raise ClientLeft from None
                continue
            if isinstance(arrival, httpx.TimeoutException):
                raise HttpError(504, "The upstream did not answer in time")
            if isinstance(arrival, Exception):
                raise HttpError(502, f"The call to the upstream failed ({type(arrival).__name__})")
            return arrival

    async def _fetch(self, client: httpx.AsyncClient, address: Address, body: Payload | None) -> None:
        headers = {"Accept-Encoding": "identity", "Content-Type": "application/json", **address.headers}
        # With its length, since some servers refuse a body in chunks.
        headers |= {"Content-Length": str(body.size)} if body else {}
        method, content = ("POST", _in_turn(body.blocks)) if body else ("GET", None)
        timeout = httpx.Timeout(settings.UPSTREAM_TIMEOUT, connect=CONNECT_SECONDS)
        try:
            async with client.stream(
                method, address.url, content=content, headers=headers, timeout=timeout
            ) as response:
                passed = {name: value for name, value in response.headers.items() if name.startswith(PASSED_HEADERS)}
                self._arrivals.put(Head(response.status_code, passed))
                async for chunk in response.aiter_bytes():
                    self._arrivals.put(chunk)
        except Exception as error:
            self._arrivals.put(error)
        else:
            self._arrivals.put(None)


async def _in_turn(blocks: Iterator[bytes]) -> AsyncIterator[bytes]:
    for block in blocks:
        yield block


_first_use = threading.Lock()


def _connections() -> tuple[asyncio.AbstractEventLoop, httpx.AsyncClient]:
    with _first_use:
        return _start_loop()


@cache
def _start_loop() -> tuple[asyncio.AbstractEventLoop, httpx.AsyncClient]:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="upstream", daemon=True).start()
    # The client is shared by every project, so it must keep no cookie.
    jar = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    return loop, httpx.AsyncClient(limits=httpx.Limits(max_connections=None), cookies=jar)
