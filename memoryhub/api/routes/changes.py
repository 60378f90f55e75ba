"""GET /changes."""

from functools import partial

from django.http import HttpResponse
from ninja import Query

from lifecycle.privacy.former_subjects import ids_ever_named
from memories.changes.read import ChangePage, read_changes
from memories.inputs import Identifier
from memoryhub.api import routers
from memoryhub.api.access import READ, ApiRequest
from memoryhub.api.replies import Paging, reply


class ChangeFilter(Paging):
    subject: Identifier | None = None


@routers.events.get("/changes", auth=READ, response=ChangePage)
def list_changes(request: ApiRequest, query: Query[ChangeFilter]) -> HttpResponse:
    """What happened after the cursor, oldest first. `next` is never null: a page that is not full is the end for now.

    The cursor `latest` starts from now. 409 if changes after the cursor are no longer held.
    """
    project = request.auth.project
    subjects = partial(ids_ever_named, project, query.subject) if query.subject else None
    return reply(read_changes(project, query.cursor, query.limit, subjects))
