"""Handing the upstream's reply to the caller, chunk by chunk where it streams."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from django.db import connection
from django.http import StreamingHttpResponse
from ninja.errors import HttpError

from memoryhub.integrations.proxy.apis.base import ModelApi
from memoryhub.integrations.proxy.body import Payload
from memoryhub.integrations.proxy.providers import Address
from memoryhub.integrations.proxy.turn import ProxiedTurn
from memoryhub.integrations.proxy.upstream import ClientLeft, Head, Upstream


@dataclass(frozen=True)
class Reply:
    head: Head
    # None where it streams.
    whole: bytes | None


def call(upstream: Upstream, address: Address, body: Payload | None = None) -> Reply:
    # Back to the pool: a model may take minutes.
    connection.close()
    head = upstream.send(address, body)
    return Reply(head, None if head.streams else b"".join(upstream.chunks()))


def relay(
    upstream: Upstream, reply: Reply, api: ModelApi | None = None, turn: ProxiedTurn | None = None
) -> StreamingHttpResponse:
    """Takes over `upstream`, which is closed with the response."""
    content = _Content(upstream, reply.whole, api, turn if reply.head.status == 200 else None)
    response = StreamingHttpResponse(content, status=reply.head.status, headers=reply.head.headers)
    response["Cache-Control"] = "no-cache"
    response["X-Accel-Buffering"] = "no"
    return response


class _Content:
    """The turn is stored after the caller has the answer but before the reply ends, so the next call can see it."""

    def __init__(self, upstream: Upstream, whole: bytes | None, api: ModelApi | None, turn: ProxiedTurn | None) -> None:
        self._upstream = upstream
        self._whole = whole
        self._api = api
        self._turn = turn
        self._answer = api.new_answer() if api and turn else None
        self._remembered = False

    def __iter__(self) -> Iterator[bytes]:
        if self._whole is None:
            yield from self._events()
        else:
            if self._answer:
                self._answer.read(self._whole)
            yield self._whole
        self._upstream.close()
        self._remember()

    def close(self) -> None:
        """The server calls this however the reply ended. An answer that was cut short is kept as far as it got."""
        self._upstream.close()
        self._remember()
        if (turn := self._turn) and self._answer:
            self._turn = None
            turn.report_use(self._answer)

    def _events(self) -> Iterator[bytes]:
        try:
            with suppress(ClientLeft):
                for chunk in self._upstream.chunks():
                    if self._answer and (end := self._answer.read_events(chunk)) is not None:
                        # Clients stop reading at the last event.
                        yield chunk[:end]
                        self._remember()
                        chunk = chunk[end:]
                    yield chunk
        except HttpError as error:
            if self._api is None:
                raise
            yield f"\n\n{self._api.error_event(error)}\n\n".encode()

    def _remember(self) -> None:
        if self._turn and self._answer and not self._remembered:
            self._turn.remember(self._answer)
        self._remembered = True
