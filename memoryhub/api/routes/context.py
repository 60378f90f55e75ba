"""The context block, and feedback on a recall."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from pydantic import Field, JsonValue, StrictBool, StrictInt

from memories.inputs import AnyText, Input
from memories.text.script import Language
from memoryhub.api import routers
from memoryhub.api.access import READ, ApiRequest
from memoryhub.api.replies import EarlyReply, reply
from memoryhub.api.routes.recall import RecallReply, recall_body
from retrieval.after_reply import putting_off
from retrieval.context.build import DEFAULT_MAX_TOKENS, build_context
from retrieval.models import LoggedRecall
from retrieval.types import RecallRequest, Route
from retrieval.usage.deliveries import deliveries_of
from retrieval.usage.feedback import Feedback, give_feedback

MAX_CONTEXT_TOKENS = 200_000
MAX_FEEDBACK_IDS = 10_000
MAX_ANSWER_LENGTH = 200_000


class ContextRequest(RecallRequest):
    max_tokens: StrictInt = Field(DEFAULT_MAX_TOKENS, ge=1, le=MAX_CONTEXT_TOKENS)
    split: StrictBool = Field(False, description="Return the part that depends on the query apart, as `varying`.")
    language: Language | None = Field(None, description="Of the block's own words. By default, the query's.")


@dataclass(frozen=True, kw_only=True)
class ContextReply(RecallReply):
    context: str
    varying: str
    tokens: int
    omitted: list[UUID]


@dataclass(frozen=True)
class DeliveryRecord:
    memory_id: UUID
    revision: int
    score: float
    used: bool | None
    relevant: bool | None


@dataclass(frozen=True)
class LoggedRecallRecord:
    id: UUID
    created_at: datetime
    route: Route | None
    subjects: list[str]
    request: dict[str, JsonValue] | None
    returned: list[DeliveryRecord]


class FeedbackInput(Input):
    used: Annotated[list[UUID], Field(max_length=MAX_FEEDBACK_IDS)] | None = None
    relevant: Annotated[dict[UUID, StrictBool], Field(max_length=MAX_FEEDBACK_IDS)] | None = None
    answer: Annotated[AnyText, Field(max_length=MAX_ANSWER_LENGTH)] | None = None


@routers.recall.post("/context", auth=READ, response=ContextReply)
def get_context(request: ApiRequest, body: ContextRequest) -> HttpResponse:
    """A block for the head of a system prompt, and the memories in it.

    `omitted` lists the safety and pinned facts for which `max_tokens` had no room. Where one of them is a safety
    fact, the block itself says that some are missing.
    """
    with putting_off() as afterwards:
        context = build_context(request.auth.project, body, body.max_tokens, split=body.split, language=body.language)
    block = {"context": context.text, "varying": context.varying, "tokens": context.tokens, "omitted": context.omitted}
    return EarlyReply(recall_body(body, context.recall) | block, afterwards)


@routers.recall.get("/recalls/{uuid:id}", auth=READ, response=LoggedRecallRecord)
def get_recall(request: ApiRequest, id: UUID) -> HttpResponse:
    """What was asked and returned. `request` is null once it may have held words that were deleted."""
    logged = LoggedRecall.objects.find(request.auth.project, id)
    deliveries = deliveries_of(logged).values()
    return reply(
        LoggedRecallRecord(
            id=logged.pk,
            created_at=logged.created_at,
            route=Route(logged.route) if logged.route else None,
            subjects=[subject.name for subject in logged.subjects],
            request=logged.request,
            returned=[DeliveryRecord(d.memory_id, d.revision, d.score, d.used, d.relevant) for d in deliveries],
        )
    )


@routers.recall.post("/recalls/{uuid:id}/feedback", auth=READ, response=Feedback)
def post_feedback(request: ApiRequest, id: UUID, body: FeedbackInput) -> HttpResponse:
    """Which memories were used or relevant; or the answer, from which use is inferred and which is not stored."""
    return reply(give_feedback(request.auth.project, id, used=body.used, relevant=body.relevant, answer=body.answer))
