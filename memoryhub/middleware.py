"""What every request passes through."""

import logging
import re
import secrets
import threading
import time
from collections.abc import Callable

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.urls import resolve

from memoryhub.ops.logs import request_id

Handler = Callable[[HttpRequest], HttpResponseBase]

CALLERS_REQUEST_ID = re.compile(r"[0-9a-fA-F-]{16,64}")
PROBES = ("/healthz", "/readyz")

logger = logging.getLogger("memoryhub.request")


class RequestLog:
    """Give the request an id and log one line: the route's pattern, since a path or a query may name a subject."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        given = request.META.get("HTTP_X_REQUEST_ID", "")
        token = request_id.set(given if CALLERS_REQUEST_ID.fullmatch(given) else secrets.token_hex(8))
        started = time.perf_counter()
        try:
            response = self.get_response(request)
            # The proxy passes its upstream's on.
            response.headers.setdefault("X-Request-ID", request_id.get())
            if request.path_info in PROBES:
                response._has_been_logged = True  # type: ignore[attr-defined]  # "not ready" is no error
                return response
            fields = {
                "method": request.method,
                "route": request.resolver_match.route if request.resolver_match else None,
                "status": response.status_code,
                "ms": round((time.perf_counter() - started) * 1000, 1),
            }
            logger.info("request", extra={"fields": fields})
            return response
        finally:
            request_id.reset(token)

    def process_exception(self, request: HttpRequest, error: Exception) -> JsonResponse | None:
        return database_unavailable(error) if isinstance(error, OperationalError | InterfaceError) else None


class ApiShortcut:
    """Call an API view directly. The middleware below this one serves browsers: sessions, CSRF, locale, CSP."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith(settings.API_PATHS):
            return self.get_response(request)
        match = request.resolver_match = resolve(request.path_info)
        try:
            response: HttpResponseBase = match.func(request, *match.args, **match.kwargs)
        except (OperationalError, InterfaceError) as error:
            return database_unavailable(error)
        return response


def database_unavailable(error: Exception) -> JsonResponse:
    logger.warning("PostgreSQL is unavailable: %s", error.__cause__ or error)
    # The pool would find its dead connections one by one, with a pause after each, and fail requests meanwhile.
    if pool := connection.pool:  # type: ignore[attr-defined]
        # In the background, since a frozen server takes seconds over each.
        threading.Thread(target=pool.check, daemon=True).start()
    response = JsonResponse({"detail": "The database is unavailable. Try again shortly."}, status=503)
    response.headers["Retry-After"] = "2"
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response
