"""delete, delete_all and delete_users. Each deletes what it names; a scope that is at all unclear is refused."""

import ast
from contextlib import suppress
from uuid import UUID

from lifecycle.deletion import delete_memory, delete_observation
from lifecycle.erasure import request_erasure
from memories.errors import Invalid, NotFound
from memories.models import ApiKey, Family, Observation, Subject
from memoryhub.api.access import ApiRequest
from memoryhub.integrations.calls import body_of
from memoryhub.integrations.mem0.owners import ID_FIELDS, Owner
from memoryhub.integrations.mem0.shapes import BatchDelete, merged_ids, read

MAX_FILTER_LENGTH = 2000


def delete(request: ApiRequest, id: UUID) -> object:
    """`delete_linked` needs no reading: the earlier versions are revisions, and go with the memory."""
    delete_memory(Family.objects.find(request.auth.project, id), actor=str(request.auth))
    return {"message": "Memory deleted successfully!"}


def batch_delete(request: ApiRequest) -> object:
    """One unknown id refuses the batch before anything is deleted."""
    ids = {given.memory_id for given in read(BatchDelete, body_of(request)).memories}
    for family in [Family.objects.find(request.auth.project, id) for id in ids]:
        with suppress(NotFound):  # It went with an earlier one.
            delete_memory(family, actor=str(request.auth))
    return {"message": f"Successfully deleted {len(ids)} memories"}


def delete_all(request: ApiRequest) -> object:
    if body_of(request):
        raise Invalid("body", "this route takes its scope from the query alone")
    if any(len(values) > 1 for _, values in request.GET.lists()):
        raise Invalid("query", "give each of user_id, agent_id, app_id and run_id at most once")
    given: dict[str, object] = {name: request.GET[name] for name in request.GET if name != "filters"}
    filters = _literal(request.GET["filters"]) if "filters" in request.GET else None
    _delete_owned(request.auth, read(Owner, merged_ids(given, filters)))
    return {"message": "Memories deleted successfully!"}


def delete_entity(request: ApiRequest, kind: str, name: str) -> object:
    """Succeeds where there is nothing left: the client's `reset` deletes agents after the users that held them."""
    if f"{kind}_id" not in ID_FIELDS:
        raise Invalid("type", "must be user, agent, app or run")
    _delete_owned(request.auth, read(Owner, {f"{kind}_id": name}))
    return {"message": "Entity deleted successfully."}


def _literal(text: str) -> object:
    """The client puts a dict into the query as Python prints it."""
    if len(text) <= MAX_FILTER_LENGTH:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(text) or {}
    raise Invalid("filters", "it cannot be read: pass user_id, agent_id, app_id or run_id as arguments")


def _delete_owned(key: ApiKey, owner: Owner) -> None:
    project, actor = key.project, str(key)
    is_whole_subject = len(owner.model_dump(exclude_none=True)) == 1
    if is_whole_subject and Subject.objects.in_project(project).filter(name=owner.subject).exists():
        request_erasure(project, owner.subject, actor=actor)
    if not owner.scope:
        return

    owned = {"scope__contains": owner.scope} | ({"subject__name": owner.user_id} if owner.user_id else {})
    for observation in Observation.objects.in_project(project).filter(**owned).defer("content").iterator():
        with suppress(NotFound):
            delete_observation(observation, actor=actor)
    # An edited memory also rests on its edit, and so outlives its observations.
    for family in Family.objects.in_project(project).filter(**owned).iterator():
        with suppress(NotFound):
            delete_memory(family, actor=actor)
