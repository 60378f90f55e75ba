from django.http import HttpResponse
from django.shortcuts import render

from memoryhub.console.access import ConsoleRequest, address, needs
from memoryhub.console.charts import strip
from memoryhub.console.overview import DEFAULT_WINDOW, overview_of, unserved_lanes
from memoryhub.console.panels import growth_panel, headlines, recall_panels
from memoryhub.console.roles import Ability
from memoryhub.console.words import word
from retrieval.tallies import Window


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
        "unserved": ", ".join(map(word, unserved_lanes())),
        "is_new": not request.project.subjects.exists(),
        "headlines": headlines(overview, rows),
        "recall_panels": recall_panels(overview, rows),
        "growth": growth_panel(overview, rows),
        "decided": sum(overview.decisions.values()),
        "decisions": [(name, count, strip({name: count}, most)) for name, count in overview.decisions.items()],
    }
    return render(request, "console/dashboard.html", context)
