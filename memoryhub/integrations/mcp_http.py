"""MCP over streamable HTTP, with no sessions, so that any web process can answer any request.

The tools are the client's. They call this process's own API with the caller's token, so its rules hold for them.
"""

import asyncio
from functools import cache
from typing import TYPE_CHECKING

import httpx
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection
from django.http import HttpRequest, HttpResponse
from ninja.errors import HttpError

from memories.models import SubjectToken
from memories.vocabulary import Permission
from memoryhub.api.access import admit_key_or_token
from memoryhub.api.errors import error_response
from memoryhub.integrations.calls import secret_of

if TYPE_CHECKING:
    from memoryhub_client.mcp.server import MemoryServer

# No connection is made to it. With https, it is not redirected under MEMORYHUB_HTTPS.
THIS_PROCESS = "https://localhost"
PROTOCOL_HEADERS = ("accept", "content-type", "mcp-")


def serve_mcp(request: HttpRequest) -> HttpResponse:
    try:
        _check_origin(request)
        token = admit_key_or_token(secret := secret_of(request), Permission.READ)
        if not isinstance(token, SubjectToken):
            raise HttpError(403, "MCP takes a subject token from POST /api/v1/tokens, which says whose memory it is")
        body = request.body
        # The tools run in another thread, which takes a connection of its own from the pool.
        connection.close()
        answer = asyncio.run(_exchange(_server_for(token, secret), request, body))
    except Exception as error:
        return error_response(request, error)
    return HttpResponse(answer.content, status=answer.status_code, headers=answer.headers)


def _check_origin(request: HttpRequest) -> None:
    """The protocol requires this of a server."""
    origin = request.headers.get("Origin")
    if origin and not (settings.CORS_ALLOW_ALL_ORIGINS or origin in settings.CORS_ALLOWED_ORIGINS):
        raise HttpError(403, "This origin is not in MEMORYHUB_CORS_ORIGINS")


@cache
def _own_application() -> WSGIHandler:
    return WSGIHandler()


def _server_for(token: SubjectToken, secret: str) -> "MemoryServer":
    # Imported on first use, which spares a hub that serves no MCP the SDK's memory.
    from memoryhub_client import MemoryHub
    from memoryhub_client.mcp.server import MemoryServer

    hub = MemoryHub(THIS_PROCESS, secret, retries=0, transport=httpx.WSGITransport(_own_application()))
    return MemoryServer(hub, token.subjects, writes=Permission.WRITE in token.permissions)


async def _exchange(server: "MemoryServer", request: HttpRequest, body: bytes) -> httpx.Response:
    """Pass the request through the SDK's ASGI application."""
    from mcp.server.transport_security import TransportSecuritySettings

    checked_already = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    application = server.streamable_http_app(
        json_response=True, stateless_http=True, transport_security=checked_already
    )
    headers = [
        (name.encode(), value.encode("latin-1"))
        for name, value in request.headers.items()
        if name.lower().startswith(PROTOCOL_HEADERS)
    ]
    async with server.session_manager.run(), httpx.AsyncClient(transport=httpx.ASGITransport(application)) as client:
        return await client.request(str(request.method), f"{THIS_PROCESS}/mcp", headers=headers, content=body)
