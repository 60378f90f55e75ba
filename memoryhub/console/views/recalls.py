"""The recall log."""

from uuid import UUID

from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import render

from memories.models import Revision
from memoryhub.console.access import GET_OR_POST, POST, ConsoleRequest, go_to, needs
from memoryhub.console.audit import Action, audit
from memoryhub.console.filters import RecallFilters
from memoryhub.console.forms import VerdictForm, required
from memoryhub.console.listing import Listing
from memoryhub.console.roles import Ability
from retrieval.feedback import give_feedback
from retrieval.models import LoggedRecall


@needs(Ability.VIEW, GET_OR_POST)
def recalls(request: ConsoleRequest) -> HttpResponse:
    rows = LoggedRecall.objects.in_project(request.project).prefetch_related("subjects").order_by("-created_at")
    return Listing(request, RecallFilters, rows).render("console/recalls.html")


@needs(Ability.VIEW)
def recall(request: ConsoleRequest, recall_id: UUID) -> HttpResponse:
    logged = LoggedRecall.objects.find(request.project, recall_id)
    delivered = Revision.objects.filter(family=OuterRef("memory"), number=OuterRef("revision"))
    deliveries = logged.deliveries.filter(memory__deleting=False, memory__stale=False).order_by("rank")
    context = {
        "recall": logged,
        "options": {name: value for name, value in (logged.request or {}).items() if name != "query"},
        "deliveries": deliveries.annotate(text=Subquery(delivered.values("text"))),
    }
    return render(request, "console/recall.html", context)


@needs(Ability.EDIT, POST)
def judge(request: ConsoleRequest, recall_id: UUID) -> HttpResponse:
    logged = LoggedRecall.objects.find(request.project, recall_id)
    given = required(VerdictForm(request.POST))
    give_feedback(request.project, logged.pk, relevant={given["memory"]: given["relevant"]})
    audit(request, Action.JUDGE, logged)
    if request.htmx:
        context = {"recall_id": logged.pk, "memory_id": given["memory"], "verdict": given["relevant"]}
        return render(request, "console/parts/thumbs.html", context)
    return go_to(request, "recall", logged.pk)
