"""The scheduler's part, in the test's own process."""

from memories.changes.publish import publish_all
from memoryhub.webhooks.delivery import claim_webhook, take_turn
from tests.support.episodes import chat


def send_due():
    publish_all()
    while webhook := claim_webhook():
        take_turn(webhook)


def form_and_send(hub, *lines):
    chat(hub, *lines)
    send_due()


def errors_of(hub, webhook):
    """Oldest first."""
    return [attempt["error"] for attempt in reversed(hub.get(f"/webhooks/{webhook['id']}")["attempts"])]
