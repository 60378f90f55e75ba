"""A project's webhooks."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.http import HttpResponse
from ninja import Query
from pydantic import Field, StrictBool

from memories.inputs import Input
from memories.models import ChangeType
from memoryhub.api import routers
from memoryhub.api.access import CONFIGURE, ApiRequest
from memoryhub.api.replies import Page, Paging, page_of, reply
from memoryhub.api.routes.privacy import Deleted
from memoryhub.webhooks import manage
from memoryhub.webhooks.models import Webhook, WebhookStatus
from memoryhub.webhooks.signing import secret_of


class Retry(Input):
    skip: StrictBool = Field(False, description="Give up the change that fails, and go on with the next.")


@dataclass(frozen=True)
class WebhookRecord:
    id: UUID
    url: str
    types: list[ChangeType]
    status: WebhookStatus
    # The id of the last change that it is done with.
    position: int
    failing_since: datetime | None
    created_at: datetime


@dataclass(frozen=True)
class AttemptRecord:
    change_id: int | None
    status_code: int | None
    error: str | None
    milliseconds: int
    at: datetime


@dataclass(frozen=True)
class WebhookDetails(WebhookRecord):
    secret: str
    attempts: list[AttemptRecord]


@routers.events.post("/webhooks", auth=CONFIGURE, response=WebhookDetails)
def create_webhook(request: ApiRequest, body: manage.WebhookInput) -> HttpResponse:
    """It is sent the changes from now on."""
    return reply(_details(manage.create_webhook(request.auth.project, body)))


@routers.events.get("/webhooks", auth=CONFIGURE, response=Page[WebhookRecord])
def list_webhooks(request: ApiRequest, query: Query[Paging]) -> HttpResponse:
    webhooks, cursor = page_of(request.auth.project.webhooks.all(), query)
    return reply(Page([_record(webhook) for webhook in webhooks], cursor))


@routers.events.get("/webhooks/{uuid:id}", auth=CONFIGURE, response=WebhookDetails)
def get_webhook(request: ApiRequest, id: UUID) -> HttpResponse:
    """With its secret, and its latest attempts, newest first."""
    return reply(_details(Webhook.objects.find(request.auth.project, id)))


@routers.events.patch("/webhooks/{uuid:id}", auth=CONFIGURE, response=WebhookDetails)
def change_webhook(request: ApiRequest, id: UUID, body: manage.WebhookPatch) -> HttpResponse:
    """One that is no longer `paused` goes on where it stopped."""
    manage.change_webhook(Webhook.objects.find(request.auth.project, id), body)
    return reply(_details(Webhook.objects.find(request.auth.project, id)))


@routers.events.delete("/webhooks/{uuid:id}", auth=CONFIGURE, response=Deleted)
def delete_webhook(request: ApiRequest, id: UUID) -> HttpResponse:
    manage.delete_webhook(Webhook.objects.find(request.auth.project, id))
    return reply(Deleted(id))


@routers.events.post("/webhooks/{uuid:id}/retry", auth=CONFIGURE, response=WebhookDetails)
def retry_webhook(request: ApiRequest, id: UUID, body: Retry = Retry()) -> HttpResponse:  # noqa: B008
    """End the wait after a failure."""
    manage.retry_now(Webhook.objects.find(request.auth.project, id), skip=body.skip)
    return reply(_details(Webhook.objects.find(request.auth.project, id)))


@routers.events.post("/webhooks/{uuid:id}/rotate", auth=CONFIGURE, response=WebhookDetails)
def rotate_webhook_secret(request: ApiRequest, id: UUID) -> HttpResponse:
    """A new secret. For a day, each message is signed with the old one too."""
    manage.rotate_secret(Webhook.objects.find(request.auth.project, id))
    return reply(_details(Webhook.objects.find(request.auth.project, id)))


def _record(webhook: Webhook) -> WebhookRecord:
    return WebhookRecord(
        id=webhook.pk,
        url=webhook.url,
        types=[ChangeType(name) for name in webhook.types or ChangeType],
        status=webhook.status,
        position=webhook.position,
        failing_since=webhook.failing_since,
        created_at=webhook.created_at,
    )


def _details(webhook: Webhook) -> WebhookDetails:
    attempts = [
        AttemptRecord(one.position, one.status_code, one.error or None, one.milliseconds, one.at)
        for one in webhook.attempts.order_by("-pk")
    ]
    return WebhookDetails(**vars(_record(webhook)), secret=secret_of(webhook.salt), attempts=attempts)
