"""add, update and feedback."""

from uuid import UUID

from memories.errors import Invalid
from memories.history.manual.editing import edit_memory, replace_metadata
from memories.history.manual.expiry import set_end
from memories.ingest.observe import observe
from memories.ingest.schemas import MessageInput, ObservationInput
from memories.inputs import parse
from memories.models import Family
from memoryhub.api.access import ApiRequest, Caller
from memoryhub.integrations.calls import body_of
from memoryhub.integrations.mem0 import reading
from memoryhub.integrations.mem0.events import outcomes
from memoryhub.integrations.mem0.owners import Owner
from memoryhub.integrations.mem0.shapes import Add, BatchUpdate, FeedbackRequest, Update, read
from memoryhub.integrations.messages import INSTRUCTIONS, TOOL_ROLES, storable_message
from memoryhub.waiting import wait_for
from retrieval.usage.deliveries import where_recalled
from retrieval.usage.feedback import give_feedback

WAIT_SECONDS = 15


def add(request: ApiRequest) -> object:
    """Waits for the memories where it can, since code written for mem0 searches straight after it adds."""
    given = read(Add, body_of(request))
    fields = parse(Owner, given.ids).place | {"observed_at": given.observed_at, "metadata": given.metadata}
    inputs = [parse(ObservationInput, fields | content) for content in _contents(given)]
    guidance = given.guidance(request.auth.project.policy)
    project, end = request.auth.project, given.expiration_date
    *_, observation = [observe(project, one, guidance=guidance, valid_until=end) for one in inputs]
    if not given.async_mode:
        wait_for(observation, WAIT_SECONDS)
    return outcomes(request.auth, [observation])[0]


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
    """Record feedback on the latest recall that returned the memory. Nothing is recorded if there is none."""
    given, project = read(FeedbackRequest, body_of(request)), request.auth.project
    family = Family.objects.find(project, given.memory_id)
    delivery = next(iter(where_recalled(family, 1, playground=False)), None)
    if delivery and given.feedback:
        give_feedback(project, delivery.recall.pk, relevant={family.pk: given.feedback == "POSITIVE"})
    recorded = bool(delivery and given.feedback)
    return {"id": family.pk, "feedback": given.feedback, "feedback_reason": given.feedback_reason, "recorded": recorded}


def _contents(given: Add) -> list[dict[str, object]]:
    """Without `infer` each message is a fact as it stands, except a tool's, which is only ever an episode."""
    messages = [storable_message(message) for message in given.messages]
    if given.infer:
        return [{"messages": messages}]
    tools, facts = [], []
    for message in messages:
        said = parse(MessageInput, message)
        if said.role in TOOL_ROLES:
            tools.append(message)
        elif said.role not in INSTRUCTIONS and said.text.strip():
            facts.append({"text": said.text})
    if not (tools or facts):
        raise Invalid("messages", "they hold no text to store")
    return [{form: items} for form, items in (("messages", tools), ("facts", facts)) if items]


def _update(key: Caller, family: Family, given: Update) -> None:
    if given.text is not None:
        edit_memory(family, text=given.text, actor=str(key), reason="Updated by a mem0 client.")
    if given.metadata is not None:
        replace_metadata(family, given.metadata, actor=str(key))
    if given.sets_expiry:
        set_end(family, given.expiration_date, actor=str(key))
