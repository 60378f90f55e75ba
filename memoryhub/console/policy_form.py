"""The policy as a form. Its fields come from `Policy`, so a new setting needs no code here."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from memories.policy import Policy
from memories.policy.section import Section

SECTIONS = {
    "": _("Scope"),
    "ranking": _("Ranking"),
    "ranking.weights": _("Signal weights"),
    "identity": _("Identity"),
    "lifecycle": _("Lifecycle"),
    "retention": _("Retention"),
}


@dataclass(frozen=True)
class Setting:
    path: str
    description: str
    value: object


def settings_of(section: Section, prefix: str = "") -> Iterator[Setting]:
    values = section.model_dump(mode="json")
    for name, about in type(section).model_fields.items():
        if isinstance(inner := getattr(section, name), Section):
            yield from settings_of(inner, f"{prefix}{name}.")
        else:
            yield Setting(prefix + name, about.description or "", values[name])


class ValueField(forms.CharField):
    """One value as JSON. Empty is null; a bare word is a string."""

    def __init__(self, setting: Setting, default: object) -> None:
        self.default = _written(default)
        super().__init__(
            label=gettext(setting.description) if setting.description else setting.path,
            required=False,
            initial=_written(setting.value),
            widget=forms.Textarea({"rows": 3}) if isinstance(default, dict | list) else forms.TextInput(),
        )

    def clean(self, value: object) -> object:
        text = super().clean(value)
        try:
            return json.loads(text or "null")
        except (ValueError, RecursionError):
            return text


class PolicyForm(forms.Form):
    def __init__(self, policy: Policy, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for setting, default in zip(settings_of(policy), settings_of(Policy.model_validate({})), strict=True):
            self.fields[setting.path] = ValueField(setting, default.value)

    @property
    def sections(self) -> dict[object, list[forms.BoundField]]:
        grouped: dict[object, list[forms.BoundField]] = {}
        for field in self:
            section = field.name.rpartition(".")[0]
            grouped.setdefault(SECTIONS.get(section, section), []).append(field)
        return grouped

    @property
    def values(self) -> dict[str, Any]:
        """Nested, as `Policy` reads them."""
        nested: dict[str, Any] = {}
        for path, value in self.cleaned_data.items():
            *parents, name = path.split(".")
            section = nested
            for parent in parents:
                section = section.setdefault(parent, {})
            section[name] = value
        return nested

    def field_at(self, path: str) -> str | None:
        """The field that holds this place in the policy, which may lie inside its value."""
        return next((name for name in self.fields if f"{path}.".startswith(f"{name}.")), None)


def _written(value: object) -> str:
    return "" if value is None else json.dumps(value, ensure_ascii=False).removesuffix(".0")
