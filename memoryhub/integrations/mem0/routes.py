import re
from collections.abc import Callable
from typing import Any, cast

from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path, re_path
from ninja.errors import HttpError

from memories.errors import Invalid, NotFound
from memories.vocabulary import Permission
from memoryhub.api.access import ApiRequest, admit
from memoryhub.api.errors import error_response
from memoryhub.api.replies import reply
from memoryhub.integrations.calls import secret_of
from memoryhub.integrations.mem0 import deleting, entities, events, project, reading, writing

READ, WRITE, ERASE, CONFIGURE = Permission.READ, Permission.WRITE, Permission.ERASE, Permission.CONFIGURE
# The client pings before anything else, whatever its key may do.
ANY = None
# The first steps of mem0's paths, whether we serve them or not.
MEM0_PATH = re.compile(
    r"/v[123]/(agents|apps|batch|entities|events?|exports|feedback|memories|ping|profiles|runs|stats|summary|users)(/|$)"
)
NOT_MEM0 = "No such route. MemoryHub's API is under /api/v1, and its proxies under /openai/v1 and /anthropic/v1"


def _route(pattern: str, **actions: tuple[Permission | None, Callable[..., object]]) -> URLPattern:
    def view(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            if request.method not in actions:
                raise HttpError(405, f"This route takes {', '.join(actions)}")
            permission, action = actions[request.method]
            cast(ApiRequest, request).auth = admit(secret_of(request), permission)
            return reply(action(request, **arguments))
        except Invalid as error:
            return error_response(request, HttpError(400, str(error)))
        except Exception as error:
            return error_response(request, error)

    return path(pattern, view)


def _unsupported(request: HttpRequest) -> HttpResponse:
    """Other APIs also begin with /v1/, and whoever left out a prefix is not helped by a word about mem0."""
    if not MEM0_PATH.match(request.path_info):
        cause = NOT_MEM0
    elif not request.path_info.endswith("/"):
        cause = "No such route: mem0's routes end with a slash"
    else:
        cause = "The id is not one of MemoryHub's, or this is a mem0 route that MemoryHub does not support"
    return error_response(request, NotFound(cause))


ROUTES = [
    _route("v1/ping/", GET=(ANY, reading.ping)),
    _route("v3/memories/add/", POST=(WRITE, writing.add)),
    _route("v1/event/<uuid:id>/", GET=(READ, events.event)),
    _route("v1/events/", GET=(READ, events.events)),
    _route("v3/memories/search/", POST=(READ, reading.search)),
    _route("v3/memories/", POST=(READ, reading.get_all)),
    _route("v1/memories/", DELETE=(ERASE, deleting.delete_all)),
    _route(
        "v1/memories/<uuid:id>/", GET=(READ, reading.get), PUT=(WRITE, writing.update), DELETE=(ERASE, deleting.delete)
    ),
    _route("v1/memories/<uuid:id>/history/", GET=(READ, reading.history)),
    _route("v1/batch/", PUT=(WRITE, writing.batch_update), DELETE=(ERASE, deleting.batch_delete)),
    _route("v1/entities/", GET=(READ, entities.entities)),
    _route("v2/entities/<str:kind>/<path:name>/", DELETE=(ERASE, deleting.delete_entity)),
    _route("v1/feedback/", POST=(READ, writing.feedback)),
]
# The client looks for it under the native API's prefix.
PROJECT = _route(
    "api/v1/orgs/organizations/<str:org_id>/projects/<str:project_id>/",
    GET=(CONFIGURE, project.get),
    PATCH=(CONFIGURE, project.update),
)
FALLBACK = re_path(r"^v[123]/", _unsupported)
