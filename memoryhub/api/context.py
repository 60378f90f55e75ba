"""The context block, and feedback on a recall."""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from pydantic import Field, StrictBool, StrictInt

from memories.inputs import AnyText, Input
from memoryhub.api import routers
from memoryhub.api.access import READ, ApiRequest
from memoryhub.api.recall import RecallReply, recall_body
from memoryhub.api.replies import reply
from retrieval.context import DEFAULT_MAX_TOKENS, build_context
from retrieval.feedback import Feedback, give_feedback
from retrieval.types import RecallRequest

MAX_CONTEXT_TOKENS = 200_000
MAX_FEEDBACK_IDS = 10_000
MAX_ANSWER_LENGTH = 200_000


class ContextRequest(RecallRequest):
    max_tokens: StrictInt = Field(DEFAULT_MAX_TOKENS, ge=1, le=MAX_CONTEXT_TOKENS)


@dataclass(frozen=True, kw_only=True)
class ContextReply(RecallReply):
    context: str
    tokens: int
    omitted: list[UUID]


class FeedbackInput(Input):
    used: Annotated[list[UUID], Field(max_length=MAX_FEEDBACK_IDS)] | None = None
    relevant: Annotated[dict[UUID, StrictBool], Field(max_length=MAX_FEEDBACK_IDS)] | None = None
    answer: Annotated[AnyText, Field(max_length=MAX_ANSWER_LENGTH)] | None = None


@routers.recall.post("/context", auth=READ, response=ContextReply)
def get_context(request: ApiRequest, body: ContextRequest) -> HttpResponse:
    """A block for the head of a system prompt, and the memories in it.

    `omitted` lists the safety and pinned facts for which `max_tokens` had no room.
    """
    context = build_context(request.auth.project, body, body.max_tokens)
    block = {"context": context.text, "tokens": context.tokens, "omitted": context.omitted}
    return reply(recall_body(body, context.recall) | block)


@routers.recall.post("/recalls/{uuid:id}/feedback", auth=READ, response=Feedback)
def post_feedback(request: ApiRequest, id: UUID, body: FeedbackInput) -> HttpResponse:
    """Which memories were used or relevant; or the answer, from which use is inferred and which is not stored."""
    return reply(give_feedback(request.auth.project, id, used=body.used, relevant=body.relevant, answer=body.answer))
