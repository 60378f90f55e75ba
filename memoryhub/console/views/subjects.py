from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from memories.models import Family, Observation, Review, Revision, Subject
from memories.profile import profile_of
from memories.vocabulary import Kind
from memoryhub.console.access import GET_OR_POST, ConsoleRequest, needs
from memoryhub.console.filters import SubjectFilters, TimelineFilters
from memoryhub.console.forms import SubjectNumberForm
from memoryhub.console.listing import Listing
from memoryhub.console.roles import Ability


def find_subject(request: ConsoleRequest, subject_id: int) -> Subject:
    return get_object_or_404(Subject.objects.in_project(request.project), pk=subject_id)


@needs(Ability.VIEW, GET_OR_POST)
def subjects(request: ConsoleRequest) -> HttpResponse:
    listing = Listing(
        request, SubjectFilters, Subject.objects.in_project(request.project).order_by("-changed_at", "pk")
    )
    shown = list(listing.page)
    families = Family.objects.visible()
    counts = [
        dict(rows.filter(subject__in=shown).values_list("subject").annotate(Count("pk")))
        for rows in (families, families.filter(kind=Kind.SEMANTIC), Observation.objects.all(), Review.objects.open())
    ]
    rows = [(subject, *(by_subject.get(subject.pk, 0) for by_subject in counts)) for subject in shown]
    return listing.render("console/subjects.html", rows=rows)


@needs(Ability.VIEW, GET_OR_POST)
def subject(request: ConsoleRequest, subject_id: int) -> HttpResponse:
    found = find_subject(request, subject_id)
    revisions = Revision.objects.filter(subject=found, family__in=found.families.visible()).select_related("family")
    listing = Listing(request, TimelineFilters, revisions.order_by("-said_at", "-recorded_at", "-position", "pk"))
    return listing.render(
        "console/subject.html",
        subject=found,
        profile={} if request.htmx else list(profile_of(found).items()),
        memories=found.families.visible().count,
        observations=found.observations.count,
    )


def subject_name_in_query(request: ConsoleRequest) -> str:
    """For a form to start with. An address names a subject by its number."""
    number = SubjectNumberForm(request.GET)
    return find_subject(request, number.cleaned_data["subject"]).name if number.is_valid() else ""
