import time
from contextlib import suppress
from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks.webhooks import WebhookVerificationError

from lifecycle.privacy import ledger
from lifecycle.privacy.access import withdraw_again
from memories.models import Change
from memoryhub.webhooks import delivery, endpoint
from memoryhub.webhooks.delivery import claim_webhook, wait_after
from memoryhub.webhooks.models import Webhook
from tests.memoryhub.webhooks.sending import errors_of, form_and_send, send_due
from tests.support.episodes import chat
from tests.support.traces import places_holding

LINES = ("I grow quillwort.", "The kiln cracked.", "The glaze ran.")


@pytest.fixture
def webhook(hub, receiver):
    created = hub.post("/webhooks", {"url": f"{receiver.url}?shop=7"})
    return created | {"path": f"/webhooks/{created['id']}"}


def sent(receiver):
    return [message.data["id"] for message in receiver.messages]


def test_the_feed_arrives_in_order_signed_and_without_text_over_one_connection(hub, other_hub, receiver, webhook):
    chat(other_hub, "Not theirs.")
    form_and_send(hub, *LINES)
    changes = hub.get("/changes")["items"]

    assert [message.verified(webhook["secret"]) for message in receiver.messages] == [
        {"type": "formed", "timestamp": change["at"], "data": change} for change in changes
    ]
    assert (len(changes), receiver.connections, receiver.messages[0].path) == (3, 1, "/hook?shop=7")
    assert "quillwort" not in str(receiver.messages)
    assert places_holding(webhook["secret"].removeprefix("whsec_")) == set()
    theirs = other_hub.post("/webhooks", {"url": receiver.url})["secret"]
    with pytest.raises(WebhookVerificationError):
        receiver.messages[0].verified(theirs)


def test_a_webhook_gets_only_its_types_and_nothing_from_before_it(hub, receiver):
    chat(hub, *LINES)
    first, second, _ = (memory["id"] for memory in hub.memories())
    hub.post(f"/memories/{first}/forget")
    hub.post("/webhooks", {"url": receiver.url, "types": ["forgotten", "erased"]})
    hub.post(f"/memories/{second}/forget")
    form_and_send(hub, "The shelf fell.")

    assert [(message.data["type"], message.data["memory_id"]) for message in receiver.messages] == [
        ("forgotten", second)
    ]


def test_a_failed_message_is_repeated_under_its_id_and_later_ones_wait(hub, receiver, webhook):
    receiver.answers += [204, 500, (503, {"Retry-After": "600"})]
    form_and_send(hub, *LINES)
    assert (sent(receiver), hub.get(webhook["path"])["status"]) == ([1, 2], "failing")

    Webhook.objects.update(due_at=timezone.now())
    send_due()
    assert Webhook.objects.get().due_at > timezone.now() + timedelta(seconds=500)
    hub.post(f"{webhook['path']}/retry")
    send_due()

    assert (sent(receiver), hub.get(webhook["path"])["status"]) == ([1, 2, 2, 2, 3], "active")
    assert len({message.headers["webhook-id"] for message in receiver.messages}) == 3
    assert errors_of(hub, webhook) == [None, "It answered 500.", "It answered 503.", None, None]


@pytest.mark.parametrize(("failures", "asked_for", "least"), [(1, 0, 2), (4, 5, 16), (900, 0, 3600), (1, 10**8, 3600)])
def test_the_wait_doubles_up_to_an_hour(failures, asked_for, least):
    assert least <= wait_after(failures, asked_for) <= least * 1.1


def test_only_the_change_that_fails_is_skipped_however_often_that_is_asked(hub, receiver, webhook):
    receiver.answers.append(422)
    form_and_send(hub, *LINES)
    for _ in range(2):
        hub.post(f"{webhook['path']}/retry", {"skip": True})
    send_due()

    assert sent(receiver) == [1, 2, 3]
    assert errors_of(hub, webhook)[1] == "It was skipped."


@pytest.mark.parametrize(("answer", "days"), [(410, 0), (500, 4)])
def test_a_receiver_that_is_gone_pauses_its_webhook_which_resumes_with_nothing_missed(
    hub, receiver, webhook, answer, days
):
    receiver.answers.append(answer)
    Webhook.objects.update(failing_since=timezone.now() - timedelta(days=days))
    form_and_send(hub, *LINES[:2])
    hub.post(f"{webhook['path']}/retry")
    form_and_send(hub, LINES[2])
    assert (sent(receiver), hub.get(webhook["path"])["status"]) == ([1], "paused")

    assert hub.call("PATCH", webhook["path"], {"paused": False})["status"] == "active"
    send_due()
    assert sent(receiver) == [1, 1, 2, 3]


