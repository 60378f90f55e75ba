"""The forms for looking a person up and for filing erasures, in the console and the admin."""

from datetime import UTC, datetime, time
from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.db.models import QuerySet
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from lifecycle.models import Erasure
from lifecycle.privacy.erasure.request import is_held, just_filed
from memories.models import Project, Subject
from memoryhub.console.forms.actions import IdentifierField


def submitted(post: QueryDict) -> dict[str, Any]:
    """A form's arguments. A button named `pick` only fills it in: identifiers travel in bodies, never in addresses."""
    if "pick" not in post:
        return {"data": post or None}
    picked = {name: post.get(name) for name in ("project", "subject", "speaker", "received_on")}
    return {"initial": picked | {"block": post.get("block") == "True"}}


class LookupForm(forms.Form):
    subject = IdentifierField(label=_("Identifier"))


class SpeakerForm(forms.Form):
    speaker = IdentifierField(
        label=_("Speaker"), required=False, help_text=_("Leave empty to erase the whole subject.")
    )


class RepeatedErasureForm(SpeakerForm):
    """The fields of an erasure form by which a second click is recognised."""

    confirmation = IdentifierField()
    block = forms.BooleanField(required=False)


class TermsForm(forms.Form):
    received_on = forms.DateField(
        label=_("Request received"),
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text=_("It is due one calendar month later. Empty means today."),
    )
    block = forms.BooleanField(label=_("Refuse later writes for this identifier"), required=False)

    @property
    def terms(self) -> dict[str, Any]:
        """The keyword arguments for `request_erasure`."""
        day = self.cleaned_data["received_on"]
        return {"block": self.cleaned_data["block"], "received_at": day and datetime.combine(day, time(), UTC)}


class EverywhereForm(TermsForm):
    confirmation = IdentifierField(label=_("Type the identifier to confirm"))

    def __init__(self, identifier: str, **options: Any) -> None:
        super().__init__(**options)
        self.identifier = identifier

    def clean_confirmation(self) -> str:
        if self.cleaned_data["confirmation"] != self.identifier:
            raise forms.ValidationError(_("That is not the identifier. Nothing was erased."))
        return ""


class ErasureForm(TermsForm, SpeakerForm):
    """A request that would find nothing is filed only once the operator has been told so."""

    confirmation = IdentifierField(label=_("Type the subject's identifier to confirm"))
    anyway = forms.BooleanField(label=_("File the request although nothing is held"), required=False)

    found_nothing = False

    def check_target(self, project: Project, subject_name: str) -> None:
        given = self.cleaned_data
        if "confirmation" in given and given["confirmation"] != subject_name:
            self.add_error("confirmation", _("That is not this subject's identifier. Nothing was erased."))
        self.found_nothing = "speaker" in given and not is_held(project, subject_name, given["speaker"])
        if self.found_nothing and not given["anyway"]:
            self.add_error(None, _("Nothing is held under this identifier, so the request was not filed."))

    @property
    def terms(self) -> dict[str, Any]:
        return super().terms | {"speaker": self.cleaned_data["speaker"]}


class SubjectErasureForm(ErasureForm):
    def __init__(self, subject: Subject, **options: Any) -> None:
        super().__init__(**options)
        self.subject = subject

    def clean(self) -> None:
        self.check_target(self.subject.project, self.subject.name)


class FilingForm(ErasureForm):
    project = forms.ModelChoiceField(Project.objects.none(), label=_("Project"))
    subject = IdentifierField(label=_("Subject"))

    field_order = ("project", "subject", "confirmation")

    def __init__(self, projects: QuerySet[Project], **options: Any) -> None:
        super().__init__(**options)
        self.fields["project"].queryset = projects  # type: ignore[attr-defined]

    def clean(self) -> None:
        if {"project", "subject"} <= self.cleaned_data.keys():
            self.check_target(self.cleaned_data["project"], self.cleaned_data["subject"])

    def filed_before(self, actor: str) -> Erasure | None:
        """The request that an earlier click on the same form filed."""
        if not self.is_bound or self.errors.keys() - {NON_FIELD_ERRORS}:
            return None
        given = self.cleaned_data
        return just_filed(
            given["project"], given["subject"], speaker=given["speaker"], block=given["block"], actor=actor
        )
