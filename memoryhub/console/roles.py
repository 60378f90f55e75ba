"""Who may do what in a project."""

from enum import StrEnum

from django.db import models
from django.utils.translation import gettext_lazy as _


class Ability(StrEnum):
    VIEW = "view"
    EDIT = "edit"
    ERASE = "erase"
    CONFIGURE = "configure"


class OperatorRole(models.TextChoices):
    VIEWER = "viewer", _("Viewer")
    EDITOR = "editor", _("Editor")
    PRIVACY_OFFICER = "privacy_officer", _("Privacy officer")
    OWNER = "owner", _("Owner")


# Making an API key is the owner's alone, since a key can do what an editor and a privacy officer can together.
ABILITIES = {
    OperatorRole.VIEWER: frozenset({Ability.VIEW}),
    OperatorRole.EDITOR: frozenset({Ability.VIEW, Ability.EDIT}),
    OperatorRole.PRIVACY_OFFICER: frozenset({Ability.VIEW, Ability.ERASE}),
    OperatorRole.OWNER: frozenset(Ability),
}
