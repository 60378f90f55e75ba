"""The recall log."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from memoryhub.console.access import GET_OR_POST, POST, ConsoleRequest, go_to, needs
from memoryhub.console.audit import Action, audit
from memoryhub.console.forms.actions import VerdictForm, required
from memoryhub.console.forms.filters import RecallFilters
from memoryhub.console.forms.playground import ROUTES
from memoryhub.console.listing import Listing
from memoryhub.console.roles import Ability
from retrieval.models import LoggedRecall, load_subjects
from retrieval.types import Route
from retrieval.usage.deliveries import delivered_texts, returned_by
from retrieval.usage.feedback import deliveries_to_judge, give_feedback


@needs(Ability.VIEW, GET_OR_POST)
def recalls(request: ConsoleRequest) -> HttpResponse:
    rows = LoggedRecall.objects.in_project(request.project).order_by("-created_at")
    listing = Listing(request, RecallFilters, rows)
    load_subjects(listing.page)
    return listing.render(
        "console/recalls.html",
        title=_("Recall log"),
        intro=_("What was asked and what came back, for as long as the policy keeps it."),
    )


@needs(Ability.VIEW)
def recall(request: ConsoleRequest, recall_id: UUID) -> HttpResponse:
    logged = LoggedRecall.objects.find(request.project, recall_id)
    shown, texts = set(returned_by(logged).visible().values_list("pk", flat=True)), delivered_texts(logged)
    verdicts = {memory_id: delivery.relevant for memory_id, delivery in deliveries_to_judge(logged).items()}
    context = {
        "recall": logged,
        "route": logged.route and ROUTES[Route(logged.route)],
        "options": {name: value for name, value in (logged.request or {}).items() if name != "query"},
        "deliveries": [
            (delivery, texts.get(pk), verdicts.get(pk)) for pk, delivery in logged.deliveries.items() if pk in shown
        ],
    }
    return render(request, "console/recall.html", context)


@needs(Ability.EDIT, POST)
def judge(request: ConsoleRequest, recall_id: UUID) -> HttpResponse:
    logged = LoggedRecall.objects.find(request.project, recall_id)
    given = required(VerdictForm(request.POST))
    place = deliveries_to_judge(logged).get(given["memory"])
    give_feedback(
        request.project, place.recall.pk if place else logged.pk, relevant={given["memory"]: given["relevant"]}
    )
    audit(request, Action.JUDGE, logged)
    if request.htmx:
        context = {"recall_id": logged.pk, "memory_id": given["memory"], "verdict": given["relevant"]}
        return render(request, "console/parts/thumbs.html", context)
    return go_to(request, "recall", logged.pk)
