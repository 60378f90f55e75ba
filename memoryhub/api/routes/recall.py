"""POST /recall."""

from dataclasses import dataclass
from uuid import UUID

from django.http import HttpResponse

from memoryhub.api import routers
from memoryhub.api.access import READ, ApiRequest
from memoryhub.api.replies import EarlyReply
from retrieval.after_reply import putting_off
from retrieval.recall import recall
from retrieval.trace import Stage, Trace
from retrieval.types import Recall, Recalled, RecallRequest


@dataclass(frozen=True)
class RecallReply:
    recall_id: UUID
    memories: list[Recalled]
    degraded: list[Stage]
    trace: Trace | None = None


def recall_body(request: RecallRequest, result: Recall) -> dict[str, object]:
    """The fields of `RecallReply`, with the trace only where it was asked for."""
    body: dict[str, object] = {"recall_id": result.recall_id, "memories": result.memories, "degraded": result.degraded}
    return body | {"trace": result.trace} if request.explain or request.why_not else body


@routers.recall.post("/recall", auth=READ, response=RecallReply)
def recall_memories(request: ApiRequest, body: RecallRequest) -> HttpResponse:
    """The memories that bear on a query, best first."""
    with putting_off() as afterwards:
        return EarlyReply(recall_body(body, recall(request.auth.project, body)), afterwards)
