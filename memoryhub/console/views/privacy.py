"""Requests for access and for erasure."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from lifecycle.export.write import export_holdings, export_subject
from lifecycle.models import Erasure
from lifecycle.privacy.erasure.counts import counted, preview_erasure
from lifecycle.privacy.erasure.request import REPEATED_WITHIN, erase_everywhere, is_held, just_filed, request_erasure
from lifecycle.privacy.people import Holding, holdings_of, near_matches
from memories.errors import Conflict
from memories.models import Subject
from memoryhub.api.replies import download
from memoryhub.console.access import GET_OR_POST, POST, ConsoleRequest, go_to, needs
from memoryhub.console.audit import Action, audit
from memoryhub.console.forms.actions import refusals_on, required
from memoryhub.console.forms.filters import ListFilters
from memoryhub.console.forms.privacy import (
    EverywhereForm,
    LookupForm,
    RepeatedErasureForm,
    SpeakerForm,
    SubjectErasureForm,
    submitted,
)
from memoryhub.console.listing import Listing
from memoryhub.console.roles import Ability
from memoryhub.console.views.subjects import find_subject


@needs(Ability.VIEW, GET_OR_POST)
def privacy(request: ConsoleRequest) -> HttpResponse:
    erasures = Erasure.objects.in_project(request.project)
    return Listing(request, ListFilters, erasures).render(
        "console/privacy.html",
        title=_("Privacy"),
        intro=_("Answer requests for access and for erasure, and show that you did."),
        form=LookupForm(),
        now=timezone.now(),
    )


@needs(Ability.ERASE, POST)
def look_up(request: ConsoleRequest) -> HttpResponse:
    """Where anything is held under an identifier, as a subject or a speaker, and the erasures filed for it."""
    name = required(LookupForm(request.POST))["subject"]
    holdings = holdings_of(request.project, name)
    near = [] if holdings else near_matches(Subject.objects.in_project(request.project), name)
    context = {
        "identifier": name,
        "holdings": holdings,
        "near": list(dict.fromkeys(holding.identifier for holding in near)),
        "erasures": Erasure.objects.of_person(request.project, name),
    }
    return render(request, "console/parts/holdings.html", context)


@needs(Ability.ERASE, POST)
def export(request: ConsoleRequest, subject_id: int) -> StreamingHttpResponse:
    subject = find_subject(request, subject_id)
    speaker = required(SpeakerForm(request.POST))["speaker"]
    audit(request, Action.EXPORT, subject)
    return download(export_subject(subject, speaker), f"{speaker} in {subject.name}" if speaker else subject.name)


@needs(Ability.ERASE, POST)
def export_everywhere(request: ConsoleRequest) -> StreamingHttpResponse:
    holdings = _held_under(request, required(LookupForm(request.POST))["subject"])
    for holding in holdings:
        audit(request, Action.EXPORT, holding.subject)
    return download(export_holdings(holdings), f"{holdings[0].identifier} everywhere")


@needs(Ability.ERASE, GET_OR_POST)
def erase(request: ConsoleRequest, subject_id: int) -> HttpResponse:
    subject = Subject.objects.in_project(request.project).filter(pk=subject_id).first()
    form = SubjectErasureForm(subject, **submitted(request.POST)) if subject else None
    if subject and form and form.is_valid():
        with refusals_on(form):
            erasure = request_erasure(request.project, subject.name, actor=request.actor, once=True, **form.terms)
            _audit_once(request, erasure)
            return go_to(request, "erasure", erasure.pk)
    if earlier := _sent_before(request, subject):
        return go_to(request, "erasure", earlier.pk)
    if subject is None:
        raise Http404
    return render(request, "console/erase.html", {"subject": subject, "form": form} | _preview(request, subject))


@needs(Ability.ERASE, POST)
def erase_all(request: ConsoleRequest) -> HttpResponse:
    name = required(LookupForm(request.POST))["subject"]
    form = EverywhereForm(name, **submitted(request.POST))
    if form.is_valid() and not holdings_of(request.project, name) and _filed_just_now(request, name):
        messages.success(request, _("An erasure was filed for each place."))
        return go_to(request, "privacy")
    holdings = _held_under(request, name)
    if form.is_valid():
        with refusals_on(form):
            for erasure in erase_everywhere(request.project, name, actor=request.actor, once=True, **form.terms):
                _audit_once(request, erasure)
            messages.success(request, _("An erasure was filed for each place."))
            return go_to(request, "privacy")
    return render(request, "console/erase_everywhere.html", {"identifier": name, "holdings": holdings, "form": form})


@needs(Ability.ERASE, POST)
def preview(request: ConsoleRequest, subject_id: int) -> HttpResponse:
    return render(request, "console/parts/counts.html", _preview(request, find_subject(request, subject_id)))


@needs(Ability.VIEW)
def erasure(request: ConsoleRequest, erasure_id: UUID) -> HttpResponse:
    found = Erasure.objects.find(request.project, erasure_id)
    context = {
        "frame": "console/fragment.html" if request.htmx else "console/page.html",
        "erasure": found,
        "elsewhere": found.still_speaks_in(),
        "counts": counted(found),
    }
    return render(request, "console/erasure.html", context)


def _sent_before(request: ConsoleRequest, subject: Subject | None) -> Erasure | None:
    """The request that an earlier click filed. Its subject may be gone, so the typed identifier finds it."""
    form = RepeatedErasureForm(request.POST)
    if not form.is_valid():
        return None
    name = form.cleaned_data.pop("confirmation")
    if subject and subject.name != name:
        return None
    return just_filed(request.project, name, actor=request.actor, **form.cleaned_data)


def _audit_once(request: ConsoleRequest, erasure: Erasure) -> None:
    if not request.project.audit_entries.filter(created_at__gte=erasure.accepted_at, target=str(erasure)).exists():
        audit(request, Action.ERASE, erasure)


def _filed_just_now(request: ConsoleRequest, identifier: str) -> bool:
    filed = Erasure.objects.of_person(request.project, identifier)
    return filed.filter(actor=request.actor, accepted_at__gt=timezone.now() - REPEATED_WITHIN).exists()


def _preview(request: ConsoleRequest, subject: Subject) -> dict[str, object]:
    speaker = required(SpeakerForm(request.POST))["speaker"]
    if is_held(request.project, subject.name, speaker):
        return {"held": True, "counts": preview_erasure(request.project, subject.name, speaker)}
    return {"near": near_matches(Subject.objects.filter(pk=subject.pk), speaker)}


def _held_under(request: ConsoleRequest, identifier: str) -> list[Holding]:
    if not (holdings := holdings_of(request.project, identifier)):
        raise Conflict(_("Nothing is held under this identifier. It must match exactly."))
    return holdings
