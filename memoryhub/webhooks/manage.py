"""What an owner does to a webhook."""

import uuid
from typing import Annotated

import httpx
from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone
from pydantic import Field, StrictBool

from memories.changes.publish import last_position, publish
from memories.errors import Conflict, Invalid
from memories.inputs import MAX_RESULTS, Input, Text
from memories.models import ChangeType, Project
from memoryhub.webhooks.addresses import Forbidden, Unreachable, allowed_addresses
from memoryhub.webhooks.models import MAX_URL_LENGTH, Attempt, Webhook

MAX_WEBHOOKS = 10
PORTS = range(1, 2**16)
URL_IN_USE = "This project has a webhook with that URL already"
SKIPPED = "It was skipped."

Url = Annotated[Text, Field(max_length=MAX_URL_LENGTH)]
Types = Annotated[list[ChangeType], Field(min_length=1, max_length=MAX_RESULTS)]


class WebhookInput(Input):
    url: Url
    types: Types | None = Field(None, description="All of them by default.")


class WebhookPatch(Input):
    url: Url | None = None
    types: Types | None = None
    paused: StrictBool | None = None


def create_webhook(project: Project, given: WebhookInput) -> Webhook:
    url = _checked(given.url)
    if project.webhooks.count() >= MAX_WEBHOOKS:
        raise Conflict(f"A project has at most {MAX_WEBHOOKS} webhooks")
    publish(project.pk)
    try:
        with transaction.atomic():
            return project.webhooks.create(url=url, types=_stored(given.types), position=last_position(project.pk))
    except IntegrityError:
        raise Conflict(URL_IN_USE) from None


def change_webhook(webhook: Webhook, given: WebhookPatch) -> None:
    """With another URL, or no longer paused, it starts with a clean record and is due at once."""
    changes: dict[str, object] = {}
    if given.url not in (None, webhook.url):
        changes["url"] = _checked(str(given.url))
    if changes or (webhook.paused and given.paused is False):
        changes |= {"failures": 0, "failing_since": None, "due_at": timezone.now()}
    if given.types is not None:
        changes["types"] = _stored(given.types)
    if given.paused is not None:
        changes["paused"] = given.paused
    try:
        with transaction.atomic():
            webhook.row.update(**changes)
    except IntegrityError:
        raise Conflict(URL_IN_USE) from None


@transaction.atomic
def delete_webhook(webhook: Webhook) -> None:
    # Locked first, so that no attempt is added between the deletion of its attempts and its own.
    for held in webhook.row.select_for_update():
        held.delete()


@transaction.atomic
def retry_now(webhook: Webhook, *, skip: bool = False) -> None:
    """Only a change that has failed is skipped, so a second click does not take the next one too."""
    failing = webhook.row.filter(position=webhook.position, failures__gt=0)
    change = webhook.unsent.first() if skip else None
    if change and failing.update(position=change.position, failures=0, failing_since=None):
        Attempt.objects.create(webhook=webhook, position=change.position, type=change.type, error=SKIPPED)
    webhook.row.update(due_at=timezone.now())


def rotate_secret(webhook: Webhook) -> None:
    webhook.row.update(previous_salt=F("salt"), salt=uuid.uuid4(), rotated_at=timezone.now())


def _stored(types: list[ChangeType] | None) -> list[str]:
    return [name.value for name in ChangeType if name in types] if types and set(types) != set(ChangeType) else []


def _checked(text: str) -> str:
    """The URL as it is sent. Its address is checked here for a clear error, and again whenever it is connected to."""
    try:
        url = httpx.URL(text.strip())
        is_whole = url.scheme in ("http", "https") and url.host and (url.port is None or url.port in PORTS)
    except (httpx.InvalidURL, UnicodeError):
        is_whole = False
    if not is_whole or len(str(url)) > MAX_URL_LENGTH:
        raise Invalid("url", "must look like https://example.com/hooks/memory")
    if url.userinfo:
        raise Invalid("url", "must not hold a user or a password; the signature says who sent a message")
    try:
        allowed_addresses(url)
    except Forbidden as error:
        raise Invalid("url", str(error)) from None
    except Unreachable:
        pass  # Its receiver may not be deployed yet.
    return str(url)
