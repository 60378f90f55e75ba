"""Making projects, and giving and removing roles. Each change is in the audit trail."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from memories.errors import Conflict, Invalid
from memories.models import Project
from memoryhub.console.access import actor_of, grants_of
from memoryhub.console.audit import Action, record
from memoryhub.console.models import Membership
from memoryhub.console.roles import Ability, OperatorRole


def may_create_projects(user: User) -> bool:
    return user.is_superuser or any(Ability.CONFIGURE in can for can in grants_of(user).values())


@transaction.atomic
def create_project(name: str, owner: User) -> Project:
    try:
        project = Project.objects.create(name=name)
    except IntegrityError:
        raise Invalid("name", _("A project of this name exists already.")) from None
    record(project, actor_of(owner), Action.CREATE_PROJECT)
    grant(project, owner, OperatorRole.OWNER, actor=actor_of(owner))
    return project


@transaction.atomic
def grant(project: Project, user: User, role: str, *, actor: str) -> None:
    _lock(project)
    if not project.memberships.filter(user=user, role=role).exists():
        _record(Membership.objects.create(project=project, user=user, role=role), Action.GRANT_ROLE, actor)


@transaction.atomic
def change_role(held: Membership, role: str | None, *, by: User) -> None:
    """Replace the role, or with None remove it. Only a superuser may leave a project with no owner."""
    project = held.project
    _lock(project)
    if not project.memberships.filter(pk=held.pk, role=held.role).exists():
        raise Conflict(_("Somebody else has just changed this role. Nothing was changed."))
    if role == held.role:
        return
    others = project.memberships.exclude(pk=held.pk)
    owners = others.filter(role=OperatorRole.OWNER)
    has_owner = (owners.filter(user__is_active=True) | owners.filter(group__user__is_active=True)).exists()
    if held.role == OperatorRole.OWNER and not (has_owner or by.is_superuser):
        raise Conflict(_("A project needs an owner. Make somebody else an owner first."))
    _record(held, Action.REMOVE_ROLE, actor_of(by))
    if role and not others.filter(user=held.user, group=held.group, role=role).exists():
        # A new row, so that a page which still shows the old role cannot act on the new one.
        added = Membership.objects.create(project=project, user=held.user, group=held.group, role=role)
        _record(added, Action.GRANT_ROLE, actor_of(by))
    held.delete()


@contextmanager
def auditing_roles(actor: str) -> Iterator[None]:
    """Record each role that is gained or lost within the block, also through a group. For Django's admin."""
    with transaction.atomic():
        before = _all_roles()
        yield
        after = _all_roles()
        projects = Project.objects.in_bulk()
        for action, roles, others in ((Action.REMOVE_ROLE, before, after), (Action.GRANT_ROLE, after, before)):
            for held, member in roles.items():
                project_id, role, *_holder = held
                if held not in others and project_id in projects:
                    record(projects[project_id], actor, action, member=member, role=role)


def _all_roles() -> dict[tuple[int, str, int | None, int | None], str]:
    """Each holder's name, by project, role, user and group."""
    roles = {}
    for held in Membership.objects.select_related("user", "group").prefetch_related("group__user_set"):
        roles[held.project_id, held.role, held.user_id, held.group_id] = _holder(held)
        for user in held.group.user_set.all() if held.group else ():
            roles[held.project_id, held.role, user.pk, held.group_id] = f"{actor_of(user)} ({_holder(held)})"
    return roles


def _holder(held: Membership) -> str:
    return actor_of(held.user) if held.user else f"group:{held.group}"


def _record(held: Membership, action: Action, actor: str) -> None:
    record(held.project, actor, action, member=_holder(held), role=held.role)


def _lock(project: Project) -> None:
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
