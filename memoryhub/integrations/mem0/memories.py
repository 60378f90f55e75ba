"""Which of our memories a mem0 caller sees, and in what shape."""

from collections.abc import Iterable

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Greatest
from django.utils import timezone

from memories.models import Evidence, Family, Project, Revision
from memories.vocabulary import Kind, Role
from memoryhub.integrations.mem0.owners import STAND_IN, ids_of

QUESTION_MARKS = ("?", "？")


def with_times(families: QuerySet[Family]) -> QuerySet[Family]:
    """mem0 dates a memory by when it was said, where `Family.created_at` is when it was formed."""
    first = Revision.objects.filter(family=OuterRef("pk")).order_by("number").values("said_at")[:1]
    said = Greatest("first_said_at", "current_revision__said_at", "current_revision__valid_from")
    return families.annotate(
        first_said_at=Subquery(first),
        changed_at=Case(When(edited=True, then="updated_at"), default=said),
    ).select_related("subject", "current_revision")


def searched(project: Project, *, expired: bool = False) -> QuerySet[Family]:
    """Facts, and what the owner said. A mem0 caller has no way to show that a memory is out of date, so none is."""
    now = timezone.now()
    own_words = ~Q(role__in=[Role.ASSISTANT, Role.TOOL]) | Q(subject__name__startswith=STAND_IN)
    families = (
        Family.objects.in_project(project)
        .filter(Q(kind=Kind.SEMANTIC) | Q(own_words, kind=Kind.EPISODIC))
        .filter(forgotten_at=None, silenced=False, merged_into=None)
        .exclude(outdated_at__lte=now)
    )
    return with_times(families if expired else families.exclude(valid_until__lte=now))


def listed(project: Project, *, expired: bool = False) -> QuerySet[Family]:
    """Each thing once: without the episodes that a fact stands for, and without questions."""
    stated = Exists(Evidence.objects.filter(episode=OuterRef("pk"), revision__family__kind=Kind.SEMANTIC))
    asked = Q(*(Q(current_revision__text__endswith=mark) for mark in QUESTION_MARKS), _connector=Q.OR)
    return searched(project, expired=expired).exclude(Q(stated) | asked, kind=Kind.EPISODIC)


def shown(family: Family) -> dict[str, object]:
    """The family comes from `with_times`. Its owner is its subject and scope, whatever its metadata says."""
    categories = family.metadata.get("categories")
    return {
        "id": family.pk,
        "memory": family.current_revision.text,
        **ids_of(family.subject.name, family.scope),
        "metadata": family.metadata,
        "categories": categories if isinstance(categories, list) else [family.type] if family.type else [],
        "created_at": family.first_said_at,  # type: ignore[attr-defined]
        "updated_at": family.changed_at,  # type: ignore[attr-defined]
        "expiration_date": family.valid_until and family.valid_until.date(),
    }


def only(memory: dict[str, object], fields: Iterable[str] | None) -> dict[str, object]:
    return {name: memory.get(name) for name in ("id", *fields)} if fields else memory
