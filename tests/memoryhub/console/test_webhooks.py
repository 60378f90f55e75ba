from memoryhub.webhooks.models import Webhook
from tests.memoryhub.console.operator import text_of
from tests.memoryhub.webhooks.sending import form_and_send, send_due


def test_an_owner_adds_tests_pauses_and_deletes_a_webhook(hub, owner, receiver):
    assert "No webhooks yet" in owner.reads("webhooks")
    secret = owner.post("webhooks", url=receiver.url, types=["formed"]).context["secret"]
    pk = Webhook.objects.get().pk
    assert "The receiver took the test message" in owner.post("test_webhook", pk).text
    assert receiver.messages[0].verified(secret)["type"] == "test"

    owner.post("pause_webhook", pk, paused="on")
    form_and_send(hub, "The kiln cracked.")
    assert "Status Paused Changes not yet sent 1" in owner.reads("webhook", pk)
    owner.post("pause_webhook", pk)
    new_secret = owner.post("rotate_webhook", pk).context["secret"]
    send_due()
    assert receiver.messages[1].verified(new_secret)["type"] == "formed"
    assert "formed #1 Done" in owner.reads("webhook", pk)

    assert "No webhooks yet" in owner.post("delete_webhook", pk).text
    assert owner.audited == ["create_webhook", *["change_webhook"] * 3, "delete_webhook"]
    assert receiver.url not in owner.get("audit").text


def test_a_failing_webhook_shows_why_in_either_language_and_its_change_can_be_skipped(hub, owner, receiver):
    pk = hub.post("/webhooks", {"url": receiver.url})["id"]
    receiver.answers.append(502)
    form_and_send(hub, "The kiln cracked.")

    assert "Failing" in owner.reads("webhooks")
    assert all(words in owner.reads("webhook", pk) for words in ("failing since", "It answered 502.", "Next attempt"))
    assert "failing since" not in owner.post("retry_webhook", pk, skip="on").text
    assert "它返回了 502。" in owner.in_chinese().reads("webhook", pk)


def test_a_refused_url_stays_in_its_form_with_the_cause(owner, receiver, settings):
    settings.WEBHOOK_NETWORKS = []
    page = owner.post("webhooks", url=receiver.url, types=["formed"])

    assert "MEMORYHUB_WEBHOOK_NETWORKS can allow it" in text_of(page)
    assert receiver.url in page.text and not Webhook.objects.exists()
