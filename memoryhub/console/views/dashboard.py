from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render

from memoryhub.console.access import POST, ConsoleRequest, address, go_to, needs
from memoryhub.console.presentation.charts import strip
from memoryhub.console.presentation.first_steps import first_steps_of
from memoryhub.console.presentation.overview import DEFAULT_WINDOW, overview_of, unserved_queues
from memoryhub.console.presentation.panels import growth_panel, headlines, recall_panels
from memoryhub.console.roles import Ability
from memoryhub.console.words import word
from retrieval.usage.rollups import Window


@needs(Ability.VIEW)
def dashboard(request: ConsoleRequest) -> HttpResponse:
    window = next((window for window in Window if window == request.GET.get("period")), DEFAULT_WINDOW)
    overview = overview_of(request.project, window)

    def rows(name: str, **filters: str) -> str:
        return address(request, name, **{key: value for key, value in {"period": window, **filters}.items() if value})

    most = max(overview.decisions.values())
    context = {
        "frame": "console/fragment.html" if request.htmx else "console/page.html",
        "windows": list(Window),
        "overview": overview,
        "unserved": ", ".join(map(word, unserved_queues())),
        "steps": None if _steps_cookie(request) in request.COOKIES else first_steps_of(request.project),
        "headlines": headlines(overview, rows),
        "recall_panels": recall_panels(overview, rows),
        "growth": growth_panel(overview, rows),
        "decided": sum(overview.decisions.values()),
        "decisions": [(name, count, strip({name: count}, most)) for name, count in overview.decisions.items()],
    }
    return render(request, "console/dashboard.html", context)


@needs(Ability.VIEW, POST)
def hide_first_steps(request: ConsoleRequest) -> HttpResponse:
    """In this browser. An application need never send feedback."""
    response = go_to(request, "dashboard")
    age = settings.LANGUAGE_COOKIE_AGE
    response.set_cookie(_steps_cookie(request), "hidden", age, secure=request.is_secure(), samesite="Lax")
    return response


def _steps_cookie(request: ConsoleRequest) -> str:
    return f"first_steps_{request.project.pk}"
