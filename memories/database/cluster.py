"""Distributing the tables over a Citus cluster, and what else differs there."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.apps.registry import Apps
from django.db import OperationalError, connection, transaction
from django.db.models import Model

from memories.database.tables import SUBJECT_TABLE, distribution_columns
from memories.errors import Conflict

# The coordinator commits first, and a worker node a moment later: in all, these wait about a second for it.
PAUSES = (0, 0.002, 0.01, 0.05, 0.2, 0.75)
# The SQLSTATEs of a lost connection, and of a server that is shutting down or starting.
NODE_FAILURES = {"08006", "57P01", "57P02", "57P03"}

# Citus commits a change to one shard in one phase, unaware that a plain table of the coordinator changed with it. A
# crash could then keep a job's results and lose its "done". Any change to a table of Citus's own makes it use two.
_TWO_PHASES = """
    CREATE SCHEMA memoryhub_cluster;
    CREATE TABLE memoryhub_cluster.two_phases ();
    SELECT citus_add_local_table_to_metadata('memoryhub_cluster.two_phases');
    CREATE FUNCTION memoryhub_cluster.commit_in_two_phases() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
    BEGIN
        DELETE FROM memoryhub_cluster.two_phases;
        RETURN NULL;
    END $$;
    CREATE FUNCTION memoryhub_cluster.check_constraints(subject bigint) RETURNS bigint LANGUAGE plpgsql AS $$
    BEGIN
        SET CONSTRAINTS ALL IMMEDIATE;
        SET CONSTRAINTS ALL DEFERRED;
        RETURN subject;
    END $$
"""
_TRIGGER = """
    CREATE TRIGGER commit_in_two_phases BEFORE INSERT OR UPDATE OR DELETE ON {}
    FOR EACH STATEMENT EXECUTE FUNCTION memoryhub_cluster.commit_in_two_phases()
"""
_NODES = """
    SELECT nodename || ':' || nodeport, (
        SELECT count(*) FROM pg_dist_placement JOIN pg_dist_shard USING (shardid)
        WHERE groupid = node.groupid AND logicalrelid = to_regclass(%s)
    ), citus_check_connection_to_node(nodename, nodeport)
    FROM pg_dist_node node WHERE groupid <> 0 AND isactive AND noderole = 'primary' ORDER BY nodeid
"""
_TRIGGERED = "SELECT tgrelid::regclass::text FROM pg_trigger WHERE tgname = 'commit_in_two_phases'"
_FOREIGN_KEYS = """
    SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint
    WHERE contype = 'f' AND conrelid = ANY(%s::regclass[])
"""


class Node(NamedTuple):
    address: str
    shards: int
    answers: bool


class NotCommitted(OperationalError):
    """After a crash, a node holds a transaction that the coordinator has committed, until Citus recovers it."""


def has_citus() -> bool:
    return bool(connection.has_citus)  # type: ignore[attr-defined]


def distributed_now() -> set[str]:
    listed = "SELECT logicalrelid::text FROM pg_dist_partition WHERE partmethod = 'h'"
    return {table for (table,) in _run(listed)} if has_citus() else set()


def has_workers() -> bool:
    return has_citus() and bool(_run("SELECT 1 FROM pg_dist_node WHERE groupid <> 0 AND isactive"))


def nodes() -> list[Node]:
    """The worker nodes."""
    return [Node(*row) for row in _run(_NODES, [SUBJECT_TABLE])]


def is_distributed() -> bool:
    return SUBJECT_TABLE in distributed_now()


def distribute(models: Collection[type[Model]]) -> list[str]:
    """Distribute those of the tables that are not yet, with their rows, and return their names. All or nothing."""
    with distributing(models) as tables:
        return tables


def follow_migrations(apps: Apps | None = None, **signal: Any) -> None:
    """A receiver of `post_migrate`, for the tables that the coordinator has gained."""
    if apps and is_distributed():
        distribute(apps.get_models())


@contextmanager
def distributing(models: Collection[type[Model]]) -> Iterator[list[str]]:
    """`distribute`, with a pause before the foreign keys are made, in which rows can be loaded in any order."""
    _check_nodes()
    with transaction.atomic():
        use_one_connection_a_node()
        done = distributed_now()
        columns = {table: column for table, column in distribution_columns(models).items() if table not in done}
        # Citus distributes no table that refers to a plain one, and families and revisions refer to each other.
        foreign_keys = _run(_FOREIGN_KEYS, [list(columns)])
        for table, name, _ in foreign_keys:
            _run(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
        for table, column in columns.items():
            distribute_table(table, column)
        yield list(columns)
        for table, name, definition in foreign_keys:
            _run(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
        _commit_in_two_phases(models)


def distribute_table(table: str, column: str) -> None:
    use_one_connection_a_node()
    # Safe for the trigger that keeps revisions from changing, which looks at no other row.
    _run("SET LOCAL citus.enable_unsafe_triggers = on")
    beside = "none" if table == SUBJECT_TABLE else SUBJECT_TABLE
    _run("SELECT create_distributed_table(%s, %s, colocate_with => %s)", [table, column, beside])
    # Citus leaves the old rows on the coordinator's disk, where no erasure would reach them.
    _run("SELECT truncate_local_data_after_distributing_table(%s)", [table])


def _commit_in_two_phases(models: Collection[type[Model]]) -> None:
    """Make a change to any of the coordinator's tables commit together with changes to the shards."""
    if not _run("SELECT 1 FROM pg_namespace WHERE nspname = 'memoryhub_cluster'"):
        _run(_TWO_PHASES)
    for table in left_to_distribute(models):
        _run(_TRIGGER.format(connection.ops.quote_name(table)))


