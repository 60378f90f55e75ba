"""SQL for the hot paths, where planning a statement and parsing its text would cost more than running it."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connection, models
from pgvector import HalfVector
from psycopg import Cursor
from psycopg.adapt import Dumper
from psycopg.pq import Format

from memories.database.cluster import has_citus
from memories.database.compiler import scoped_tables


class _HalfVectorDumper(Dumper):
    """Sends no type, since pgvector's differs between databases: the statement casts the parameter."""

    format = Format.BINARY

    def dump(self, obj: HalfVector) -> bytes:
        return bytes(obj.to_binary())


def fetch(statement: str, values: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """Run a statement with binary results, inside Django's error handling. A direct connection prepares it."""
    with connection.cursor() as wrapper:
        wrapper.cursor.close()
        wrapper.cursor = Cursor(connection.connection)
        wrapper.cursor.format = Format.BINARY
        wrapper.cursor.adapters.register_dumper(HalfVector, _HalfVectorDumper)
        wrapper.execute(statement, values)
        return list(wrapper.fetchall())


def fetch_for(subject_ids: Sequence[int], statement: str, values: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """`fetch`, for a query that finds rows of these subjects by id. A cluster runs it on each one's shard in turn."""
    if not has_citus():
        return fetch(statement, values)
    return [row for pk in subject_ids for row in fetch(_on_one_shard(statement), {**values, "shard_of": pk})]


@cache
def _on_one_shard(statement: str) -> str:
    """Each table's name is taken over by its rows of one subject, with only the columns that the statement names.

    Citus writes out every column for each use of a table, and the node parses them again.
    """
    words, narrowed = set(re.findall(r"\w+", statement)), []
    for model in apps.get_models():
        if (table := model._meta.db_table) in words and (key := scoped_tables().get(table)):
            named = (f'"{field.column}"' for field in model._meta.concrete_fields if field.column in words | {key})
            rows = f"SELECT {', '.join(named)} FROM {table} WHERE {key} = %(shard_of)s::bigint"
            narrowed.append(f"{table} AS NOT MATERIALIZED ({rows})")
    return f"WITH {', '.join(narrowed)} {re.sub(r'^ *WITH ', ', ', statement.strip())}"


def columns_of(**tables: type[models.Model]) -> str:
    """The select list that `instances` reads, given each model by its alias."""
    fields = ((alias, field) for alias, model in tables.items() for field in model._meta.concrete_fields)
    return ", ".join(
        f'{alias}."{field.column}"' + ("::text" if isinstance(field, models.JSONField) else "")
        for alias, field in fields
    )


def instances(row: Sequence[Any], *classes: type[models.Model]) -> list[Any]:
    """One for each model, in the order of `columns_of`. None where an outer join found no row."""
    values, found = iter(row), []
    for model in classes:
        fields = model._meta.concrete_fields
        own = [
            json.loads(value) if isinstance(field, models.JSONField) and value is not None else value
            for field, value in zip(fields, islice(values, len(fields)), strict=True)
        ]
        instance = model.from_db(DEFAULT_DB_ALIAS, [field.attname for field in fields], own)
        found.append(None if instance.pk is None else instance)
    return found
