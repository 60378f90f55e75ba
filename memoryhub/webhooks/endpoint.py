"""Posting to a webhook's URL: straight to an address that was checked, with no proxy and no redirect."""

import asyncio
import time
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import cache
from ssl import SSLContext

import httpx

from memoryhub.webhooks.addresses import Address, Unreachable, allowed_addresses

# For the whole exchange, since an answer that trickles in would outlast any limit on one read.
TIMEOUT_SECONDS = 15
CONNECT_SECONDS = 5
# The answer is read only so that its connection can be used again.
MAX_READ_BYTES = 64 * 1024


@dataclass(frozen=True)
class Outcome:
    """With no `error`, the message was taken."""

    status_code: int | None = None
    error: str = ""
    retry_after: int = 0
    milliseconds: int = 0


class Endpoint:
    """Looks its host up once, and keeps its connection until it is closed."""

    def __init__(self, url: str) -> None:
        self._url = httpx.URL(url)
        self._addresses: list[Address] = []
        self._runner = asyncio.Runner()
        self._transport = httpx.AsyncHTTPTransport(verify=_trusted())

    def post(self, body: bytes, headers: dict[str, str]) -> Outcome:
        started = time.monotonic()
        try:
            self._addresses = self._addresses or allowed_addresses(self._url)
            outcome = self._runner.run(asyncio.wait_for(self._post_to_any(body, headers), TIMEOUT_SECONDS))
        except Unreachable as error:
            outcome = Outcome(error=str(error))
        except TimeoutError:
            outcome = Outcome(error=f"No answer came within {TIMEOUT_SECONDS} seconds.")
        except (httpx.TransportError, OSError) as error:
            cause = "untrusted certificate" if "CERTIFICATE_VERIFY_FAILED" in str(error) else type(error).__name__
            outcome = Outcome(error=f"The connection failed ({cause}).")
        return replace(outcome, milliseconds=round((time.monotonic() - started) * 1000))

    def close(self) -> None:
        with self._runner:
            self._runner.run(self._transport.aclose())

    async def _post_to_any(self, body: bytes, headers: dict[str, str]) -> Outcome:
        while True:
            try:
                return await self._post(self._addresses[0], body, headers)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                del self._addresses[0]
                if not self._addresses:
                    raise

    async def _post(self, address: Address, body: bytes, headers: dict[str, str]) -> Outcome:
        own = {"Host": self._url.netloc.decode(), "Content-Type": "application/json", "User-Agent": "MemoryHub"}
        # The certificate must be for the name, although the address is what is connected to.
        extensions = {"sni_hostname": self._url.raw_host.decode(), "timeout": {"connect": CONNECT_SECONDS}}
        url = self._url.copy_with(host=str(address))
        request = httpx.Request("POST", url, content=body, headers=own | headers, extensions=extensions)
        async with aclosing(await self._transport.handle_async_request(request)) as response:
            async for _ in response.aiter_raw():
                if response.num_bytes_downloaded > MAX_READ_BYTES:
                    break
        if response.is_success:
            return Outcome(response.status_code)
        wait = response.headers.get("Retry-After", "")[:9]
        error = "A redirect is not followed." if response.is_redirect else f"It answered {response.status_code}."
        return Outcome(response.status_code, error, int(wait) if wait.isdecimal() else 0)


@cache
def _trusted() -> SSLContext:
    return httpx.create_ssl_context()
