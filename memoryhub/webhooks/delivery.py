"""Sends a webhook its changes, one at a time and in order. Its position moves only once a message was taken."""

import logging
import random
import time
import uuid
from contextlib import closing, suppress
from datetime import datetime, timedelta
from http import HTTPStatus

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Now
from django.utils import timezone
from pydantic_core import to_json

from memories.changes.publish import last_position
from memories.changes.read import ChangeRecord
from memories.jobs.heartbeat import repeating
from memories.jobs.lease import RENEWALS_PER_LEASE, lease_end
from memories.models import Change
from memoryhub.webhooks.endpoint import Endpoint, Outcome
from memoryhub.webhooks.models import Attempt, Webhook, WebhookQuerySet
from memoryhub.webhooks.signing import signed_headers

logger = logging.getLogger(__name__)

TURN_SECONDS = 5
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 2, 3600
PAUSED_AFTER = timedelta(days=3)
ATTEMPTS_KEPT = 100
TEST = "test"


@transaction.atomic
def claim_webhook() -> Webhook | None:
    """Lease the one that has waited longest, of those that are due and behind."""
    behind = Exists(Change.objects.filter(project=OuterRef("project"), position__gt=OuterRef("position")))
    free = Q(lease_until=None) | Q(lease_until__lt=Now())
    due = Webhook.objects.filter(behind, free, paused=False, due_at__lte=timezone.now())
    if webhook := due.select_for_update(skip_locked=True, no_key=True).order_by("due_at").first():
        webhook.lease_token = uuid.uuid4()
        webhook.row.update(lease_token=webhook.lease_token, lease_until=lease_end(), due_at=timezone.now())
    return webhook


def take_turn(claimed: Webhook) -> None:
    """Send until a message fails, none is left, or others should have their turn."""
    leased, deadline = claimed.row.filter(lease_token=claimed.lease_token), time.monotonic() + TURN_SECONDS

    def renew() -> None:
        with suppress(DatabaseError):
            leased.update(lease_until=lease_end())
        connection.close()

    with repeating(settings.JOB_LEASE_SECONDS / RENEWALS_PER_LEASE, renew), closing(Endpoint(claimed.url)) as endpoint:
        # It is read again for each message, since its owner may change it meanwhile.
        unchanged = leased.filter(paused=False, url=claimed.url)
        while (webhook := unchanged.first()) and _send_next(webhook, unchanged, endpoint):
            if time.monotonic() > deadline:
                break
    leased.update(lease_token=None, lease_until=None)
    _forget_old_attempts(claimed)


def send_test(webhook: Webhook) -> Outcome:
    with closing(Endpoint(webhook.url)) as endpoint:
        outcome = _post(webhook, endpoint, f"test_{uuid.uuid4().hex}", TEST, timezone.now(), {})
    _note(webhook, outcome, type=TEST)
    _forget_old_attempts(webhook)
    return outcome


def _send_next(webhook: Webhook, leased: WebhookQuerySet, endpoint: Endpoint) -> bool:
    """Returns whether to go on."""
    row, last = leased.filter(position=webhook.position), last_position(webhook.project_id)
    change = webhook.unsent.filter(position__lte=last).first()
    feed = Change.objects.filter(project=webhook.project_id).order_by("position").values_list("position", flat=True)
    if (lost := (feed.first() or 1) - 1 - webhook.position) > 0:
        _note(webhook, Outcome(error=f"{lost} changes were past retention, and were not sent."))
        return bool(row.update(position=webhook.position + lost))
    if change is None:
        row.update(position=last, failures=0, failing_since=None)
        return False

    # A restore gives positions out again, and a receiver must not take such a change for a repeat.
    message_id = f"change_{change.project_id}_{change.position}_{change.at:%Y%m%d%H%M%S%f}"
    outcome = _post(webhook, endpoint, message_id, change.type, change.at, ChangeRecord.of(change))
    _note(webhook, outcome, position=change.position, type=change.type)
    if not outcome.error:
        return bool(row.update(position=change.position, failures=0, failing_since=None))
    logger.warning("Webhook %s did not take change %s: %s", webhook.pk, change.position, outcome.error)
    now = timezone.now()
    since = webhook.failing_since or now
    row.update(
        failures=webhook.failures + 1,
        failing_since=since,
        due_at=now + timedelta(seconds=wait_after(webhook.failures + 1, outcome.retry_after)),
        paused=outcome.status_code == HTTPStatus.GONE or now - since > PAUSED_AFTER,
    )
    return False


def wait_after(failures: int, asked_for: int = 0) -> float:
    """Doubles with each failure. It varies a little, so that webhooks which failed together do not return together."""
    doubled = FIRST_WAIT_SECONDS << min(failures - 1, LONGEST_WAIT_SECONDS.bit_length())
    return min(max(doubled, asked_for), LONGEST_WAIT_SECONDS) * random.uniform(1, 1.1)


def _post(webhook: Webhook, endpoint: Endpoint, message_id: str, type: str, at: datetime, data: object) -> Outcome:
    body = to_json({"type": type, "timestamp": at, "data": data})
    return endpoint.post(body, signed_headers(webhook, message_id, body))


@transaction.atomic
def _note(webhook: Webhook, outcome: Outcome, **about: object) -> None:
    # It may have been deleted while the message was under way.
    if webhook.row.select_for_update(no_key=True).first():
        told = {"status_code": outcome.status_code, "error": outcome.error, "milliseconds": outcome.milliseconds}
        Attempt.objects.create(webhook=webhook, **told, **about)


def _forget_old_attempts(webhook: Webhook) -> None:
    oldest_kept = webhook.attempts.order_by("-pk").values("pk")[ATTEMPTS_KEPT - 1 : ATTEMPTS_KEPT]
    webhook.attempts.filter(pk__lt=oldest_kept).delete()
