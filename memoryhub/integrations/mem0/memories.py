"""Which of our memories a mem0 caller sees, and in what shape."""

from collections.abc import Collection, Iterable

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Greatest
from django.utils import timezone

from memories.history.records import shortened
from memories.models import Evidence, Family, Project, Revision
from memories.models.revision import SYSTEM
from memories.vocabulary import Kind, Role, Topic
from memoryhub.integrations.mem0.owners import HAS_NO_USER, MEMORY_HAS_AGENT_ID, SCOPE_KEYS, ids_of
from memoryhub.integrations.mem0.runs import changed_in_another_run, latest_run

QUESTION_MARKS = ("?", "？")


def with_shown_fields(families: QuerySet[Family]) -> QuerySet[Family]:
    """mem0 dates a memory by when it was said, where `Family.created_at` is when it was formed."""
    first = Revision.objects.filter(family=OuterRef("pk")).order_by("number").values("said_at")[:1]
    said = Greatest("first_said_at", "current_revision__said_at", "current_revision__valid_from")
    return families.annotate(
        first_said_at=Subquery(first),
        changed_at=Case(When(edited=True, then="updated_at"), default=said),
        run_id=latest_run(),
        has_agent_id=Case(
            When(Q(scope__has_key=SCOPE_KEYS["agent_id"]) & MEMORY_HAS_AGENT_ID, then=True), default=False
        ),
    ).select_related("subject", "current_revision")


def searched(project: Project, *, expired: bool = False, of_run: bool = False) -> QuerySet[Family]:
    """The memories that search covers: facts and the owner's episodes, except outdated ones, which mem0 cannot mark.

    A caller who asks `of_run` wants what was said in it, whatever later runs have changed.
    """
    now = timezone.now()
    outdated = Q(outdated_at__lte=now)
    own_words = ~Q(role__in=[Role.ASSISTANT, Role.TOOL]) | HAS_NO_USER
    families = (
        Family.objects.in_project(project)
        .filter(Q(kind=Kind.SEMANTIC) | Q(own_words, kind=Kind.EPISODIC))
        .filter(forgotten_at=None, silenced=False, merged_into=None)
        .exclude(outdated & ~changed_in_another_run() if of_run else outdated)
    )
    if not expired:
        # An end that was given to a fact afterwards is not on the episode that states it.
        ended = Evidence.objects.filter(episode=OuterRef("pk"), revision__family__valid_until__lte=now)
        ended_by_hand = ended.exclude(revision__family__current_revision__actor=SYSTEM)
        families = families.exclude(valid_until__lte=now).exclude(Exists(ended_by_hand))
    return with_shown_fields(families)


def listed(project: Project, *, expired: bool = False, of_run: bool = False) -> QuerySet[Family]:
    """The memories that `get_all` lists: those searched, without questions and episodes that a fact already states."""
    stated = Q(Exists(Evidence.objects.filter(episode=OuterRef("pk"), revision__family__kind=Kind.SEMANTIC)))
    if of_run:
        stated &= ~changed_in_another_run()
    asked = Q(*(Q(current_revision__text__endswith=mark) for mark in QUESTION_MARKS), _connector=Q.OR)
    return searched(project, expired=expired, of_run=of_run).exclude(stated | asked, kind=Kind.EPISODIC)


def shown(family: Family, topics: Collection[str]) -> dict[str, object]:
    """Render a family from `with_shown_fields` as a mem0 memory. `topics` are the names of the project's own."""
    categories = family.metadata.get("categories")
    is_own_topic = family.topic and (family.topic not in list(Topic) or family.topic in topics)
    category = family.topic if is_own_topic else family.type
    return {
        "id": family.pk,
        "memory": shortened(family.current_revision.full_text),
        **ids_of(family.subject.name, family.scope, has_agent_id=family.has_agent_id),  # type: ignore[attr-defined]
        "run_id": family.run_id,  # type: ignore[attr-defined]
        # As mem0 names who said it: the message's `name`, and its role.
        "actor_id": family.speaker or None,
        "role": family.role or Role.USER,
        "metadata": family.metadata,
        "categories": categories if isinstance(categories, list) else [category] if category else [],
        "created_at": family.first_said_at,  # type: ignore[attr-defined]
        "updated_at": family.changed_at,  # type: ignore[attr-defined]
        "expiration_date": family.valid_until and family.valid_until.date(),
    }


def topic_names(project: Project) -> set[str]:
    return {topic.name for topic in project.policy.topics}


def only(memory: dict[str, object], fields: Iterable[str] | None) -> dict[str, object]:
    return {name: memory.get(name) for name in ("id", *fields)} if fields else memory
