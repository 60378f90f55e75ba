"""The policy page."""

from collections.abc import Mapping

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from pydantic import JsonValue

from lifecycle.maintenance.retention import count_older
from memories.errors import Invalid
from memories.models import Project
from memories.projects.policy_change import StalePolicy, change_settings
from memoryhub.console.access import GET_OR_POST, ConsoleRequest, go_to, needs
from memoryhub.console.forms.policy import PolicyForm, as_text
from memoryhub.console.roles import Ability
from memoryhub.console.words import explain


@needs(Ability.CONFIGURE, GET_OR_POST)
def policy(request: ConsoleRequest) -> HttpResponse:
    defaults = "defaults" in request.GET and not request.POST
    form, losses = PolicyForm(request.project.policy, request.POST, defaults=defaults), {}
    if form.is_valid():
        shorter = _shorter_periods(request.project, form.wanted)
        if shorter != form.cleaned_data["confirmed"]:
            counts = {period: count_older(request.project, period, days) for period, days in shorter.items()}
            losses = {period: count for period, count in counts.items() if count}
        if losses:
            form.keep("confirmed", dict(shorter))
        elif _save(request, form):
            return go_to(request, "policy")
    return render(request, "console/policy.html", {"form": form, "losses": losses, "shows_defaults": defaults})


def _shorter_periods(project: Project, wanted: Mapping[str, JsonValue]) -> dict[str, int]:
    periods = ((name, days, wanted.get(f"retention.{name}")) for name, days in project.policy.retention)
    return {name: new for name, old, new in periods if isinstance(new, int) and (old is None or new < old)}


def _save(request: ConsoleRequest, form: PolicyForm) -> bool:
    seen = form.cleaned_data["seen"]
    try:
        changes = change_settings(request.project, form.wanted, seen=seen, actor=request.actor)
    except StalePolicy as stale:
        form.keep("seen", seen | stale.current)
        for path, value in stale.current.items():
            told = _("Somebody else has changed this to %(value)s. Save again to replace that with yours.")
            form.add_error(form.field_at(path), told % {"value": as_text(value)})
        return False
    except Invalid as error:
        form.add_error(form.field_at(error.field), explain(error))
        return False
    messages.success(request, _("The policy was saved.") if changes else _("The policy already has these values."))
    return True
