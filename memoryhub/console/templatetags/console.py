"""The console's template tags and filters."""

import json
from datetime import UTC, datetime
from typing import Any

from django import template
from django.conf import settings
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from memories.models import Family
from memoryhub.console import words
from memoryhub.console.access import address
from memoryhub.console.forms.policy import as_text
from memoryhub.console.navigation import MenuItem, navigation_of
from memoryhub.console.presentation import numbers
from memoryhub.console.roles import OperatorRole
from memoryhub.console.team.members import may_create_projects
from memoryhub.console.views.access.account import Theme, theme_of

register = template.Library()
register.filter("word", words.word)
register.filter("translated", words.translated)
register.filter("signal", words.signal)
register.filter("may_create_projects", may_create_projects)
register.filter("setting", as_text)
register.filter("relation", words.relation)
register.filter("count", numbers.count)
register.filter("score", numbers.score)
register.filter("percent", numbers.percent)
register.filter("milliseconds", numbers.milliseconds)
register.filter("seconds", numbers.seconds)


@register.simple_tag(takes_context=True)
def to(context: template.RequestContext, name: str, *arguments: object, **query: Any) -> str:
    """The address of a page of the current project."""
    return address(context["request"], name, *arguments, **query)


@register.simple_tag(takes_context=True)
def current_theme(context: template.RequestContext) -> Theme:
    return theme_of(context["request"]) if "request" in context else Theme.AUTO


@register.simple_tag(takes_context=True)
def navigation(context: template.RequestContext) -> list[tuple[str, list[MenuItem]]]:
    return navigation_of(context["request"])


@register.simple_tag
def has_sign_on() -> bool:
    return bool(settings.OIDC_ISSUER)


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("console/icons.svg"), name
    )


@register.simple_tag
def badge(name: str) -> SafeString:
    return format_html('<span class="badge {}">{}</span>', words.TONES.get(name, ""), words.word(name))


@register.filter
def status(family: Family) -> str:
    return family.status_at(timezone.now())


@register.filter
def role(name: str) -> str:
    return str(OperatorRole(name).label)


@register.filter
def is_outdated(family: Family) -> bool:
    return family.outdated_at is not None and family.outdated_at <= timezone.now()


@register.filter
def pairs(labels: dict[str, str]) -> list[tuple[str, str]]:
    """The mapping's items. In a template, `labels.items` would return a caller's label named "items"."""
    return list(labels.items())


@register.filter
def likeliest(probabilities: dict[str, float] | str) -> list[tuple[str, float]]:
    """The labels that do not round to zero, most likely first. A comparison stored by 0.1.0 has none."""
    chances = probabilities.items() if isinstance(probabilities, dict) else ()
    return sorted(((label, chance) for label, chance in chances if round(chance, 2)), key=lambda pair: -pair[1])


@register.filter
def one_line(text: str | None) -> str:
    """Join the lines with dots, so that an event's fields stay apart in a table cell."""
    return " · ".join(filter(None, map(str.strip, (text or "").splitlines())))


@register.filter
def identifier(name: str) -> str:
    """Make white space at either end visible, since it alone may tell two subjects apart."""
    return ("␣" * (len(name) - len(name.lstrip())) + name.strip()).ljust(len(name), "␣")


@register.filter
def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


@register.filter
def moment(when: datetime) -> SafeString:
    return format_html(
        '<time datetime="{0}" title="{0}">{1}</time>', _stamp(when), f"{when.astimezone(UTC):%Y-%m-%d %H:%M}"
    )


@register.filter
def day(when: datetime) -> SafeString:
    """Format the date in the time's own offset, which for a statement is its speaker's."""
    return format_html('<time datetime="{0}" title="{0}">{1}</time>', _stamp(when), when.date().isoformat())


def _stamp(when: datetime) -> str:
    return when.isoformat(timespec="seconds")
