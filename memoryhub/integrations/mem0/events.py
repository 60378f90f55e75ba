"""mem0's events. Each observation is one, of the type ADD."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from memories.models import Candidate, Observation, ObservationStatus
from memories.vocabulary import Decision, Origin, Permission
from memoryhub.api.access import ApiRequest, Caller
from memoryhub.integrations.mem0.memories import listed, shown, topic_names
from memoryhub.integrations.mem0.paging import page_asked

STATUSES = {
    ObservationStatus.PENDING: ("PENDING", "The memories are being formed."),
    ObservationStatus.DONE: ("SUCCEEDED", "The memories are formed."),
    ObservationStatus.FAILED: ("FAILED", "Forming the memories failed; the console's jobs page says why."),
}
EVENTS = {
    Decision.NEW: "ADD",
    Decision.CONTRADICTION: "ADD",
    Decision.DUPLICATE: "NOOP",
    Decision.REINFORCEMENT: "NOOP",
}


def event(request: ApiRequest, id: UUID) -> object:
    return _events(request.auth, [Observation.objects.find(request.auth.project, id)])[0]


def events(request: ApiRequest) -> object:
    """Newest first."""
    project, page = request.auth.project, page_asked(request)
    rows = Observation.objects.in_project(project).filter(project=project).exclude(origin=Origin.OPERATOR)
    latest = list(rows.defer("content").order_by("-received_at", "pk")[page.rows])
    return page.reply(request, rows.count(), _events(request.auth, latest))


def outcomes(key: Caller, observations: Sequence[Observation]) -> list[dict[str, object]]:
    """What `add` answers, for each."""
    formed = [one for one in observations if one.status == ObservationStatus.DONE]
    results = _results(key, formed if Permission.READ in key.permissions else [])
    statuses = (STATUSES[ObservationStatus(one.status)] for one in observations)
    return [
        {"message": message, "status": status, "event_id": one.pk, "results": results[one.pk]}
        for one, (status, message) in zip(observations, statuses, strict=True)
    ]


def _events(key: Caller, observations: Sequence[Observation]) -> list[dict[str, object]]:
    return [
        {
            "id": one.pk,
            "event_type": "ADD",
            **outcome,
            "created_at": one.received_at,
            "updated_at": one.finished_at or one.received_at,
            "completed_at": one.finished_at,
            "latency": one.finished_at and (one.finished_at - one.received_at).total_seconds() * 1000,
        }
        for one, outcome in zip(observations, outcomes(key, observations), strict=True)
    ]


def _results(key: Caller, observations: Sequence[Observation]) -> defaultdict[UUID | None, list[object]]:
    kept = Candidate.objects.filter(observation__in=observations).exclude(decision=Decision.REJECTED)
    decisions: dict[tuple[UUID | None, UUID | None], str] = {}
    for *formed, decision in kept.order_by("part", "start", "id").values_list("observation", "family", "decision"):
        decisions.setdefault((formed[0], formed[1]), decision)
    families = listed(key.project, expired=True).in_bulk({family_id for _, family_id in decisions if family_id})
    results, topics = defaultdict[UUID | None, list[object]](list), topic_names(key.project)
    for (observation_id, family_id), decision in decisions.items():
        if family := families.get(family_id):
            memory, change = shown(family, topics), EVENTS.get(Decision(decision), "UPDATE")
            results[observation_id].append(memory | {"event": change, "data": {"memory": memory["memory"]}})
    return results
