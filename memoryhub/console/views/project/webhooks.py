"""A project's webhooks, and how their messages went."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from memories.changes.publish import publish
from memories.inputs import parse
from memories.models import ChangeType
from memoryhub.console.access import GET_OR_POST, POST, ConsoleRequest, go_to, needs
from memoryhub.console.audit import Action, audit
from memoryhub.console.forms.actions import refusals_on, required
from memoryhub.console.forms.webhooks import PauseForm, RetryForm, WebhookForm
from memoryhub.console.roles import Ability
from memoryhub.console.words import translated
from memoryhub.webhooks import manage
from memoryhub.webhooks.delivery import send_test
from memoryhub.webhooks.models import Webhook
from memoryhub.webhooks.signing import secret_of


@needs(Ability.CONFIGURE, GET_OR_POST)
def webhooks(request: ConsoleRequest) -> HttpResponse:
    form = WebhookForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            created = manage.create_webhook(request.project, parse(manage.WebhookInput, form.cleaned_data))
            audit(request, Action.CREATE_WEBHOOK, created)
            messages.success(request, _("The webhook was added. Give its secret to the receiver."))
            return go_to(request, "webhook", created.pk)
    context = {"form": form, "webhooks": request.project.webhooks.order_by("created_at")}
    return render(request, "console/webhooks.html", context)


@needs(Ability.CONFIGURE, GET_OR_POST)
def webhook(request: ConsoleRequest, webhook_id: UUID) -> HttpResponse:
    held = Webhook.objects.find(request.project, webhook_id)
    form = WebhookForm(request.POST or None, initial={"url": held.url, "types": held.types or list(ChangeType)})
    if form.is_valid():
        with refusals_on(form):
            manage.change_webhook(held, parse(manage.WebhookPatch, form.cleaned_data))
            return _done(request, held, Action.CHANGE_WEBHOOK, _("The webhook was saved."))
    publish(request.project.pk)
    context = {
        "form": form,
        "webhook": held,
        "secret": secret_of(held.salt),
        "unsent": held.unsent.count(),
        "attempts": held.attempts.order_by("-pk"),
    }
    return render(request, "console/webhook.html", context)


@needs(Ability.CONFIGURE, POST)
def pause(request: ConsoleRequest, webhook_id: UUID) -> HttpResponse:
    held, paused = Webhook.objects.find(request.project, webhook_id), required(PauseForm(request.POST))["paused"]
    manage.change_webhook(held, manage.WebhookPatch(paused=paused))
    told = _("The webhook is paused.") if paused else _("The webhook goes on where it stopped.")
    return _done(request, held, Action.CHANGE_WEBHOOK, told)


@needs(Ability.CONFIGURE, POST)
def retry(request: ConsoleRequest, webhook_id: UUID) -> HttpResponse:
    held = Webhook.objects.find(request.project, webhook_id)
    manage.retry_now(held, skip=required(RetryForm(request.POST))["skip"])
    return _done(request, held, Action.RETRY_WEBHOOK, _("The next message is sent in a moment."))


@needs(Ability.CONFIGURE, POST)
def rotate(request: ConsoleRequest, webhook_id: UUID) -> HttpResponse:
    held = Webhook.objects.find(request.project, webhook_id)
    manage.rotate_secret(held)
    return _done(request, held, Action.CHANGE_WEBHOOK, _("It has a new secret. The old one also signs for a day."))


@needs(Ability.CONFIGURE, POST)
def test(request: ConsoleRequest, webhook_id: UUID) -> HttpResponse:
    if error := send_test(Webhook.objects.find(request.project, webhook_id)).error:
        messages.error(request, translated(error))
    else:
        messages.success(request, _("The receiver took the test message."))
    return go_to(request, "webhook", webhook_id)


@needs(Ability.CONFIGURE, POST)
def delete(request: ConsoleRequest, webhook_id: UUID) -> HttpResponse:
    held = Webhook.objects.find(request.project, webhook_id)
    manage.delete_webhook(held)
    audit(request, Action.DELETE_WEBHOOK, held)
    messages.success(request, _("The webhook was deleted."))
    return go_to(request, "webhooks")


def _done(request: ConsoleRequest, held: Webhook, action: Action, message: str) -> HttpResponse:
    audit(request, action, held)
    messages.success(request, message)
    return go_to(request, "webhook", held.pk)
