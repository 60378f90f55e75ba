"""Invitations by link. A link is the invitation's id, signed, so the database alone does not give it away."""

from django.contrib.auth.models import User
from django.core import signing
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from memories.errors import Conflict
from memories.models import Project
from memoryhub.console.access import actor_of, grants_of
from memoryhub.console.audit import Action, record
from memoryhub.console.models import INVITATION_LIFETIME, Invitation
from memoryhub.console.roles import Ability
from memoryhub.console.team.members import grant

SALT = "memoryhub.invitation"


def token_of(invitation: Invitation) -> str:
    return signing.Signer(salt=SALT, sep=".").sign(invitation.pk.hex)


def open_invitations(project: Project) -> list[Invitation]:
    unexpired = list(_unexpired().filter(project=project).order_by("-created_at"))
    owners = {user for user in {each.invited_by for each in unexpired} if _may_invite(user, project)}
    return [each for each in unexpired if each.invited_by in owners]


def find_invitation(token: str) -> Invitation | None:
    """None once it is used, withdrawn or expired, or its maker is no longer an owner."""
    try:
        found = _unexpired().filter(pk=signing.Signer(salt=SALT, sep=".").unsign(token)).first()
    except signing.BadSignature:
        return None
    return found if found and _may_invite(found.invited_by, found.project) else None


@transaction.atomic
def invite(project: Project, role: str, note: str, *, by: User) -> Invitation:
    project.invitations.exclude(pk__in=_unexpired()).delete()
    invitation = Invitation.objects.create(project=project, role=role, note=note, invited_by=by)
    record(project, actor_of(by), Action.INVITE, invitation, role=role)
    return invitation


@transaction.atomic
def withdraw(invitation: Invitation, *, by: User) -> None:
    record(invitation.project, actor_of(by), Action.WITHDRAW_INVITATION, invitation, role=invitation.role)
    _use_up(invitation)


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    _use_up(invitation)
    grant(invitation.project, user, invitation.role, actor=actor_of(invitation.invited_by))


def _use_up(invitation: Invitation) -> None:
    if (unused := Invitation.objects.select_for_update().filter(pk=invitation.pk).first()) is None:
        raise Conflict(_("This invitation has just been used or withdrawn."))
    unused.delete()


def _unexpired() -> QuerySet[Invitation]:
    recent = Invitation.objects.filter(created_at__gt=timezone.now() - INVITATION_LIFETIME)
    return recent.select_related("project", "invited_by")


def _may_invite(user: User, project: Project) -> bool:
    return user.is_active and Ability.CONFIGURE in grants_of(user).get(project, ())
