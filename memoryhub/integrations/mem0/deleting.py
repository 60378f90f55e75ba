"""delete, delete_all and delete_users. Each deletes what it names; a scope that is at all unclear is refused."""

import ast
from contextlib import suppress
from uuid import UUID

from django.db.models import Q

from lifecycle.privacy.deletion.delete import delete_memory, delete_observation
from lifecycle.privacy.erasure.request import request_erasure
from memories.errors import Invalid, NotFound
from memories.models import Family, Observation, Subject
from memories.models.observation import RUN
from memoryhub.api.access import ApiRequest, Caller
from memoryhub.integrations.calls import body_of
from memoryhub.integrations.mem0.owners import (
    HAS_NO_USER,
    ID_FIELDS,
    MEMORY_HAS_AGENT_ID,
    OBSERVATION_HAS_AGENT_ID,
    Owner,
)
from memoryhub.integrations.mem0.runs import only_in_run
from memoryhub.integrations.mem0.shapes import BatchDelete, merged_ids, read

MAX_FILTER_LENGTH = 2000


def delete(request: ApiRequest, id: UUID) -> object:
    """Delete a memory. `delete_linked` is ignored: earlier versions are revisions, which are always deleted too."""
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
    given: dict[str, object] = {name: request.GET[name] for name in request.GET if name not in ("filters", "source")}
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


def _delete_owned(key: Caller, owner: Owner) -> None:
    project, actor = key.project, str(key)
    is_whole_subject = len(owner.model_dump(exclude_none=True)) == 1
    if is_whole_subject and Subject.objects.called(project, owner.subject).exists():
        request_erasure(project, owner.subject, actor=actor)
    if not owner.scope:
        return

    owned = Q(scope__contains={key: name for key, name in owner.scope.items() if key != RUN})
    if owner.user_id:
        owned &= Q(subject__name=owner.user_id)
    elif owner.agent_id:
        owned &= HAS_NO_USER
    observations = Observation.objects.in_project(project).filter(owned)
    families = Family.objects.in_project(project).filter(owned)
    if owner.run_id:
        observations = observations.filter(scope__contains={RUN: owner.run_id})
        families = families.filter(only_in_run(owner.run_id))
    if owner.agent_id:
        observations, families = observations.filter(OBSERVATION_HAS_AGENT_ID), families.filter(MEMORY_HAS_AGENT_ID)
    # Read first, since it is a memory's observations that give it an agent id.
    memory_ids = list(families.values_list("pk", flat=True))
    for observation in observations.defer("content").iterator():
        with suppress(NotFound):
            delete_observation(observation, actor=actor)
    # An edited memory also rests on its edit, and so outlives its observations.
    for memory_id in memory_ids:
        with suppress(NotFound):
            delete_memory(Family.objects.find(project, memory_id), actor=actor)