def left_to_distribute(models: Collection[type[Model]]) -> list[str]:
    """The tables that `distribute` has yet to distribute, or to make commit with the shards."""
    done = distributed_now() | {table for (table,) in _run(_TRIGGERED)}
    return sorted({model._meta.db_table for model in models} - done)


def use_one_connection_a_node() -> None:
    """For the rest of the transaction, which then has one snapshot on each node, and may mix DDL with its writes."""
    _run("SET LOCAL citus.multi_shard_modify_mode = sequential")


def take_snapshots() -> None:
    """Start a REPEATABLE READ transaction's view of every node at one point in the order of commits.

    Citus shares no snapshot between nodes. A commit to several writes to `pg_dist_transaction` first, and holds its
    lock on that table until all of them have committed, so none is half done while this lock is held.
    """
    use_one_connection_a_node()
    with transaction.atomic():
        _run("LOCK pg_dist_transaction IN EXCLUSIVE MODE")
        _run(f"SELECT count(*) FROM {SUBJECT_TABLE} WHERE project_id = 0")
        if undecided_commits():
            raise Conflict("A node has not finished a commit since a crash: try again, or ask `memoryhub doctor`")
        # Gives up the lock, and keeps the snapshots.
        transaction.set_rollback(True)


@contextmanager
def unmoved() -> Iterator[None]:
    """Refuse at the end if a shard has moved meanwhile, since it would look empty in its new node's snapshot."""
    placements = "SELECT placementid, groupid FROM pg_dist_placement ORDER BY 1"
    before = _run(placements)
    yield
    if _run(placements) != before:
        raise Conflict("Shards moved between nodes meanwhile: try again once the rebalancing has ended")


def undecided_commits(older_than: int = 0) -> int:
    """How many transactions the coordinator has committed that a worker node has held so many seconds."""
    prepared = f"SELECT string_agg(gid, ',') FROM pg_prepared_xacts WHERE prepared <= now() - interval '{older_than} s'"
    gids = [
        gid
        for (result,) in _run("SELECT result FROM run_command_on_workers(%s)", [prepared])
        for gid in result.split(",")
    ]
    return len(_run("SELECT 1 FROM pg_dist_transaction WHERE gid = ANY(%s)", [gids]))


def check_constraints_of(subject_id: int) -> None:
    """Citus keeps SET CONSTRAINTS to the coordinator. A function of the subject's row runs on the subject's node."""
    if is_distributed():
        _run(f"SELECT memoryhub_cluster.check_constraints(id) FROM {SUBJECT_TABLE} WHERE id = %s", [subject_id])


def until_committed() -> Iterator[None]:
    """A loop in which to look for a row that the coordinator knows of, and that its node may not show yet."""
    for pause in PAUSES:
        if pause:
            time.sleep(pause)
        yield
    raise NotCommitted("A node has not finished a commit")


def is_node_failure(error: Exception) -> bool:
    """Whether the coordinator could not get an answer from a worker node."""
    return isinstance(error, NotCommitted) or getattr(error.__cause__, "sqlstate", None) in NODE_FAILURES


def _check_nodes() -> None:
    if not has_citus():
        raise Conflict("This database has no Citus: run `CREATE EXTENSION citus` in it, on every node")
    if not _run("SELECT 1 FROM pg_dist_node WHERE groupid = 0"):
        raise Conflict("Citus does not know the coordinator's address: run `SELECT citus_set_coordinator_host(…)`")
    if not has_workers():
        raise Conflict("The cluster has no worker node: add each with `SELECT citus_add_node(…)`")


def _run(statement: str, values: list[Any] | None = None) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return list(cursor.fetchall()) if cursor.description else []
