"""users: the project's users, agents, apps and runs."""

from collections import Counter

from django.db.models import Max, Min
from django.db.models.fields.json import KT

from memories.models import Observation, Project, Subject
from memoryhub.api.access import ApiRequest
from memoryhub.integrations.mem0.owners import OBSERVATION_HAS_AGENT_ID, SCOPE_KEYS, STAND_IN
from memoryhub.integrations.mem0.paging import PARAMETERS, page_asked


def entities(request: ApiRequest) -> object:
    """All on one page unless a page is asked for, since the clients' `reset` reads no second."""
    found = _entities(request.auth.project)
    counts = Counter(entity["type"] for entity in found)
    totals = {f"total_{kind}s": counts[kind] for kind in ("user", *SCOPE_KEYS.values())}
    if not any(name in request.GET for name in PARAMETERS):
        return {"count": len(found), "next": None, "previous": None, "results": found, **totals}
    page = page_asked(request)
    return page.reply(request, len(found), found[page.rows]) | totals


def _entities(project: Project) -> list[dict[str, object]]:
    users = Subject.objects.in_project(project).exclude(name__startswith=STAND_IN)
    rows = {"user": list(users.order_by("name").values_list("name", "created_at", "changed_at"))}
    for key in SCOPE_KEYS.values():
        scoped = Observation.objects.in_project(project).filter(scope__has_key=key).annotate(name=KT(f"scope__{key}"))
        if key == SCOPE_KEYS["agent_id"]:
            scoped = scoped.filter(OBSERVATION_HAS_AGENT_ID)
        rows[key] = list(scoped.values_list("name").annotate(Min("received_at"), Max("received_at")).order_by("name"))
    return [
        {"id": f"{kind}:{name}", "name": name, "type": kind, "created_at": first, "updated_at": last}
        for kind in rows
        for name, first, last in rows[kind]
    ]
