"""get, get_all, search and history."""

from uuid import UUID

from lifecycle.privacy.deletion.purge import MEMORY_DELETED
from memories.errors import Invalid, NotFound
from memories.history.records import load_revisions
from memories.inputs import parse
from memories.models import Family, Subject, Transition
from memoryhub.api.access import ApiRequest
from memoryhub.integrations.calls import body_of
from memoryhub.integrations.mem0.filters import condition_of
from memoryhub.integrations.mem0.memories import listed, only, searched, shown, topic_names, with_shown_fields
from memoryhub.integrations.mem0.paging import page_asked
from memoryhub.integrations.mem0.shapes import ListRequest, Search, read
from retrieval.recall import recall
from retrieval.types import MAX_SUBJECTS, Effort, RecallRequest, Route, RouteOptions


def ping(request: ApiRequest) -> object:
    return {"status": "ok", "org_id": "memoryhub", "project_id": str(request.auth.project_id), "user_email": None}


def get(request: ApiRequest, id: UUID) -> object:
    family = with_shown_fields(Family.objects.in_project(request.auth.project)).filter(pk=id).first()
    if family is None:
        raise NotFound("No such memory")
    return shown(family, topic_names(request.auth.project))


def get_all(request: ApiRequest) -> object:
    given = read(ListRequest, body_of(request))
    page = page_asked(request, page=given.page, page_size=given.page_size)
    condition = condition_of({"AND": given.conditions()})
    families = listed(request.auth.project, expired=given.show_expired, of_run=condition.names_run)
    families = families.filter(condition.admitted)
    topics = topic_names(request.auth.project)
    rows = families.order_by("created_at", "pk")[page.rows]
    return page.reply(request, families.count(), [only(shown(family, topics), given.fields) for family in rows])


def search(request: ApiRequest) -> object:
    given, project = read(Search, body_of(request)), request.auth.project
    condition = condition_of({"AND": given.conditions()})
    families = searched(project, of_run=condition.names_run).filter(condition.admitted)
    subjects = list(families.values_list("subject__name", flat=True).distinct()[: MAX_SUBJECTS + 1])
    if len(subjects) > MAX_SUBJECTS:
        raise Invalid("filters", f"a search covers at most {MAX_SUBJECTS} users, and these match more")
    if not subjects:
        return {"results": []}

    wanted = {
        "subject": subjects,
        "query": given.query,
        "effort": Effort.THOROUGH if given.rerank else Effort.FAST,
        "now": given.reference_date,
    }
    # mem0 allows more results than a request of ours may ask for.
    asked = parse(RecallRequest, wanted).model_copy(update={"limit": given.top_k or given.limit})
    options = RouteOptions(Route.MEM0, within=list(families.values_list("pk", flat=True)), min_score=given.threshold)
    scores = {memory.id: memory.score for memory in recall(project, asked, options).memories}
    found, topics = families.in_bulk(scores), topic_names(project)
    results = [shown(found[id], topics) | {"score": score} for id, score in scores.items() if id in found]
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
