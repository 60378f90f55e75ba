"""The menu."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from memories.models import Review
from memoryhub.console.access import ConsoleRequest
from memoryhub.console.roles import Ability


@dataclass(frozen=True)
class MenuItem:
    page: str
    icon: str
    label: str
    is_current: bool
    count: int
    tone: str


def navigation_of(request: ConsoleRequest) -> list[tuple[str, list[MenuItem]]]:
    # An address is /projects/<id>/<section>/..., and each entry's icon bears the name of its section.
    section = request.path_info.split("/")[3] or "dashboard"
    if request.path_info.endswith("/replay/"):
        section = "playground"
    jobs, reviews = request.project.jobs, Review.objects.in_project(request.project)

    def entry(name: str, label: str, count: int = 0, tone: str = "", page: str = "") -> MenuItem:
        return MenuItem(page or name, name, label, name == section, count, tone)

    settings = [entry("settings", _("Settings"), page="keys")] if Ability.CONFIGURE in request.can else []
    return [
        ("", [entry("dashboard", _("Dashboard"))]),
        (
            _("Memory"),
            [
                entry("subjects", _("Subjects")),
                entry("memories", _("Memories")),
                entry("reviews", _("Reviews"), reviews.open().count(), "warn"),
            ],
        ),
        (_("Recall"), [entry("playground", _("Playground")), entry("recalls", _("Recall log"))]),
        (
            _("Intake"),
            [
                entry("observations", _("Observations")),
                entry("decisions", _("Decisions")),
                entry("jobs", _("Jobs"), (jobs.failed() | jobs.retrying()).count(), "bad"),
                entry("imports", _("Imports")),
            ],
        ),
        (_("Governance"), [entry("privacy", _("Privacy")), entry("audit", _("Audit trail")), *settings]),
    ]
