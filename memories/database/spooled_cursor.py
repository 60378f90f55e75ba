"""What `QuerySet.iterator` reads outside a transaction, where Django would leave a cursor in the session."""

import pickle
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import Any, Self, cast

from psycopg import ClientCursor, Connection
from psycopg.rows import TupleRow

MEMORY_BYTES = 1024**2


class SpooledCursor(ClientCursor[TupleRow]):
    """Takes the whole result in one statement. Beyond `MEMORY_BYTES`, it waits in a temporary file that has no name."""

    def __init__(self, connection: Connection[TupleRow]) -> None:
        super().__init__(connection)
        self._spool = SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115  # closed with the cursor
        self._rows: Iterator[TupleRow] = iter(())

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        start, count = self._spool.tell(), 0
        # Left open after a failed write, the stream would keep the connection's lock.
        with closing(cast(Generator[TupleRow, None, None], self.stream(query, params))) as rows:
            for row in rows:
                pickle.dump(row, self._spool)
                count += 1
        self._spool.seek(start)
        self._rows = (pickle.load(self._spool) for _ in range(count))
        return self

    def __next__(self) -> TupleRow:
        return next(self._rows)

    def fetchone(self) -> TupleRow | None:
        return next(self._rows, None)

    def fetchmany(self, size: int = 0) -> list[TupleRow]:
        return list(islice(self._rows, size or self.arraysize))

    def fetchall(self) -> list[TupleRow]:
        return list(self._rows)

    def close(self) -> None:
        self._spool.close()
        super().close()
