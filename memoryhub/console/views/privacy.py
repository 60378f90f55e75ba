"""Requests for access and for erasure."""

from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone

from lifecycle.erasure import preview_erasure, request_erasure
from lifecycle.erasure.counts import COUNTED
from lifecycle.export import export_subject
from lifecycle.models import Erasure
from memories.models import Subject
from memoryhub.console.access import GET_OR_POST, POST, ConsoleRequest, go_to, needs
from memoryhub.console.audit import Action, audit
from memoryhub.console.filters import Filters
from memoryhub.console.forms import ConfirmedErasureForm, LookupForm, SpeakerForm, refusals_on, required
from memoryhub.console.listing import Listing
from memoryhub.console.roles import Ability
from memoryhub.console.views.subjects import find_subject


@needs(Ability.VIEW, GET_OR_POST)
def privacy(request: ConsoleRequest) -> HttpResponse:
    erasures = Erasure.objects.in_project(request.project)
    return Listing(request, Filters, erasures).render("console/privacy.html", form=LookupForm(), now=timezone.now())


@needs(Ability.ERASE, POST)
def look_up(request: ConsoleRequest) -> HttpResponse:
    """Whether anything is held under an identifier, and the erasures that were filed for it."""
    name = required(LookupForm(request.POST))["subject"]
    context = {
        "subject": Subject.objects.in_project(request.project).filter(name=name).first(),
        "erasures": Erasure.objects.about(request.project, name),
    }
    return render(request, "console/parts/holdings.html", context)


@needs(Ability.ERASE, POST)
def export(request: ConsoleRequest, subject_id: int) -> StreamingHttpResponse:
    subject = find_subject(request, subject_id)
    audit(request, Action.EXPORT, subject)
    download = {"Content-Disposition": f'attachment; filename="subject-{subject.pk}.json"'}
    return StreamingHttpResponse(export_subject(subject), content_type="application/json", headers=download)


@needs(Ability.ERASE, GET_OR_POST)
def erase(request: ConsoleRequest, subject_id: int) -> HttpResponse:
    subject = find_subject(request, subject_id)
    form = ConfirmedErasureForm(subject.name, request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            erasure = request_erasure(request.project, subject.name, actor=request.actor, **form.terms)
            audit(request, Action.ERASE, erasure)
            return go_to(request, "erasure", erasure.pk)
    speaker = form.cleaned_data.get("speaker", "") if form.is_bound else ""
    context = {"subject": subject, "form": form, "counts": preview_erasure(request.project, subject.name, speaker)}
    return render(request, "console/erase.html", context)


@needs(Ability.ERASE, POST)
def preview(request: ConsoleRequest, subject_id: int) -> HttpResponse:
    subject = find_subject(request, subject_id)
    speaker = required(SpeakerForm(request.POST))["speaker"]
    counts = preview_erasure(request.project, subject.name, speaker)
    return render(request, "console/parts/counts.html", {"counts": counts})


@needs(Ability.VIEW)
def erasure(request: ConsoleRequest, erasure_id: UUID) -> HttpResponse:
    found = Erasure.objects.find(request.project, erasure_id)
    context = {
        "frame": "console/fragment.html" if request.htmx else "console/page.html",
        "erasure": found,
        "counts": [(name, found.expected.get(name, 0), found.counts.get(name, 0)) for name in COUNTED],
    }
    return render(request, "console/erasure.html", context)
