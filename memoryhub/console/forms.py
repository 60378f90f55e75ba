"""What operators type. The services check it; a refusal is shown at the field that it names."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, time
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from memories.errors import Invalid, NotFound, Refusal
from memories.inputs import MAX_IDENTIFIER_LENGTH, MAX_QUERY_LENGTH
from memories.models.review import ReviewAction
from memories.vocabulary import FactType, Permission
from memoryhub.console.filters import worded
from memoryhub.console.words import explain


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Show a refusal on the form, which keeps what was typed."""
    try:
        yield
    except NotFound:
        raise
    except Refusal as refusal:
        named = refusal.field.split(".") if isinstance(refusal, Invalid) else []
        form.add_error(next((name for name in reversed(named) if name in form.fields), None), explain(refusal))


def required(form: forms.BaseForm) -> dict[str, Any]:
    """The values of a form that has no page of its own to show an error on."""
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise Invalid(name, str(errors[0]))
    return form.cleaned_data


class IdentifierField(forms.CharField):
    """Identifiers match exactly, white space included."""

    def __init__(self, **options: Any) -> None:
        widget = forms.TextInput({"autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"})
        super().__init__(max_length=MAX_IDENTIFIER_LENGTH, strip=False, widget=widget, **options)


class StatementField(forms.CharField):
    def __init__(self, rows: int = 3, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows}), **options)

    def to_python(self, value: object) -> str:
        # Browsers send each line break as CRLF, which would make an untouched text differ from itself.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class AddForm(forms.Form):
    subject = IdentifierField(label=_("Subject"), help_text=_("Whose memory it is. A new identifier starts a subject."))
    text = StatementField(label=_("Fact"), help_text=_("One statement that reads on its own."))
    type = forms.ChoiceField(label=_("Type"), required=False, choices=[("", _("Work it out")), *worded(FactType)])
    key = IdentifierField(
        label=_("Key"), required=False, help_text=_("Optional: a slot that holds one value at a time.")
    )


class EditForm(forms.Form):
    text = StatementField(rows=4, label=_("Text"))
    reason = forms.CharField(
        label=_("Reason"), required=False, max_length=MAX_QUERY_LENGTH, help_text=_("Kept with the new revision.")
    )
    expected_revision = forms.IntegerField(widget=forms.HiddenInput)


class SubjectNumberForm(forms.Form):
    subject = forms.IntegerField()


class RevertForm(forms.Form):
    revision = forms.IntegerField(min_value=1)


class MergeForm(forms.Form):
    into = forms.UUIDField()


class SelectionForm(forms.Form):
    memories = forms.Field(widget=forms.MultipleHiddenInput, error_messages={"required": _("Nothing was selected.")})

    def clean_memories(self) -> list[object]:
        return [forms.UUIDField().clean(value) for value in self.cleaned_data["memories"]]


class ResolveForm(forms.Form):
    action = forms.TypedChoiceField(choices=worded(ReviewAction), coerce=ReviewAction)
    text = StatementField(required=False)


class VerdictForm(forms.Form):
    memory = forms.UUIDField()
    relevant = forms.BooleanField(required=False)


class LookupForm(forms.Form):
    subject = IdentifierField(label=_("Identifier"))


class SpeakerForm(forms.Form):
    speaker = IdentifierField(
        label=_("Speaker"), required=False, help_text=_("Leave empty to erase the whole subject.")
    )


class ErasureForm(SpeakerForm):
    received_on = forms.DateField(
        label=_("Request received"),
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text=_("It is due one calendar month later. Empty means today."),
    )
    block = forms.BooleanField(label=_("Refuse later writes for this identifier"), required=False)

    @property
    def terms(self) -> dict[str, Any]:
        """As `request_erasure` takes them."""
        given, day = self.cleaned_data, self.cleaned_data["received_on"]
        received_at = day and datetime.combine(day, time(), UTC)
        return {"speaker": given["speaker"], "block": given["block"], "received_at": received_at}


class ConfirmedErasureForm(ErasureForm):
    confirmation = IdentifierField(label=_("Type the subject's identifier to confirm"))

    def __init__(self, subject_name: str, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.subject_name = subject_name

    def clean_confirmation(self) -> str:
        if self.cleaned_data["confirmation"] != self.subject_name:
            raise forms.ValidationError(_("That is not this subject's identifier. Nothing was erased."))
        return self.subject_name


class KeyForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=MAX_IDENTIFIER_LENGTH, help_text=_("What will use this key."))
    permissions = forms.TypedMultipleChoiceField(
        label=_("Permissions"),
        choices=worded(Permission),
        coerce=Permission,
        initial=[Permission.READ, Permission.WRITE],
        widget=forms.CheckboxSelectMultiple,
    )


class ImportForm(forms.Form):
    file = forms.FileField(
        label=_("File"),
        help_text=_("A ChatGPT or Claude export (JSON or zip), chat JSONL, a mem0 dump or a MemoryHub export."),
    )
    subject = IdentifierField(
        label=_("Subject"), required=False, help_text=_("Needed where the file does not say whose it is.")
    )
    dry_run = forms.BooleanField(label=_("Dry run: check the file and store nothing"), required=False)
