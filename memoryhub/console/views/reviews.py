"""The review queue: one pair at a time, oldest first."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from memories.errors import Conflict, Invalid, Stale
from memories.history.manual.editing import checked_text
from memories.history.manual.reviews import existing_holds_again_from, resolve_review, undo_review
from memories.inputs import MAX_QUERY_LENGTH
from memories.models import Review
from memories.models.review import ReviewQuerySet
from memoryhub.console.access import POST, ConsoleRequest, go_to, needs
from memoryhub.console.audit import Action, audit
from memoryhub.console.forms.actions import ResolveForm, required
from memoryhub.console.presentation.sources import sources_of
from memoryhub.console.roles import Ability
from memoryhub.console.views.editing import offer_to_replace
from memoryhub.console.words import explain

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
    try:
        resolve_review(found, actor=request.actor, **given)
    except Stale:
        messages.error(request, _("Not decided: one of the two facts changed after you opened them. Read them again."))
        return _show(request, found, given["text"])
    except Invalid as refusal:
        if not given["text"]:
            raise
        messages.error(request, explain(refusal))
        return _show(request, found, given["text"])
    except Conflict:
        is_mine = (found.actor, found.action) == (request.actor, given["action"])
        if given["text"] and not (is_mine and found.existing.current_revision.text == checked_text(given["text"])):
            why = _("Not saved: this review is already decided. The fact now says:")
            return offer_to_replace(request, found.existing, why, text=given["text"])
        if not is_mine:
            raise
    else:
        audit(request, Action.RESOLVE, found)
    following = _open(request).filter(created_at__gte=found.created_at).first()
    return go_to(request, "review", following.pk) if following else go_to(request, "reviews")


@needs(Ability.EDIT, POST)
def undo(request: ConsoleRequest, review_id: UUID) -> HttpResponse:
    found = Review.objects.find(request.project, review_id)
    # A second click finds it open.
    if found.resolved_at:
        undo_review(found, actor=request.actor, own=True)
        audit(request, Action.UNDO, found)
    return go_to(request, "review", found.pk)


def _open(request: ConsoleRequest) -> ReviewQuerySet:
    return Review.objects.in_project(request.project).open().order_by("created_at", "id")


def _show(request: ConsoleRequest, shown: Review | None, draft: str = "") -> HttpResponse:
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
            "draft": draft,
            "arrived_late": existing_holds_again_from(shown) is not None,
            "place": place + 1,
            "waiting": len(waiting),
            "previous": waiting[place - 1],
            "next": waiting[(place + 1) % len(waiting)],
            "sides": [(family, sources_of(family, SOURCES_SHOWN)) for family in (shown.existing, shown.rival)],
        }
    return render(request, "console/reviews.html", context)
