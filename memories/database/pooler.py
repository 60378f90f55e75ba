from typing import Any

from psycopg import Connection


def is_behind_pooler(connection: Connection[Any]) -> bool:
    """PostgreSQL greets a client with the id of the process that serves it. A pooler has to make one up."""
    served_by = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
    return bool(served_by != (connection.info.backend_pid,))
