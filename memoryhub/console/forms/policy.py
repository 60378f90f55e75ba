"""The policy as a form. Its fields come from `Policy`, so a new number needs no code here."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import quote

from django import forms
from django.core.validators import MinValueValidator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from pydantic import JsonValue, TypeAdapter

from memories.inputs import MAX_IDENTIFIER_LENGTH, MAX_SCOPE_KEYS
from memories.policy import Policy
from memories.policy.lifecycle import Days
from memories.projects.policy_change import LIFETIMES, values_by_path
from memories.vocabulary import FactType
from memoryhub.console.words import word

SCOPE_KEYS = "scope_keys"
NEW_TYPE, NEW_DAYS = "new_type", "new_days"


@dataclass(frozen=True)
class Section:
    """It holds the settings whose paths start with `prefix`, unless an earlier section has them."""

    prefix: str
    title: object
    about: object = ""
    is_common: bool = False


SECTIONS = (
    Section("retention.", _("Retention"), _("In days from receipt. Empty keeps them for ever."), True),
    Section(
        LIFETIMES,
        _("Lifetimes"),
        _("In days, how long a fact with no stated end holds after it was last said. Empty holds for ever."),
        True,
    ),
    Section(SCOPE_KEYS, _("Scope"), is_common=True),
    Section("lifecycle.", _("Patterns, compaction and archive")),
    Section("identity.", _("Identity")),
    Section("ranking.weights.", _("Signal weights")),
    Section("ranking.", _("Ranking")),
    Section("", _("Other")),
)


@dataclass(frozen=True)
class Setting:
    path: str
    description: str
    # As JSON Schema: the type and the bounds.
    schema: Mapping[str, Any]
    may_be_empty: bool = False


@cache
def numeric_settings() -> list[Setting]:
    document = Policy.model_json_schema()

    def within(section: Mapping[str, Any], prefix: str) -> Iterator[Setting]:
        for name, about in section["properties"].items():
            schema, *others = about.get("anyOf", [about])
            if reference := schema.get("$ref"):
                yield from within(document["$defs"][reference.rpartition("/")[2]], f"{prefix}{name}.")
            elif schema.get("type") in ("integer", "number"):
                yield Setting(prefix + name, about["description"], schema, may_be_empty=bool(others))

    return list(within(document, ""))


def as_text(value: JsonValue) -> str:
    """A setting's value for a person."""
    if isinstance(value, list):
        return ", ".join(map(str, value)) or gettext("none")
    return gettext("for ever") if value is None else str(value).removesuffix(".0")


class AboveValidator(MinValueValidator):
    message = _("Ensure this value is greater than %(limit_value)s.")

    def compare(self, a: Any, b: Any) -> bool:
        return bool(a <= b)


class NumberInput(forms.TextInput):
    """Text, since a browser sends a number field that holds a word as empty, which here means "for ever"."""

    def format_value(self, value: object) -> str | None:
        return None if value is None else as_text(value) if isinstance(value, float) else str(value)


class ScopeKeysField(forms.Field):
    widget = forms.Textarea({"rows": 3, "spellcheck": "false"})

    def prepare_value(self, value: object) -> object:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: str | None) -> list[str]:
        keys = list(dict.fromkeys(filter(None, map(str.strip, (value or "").splitlines()))))
        if len(keys) > MAX_SCOPE_KEYS:
            raise forms.ValidationError(_("Give at most %(count)s."), params={"count": MAX_SCOPE_KEYS})
        if any(mark in key for key in set(keys) - set(self.initial or ()) for mark in ',，["'):
            raise forms.ValidationError(_("Write one name a line, with no commas or quotes."))
        return [forms.CharField(max_length=MAX_IDENTIFIER_LENGTH).clean(key) for key in keys]


