from collections import defaultdict

from django.db.models import Case, Count, Q, When
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from memories.history.profile import profile_of
from memories.knowledge.attributes import Attribute, attributes_of
from memories.models import Family, Observation, Review, Revision, Subject
from memories.models.revision import SYSTEM
from memories.vocabulary import Kind, Topic
from memoryhub.console.access import GET_OR_POST, ConsoleRequest, needs
from memoryhub.console.forms.actions import SubjectNumberForm
from memoryhub.console.forms.filters import SubjectFilters, TimelineFilters
from memoryhub.console.listing import Listing
from memoryhub.console.roles import Ability

ENTITIES_SHOWN = 200


def find_subject(request: ConsoleRequest, subject_id: int) -> Subject:
    return get_object_or_404(Subject.objects.in_project(request.project), pk=subject_id)


@needs(Ability.VIEW, GET_OR_POST)
def subjects(request: ConsoleRequest) -> HttpResponse:
    listing = Listing(
        request, SubjectFilters, Subject.objects.in_project(request.project).order_by("-changed_at", "pk")
    )
    shown = list(listing.page)
    families = Family.objects.visible()
    facts = families.filter(kind=Kind.SEMANTIC, forgotten_at=None, merged_into=None)
    counts = [
        dict(rows.filter(subject__in=shown).values_list("subject").annotate(Count("pk")))
        for rows in (families, facts, Observation.objects.all(), Review.objects.open())
    ]
    rows = [(subject, *(by_subject.get(subject.pk, 0) for by_subject in counts)) for subject in shown]
    return listing.render(
        "console/subjects.html",
        title=_("Subjects"),
        intro=_("The people, teams and repositories that memory is kept for."),
        rows=rows,
    )


@needs(Ability.VIEW, GET_OR_POST)
def subject(request: ConsoleRequest, subject_id: int) -> HttpResponse:
    found = find_subject(request, subject_id)
    revisions = Revision.objects.filter(subject=found, family__in=found.families.visible()).select_related("family")
    # A person's correction holds from the old text's time, but was made later.
    made_at = Case(When(~Q(actor=SYSTEM), corrects__isnull=False, then="recorded_at"), default="said_at")
    revisions = revisions.annotate(made_at=made_at).order_by("-made_at", "-recorded_at", "-position", "pk")
    listing = Listing(request, TimelineFilters, revisions)
    return listing.render(
        "console/subject.html",
        subject=found,
        **({} if request.htmx else _what_is_known(found)),
        memories=found.families.visible().count,
        observations=found.observations.count,
    )


def _what_is_known(subject: Subject) -> dict[str, object]:
    by_entity = defaultdict(list)
    for attribute in sorted(attributes_of(subject, timezone.now()), key=_place):
        if attribute.name != Topic.OTHER:
            by_entity[attribute.about.id if attribute.about else None].append(attribute)
    entities = subject.entities.visible().defer("memory_ids").order_by("-kind", "created_at", "pk")
    return {
        "attributes": by_entity[None],
        "disputed": set(subject.families.filter(disputed=True).values_list("pk", flat=True)),
        "entities": [(entity, by_entity[entity.pk]) for entity in entities[:ENTITIES_SHOWN]],
        "profile": list(profile_of(subject).items()),
    }


def _place(attribute: Attribute) -> tuple[int, str, float]:
    """Built-in topics in their own order, then keys and the project's topics by name; the latest value first."""
    topics = [*Topic, attribute.name]
    return topics.index(attribute.name), attribute.name, -attribute.since.timestamp()


def subject_name_in_query(request: ConsoleRequest) -> str:
    """The name of the subject whose id is in the query string, to prefill a form."""
    number = SubjectNumberForm(request.GET)
    return find_subject(request, number.cleaned_data["subject"]).name if number.is_valid() else ""
