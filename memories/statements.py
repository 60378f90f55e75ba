"""SQL for the read path, where planning a statement and parsing its text would cost more than running it."""

from collections.abc import Mapping
from typing import Any

from django.db import connection
from pgvector import HalfVector
from psycopg import Cursor
from psycopg.adapt import Dumper
from psycopg.pq import Format


class _HalfVectorDumper(Dumper):
    """Sends no type, since pgvector's differs between databases: the statement casts the parameter."""

    format = Format.BINARY

    def dump(self, obj: HalfVector) -> bytes:
        return bytes(obj.to_binary())


def fetch(statement: str, values: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """Run a prepared statement with binary results, inside Django's error handling and instrumentation."""
    with connection.cursor() as wrapper:
        wrapper.cursor.close()
        wrapper.cursor = Cursor(connection.connection)
        wrapper.cursor.format = Format.BINARY
        wrapper.cursor.adapters.register_dumper(HalfVector, _HalfVectorDumper)
        wrapper.execute(statement, values)
        return list(wrapper.fetchall())