def test_changes_that_retention_took_before_they_were_sent_are_reported(hub, receiver, webhook):
    chat(hub, *LINES)
    hub.get("/changes")
    Change.objects.filter(position__lt=3).delete()
    send_due()

    assert (sent(receiver), errors_of(hub, webhook)[0]) == ([3], "2 changes were past retention, and were not sent.")


def test_after_a_rotation_both_secrets_verify_for_a_day(hub, receiver, webhook):
    old, new = webhook["secret"], hub.post(f"{webhook['path']}/rotate")["secret"]
    form_and_send(hub, LINES[0])
    Webhook.objects.update(rotated_at=timezone.now() - timedelta(hours=25))
    form_and_send(hub, LINES[1])
    soon, late = receiver.messages

    assert old != new and soon.verified(old) == soon.verified(new) != late.verified(new)
    with pytest.raises(WebhookVerificationError):
        late.verified(old)


def dribble(handler):
    with suppress(OSError):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        for _ in range(600):
            time.sleep(0.05)
            handler.wfile.write(b"z")


def flood(handler):
    with suppress(OSError):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            handler.wfile.write(b"z" * 65536)


@pytest.mark.parametrize(
    ("answer", "limit", "error"),
    [
        (dribble, 0.5, "No answer came within 0.5 seconds."),
        (flood, 60, None),
        (lambda handler: handler.wfile.write(b"hello\r\n\r\n"), 60, "The connection failed (RemoteProtocolError)."),
        ((503, {"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"}), 60, "It answered 503."),
    ],
    ids=["slow", "endless", "not HTTP", "a date to wait for"],
)
def test_no_answer_holds_a_sender(hub, receiver, webhook, monkeypatch, answer, limit, error):
    monkeypatch.setattr(endpoint, "TIMEOUT_SECONDS", limit)
    receiver.answers.append(answer)
    form_and_send(hub, LINES[0])

    assert errors_of(hub, webhook) == [error]


def test_one_sender_holds_a_webhook_until_its_lease_ends_and_then_sends_nothing(hub, receiver, webhook):
    chat(hub, LINES[0])
    hub.get("/changes")
    stalled = claim_webhook()
    assert claim_webhook() is None

    Webhook.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    successor = claim_webhook()
    delivery.take_turn(stalled)
    assert sent(receiver) == []
    delivery.take_turn(successor)
    assert sent(receiver) == [1]


def test_only_the_latest_attempts_are_kept(hub, webhook, monkeypatch):
    monkeypatch.setattr(delivery, "ATTEMPTS_KEPT", 2)
    form_and_send(hub, *LINES)

    assert [attempt["change_id"] for attempt in hub.get(webhook["path"])["attempts"]] == [3, 2]


def test_a_deleted_webhook_gets_nothing_and_a_restore_deletes_it_again(hub, receiver, webhook):
    started, backed_up = timezone.now(), list(Webhook.objects.all())
    hub.call("DELETE", webhook["path"])
    form_and_send(hub, LINES[0])
    Webhook.objects.bulk_create(backed_up)

    assert withdraw_again(ledger.changes_since(started)) == 1
    assert (receiver.messages, hub.get("/webhooks")["items"]) == ([], [])


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        *(
            ({"url": url}, 422, "url: must look like")
            for url in ("hooks.test/a", "ftp://hooks.test", "http://", "http://hooks.test:99999", "http://a.test/\r\nb")
        ),
        ({"url": "http://xn--/"}, 422, "url: must look like"),
        ({"url": "https://ada:pw@hooks.test"}, 422, "url: must not hold a user"),
        ({"url": "https://hooks.test/" + "é" * 1000}, 422, "url: must look like"),
        ({"url": "https://hooks.test/b", "types": []}, 422, "types"),
        ({"url": "https://hooks.test/b", "types": ["born"]}, 422, "types.0"),
        ({"url": "HTTPS://Hooks.test/a"}, 409, "This project has a webhook with that URL"),
    ],
)
def test_a_bad_webhook_is_refused_with_its_cause(hub, names, body, status, cause):
    _, other = (hub.post("/webhooks", {"url": f"https://hooks.test/{path}"})["id"] for path in "az")

    for response in (hub.request("POST", "/webhooks", body), hub.request("PATCH", f"/webhooks/{other}", body)):
        assert (response.status_code, response.json()["detail"][: len(cause)]) == (status, cause)


def test_a_project_has_ten_webhooks_at_most_and_their_list_has_no_secret(hub, names):
    statuses = [hub.request("POST", "/webhooks", {"url": f"https://hooks.test/{n}"}).status_code for n in range(11)]

    assert statuses == [200] * 10 + [409]
    assert "whsec_" not in str(hub.get("/webhooks"))
