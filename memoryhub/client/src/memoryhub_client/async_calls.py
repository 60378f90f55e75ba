"""Sending calls. The module `sync_calls` is generated from `async_calls`."""

from asyncio import sleep
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any, Self

import httpx

from memoryhub_client.call import Call, Outcome
from memoryhub_client.connection import Connection


class AsyncCalls:
    def __init__(
        self,
        base_url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 30,
        retries: int = 3,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        """The address and the key or token come from MEMORYHUB_URL and MEMORYHUB_API_KEY, unless they are given."""
        self.connection = Connection.checked(base_url, api_key, timeout, retries)
        # With a transport of its own, a client ignores HTTP_PROXY, which would be handed the key.
        if transport is None and self.connection.is_local:
            transport = httpx.AsyncHTTPTransport()
        self._http = httpx.AsyncClient(transport=transport)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    async def _send(self, call: Call) -> Any:
        while True:
            try:
                outcome: Outcome = await self._http.send(call.request(self.connection))
            except httpx.RequestError as error:
                outcome = error
            pause = call.pause_after(outcome, self.connection)
            if pause is None:
                return call.result(outcome, self.connection)
            await sleep(pause)

    async def _items(self, call: Call) -> AsyncIterator[Any]:
        while True:
            page = await self._send(call)
            for item in page.items:
                yield item
            # A feed has no last page: at its end comes an empty one.
            if page.next is None or not page.items:
                return
            call = replace(call, query={**call.query, "cursor": page.next})
