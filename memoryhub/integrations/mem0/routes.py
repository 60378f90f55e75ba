from collections.abc import Callable
from typing import Any, cast

from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path, re_path
from ninja.errors import HttpError

from memories.errors import Invalid, NotFound
from memories.keys import find_key
from memories.vocabulary import Permission
from memoryhub.api.access import ApiRequest, admit
from memoryhub.api.errors import error_response
from memoryhub.api.replies import reply
from memoryhub.integrations.calls import secret_of
from memoryhub.integrations.mem0 import deleting, reading, writing

READ, WRITE, ERASE = Permission.READ, Permission.WRITE, Permission.ERASE
# The client pings before anything else, whatever its key may do.
ANY = None


def _route(pattern: str, **actions: tuple[Permission | None, Callable[..., object]]) -> URLPattern:
    def view(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            if request.method not in actions:
                raise HttpError(405, f"This route takes {', '.join(actions)}")
            permission, action = actions[request.method]
            secret = secret_of(request)
            cast(ApiRequest, request).auth = admit(secret, permission or _any_permission(secret))
            return reply(action(request, **arguments))
        except Invalid as error:
            return error_response(request, HttpError(400, str(error)))
        except Exception as error:
            return error_response(request, error)

    return path(pattern, view)


def _any_permission(secret: str) -> Permission:
    key = find_key(secret)
    return Permission(key.permissions[0]) if key and key.permissions else READ


def _unsupported(request: HttpRequest) -> HttpResponse:
    return error_response(request, NotFound("No such memory, or a mem0 route that MemoryHub does not support"))


ROUTES = [
    _route("v1/ping/", GET=(ANY, reading.ping)),
    _route("v3/memories/add/", POST=(WRITE, writing.add)),
    _route("v1/event/<uuid:id>/", GET=(READ, writing.event)),
    _route("v3/memories/search/", POST=(READ, reading.search)),
    _route("v3/memories/", POST=(READ, reading.get_all)),
    _route("v1/memories/", DELETE=(ERASE, deleting.delete_all)),
    _route(
        "v1/memories/<uuid:id>/", GET=(READ, reading.get), PUT=(WRITE, writing.update), DELETE=(ERASE, deleting.delete)
    ),
    _route("v1/memories/<uuid:id>/history/", GET=(READ, reading.history)),
    _route("v1/batch/", PUT=(WRITE, writing.batch_update), DELETE=(ERASE, deleting.batch_delete)),
    _route("v1/entities/", GET=(READ, reading.entities)),
    _route("v2/entities/<str:kind>/<path:name>/", DELETE=(ERASE, deleting.delete_entity)),
    _route("v1/feedback/", POST=(READ, writing.feedback)),
]
FALLBACK = re_path(r"^v[123]/", _unsupported)
