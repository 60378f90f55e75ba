"""Access control for project pages, and functions that build their URLs."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.models import AnonymousUser, User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import Model, Q
from django.http import Http404, HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import Resolver404, resolve, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from memories.errors import Conflict, NotFound, Outage, Refusal
from memories.models import Project
from memoryhub.console.models import Membership
from memoryhub.console.roles import ABILITIES, Ability, OperatorRole
from memoryhub.console.words import explain

View = Callable[..., HttpResponseBase]

GET = ("GET", "HEAD")
POST = ("POST",)
GET_OR_POST = (*GET, *POST)


class ConsoleRequest(HttpRequest):
    """A request that passed `needs`."""

    user: User
    htmx: HtmxDetails
    project: Project
    projects: list[Project]
    can: frozenset[Ability]
    actor: str


def actor_of(user: User | AnonymousUser) -> str:
    return f"user:{user.get_username()}"


def grants_of(user: User | AnonymousUser) -> dict[Project, frozenset[Ability]]:
    """The user's projects by name, each with what they may do there."""
    if user.is_superuser:
        return dict.fromkeys(Project.objects.order_by("name"), ABILITIES[OperatorRole.OWNER])
    held = Membership.objects.filter(Q(user=user.pk) | Q(group__user=user.pk)) if user.pk else Membership.objects.none()
    grants: dict[Project, frozenset[Ability]] = defaultdict(frozenset)
    for membership in held.select_related("project").order_by("project__name"):
        grants[membership.project] |= ABILITIES[OperatorRole(membership.role)]
    return dict(grants)


def needs(ability: Ability, methods: Sequence[str] = GET) -> Callable[[View], View]:
    """Require this ability. Non-members get a 404, and a service's refusal is shown as a message."""

    def decorate(view: View) -> View:
        allowed_methods_only = require_http_methods(list(methods))(view)

        @never_cache
        @wraps(view)
        def guarded(request: ConsoleRequest, project_id: int, **arguments: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return HttpResponseClientRefresh() if request.htmx else _to_sign_in(request)
            grants = grants_of(request.user)
            project = next((project for project in grants if project.pk == project_id), None)
            if project is None:
                raise Http404
            request.project, request.projects, request.can = project, list(grants), grants[project]
            request.actor = actor_of(request.user)
            if ability not in request.can:
                raise PermissionDenied
            if request.method == "GET" and "GET" not in methods and "text/html" in request.headers.get("Accept", ""):
                return HttpResponseRedirect(nearest_page(request.path))
            try:
                return allowed_methods_only(request, **arguments)
            except NotFound:
                raise Http404 from None
            except (Refusal, Outage) as refusal:
                messages.error(request, explain(refusal))
                return HttpResponseClientRefresh() if request.htmx else go_back(request)

        guarded.is_page = "GET" in methods  # type: ignore[attr-defined]
        return guarded

    return decorate


def address(request: ConsoleRequest, name: str, *arguments: object, **query: str | int) -> str:
    return reverse(f"console:{name}", args=[request.project.pk, *arguments], query=query)


def go_to(request: ConsoleRequest, name: str, *arguments: object, **query: str | int) -> HttpResponseRedirect:
    return HttpResponseRedirect(address(request, name, *arguments, **query))


def refuse_if_gone(model: type[Model], pk: object) -> None:
    """For an action whose row a colleague or an earlier click has removed. Another project's row stays a 404."""
    if not model._default_manager.filter(pk=pk).exists():
        raise Conflict(_("That has been changed or removed already. This is how things stand now."))


def go_back(request: HttpRequest) -> HttpResponseRedirect:
    """Redirect to the referring page if it is on this host, else to the home page."""
    return HttpResponseRedirect(_referring_page(request) or reverse("console:home"))


def nearest_page(path: str) -> str:
    """The address itself or, for that of an action, the page above it. A browser cannot open an action."""
    while path.count("/") > 1:
        with suppress(Resolver404):
            if getattr(resolve(path).func, "is_page", True):
                return path
        path = path.rstrip("/").rpartition("/")[0] + "/"
    return reverse("console:home")


def _referring_page(request: HttpRequest) -> str | None:
    referrer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referrer, {request.get_host()}, require_https=request.is_secure()):
        return None
    parts = urlsplit(referrer)
    page = nearest_page(parts.path)
    return f"{page}?{parts.query}" if parts.query and page == parts.path else page


def _to_sign_in(request: HttpRequest) -> HttpResponseRedirect:
    """After signing in, the operator is on the page that they acted from, where the browser puts their draft back."""
    if request.method != "POST":
        return redirect_to_login(nearest_page(request.path))
    messages.warning(request, _("Your session had ended, so nothing was changed. Try again."))
    return redirect_to_login(_referring_page(request) or nearest_page(request.path))
