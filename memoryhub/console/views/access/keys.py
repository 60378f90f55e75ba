"""A project's API keys."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.translation import gettext as _

from memories.projects.keys import create_key_once, revoke_key
from memoryhub.console.access import GET_OR_POST, POST, ConsoleRequest, go_to, needs
from memoryhub.console.audit import Action, audit
from memoryhub.console.forms.actions import KeyForm
from memoryhub.console.roles import Ability

# For so long, a second click or a reload shows the same secret again.
SECRET_SHOWN_FOR = timedelta(minutes=2)


@needs(Ability.CONFIGURE, GET_OR_POST)
def keys(request: ConsoleRequest) -> HttpResponse:
    form, secret = KeyForm(request.POST or None), None
    if form.is_valid():
        # Shown in this reply alone: a redirect would have to carry it in a session or a cookie.
        key, secret, is_new = create_key_once(request.project, **form.cleaned_data)
        if is_new:
            audit(request, Action.CREATE_KEY, key)
        elif key.revoked_at or timezone.now() > key.created_at + SECRET_SHOWN_FOR:
            messages.warning(
                request, _("That key was created already. If you did not copy it, revoke it and create another.")
            )
            return go_to(request, "keys")
        form = KeyForm()
    context = {"form": form, "secret": secret, "keys": request.project.keys.order_by("-revoked_at", "-pk")}
    return render(request, "console/keys.html", context)


@needs(Ability.CONFIGURE, POST)
def revoke(request: ConsoleRequest, key_id: int) -> HttpResponse:
    key = get_object_or_404(request.project.keys, pk=key_id)
    if not key.revoked_at:
        revoke_key(key)
        audit(request, Action.REVOKE_KEY, key)
    messages.success(request, _("The key was revoked."))
    return go_to(request, "keys")
