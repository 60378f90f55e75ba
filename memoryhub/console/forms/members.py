"""The forms for members, invitations and new projects."""

from django import forms
from django.utils.translation import gettext_lazy as _

from memories.inputs import MAX_IDENTIFIER_LENGTH
from memoryhub.console.roles import OperatorRole


class RoleForm(forms.Form):
    role = forms.ChoiceField(label=_("Role"), choices=OperatorRole.choices, initial=OperatorRole.VIEWER)


class InvitationForm(RoleForm):
    note = forms.CharField(
        label=_("For whom"),
        required=False,
        max_length=MAX_IDENTIFIER_LENGTH,
        help_text=_("A reminder for you. Whoever opens the link first gets the role."),
    )

    field_order = ("note", "role")


class ProjectForm(forms.Form):
    name = forms.CharField(
        label=_("Name"),
        max_length=MAX_IDENTIFIER_LENGTH,
        help_text=_("A project has its own subjects, keys, policy and members. You will be its owner."),
    )
