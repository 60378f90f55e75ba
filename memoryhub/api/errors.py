"""Every failure as `{"detail": ...}`, naming the field and the cause and never echoing the input."""

import json
import logging
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.parser import Parser

from memories.errors import Blocked, Conflict, Forbidden, Invalid, NotFound, Outage, Refusal
from memories.inputs import MAX_BODY_BYTES, invalid_at
from memoryhub.api.access import RateLimited
from memoryhub.middleware import database_unavailable

logger = logging.getLogger(__name__)

STATUSES: dict[type[Refusal], int] = {Invalid: 422, NotFound: 404, Conflict: 409, Blocked: 403, Forbidden: 403}
MAX_PROBLEMS = 5


class StrictParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return json.loads(request.body, parse_constant=refuse_constant)


def refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def error_response(request: HttpRequest, error: Exception) -> HttpResponse:
    if isinstance(error, OperationalError | InterfaceError):
        return database_unavailable(error)
    status, detail = explain_error(error)
    response = JsonResponse({"detail": detail}, status=status)
    if isinstance(error, RateLimited):
        response["Retry-After"] = error.retry_after
    elif status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def explain_error(error: Exception) -> tuple[int, str]:
    # Ninja wraps whatever reading the body raised in a bare 400.
    cause = error.__cause__ if isinstance(error, HttpError) and error.status_code == 400 else None
    match cause or error:
        case RequestDataTooBig():
            return 413, f"The body is over the limit of {MAX_BODY_BYTES // 2**20} MiB"
        case RecursionError() if cause:
            return 400, "The body is nested too deeply"
        case ValueError() if cause:
            return 400, f"The body is not valid JSON: {cause}"
        case AuthenticationError():
            return 401, "Send an API key or a token in the Authorization header"
        case HttpError(status_code=status):
            return status, str(error)
        case ValidationError(errors=problems):
            return 422, "; ".join(dict.fromkeys(map(_problem, problems[:MAX_PROBLEMS])))
        case Refusal():
            return next((code for kind, code in STATUSES.items() if isinstance(error, kind)), 400), str(error)
        case Outage():
            return 503, str(error)
    logger.error("A request failed", exc_info=error)
    return 500, "Internal error"


def handle_errors(api: NinjaAPI) -> None:
    for kind in (Exception, HttpError, ValidationError):
        api.add_exception_handler(kind, error_response)  # type: ignore[arg-type]


def _problem(problem: Mapping[str, Any]) -> str:
    place, *path = problem["loc"]
    # A path into a body, or into a parameter's JSON, starts with the name of the view's argument.
    return str(invalid_at(path[1:] if place == "body" or len(path) > 1 else path, problem["msg"], place))


def with_json_405(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    @wraps(view)
    def answer(request: HttpRequest, **arguments: object) -> HttpResponseBase:
        response = view(request, **arguments)
        if not isinstance(response, HttpResponseNotAllowed):
            return response
        allowed = response["Allow"]
        return JsonResponse({"detail": f"This route takes {allowed}"}, status=405, headers={"Allow": allowed})

    return answer


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponse:
    return error_response(request, NotFound("No such route, or the id in it is not a UUID"))
