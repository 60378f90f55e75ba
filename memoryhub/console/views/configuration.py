"""A project's settings, and the trail of what its operators did."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from memories.errors import Invalid, JobError, Outage
from memories.inference.llm import check_llm
from memories.keys import create_key, revoke_key
from memories.policy_change import set_policy
from memoryhub.console.access import GET_OR_POST, POST, ConsoleRequest, go_to, needs
from memoryhub.console.audit import Action, audit
from memoryhub.console.filters import AuditFilters
from memoryhub.console.forms import KeyForm
from memoryhub.console.listing import Listing
from memoryhub.console.policy_form import PolicyForm
from memoryhub.console.roles import Ability
from memoryhub.console.words import explain

# The kinds of target whose id leads to a page of the same name.
LINKED_TARGETS = {"memory", "subject", "observation", "recall", "erasure", "import"}


@needs(Ability.CONFIGURE, GET_OR_POST)
def policy(request: ConsoleRequest) -> HttpResponse:
    form = PolicyForm(request.project.policy, request.POST or None)
    if form.is_valid():
        try:
            set_policy(request.project, form.values)
        except Invalid as error:
            form.add_error(form.field_at(error.field), explain(error))
        else:
            audit(request, Action.POLICY)
            messages.success(request, _("The policy was saved."))
            return go_to(request, "policy")
    return render(request, "console/policy.html", {"form": form})


@needs(Ability.CONFIGURE, POST)
def reset_policy(request: ConsoleRequest) -> HttpResponse:
    set_policy(request.project, {})
    audit(request, Action.POLICY)
    messages.success(request, _("The policy was saved."))
    return go_to(request, "policy")


@needs(Ability.CONFIGURE, GET_OR_POST)
def keys(request: ConsoleRequest) -> HttpResponse:
    form, secret = KeyForm(request.POST or None), None
    if form.is_valid():
        # Shown in this reply alone: a redirect would have to carry it in a session or a cookie.
        key, secret = create_key(request.project.name, **form.cleaned_data)
        audit(request, Action.CREATE_KEY, key)
        form = KeyForm()
    context = {"form": form, "secret": secret, "keys": request.project.keys.order_by("-revoked_at", "-pk")}
    return render(request, "console/keys.html", context)


@needs(Ability.CONFIGURE, POST)
def revoke(request: ConsoleRequest, key_id: int) -> HttpResponse:
    key = get_object_or_404(request.project.keys, pk=key_id)
    revoke_key(key)
    audit(request, Action.REVOKE_KEY, key)
    messages.success(request, _("The key was revoked."))
    return go_to(request, "keys")


@needs(Ability.CONFIGURE, GET_OR_POST)
def llm(request: ConsoleRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "console/llm.html", {"model": settings.LLM_BASE_URL and settings.LLM_MODEL})
    try:
        check_llm()
    except (JobError, Outage) as error:
        messages.error(request, explain(error))
    else:
        messages.success(request, _("The LLM answered, in the shape that was asked for."))
    return go_to(request, "llm")


@needs(Ability.VIEW, GET_OR_POST)
def audit_trail(request: ConsoleRequest) -> HttpResponse:
    listing = Listing(request, AuditFilters, request.project.audit_entries.order_by("-pk"))
    rows = []
    for entry in listing.page:
        kind, _colon, identity = entry.target.partition(":")
        rows.append((entry, Action(entry.action).label, kind if kind in LINKED_TARGETS else "", identity))
    return listing.render("console/audit.html", rows=rows)
