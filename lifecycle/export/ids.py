"""The ids under which a file's rows are stored. Whatever the file says, each belongs to the one target subject."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from uuid import NAMESPACE_OID, UUID, uuid5

from lifecycle.deletion.purge import MEMORY_DELETED, OBSERVATION_DELETED
from lifecycle.export.shapes import NESTED
from memories.inputs import Input
from memories.models import Subject

# JSON fields that hold ids as text.
_WITH_IDS = ("comparisons", "effects")
_OPTIONAL_LINKS = ("episode_id", "successor_id", "merged_into_id")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Ids:
    """For one batch. An id stays where the subject has or had that row; any other is derived from it and the subject.

    So a second load finds what the first one stored, and no id can name a row of another subject.
    """

    def __init__(self, subject: Subject, rows: Iterable[Input]) -> None:
        self._subject = subject
        self._namespace = uuid5(NAMESPACE_OID, f"{subject.pk}/{subject.created_at.isoformat()}")
        given = {pk for row in rows for pk in _ids_in(row)}
        either = given | {self._derived(pk) for pk in given}
        gone = subject.transitions.filter(action__in=[MEMORY_DELETED, OBSERVATION_DELETED], memory_id__in=either)
        self._deleted = set(gone.values_list("memory_id", flat=True))
        self._known = set(self._deleted)
        for table in (subject.families.all(), subject.observations.all(), subject.reviews.all()):
            self._known.update(table.filter(pk__in=either).values_list("pk", flat=True))

    def stored(self, given: UUID) -> UUID:
        return given if given in self._known else self._derived(given)

    def known(self, given: UUID | None) -> bool:
        """The subject holds it already, or held it and it was deleted."""
        return given is not None and self.stored(given) in self._known

    def deleted(self, given: UUID | None) -> bool:
        return given is not None and self.stored(given) in self._deleted

    def fields(self, row: Input) -> dict[str, Any]:
        """The row as its model takes it. An optional link to a deleted memory is dropped."""
        fields = row.model_dump(exclude=set(NESTED))
        for name, value in fields.items():
            if isinstance(value, UUID):
                fields[name] = None if name in _OPTIONAL_LINKS and self.deleted(value) else self.stored(value)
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
