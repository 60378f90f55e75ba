"""The one gate that every page of a project passes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import AnonymousUser, User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from memories.errors import NotFound, Refusal
from memories.models import Project
from memoryhub.console.models import Membership
from memoryhub.console.roles import ABILITIES, Ability, Role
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
        return dict.fromkeys(Project.objects.order_by("name"), ABILITIES[Role.OWNER])
    held = Membership.objects.filter(Q(user=user.pk) | Q(group__user=user.pk)) if user.pk else Membership.objects.none()
    grants: dict[Project, frozenset[Ability]] = defaultdict(frozenset)
    for membership in held.select_related("project").order_by("project__name"):
        grants[membership.project] |= ABILITIES[Role(membership.role)]
    return dict(grants)


def needs(ability: Ability, methods: Sequence[str] = GET) -> Callable[[View], View]:
    """Admit members with this ability. To anyone else the project does not exist. A refusal is shown as a notice."""

    def decorate(view: View) -> View:
        allowed_methods_only = require_http_methods(list(methods))(view)

        @never_cache
        @wraps(view)
        def guarded(request: ConsoleRequest, project_id: int, **arguments: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return HttpResponseClientRefresh() if request.htmx else redirect_to_login(request.path)
            grants = grants_of(request.user)
            project = next((project for project in grants if project.pk == project_id), None)
            if project is None:
                raise Http404
            request.project, request.projects, request.can = project, list(grants), grants[project]
            request.actor = actor_of(request.user)
            if ability not in request.can:
                raise PermissionDenied
            try:
                return allowed_methods_only(request, **arguments)
            except NotFound:
                raise Http404 from None
            except Refusal as refusal:
                messages.error(request, explain(refusal))
                return HttpResponseClientRefresh() if request.htmx else go_back(request)

        return guarded

    return decorate


def address(request: ConsoleRequest, name: str, *arguments: object, **query: str | int) -> str:
    return reverse(f"console:{name}", args=[request.project.pk, *arguments], query=query)


def go_to(request: ConsoleRequest, name: str, *arguments: object, **query: str | int) -> HttpResponseRedirect:
    return HttpResponseRedirect(address(request, name, *arguments, **query))


def go_back(request: HttpRequest) -> HttpResponseRedirect:
    """To the page that sent the request, if it is one of ours."""
    referrer = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(referrer, {request.get_host()}, require_https=request.is_secure())
    return HttpResponseRedirect(referrer if is_ours else reverse("console:home"))
