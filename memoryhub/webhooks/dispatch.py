"""Publishes changes and starts webhooks' turns, on threads of the scheduler. So no receiver can hold up a worker."""

import logging
import threading
from contextlib import AbstractContextManager

from django.db import connection

from memories.changes.publish import publish_all
from memories.jobs.heartbeat import repeating
from memoryhub.webhooks.delivery import claim_webhook, take_turn
from memoryhub.webhooks.models import Webhook

logger = logging.getLogger(__name__)

POLL_SECONDS = 1
MAX_SENDERS = 16

_senders = threading.Semaphore(MAX_SENDERS)


def dispatching() -> AbstractContextManager[None]:
    return repeating(POLL_SECONDS, _dispatch)


def _dispatch() -> None:
    try:
        publish_all()
        while _start_sender():
            pass
    except Exception:  # the thread must outlast an outage, whatever that raises
        logger.exception("Changes could not be dispatched")
    finally:
        connection.close()


def _start_sender() -> bool:
    webhook = None
    if _senders.acquire(blocking=False):
        try:
            webhook = claim_webhook()
        finally:
            if webhook is None:
                _senders.release()
    if webhook:
        threading.Thread(target=_send, args=[webhook], daemon=True).start()
    return webhook is not None


def _send(first: Webhook) -> None:
    """Take turns for as long as any webhook is due. After an error, another sender goes on once the lease ends."""
    webhook: Webhook | None = first
    try:
        while webhook:
            take_turn(webhook)
            webhook = claim_webhook()
    except Exception:
        logger.exception("A webhook's turn failed")
    finally:
        connection.close()
        _senders.release()
