"""Contradictions that wait for a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.http import HttpResponse
from ninja import Query
from pydantic import StrictInt

from memories import inputs
from memories.history.manual.reviews import resolve_review, undo_review
from memories.history.records import MemoryRecord, load_records
from memories.models import Family, Review
from memories.models.review import ReviewAction
from memoryhub.api import routers
from memoryhub.api.access import READ, WRITE, ApiRequest, within_reach
from memoryhub.api.replies import Page, Paging, page_of, reply


@dataclass(frozen=True)
class ReviewRecord:
    id: UUID
    subject: str
    existing: MemoryRecord
    rival: MemoryRecord
    reason: str
    created_at: datetime
    action: ReviewAction | None
    actor: str | None
    resolved_at: datetime | None


class ReviewFilter(Paging):
    subject: inputs.Identifier | None = None


class Resolution(inputs.Input):
    action: ReviewAction
    text: inputs.Query | None = None
    expected_existing_revision: StrictInt | None = None
    expected_rival_revision: StrictInt | None = None


@routers.reviews.get("/reviews", auth=READ, response=Page[ReviewRecord])
def list_reviews(request: ApiRequest, query: Query[ReviewFilter]) -> HttpResponse:
    """The open reviews, oldest first."""
    reviews = within_reach(request.auth, Review.objects.in_project(request.auth.project).open())
    rows, cursor = page_of(reviews.filter(subject__name=query.subject) if query.subject else reviews, query)
    return reply(Page(_records(rows), cursor))


@routers.reviews.post("/reviews/{uuid:id}/resolve", auth=WRITE, response=ReviewRecord)
def resolve(request: ApiRequest, id: UUID, body: Resolution) -> HttpResponse:
    """409 if it is already decided, or if either fact is not at its expected revision. Only `merge` takes a `text`."""
    review = Review.objects.find(request.auth.project, id)
    resolve_review(
        review,
        body.action,
        actor=str(request.auth),
        text=body.text or "",
        expected_existing_revision=body.expected_existing_revision,
        expected_rival_revision=body.expected_rival_revision,
    )
    return reply(_records([review])[0])


@routers.reviews.post("/reviews/{uuid:id}/undo", auth=WRITE, response=ReviewRecord)
def undo(request: ApiRequest, id: UUID) -> HttpResponse:
    """Open it again. 409 if the fact has been revised since."""
    review = Review.objects.find(request.auth.project, id)
    undo_review(review, actor=str(request.auth))
    return reply(_records([review])[0])


def _records(reviews: Sequence[Review]) -> list[ReviewRecord]:
    sides = Family.objects.filter(pk__in=[pk for review in reviews for pk in (review.existing_id, review.rival_id)])
    memories = {record.id: record for record in load_records(sides)}
    return [
        ReviewRecord(
            id=review.pk,
            subject=memories[review.existing_id].subject,
            existing=memories[review.existing_id],
            rival=memories[review.rival_id],
            reason=review.reason,
            created_at=review.created_at,
            action=ReviewAction(review.action) if review.action else None,
            actor=review.actor or None,
            resolved_at=review.resolved_at,
        )
        for review in reviews
        if review.existing_id in memories and review.rival_id in memories
    ]