class PolicyForm(forms.Form):
    """It carries the values that it was opened with, so that only what its user changed is saved."""

    seen = forms.JSONField(widget=forms.HiddenInput)
    # The shorter retention periods whose effect the user has been told.
    confirmed = forms.JSONField(widget=forms.HiddenInput, required=False)

    def __init__(self, policy: Policy, data: Mapping[str, Any] | None = None, *, defaults: bool = False) -> None:
        super().__init__(dict(data.items()) if data else None)
        now, self.defaults = values_by_path(policy), values_by_path(Policy.model_validate({}))
        self.paths: dict[str, str] = {}
        shown = self.defaults if defaults else now

        for setting in numeric_settings():
            self._add(setting.path, _number(setting, gettext(setting.description)), shown)
        own_types = (path.removeprefix(LIFETIMES) for path in now if path.startswith(LIFETIMES))
        lifetime = Setting("", "", _lifetime_schema(), may_be_empty=True)
        for name in dict.fromkeys([FactType.STATE.value, FactType.PLAN.value, *map(str, FactType), *own_types]):
            self._add(LIFETIMES + name, _number(lifetime, word(name)), shown)
        self.fields[NEW_TYPE] = forms.CharField(
            label=_("A type of your own"), required=False, max_length=MAX_IDENTIFIER_LENGTH
        )
        self.fields[NEW_DAYS] = _number(lifetime, gettext("Its lifetime"))
        label = gettext(str(Policy.model_fields[SCOPE_KEYS].description))
        self._add(SCOPE_KEYS, ScopeKeysField(label=label, help_text=_("One a line."), required=False), shown)
        self.initial["seen"] = {path: now[path] for path in self.paths.values() if path in now}

    def clean_seen(self) -> object:
        if not isinstance(seen := self.cleaned_data["seen"], dict):
            raise forms.ValidationError(_("Reload the page."))
        return seen

    def clean(self) -> None:
        given = self.cleaned_data
        for name, other in ((NEW_TYPE, NEW_DAYS), (NEW_DAYS, NEW_TYPE)):
            if given.get(other) and not given.get(name) and name not in self.errors:
                self.add_error(name, _("Give both the type and its lifetime."))

    @property
    def wanted(self) -> dict[str, JsonValue]:
        """The settings that the user changed, by path."""
        given = self.cleaned_data
        values = {path: given[name] for name, path in self.paths.items()}
        if given[NEW_TYPE]:
            values[LIFETIMES + given[NEW_TYPE]] = given[NEW_DAYS]
        return {path: value for path, value in values.items() if value != given["seen"].get(path)}

    def keep(self, name: str, value: JsonValue) -> None:
        """Set a hidden field, for the next time that the form is sent."""
        self.data[name] = json.dumps(value)  # type: ignore[index]

    def field_at(self, path: str) -> str | None:
        """The field that holds this place in the policy, which may lie inside its value."""
        return next((name for name, held in self.paths.items() if f"{path}.".startswith(f"{held}.")), None)

    @property
    def sections(self) -> list[tuple[Section, bool, list[tuple[forms.BoundField, str, str]]]]:
        """Each with whether it has an error, and its fields with their paths and, where it differs, their default."""
        rows: dict[str, list[tuple[forms.BoundField, str, str]]] = {section.prefix: [] for section in SECTIONS}
        for field in self.visible_fields():
            path = self.paths.get(field.name, "")
            default = self.defaults.get(path)
            prefix = next(prefix for prefix in rows if (path or LIFETIMES).startswith(prefix))
            rows[prefix].append((field, path, "" if field.initial == default else as_text(default)))
        filled = [(section, rows[section.prefix]) for section in SECTIONS if rows[section.prefix]]
        return [(section, any(row[0].errors for row in held), held) for section, held in filled]

    def _add(self, path: str, field: forms.Field, shown: Mapping[str, JsonValue]) -> None:
        name = quote(path)
        field.initial = shown.get(path)
        self.paths[name], self.fields[name] = path, field
        # A form that was opened before the setting existed leaves it as it is.
        if self.is_bound and name not in self.data:
            self.data[name] = field.prepare_value(field.initial)  # type: ignore[index]


def _number(setting: Setting, label: str) -> forms.Field:
    schema = setting.schema
    is_whole = schema["type"] == "integer"
    attributes = {"autocomplete": "off"} | ({"inputmode": "numeric"} if is_whole else {})
    return (forms.IntegerField if is_whole else forms.FloatField)(
        label=label,
        required=not setting.may_be_empty,
        min_value=schema.get("minimum"),
        max_value=schema.get("maximum"),
        validators=[AboveValidator(schema["exclusiveMinimum"])] if "exclusiveMinimum" in schema else [],
        widget=NumberInput(attributes | ({"placeholder": gettext("for ever")} if setting.may_be_empty else {})),
    )


@cache
def _lifetime_schema() -> Mapping[str, Any]:
    return TypeAdapter(Days).json_schema()
