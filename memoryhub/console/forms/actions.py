"""Forms for operators' actions. The services validate the values, and their errors are shown on the form."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from memories.errors import Invalid, NotFound, Outage, Refusal
from memories.inputs import MAX_IDENTIFIER_LENGTH, MAX_QUERY_LENGTH
from memories.models import Family, Project, Subject
from memories.models.review import ReviewAction
from memories.vocabulary import FactType, Kind, Permission, Topic
from memoryhub.console.forms.filters import labelled_choices
from memoryhub.console.words import explain, word


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Show a refusal or an outage on the form, which keeps what was typed."""
    try:
        yield
    except NotFound:
        raise
    except (Refusal, Outage) as refusal:
        named = refusal.field.split(".") if isinstance(refusal, Invalid) else []
        form.add_error(next((name for name in reversed(named) if name in form.fields), None), explain(refusal))


def required(form: forms.BaseForm) -> dict[str, Any]:
    """Return the form's cleaned data or raise `Invalid`. For forms that have no page to show errors on."""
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


class NonceField(forms.CharField):
    """New each time that the form is shown, so that a form which is sent twice can be told from a second one."""

    def __init__(self) -> None:
        super().__init__(required=False, max_length=64, initial=secrets.token_hex, widget=forms.HiddenInput)

    def to_python(self, value: object) -> str:
        return super().to_python(value) or secrets.token_hex()


class ExpectedRevisionField(forms.IntegerField):
    """The revision that the page showed."""

    def __init__(self, required: bool = False) -> None:
        super().__init__(required=required, widget=forms.HiddenInput)


def subject_meant(project: Project, typed: str) -> str:
    """Space around a typed identifier is a slip, unless a subject has exactly that identifier."""
    return typed if Subject.objects.called(project, typed).exists() else typed.strip()


class AddForm(forms.Form):
    subject = IdentifierField(label=_("Subject"), help_text=_("Whose memory it is. A new identifier starts a subject."))
    text = StatementField(label=_("Fact"), help_text=_("One statement that reads on its own."))
    type = forms.ChoiceField(
        label=_("Type"), required=False, choices=[("", _("Detect automatically")), *labelled_choices(FactType)]
    )
    key = IdentifierField(
        label=_("Key"), required=False, help_text=_("Optional: a slot that holds one value at a time.")
    )
    nonce = NonceField()

    def __init__(self, project: Project, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.project = project

    def clean_subject(self) -> str:
        return subject_meant(self.project, self.cleaned_data["subject"]) or self.cleaned_data["subject"]

    def clean_key(self) -> str:
        typed: str = self.cleaned_data["key"]
        is_in_use = typed != typed.strip() and Family.objects.in_project(self.project).filter(key=typed).exists()
        return typed if is_in_use else typed.strip()


class EditForm(forms.Form):
    """Only a type or topic that the operator changed is passed on. One that they left alone follows the new text."""

    LABELS = ("type", "topic")

    text = StatementField(rows=4, label=_("Text"))
    type = forms.CharField(label=_("Type"), required=False, strip=False)
    topic = forms.CharField(label=_("Topic"), required=False, strip=False)
    reason = forms.CharField(
        label=_("Reason"), required=False, max_length=MAX_QUERY_LENGTH, help_text=_("Kept with the new revision.")
    )
    expected_revision = ExpectedRevisionField(required=True)
    expected_type = forms.CharField(required=False, strip=False, widget=forms.HiddenInput)
    expected_topic = forms.CharField(required=False, strip=False, widget=forms.HiddenInput)

    def __init__(self, family: Family, data: QueryDict | None = None, **draft: str) -> None:
        shown = {"text": family.current_revision.text, "expected_revision": family.current_revision.number}
        for name in self.LABELS:
            shown[name] = shown[f"expected_{name}"] = getattr(family, name)
        super().__init__(data, initial=shown | draft)
        own_topics = [topic.name for topic in family.subject.project.policy.topics]
        offered = {"type": list(map(str, FactType)), "topic": [*own_topics, *map(str, Topic)]}
        for name in self.LABELS:
            if family.kind == Kind.SEMANTIC:
                held = [getattr(family, name), *filter(None, [self[name].value()])]
                choices = [(one, word(one) or "—") for one in dict.fromkeys([*offered[name], *held])]
                self.fields[name].widget = forms.Select(choices=choices)
            else:
                del self.fields[name], self.fields[f"expected_{name}"]

    @property
    def draft(self) -> dict[str, Any]:
        """What the operator wrote or chose."""
        given = self.cleaned_data
        changed = (name for name in self.LABELS if given.get(name) and given[name] != given.get(f"expected_{name}"))
        return {name: given[name] for name in ("text", "reason", *changed)}

    @property
    def expected(self) -> dict[str, Any]:
        """What the page showed, as arguments for `edit_memory`."""
        given = self.cleaned_data
        labels = {
            name: given[f"expected_{name}"] for name in self.LABELS if f"expected_{name}" in self.data.keys() & given
        }
        return {"expected_revision": given["expected_revision"], "expected_labels": labels}


class SubjectNumberForm(forms.Form):
    subject = forms.IntegerField()


class RevertForm(forms.Form):
    revision = forms.IntegerField(min_value=1)
    expected_revision = ExpectedRevisionField()


class MergeForm(forms.Form):
    into = forms.UUIDField()
    expected_revision = ExpectedRevisionField()


class SelectionForm(forms.Form):
    memories = forms.Field(widget=forms.MultipleHiddenInput, error_messages={"required": _("Nothing was selected.")})

    def clean_memories(self) -> list[object]:
        return [forms.UUIDField().clean(value) for value in self.cleaned_data["memories"]]


class ResolveForm(forms.Form):
    action = forms.TypedChoiceField(choices=labelled_choices(ReviewAction), coerce=ReviewAction)
    text = StatementField(required=False)
    expected_existing_revision = ExpectedRevisionField()
    expected_rival_revision = ExpectedRevisionField()


class VerdictForm(forms.Form):
    memory = forms.UUIDField()
    relevant = forms.BooleanField(required=False)


class KeyForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=MAX_IDENTIFIER_LENGTH, help_text=_("What will use this key."))
    permissions = forms.TypedMultipleChoiceField(
        label=_("Permissions"),
        choices=labelled_choices(Permission),
        coerce=Permission,
        initial=[Permission.READ, Permission.WRITE],
        widget=forms.CheckboxSelectMultiple,
    )
    nonce = NonceField()


class ImportForm(forms.Form):
    file = forms.FileField(
        label=_("File"),
        # It stays chosen when htmx replaces a refused form.
        widget=forms.FileInput({"hx-preserve": "true"}),
        help_text=_("A ChatGPT or Claude export (JSON or zip), chat JSONL, a mem0 dump or a MemoryHub export."),
    )
    subject = IdentifierField(
        label=_("Subject"), required=False, help_text=_("Needed where the file does not say whose it is.")
    )
    dry_run = forms.BooleanField(label=_("Dry run: check the file and store nothing"), required=False)
