"""Mapping the ids in a file to stored ids, all of which belong to the target subject."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from uuid import NAMESPACE_OID, UUID, uuid5

from lifecycle.export.shapes import NESTED, OPTIONAL_LINKS
from lifecycle.privacy.deletion.purge import MEMORY_DELETED, OBSERVATION_DELETED
from memories.inputs import Input
from memories.models import Subject

# JSON fields that hold ids as text.
_WITH_IDS = ("comparisons", "effects")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Ids:
    """For one batch. An id stays where the subject has or had that row; any other is derived from it and the subject.

    So a second load finds what the first one stored, and no id can name a row of another subject.
    """

    def __init__(self, subject: Subject, rows: Iterable[Input], aliases: Mapping[UUID, UUID]) -> None:
        """The file's ids are read as their `aliases`, where they have one."""
        self._subject, self._aliases = subject, aliases
        self._namespace = uuid5(NAMESPACE_OID, f"{subject.pk}/{subject.created_at.isoformat()}")
        given = {aliases.get(pk, pk) for row in rows for pk in _ids_in(row)}
        either = given | {self._derived(pk) for pk in given}
        gone = subject.transitions.filter(action__in=[MEMORY_DELETED, OBSERVATION_DELETED], memory_id__in=either)
        self._deleted = set(gone.values_list("memory_id", flat=True))
        self._known = set(self._deleted)
        for table in (
            subject.families.all(),
            subject.observations.all(),
            subject.reviews.all(),
            subject.entities.all(),
        ):
            self._known.update(table.filter(pk__in=either).values_list("pk", flat=True))

    def stored(self, given: UUID) -> UUID:
        given = self._aliases.get(given, given)
        return given if given in self._known else self._derived(given)

    def known(self, given: UUID | None) -> bool:
        """Whether the subject has this row, or had it until it was deleted."""
        return given is not None and self.stored(given) in self._known

    def deleted(self, given: UUID | None) -> bool:
        return given is not None and self.stored(given) in self._deleted

    def fields(self, row: Input) -> dict[str, Any]:
        """The row as its model takes it. An optional link to a deleted memory is dropped."""
        fields = row.model_dump(exclude=set(NESTED))
        for name, value in fields.items():
            if isinstance(value, UUID):
                fields[name] = None if name in OPTIONAL_LINKS and self.deleted(value) else self.stored(value)
            elif name in _WITH_IDS:
                fields[name] = json.loads(_UUID.sub(lambda found: str(self.stored(UUID(found[0]))), json.dumps(value)))
        return fields | {"subject_id": self._subject.pk}

    def _derived(self, given: UUID) -> UUID:
        return uuid5(self._namespace, str(given))


def _ids_in(value: object) -> Iterator[UUID]:
    if isinstance(value, UUID):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _ids_in(item)
    elif isinstance(value, Input):
        for name, field in value:
            yield from map(UUID, _UUID.findall(json.dumps(field))) if name in _WITH_IDS else _ids_in(field)
