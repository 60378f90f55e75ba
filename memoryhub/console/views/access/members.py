"""A project's members and invitations, and making a project."""

from typing import cast
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from memoryhub.console.access import GET_OR_POST, POST, ConsoleRequest, go_to, grants_of, needs, refuse_if_gone
from memoryhub.console.forms.actions import refusals_on, required
from memoryhub.console.forms.members import InvitationForm, ProjectForm, RoleForm
from memoryhub.console.models import Invitation, Membership
from memoryhub.console.roles import Ability, OperatorRole
from memoryhub.console.team import invitations
from memoryhub.console.team.members import change_role, create_project, may_create_projects


@needs(Ability.CONFIGURE, GET_OR_POST)
def members(request: ConsoleRequest) -> HttpResponse:
    form = InvitationForm(request.POST or None)
    if form.is_valid():
        invitations.invite(request.project, **form.cleaned_data, by=request.user)
        messages.success(request, _("Copy the link, and send it to your colleague. It works once, for seven days."))
        return go_to(request, "members")
    held = request.project.memberships.select_related("user", "group")
    context = {
        "form": form,
        "roles": OperatorRole.choices,
        "memberships": held.order_by("user__username", "group__name", "pk"),
        "superusers": User.objects.filter(is_superuser=True, is_active=True).order_by("username"),
        "invitations": [
            (each, request.build_absolute_uri(reverse("console:join", args=[invitations.token_of(each)])))
            for each in invitations.open_invitations(request.project)
        ],
    }
    return render(request, "console/members.html", context)


@needs(Ability.CONFIGURE, POST)
def set_role(request: ConsoleRequest, membership_id: int) -> HttpResponse:
    refuse_if_gone(Membership, membership_id)
    held = get_object_or_404(request.project.memberships, pk=membership_id)
    change_role(held, required(RoleForm(request.POST))["role"], by=request.user)
    return _changed(request, _("The role was changed."))


@needs(Ability.CONFIGURE, POST)
def remove(request: ConsoleRequest, membership_id: int) -> HttpResponse:
    refuse_if_gone(Membership, membership_id)
    change_role(get_object_or_404(request.project.memberships, pk=membership_id), None, by=request.user)
    return _changed(request, _("The role was removed."))


@needs(Ability.CONFIGURE, POST)
def withdraw(request: ConsoleRequest, invitation_id: UUID) -> HttpResponse:
    refuse_if_gone(Invitation, invitation_id)
    invitations.withdraw(get_object_or_404(request.project.invitations, pk=invitation_id), by=request.user)
    return _changed(request, _("The invitation was withdrawn."))


@login_required
@require_http_methods(list(GET_OR_POST))
def new_project(request: HttpRequest) -> HttpResponse:
    user, form = cast(User, request.user), ProjectForm(request.POST or None)
    if not may_create_projects(user):
        raise PermissionDenied
    if form.is_valid():
        with refusals_on(form):
            return redirect("console:dashboard", create_project(form.cleaned_data["name"], user).pk)
    return render(request, "console/new_project.html", {"form": form})


def _changed(request: ConsoleRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    is_still_owner = Ability.CONFIGURE in grants_of(request.user).get(request.project, ())
    return go_to(request, "members") if is_still_owner else redirect("console:home")
