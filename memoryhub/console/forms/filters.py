"""The filters above each list."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.functional import lazy
from django.utils.translation import gettext_lazy as _
from django_filters import CharFilter, ChoiceFilter, FilterSet, NumberFilter

from memories.models import JobState, ObservationStatus
from memories.models.family import FamilyQuerySet
from memories.models.job import JobQuerySet
from memories.projects.metrics import late
from memories.vocabulary import Decision, FactType, Kind, Origin, Status
from memoryhub.console.audit import Action
from memoryhub.console.words import word
from retrieval.models import JUDGED, LoggedRecallQuerySet
from retrieval.usage.rollups import Window

MAX_SEARCH_LENGTH = 255


def labelled_choices(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(str(name), lazy(word, str)(name)) for name in names]


def with_words(rows: QuerySet[Any], field: str, words: str) -> QuerySet[Any]:
    """Filter to rows whose field contains every word. Substring matching also works for Chinese."""
    return rows.filter(*(Q(**{f"{field}__icontains": one}) for one in words.split()))


def _with_id_or_words(rows: QuerySet[Any], field: str, words: str) -> QuerySet[Any]:
    with suppress(ValueError):
        return rows.filter(pk=UUID(words.strip("\"'")))
    return with_words(rows, field, words)


def _search(field: str, label: object, method: Callable[..., QuerySet[Any]] = with_words) -> CharFilter:
    return CharFilter(field, label=label, method=method, max_length=MAX_SEARCH_LENGTH, widget=forms.SearchInput)


def _one_of(names: Iterable[str], label: object, **options: object) -> ChoiceFilter:
    return ChoiceFilter(choices=labelled_choices(names), label=label, empty_label=label, **options)


def _period(field: str) -> ChoiceFilter:
    def since(rows: QuerySet[Any], field: str, window: str) -> QuerySet[Any]:
        return rows.filter(**{f"{field}__gte": Window(window).starts(timezone.now())[0]})

    return _one_of(Window, _("Any time"), field_name=field, method=since)


def _subject(field: str = "subject", method: str | None = None) -> NumberFilter:
    return NumberFilter(field, method=method, widget=forms.HiddenInput, decimal_places=0, max_digits=18)


class ListFilters(FilterSet):  # type: ignore[misc]
    """`q` holds the search words, which are posted so that they stay out of addresses and access logs."""


class SubjectFilters(ListFilters):
    q = _search("name", _("Search identifiers"))


class MemorySearch(ListFilters):
    q = _search("current_revision__text", _("Search memories"))


class MemoryFilters(MemorySearch):
    subject = _subject()
    kind = _one_of(Kind, _("Any kind"))
    type = _one_of(FactType, _("Any type"))
    status = _one_of(Status, _("Any status"), method="with_status")
    period = _period("created_at")

    def with_status(self, rows: FamilyQuerySet, field: str, status: str) -> FamilyQuerySet:
        return rows.with_status(Status(status), timezone.now())


class TimelineFilters(ListFilters):
    q = _search("text", _("Search the timeline"))
    kind = _one_of(Kind, _("Any kind"), field_name="family__kind")


class ObservationFilters(ListFilters):
    subject = _subject()
    status = ChoiceFilter(
        choices=[*labelled_choices(ObservationStatus), ("late", _("Late")), ("counted", _("Finished or late"))],
        label=_("Any status"),
        empty_label=_("Any status"),
        method="with_status",
    )
    origin = _one_of(Origin, _("Any origin"))
    period = _period("received_at")

    def with_status(self, rows: QuerySet[Any], field: str, status: str) -> QuerySet[Any]:
        if status == "counted":
            return rows.filter(~Q(status=ObservationStatus.PENDING) | late()).exclude(origin=Origin.OPERATOR)
        return rows.filter(late()) if status == "late" else rows.filter(status=status)


class DecisionFilters(ListFilters):
    q = _search("text", _("Search candidates"))
    subject = _subject()
    decision = _one_of(Decision, _("Any decision"))
    period = _period("created_at")


class JobFilters(ListFilters):
    state = _one_of(["pending", "retrying", *JobState], _("Any status"), method="with_state")
    period = _period("created_at")

    def with_state(self, rows: JobQuerySet, field: str, state: str) -> JobQuerySet:
        if state == "retrying":
            return rows.retrying()
        return rows.pending() if state == "pending" else rows.filter(state=state)


_LIVE = Q(playground=False)
_RECALLS = {
    "live": (_("From applications"), _LIVE),
    "returned": (_("With results"), _LIVE & Q(returned__gt=0)),
    "empty": (_("Empty"), _LIVE & Q(returned=0)),
    "degraded": (_("Degraded"), _LIVE & ~Q(degraded=[])),
    "reported": (_("With feedback on use"), _LIVE & Q(use_reported=True, returned__gt=0)),
    "judged": (_("Judged"), JUDGED),
    "playground": (_("Playground"), ~_LIVE),
}


class RecallFilters(ListFilters):
    q = _search("request__query", _("Search queries, or paste a recall_id"), _with_id_or_words)
    subject = _subject(method="searching")
    show = ChoiceFilter(
        choices=[(name, label) for name, (label, _condition) in _RECALLS.items()],
        label=_("All recalls"),
        empty_label=_("All recalls"),
        method="showing",
    )
    period = _period("created_at")

    def showing(self, rows: QuerySet[Any], field: str, name: str) -> QuerySet[Any]:
        return rows.filter(_RECALLS[name][1])

    def searching(self, rows: LoggedRecallQuerySet, field: str, subject_id: Decimal) -> QuerySet[Any]:
        return rows.of(int(subject_id))


class AuditFilters(ListFilters):
    q = _search("actor", _("Search operators"))
    action = ChoiceFilter(choices=Action.choices, label=_("Any action"), empty_label=_("Any action"))
    period = _period("created_at")
