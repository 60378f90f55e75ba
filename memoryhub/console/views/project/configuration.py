"""A project's settings, and the trail of what its operators did."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from memories.errors import JobError, Outage
from memories.inference.llm.client import check_llm
from memoryhub.console.access import GET_OR_POST, ConsoleRequest, go_to, needs
from memoryhub.console.audit import Action
from memoryhub.console.forms.filters import AuditFilters
from memoryhub.console.listing import Listing
from memoryhub.console.roles import Ability
from memoryhub.console.words import explain

# The kinds of target whose id leads to a page of the same name.
LINKED_TARGETS = {"memory", "subject", "observation", "recall", "erasure", "import"}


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
    return listing.render(
        "console/audit.html",
        title=_("Audit trail"),
        intro=_("Who did what in the console. It names no subject, so it outlives an erasure."),
        rows=rows,
    )
