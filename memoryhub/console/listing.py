"""Filtered, paged lists. One URL serves the whole page and, to HTMX, the results alone."""

from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import replace_url

from memories.models import Subject
from memoryhub.console.access import ConsoleRequest
from memoryhub.console.forms.filters import ListFilters

PAGE_SIZE = 50


class Listing:
    def __init__(self, request: ConsoleRequest, filters: type[ListFilters], rows: QuerySet[Any]) -> None:
        given = request.POST if request.method == "POST" else request.GET
        chosen = filters(given, rows)
        self.request = request
        self.form = chosen.form
        # A filter that does not parse never means "everything".
        matching = chosen.qs if chosen.is_valid() else rows.none()
        self.page: Page[Any] = Paginator(matching, PAGE_SIZE).get_page(given.get("page"))
        self.chosen = {name: value for name, value in self.form.cleaned_data.items() if value not in (None, "")}

    def render(self, template: str, **context: object) -> HttpResponse:
        request = self.request
        of_subject = Subject.objects.in_project(request.project).filter(pk=self.chosen.get("subject", 0)).first()
        shared = {
            "frame": "console/fragment.html" if request.htmx else "console/list.html",
            "filters": self.form,
            "page": self.page,
            "is_filtered": bool(self.chosen or self.form.errors),
            "of_subject": of_subject,
        }
        response = render(request, template, shared | context)
        kept = {name: value for name, value in self.chosen.items() if name != "q"}
        if self.page.number > 1 and "q" not in self.chosen:
            kept["page"] = self.page.number
        return replace_url(response, f"{request.path}?{urlencode(kept)}".removesuffix("?"))
