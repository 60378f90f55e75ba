"""What every browser request passes through."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from memories.errors import Outage
from memoryhub.console.words import explain


class OutagePage(MiddlewareMixin):
    """Name the cause where no view does. The admin's changes to users and roles fail while the ledger is down."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Outage):
            return render(request, "503.html", {"cause": explain(error)}, status=503)
        return None
