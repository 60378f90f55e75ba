"""The review queue: one pair at a time, oldest first."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from memories.inputs import MAX_QUERY_LENGTH
from memories.models import Review
from memories.models.review import ReviewQuerySet
from memories.reviews import resolve_review, undo_review
from memoryhub.console.access import POST, ConsoleRequest, go_to, needs
from memoryhub.console.audit import Action, audit
from memoryhub.console.forms import ResolveForm, required
from memoryhub.console.roles import Ability
from memoryhub.console.sources import sources_of

SOURCES_SHOWN = 3


@needs(Ability.VIEW)
def queue(request: ConsoleRequest) -> HttpResponse:
    return _show(request, _open(request).first())


@needs(Ability.VIEW)
def review(request: ConsoleRequest, review_id: UUID) -> HttpResponse:
    found = Review.objects.find(request.project, review_id)
    still_open = _open(request).filter(pk=found.pk).first()
    return _show(request, still_open) if still_open else go_to(request, "reviews")


@needs(Ability.EDIT, POST)
def resolve(request: ConsoleRequest, review_id: UUID) -> HttpResponse:
    found = Review.objects.find(request.project, review_id)
    given = required(ResolveForm(request.POST))
    resolve_review(found, given["action"], actor=request.actor, text=given["text"])
    audit(request, Action.RESOLVE, found)
    following = _open(request).filter(created_at__gte=found.created_at).first()
    return go_to(request, "review", following.pk) if following else go_to(request, "reviews")


@needs(Ability.EDIT, POST)
def undo(request: ConsoleRequest, review_id: UUID) -> HttpResponse:
    found = Review.objects.find(request.project, review_id)
    undo_review(found, actor=request.actor)
    audit(request, Action.UNDO, found)
    return go_to(request, "review", found.pk)


def _open(request: ConsoleRequest) -> ReviewQuerySet:
    return Review.objects.in_project(request.project).open().order_by("created_at", "id")


def _show(request: ConsoleRequest, shown: Review | None) -> HttpResponse:
    mine = (
        Review.objects.in_project(request.project)
        .filter(actor=request.actor, resolved_at__isnull=False)
        .exclude(action="")
    )
    context: dict[str, object] = {"last": mine.order_by("-resolved_at").first(), "review": shown}
    if shown:
        waiting = list(_open(request).values_list("pk", flat=True)) or [shown.pk]
        place = waiting.index(shown.pk) if shown.pk in waiting else 0
        context |= {
            "longest": MAX_QUERY_LENGTH,
            "place": place + 1,
            "waiting": len(waiting),
            "previous": waiting[place - 1],
            "next": waiting[(place + 1) % len(waiting)],
            "sides": [(family, sources_of(family, SOURCES_SHOWN)) for family in (shown.existing, shown.rival)],
        }
    return render(request, "console/reviews.html", context)
