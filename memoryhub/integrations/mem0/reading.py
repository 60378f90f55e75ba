"""get, get_all, search, history and users."""

from uuid import UUID

from django.db.models.fields.json import KT

from lifecycle.deletion.purge import MEMORY_DELETED
from memories.errors import Invalid, NotFound
from memories.inputs import parse
from memories.models import Family, Observation, Subject, Transition
from memories.records import load_revisions
from memoryhub.api.access import ApiRequest
from memoryhub.integrations.calls import body_of
from memoryhub.integrations.mem0.filters import where
from memoryhub.integrations.mem0.memories import listed, only, searched, shown, with_times
from memoryhub.integrations.mem0.owners import SCOPE_KEYS, STAND_IN
from memoryhub.integrations.mem0.shapes import Listing, Paging, Search, read
from retrieval.recall import recall
from retrieval.types import MAX_SUBJECTS, Effort, RecallRequest


def ping(request: ApiRequest) -> object:
    return {"status": "ok", "org_id": "memoryhub", "project_id": str(request.auth.project_id), "user_email": None}


def get(request: ApiRequest, id: UUID) -> object:
    family = with_times(Family.objects.in_project(request.auth.project)).filter(pk=id).first()
    if family is None:
        raise NotFound("No such memory")
    return shown(family)


def get_all(request: ApiRequest) -> object:
    given, paging = read(Listing, body_of(request)), read(Paging, request.GET.dict())
    families = listed(request.auth.project, expired=given.show_expired).filter(where({"AND": given.conditions()}))
    count, end = families.count(), paging.page * paging.page_size
    page = families.order_by("created_at", "pk")[end - paging.page_size : end]

    def link(number: int) -> str:
        return request.build_absolute_uri(f"?page={number}&page_size={paging.page_size}")

    return {
        "count": count,
        "next": link(paging.page + 1) if end < count else None,
        "previous": link(paging.page - 1) if paging.page > 1 else None,
        "results": [only(shown(family), given.fields) for family in page],
    }


def search(request: ApiRequest) -> object:
    given, project = read(Search, body_of(request)), request.auth.project
    families = searched(project).filter(where({"AND": given.conditions()}))
    subjects = list(families.values_list("subject__name", flat=True).distinct()[: MAX_SUBJECTS + 1])
    if len(subjects) > MAX_SUBJECTS:
        raise Invalid("filters", f"a search covers at most {MAX_SUBJECTS} users, and these match more")
    if not subjects:
        return {"results": []}

    wanted = {
        "subject": subjects,
        "query": given.query,
        "limit": given.top_k or given.limit,
        "effort": Effort.THOROUGH if given.rerank else Effort.FAST,
        "now": given.reference_date,
    }
    recalled = recall(
        project, parse(RecallRequest, wanted), within=list(families.values_list("pk", flat=True))
    ).memories
    scores = {memory.id: memory.score for memory in recalled if memory.score >= given.threshold}
    found = families.in_bulk(scores)
    results = [shown(found[id]) | {"score": score} for id, score in scores.items() if id in found]
    return {"results": [only(memory, given.fields) for memory in results]}


def history(request: ApiRequest, id: UUID) -> object:
    """Of a deleted memory, only the time of its deletion is left."""
    project = request.auth.project
    deletions = Transition.objects.filter(subject__in=Subject.objects.in_project(project), action=MEMORY_DELETED)
    if deletion := deletions.filter(memory_id=id).first():
        gone = {"old_memory": None, "new_memory": None, "event": "DELETE", "created_at": deletion.created_at}
        return [{"id": f"{id}:deleted", "memory_id": id, **gone}]
    revisions = load_revisions(Family.objects.find(project, id))
    return [
        {
            "id": f"{id}:{revision.revision}",
            "memory_id": id,
            "old_memory": before and before.text,
            "new_memory": revision.text,
            "event": "UPDATE" if before else "ADD",
            "created_at": revision.recorded_at,
        }
        for before, revision in zip([None, *revisions], revisions, strict=False)
    ]


def entities(request: ApiRequest) -> object:
    """On one page, since the client's `reset` reads no second."""
    project = request.auth.project
    users = Subject.objects.in_project(project).exclude(name__startswith=STAND_IN)
    names = {"user": list(users.order_by("name").values_list("name", flat=True))}
    for key in SCOPE_KEYS.values():
        scoped = Observation.objects.in_project(project).filter(scope__has_key=key).annotate(name=KT(f"scope__{key}"))
        names[key] = list(scoped.order_by("name").values_list("name", flat=True).distinct())
    results = [{"id": f"{kind}:{name}", "name": name, "type": kind} for kind in names for name in names[kind]]
    return {"count": len(results), "next": None, "previous": None, "results": results}
