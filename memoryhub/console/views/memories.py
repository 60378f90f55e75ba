"""Reading memories."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from lifecycle.privacy.forget import facts_stated_in
from memories.history.manual.merging import BY_HAND, merges_by_hand
from memories.history.records import RevisionRecord, load_revisions
from memories.models import Echo, Evidence, Family, Review, Transition
from memories.text.terms import fold
from memories.vocabulary import Kind
from memoryhub.console.access import GET_OR_POST, ConsoleRequest, needs
from memoryhub.console.forms.filters import MemoryFilters
from memoryhub.console.listing import Listing
from memoryhub.console.presentation.marking import TextRun, word_diff
from memoryhub.console.presentation.sources import sources_of
from memoryhub.console.roles import Ability
from retrieval.usage.deliveries import where_recalled

MAX_SHOWN = 20
RECALLS_SHOWN = 8


@dataclass(frozen=True)
class RevisionDiff:
    revision: RevisionRecord
    pieces: list[TextRun]


@needs(Ability.VIEW, GET_OR_POST)
def memories(request: ConsoleRequest) -> HttpResponse:
    families = Family.objects.in_project(request.project).select_related("subject", "current_revision")
    return Listing(request, MemoryFilters, families.order_by("-created_at", "-id")).render(
        "console/memories.html", title=_("Memories"), intro=_("Facts, episodes and summaries, newest first.")
    )


@needs(Ability.VIEW)
def memory(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    family = Family.objects.find(request.project, memory_id)
    revisions = load_revisions(family)
    others = family.subject.families.visible().select_related("current_revision").order_by("created_at")
    stated_in = Evidence.objects.filter(revision__family=family).values("episode")
    origins = family.sources.values("source").union(stated_in)
    outcomes = family.derivatives.values("derived").union(family.citations.values("revision__family"))
    context = {
        "family": family,
        "current": next(revision for revision in revisions if revision.current),
        "changes": _changes(revisions)[::-1],
        "sources": sources_of(family, MAX_SHOWN),
        "most_shown": MAX_SHOWN,
        "derives_from": others.filter(pk__in=origins)[:MAX_SHOWN],
        "derivatives": others.filter(pk__in=outcomes)[:MAX_SHOWN],
        "doubted_by": others.filter(pk=family.doubted_by_id).first() if family.doubted_by_id else None,
        "left_as_it_was": _facts_from_old_words(family),
        "merged": others.filter(merged_into=family),
        "unmergeable": set(
            family.challenges.filter(BY_HAND, rival__merged_into=family).values_list("rival", flat=True)
        ),
        "can_unmerge": family.merged_into_id and merges_by_hand(family).exists(),
        "is_abridged": family.kind == Kind.EPISODIC and family.current_revision.is_abridgement,
        "echoed": others.filter(echoes__episode=family).distinct()[:MAX_SHOWN],
        "echoes_deleted_fact": Echo.objects.filter(episode=family, fact=None).exists,
        "review": Review.objects.open().filter(Q(existing=family) | Q(rival=family)).first(),
        "deliveries": where_recalled(family, RECALLS_SHOWN),
        "transitions": Transition.objects.filter(memory_id=family.pk).order_by("-pk")[:MAX_SHOWN],
    }
    return render(request, "console/memory.html", context)


def _facts_from_old_words(episode: Family) -> list[Family]:
    """The facts that still rest on words which an edit took out of this episode."""
    if episode.kind != Kind.EPISODIC or not episode.edited:
        return []
    facts = facts_stated_in([episode]).filter(forgotten_at=None).values("current_revision")
    cited = Evidence.objects.filter(episode=episode, revision__in=facts).select_related("revision__family")
    text = fold(episode.current_revision.text)
    return list(dict.fromkeys(row.revision.family for row in cited.order_by("start") if fold(row.quote) not in text))


def _changes(revisions: list[RevisionRecord]) -> list[RevisionDiff]:
    """Each revision against the one that it corrects, or else the one that arrived before it."""
    texts = {revision.revision: revision.text for revision in revisions}
    changes: list[RevisionDiff] = []
    for revision in revisions:
        earlier = texts.get(revision.corrects or 0) or (changes[-1].revision.text if changes else None)
        changes.append(
            RevisionDiff(revision, word_diff(earlier, revision.text) if earlier else [TextRun(revision.text)])
        )
    return changes
