"""add, its event, update and feedback."""

from uuid import UUID

from memories.editing import edit_memory, replace_metadata
from memories.errors import Invalid
from memories.inputs import parse
from memories.models import ApiKey, Family, Observation, ObservationStatus
from memories.observation_input import MessageInput, ObservationInput
from memories.observe import observe
from memories.vocabulary import Decision, Permission
from memoryhub.api.access import ApiRequest
from memoryhub.integrations.calls import body_of
from memoryhub.integrations.mem0 import reading
from memoryhub.integrations.mem0.memories import listed, shown
from memoryhub.integrations.mem0.owners import Owner
from memoryhub.integrations.mem0.shapes import Add, BatchUpdate, Update, Verdict, read
from memoryhub.integrations.messages import INSTRUCTIONS, storable_message
from memoryhub.waiting import wait_for
from retrieval.feedback import give_feedback
from retrieval.models import Delivery

WAIT_SECONDS = 15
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


def add(request: ApiRequest) -> object:
    """Waits for the memories where it can, since code written for mem0 searches straight after it adds."""
    given = read(Add, body_of(request))
    fields = parse(Owner, given.ids).place | {"observed_at": given.timestamp, "metadata": given.metadata}
    observation = observe(request.auth.project, parse(ObservationInput, fields | _content(given)))
    if not given.async_mode:
        wait_for(observation, WAIT_SECONDS)
    return _event(request.auth, observation)


def event(request: ApiRequest, id: UUID) -> object:
    observation = Observation.objects.find(request.auth.project, id)
    times = {"created_at": observation.received_at, "completed_at": observation.finished_at}
    return {"id": observation.pk, "event_type": "ADD", **_event(request.auth, observation), **times}


def update(request: ApiRequest, id: UUID) -> object:
    _update(request.auth, Family.objects.find(request.auth.project, id), read(Update, body_of(request)))
    return reading.get(request, id)


def batch_update(request: ApiRequest) -> object:
    """One unknown id refuses the batch before anything changes."""
    updates = read(BatchUpdate, body_of(request)).memories
    families = [Family.objects.find(request.auth.project, given.memory_id) for given in updates]
    for family, given in zip(families, updates, strict=True):
        _update(request.auth, family, given)
    return {"message": f"Successfully updated {len(updates)} memories"}


def feedback(request: ApiRequest) -> object:
    """A verdict on the memory in the latest recall that returned it. One that was never recalled has none to judge."""
    given, project = read(Verdict, body_of(request)), request.auth.project
    family = Family.objects.find(project, given.memory_id)
    delivery = Delivery.objects.filter(memory=family, recall__playground=False).order_by("-pk").first()
    if delivery and given.feedback:
        give_feedback(project, delivery.recall_id, relevant={family.pk: given.feedback == "POSITIVE"})
    recorded = bool(delivery and given.feedback)
    return {"id": family.pk, "feedback": given.feedback, "feedback_reason": given.feedback_reason, "recorded": recorded}


def _content(given: Add) -> dict[str, object]:
    messages = [storable_message(message) for message in given.messages]
    if given.infer:
        if given.expiration_date:
            raise Invalid("expiration_date", "MemoryHub supports it only with infer=False")
        return {"messages": messages}
    said = [parse(MessageInput, message) for message in messages]
    texts = [message.text for message in said if message.role not in INSTRUCTIONS and message.text.strip()]
    if not texts:
        raise Invalid("messages", "they hold no text to store")
    return {"facts": [{"text": text, "valid_until": given.expiration_date} for text in texts]}


def _event(key: ApiKey, observation: Observation) -> dict[str, object]:
    status, message = STATUSES[ObservationStatus(observation.status)]
    results = []
    if observation.status == ObservationStatus.DONE and Permission.READ in key.permissions:
        kept = observation.candidates.exclude(decision=Decision.REJECTED).order_by("part", "start", "id")
        decisions = list(kept.values_list("family_id", "decision"))
        families = listed(key.project, expired=True).in_bulk([id for id, _ in decisions])
        for id, decision in decisions:
            if family := families.pop(id, None):
                memory = shown(family)
                change = EVENTS.get(Decision(decision), "UPDATE")
                results.append(memory | {"event": change, "data": {"memory": memory["memory"]}})
    return {"message": message, "status": status, "event_id": observation.pk, "results": results}


def _update(key: ApiKey, family: Family, given: Update) -> None:
    if given.text is not None:
        edit_memory(family, text=given.text, actor=str(key), reason="Updated by a mem0 client.")
    if given.metadata is not None:
        replace_metadata(family, given.metadata, actor=str(key))
