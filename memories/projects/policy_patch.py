"""Changing part of a project's policy."""

from collections.abc import Mapping

from django.db import transaction
from pydantic import BaseModel

from memories.errors import Invalid
from memories.inputs import parse
from memories.models import Project
from memories.projects.policy_change import set_policy


@transaction.atomic
def patch_policy(project: Project, patch: Mapping[str, object], *, actor: str) -> None:
    """Merge the patch into the stored policy: objects key by key, while a list replaces the old one whole.

    Null restores a setting's default and removes a mapping's entry, except where it is a value, as "never" is.
    """
    project.refresh_from_db(from_queryset=Project.objects.select_for_update(no_key=True))
    set_policy(project, _merged(project.policy, patch), actor=actor)


def _merged(section: BaseModel, patch: Mapping[str, object]) -> dict[str, object]:
    values = section.model_dump(mode="json")
    for name, given in patch.items():
        known = getattr(section, name) if name in type(section).model_fields else None
        if isinstance(known, BaseModel) and isinstance(given, dict):
            values[name] = _merged(known, given)
        elif isinstance(known, dict) and isinstance(given, dict):
            values[name] = {key: value for key, value in (known | given).items() if value is not None}
        elif given is None and known is not None and not _takes_null(section, name):
            del values[name]
        else:
            values[name] = given
    return values


def _takes_null(section: BaseModel, name: str) -> bool:
    try:
        parse(type(section), {name: None})
    except Invalid:
        return False
    return True
