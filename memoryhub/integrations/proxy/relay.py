"""Handing the upstream's reply to the caller, chunk by chunk where it streams."""

import json
from collections.abc import Iterator
from contextlib import suppress

from django.db import connection
from django.http import StreamingHttpResponse
from ninja.errors import HttpError

from memoryhub.integrations.proxy.answer import Answer
from memoryhub.integrations.proxy.turn import Turn
from memoryhub.integrations.proxy.upstream import ClientLeft, Upstream

ERROR_TYPE = "memoryhub_error"


def error_body(message: str) -> dict[str, object]:
    """In the shape that OpenAI's clients read."""
    return {"error": {"message": message, "type": ERROR_TYPE, "param": None, "code": None}, "detail": message}


def relay(upstream: Upstream, path: str, body: bytes | None = None, turn: Turn | None = None) -> StreamingHttpResponse:
    """Takes over `upstream`, which is closed with the response."""
    # Back to the pool: a model may take minutes.
    connection.close()
    head = upstream.send(path, body)
    whole = None if head.streams else b"".join(upstream.chunks())
    content = _Content(upstream, whole, turn if head.status == 200 else None)
    response = StreamingHttpResponse(content, status=head.status, headers=head.headers)
    response["Cache-Control"] = "no-cache"
    response["X-Accel-Buffering"] = "no"
    return response


class _Content:
    """The turn is stored after the caller has the answer but before the reply ends, so the next call can see it."""

    def __init__(self, upstream: Upstream, whole: bytes | None, turn: Turn | None) -> None:
        self._upstream = upstream
        self._whole = whole
        self._turn = turn
        self._answer = Answer()
        self._remembered = False

    def __iter__(self) -> Iterator[bytes]:
        if self._whole is None:
            yield from self._events()
        else:
            self._answer.read_completion(self._whole)
            yield self._whole
        self._upstream.close()
        self._remember()

    def close(self) -> None:
        """The server calls this however the reply ended. An answer that was cut short is kept as far as it got."""
        self._upstream.close()
        self._remember()
        if turn := self._turn:
            self._turn = None
            turn.report_use(self._answer)

    def _events(self) -> Iterator[bytes]:
        try:
            with suppress(ClientLeft):
                for chunk in self._upstream.chunks():
                    self._answer.read_events(chunk)
                    if self._answer.ended and not self._remembered:
                        # Clients stop reading at the end mark.
                        before, mark, after = chunk.rpartition(b"data:")
                        yield before
                        self._remember()
                        chunk = mark + after
                    yield chunk
        except HttpError as error:
            yield f"\n\ndata: {json.dumps(error_body(str(error)))}\n\n".encode()

    def _remember(self) -> None:
        if self._turn and not self._remembered:
            self._turn.remember(self._answer)
        self._remembered = True
