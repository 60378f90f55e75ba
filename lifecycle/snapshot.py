from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.db import connection, transaction

from memories.database import cluster


@contextmanager
def snapshot(*, of_all_subjects: bool = False) -> Iterator[None]:
    """A transaction that sees the database as of one moment, and holds up no writer. Within another, it joins it."""
    outermost = not connection.in_atomic_block
    spans_nodes = of_all_subjects and cluster.is_distributed()
    with cluster.unmoved() if spans_nodes else nullcontext(), transaction.atomic():
        if outermost:
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            if spans_nodes:
                cluster.take_snapshots()
        yield
