"""A memory as mem0's `get_all` returns it."""

from pydantic.alias_generators import to_snake

from memories.errors import Invalid
from memories.ingest.schemas import ObservationInput
from memories.inputs import parse
from memoryhub.integrations.imports.entries import (
    Fields,
    ImportEntry,
    NoSubject,
    digest,
    fields_of,
    identifier_of,
    list_of,
    time_of,
)
from memoryhub.integrations.mem0.owners import ID_FIELDS, Owner
from memoryhub.integrations.times import read_last_moment

# What mem0 gives a memory besides its id and its text.
OWN_FIELDS = frozenset(
    {*ID_FIELDS, "actor_id", "role", "hash", "metadata", "categories", "score", "immutable", "owner", "organization"}
    | {"created_at", "updated_at", "expiration_date", "structured_attributes"}
)


def is_mem0(record: Fields) -> bool:
    """Many kinds of record have a "memory", as a list of servers does. Most of the other fields must be mem0's."""
    others = [to_snake(name) for name in record if name not in ("id", "memory")]
    return 2 * sum(name in OWN_FIELDS for name in others) > len(others)


def read_mem0(record: Fields, subject: str | None) -> ImportEntry:
    ids = {field: identifier_of(record, field) for field in ID_FIELDS} | ({"user_id": subject} if subject else {})
    if not any(ids.values()):
        raise NoSubject
    owner = parse(Owner, ids)
    text, theirs = record["memory"], identifier_of(record, "id")
    if not isinstance(text, str) or not text.strip():
        raise Invalid("memory", "must be text, and not empty")
    metadata = dict(fields_of(record.get("metadata") or {}, "metadata"))
    if categories := list_of(record.get("categories"), "categories"):
        metadata.setdefault("categories", categories)

    created_at, updated_at = time_of(record, "created_at"), time_of(record, "updated_at")
    fact = {
        "text": text,
        # As a slot, so that the same memory with a newer text in a later dump replaces this one.
        "key": theirs and f"mem0:{theirs}",
        "valid_from": updated_at,
        "valid_until": time_of(record, "expiration_date", read=read_last_moment),
    }
    given = {**owner.place, "observed_at": created_at or updated_at, "metadata": metadata, "facts": [fact]}
    return ImportEntry(digest(owner.subject, owner.scope, theirs, text), parse(ObservationInput, given))
