"""The schema as it was after a given set of migrations. Tables that are not ours are left alone."""

from collections.abc import Collection
from functools import cache

from django.core.management.color import no_style
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import AutoField, Max, Model

from memories.errors import Invalid

Migrations = Collection[tuple[str, str]]


def tables_at(migrations: Migrations) -> dict[str, list[str]]:
    """Each table, with the columns that a row is written with."""
    return {
        model._meta.db_table: [str(field.column) for field in model._meta.local_concrete_fields if not field.generated]
        for model in models_at(migrations)
    }


def rebuild(migrations: Migrations) -> None:
    """In the caller's transaction: drop our tables, and make them again, empty, as those migrations left them."""
    targets = _known(migrations)
    present = set(connection.introspection.table_names())
    applied = MigrationRecorder(connection).applied_migrations()
    ours = {*tables_at(applied), *tables_at(migrations), MigrationRecorder.Migration._meta.db_table}
    with connection.cursor() as cursor:
        if dropped := sorted(ours & present):
            cursor.execute(f"DROP TABLE {', '.join(map(connection.ops.quote_name, dropped))} CASCADE")
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    executor.migrate([key for key in targets if not any(child in targets for child in graph.node_map[key].children)])
    # A migration may have added rows, which the backup holds as well.
    connection.check_constraints()
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(tables_at(migrations))))


def reset_sequences(migrations: Migrations) -> None:
    with connection.cursor() as cursor:
        for model in models_at(migrations):
            if isinstance(pk := model._meta.pk, AutoField):
                # In two steps, or Citus would try to set the sequence on a node.
                last = model._base_manager.aggregate(last=Max("pk"))["last"]
                values = [model._meta.db_table, pk.column, last or 1, last is not None]
                cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s, %s)", values)


def analyze() -> None:
    """Refresh the planner's statistics. Without them it assumes that every table is small."""
    with connection.cursor() as cursor:
        for table in connection.introspection.django_table_names(only_existing=True):
            cursor.execute(f"ANALYZE {connection.ops.quote_name(table)}")


def models_at(migrations: Migrations) -> list[type[Model]]:
    return _rendered(frozenset(_known(migrations)))


@cache
def _rendered(migrations: frozenset[tuple[str, str]]) -> list[type[Model]]:
    state = MigrationLoader(None).project_state(sorted(migrations))
    models = state.apps.get_models(include_auto_created=True)
    return [model for model in models if model._meta.managed and not model._meta.proxy]


def _known(migrations: Migrations) -> list[tuple[str, str]]:
    """The migrations that belong to installed apps. Another application may share the database."""
    loader = MigrationLoader(None)
    ours = [(app, name) for app, name in migrations if app in loader.migrated_apps]
    replaced = {key for migration in loader.replacements.values() for key in migration.replaces}
    if unknown := [key for key in ours if key not in loader.graph.nodes and key not in replaced]:
        raise Invalid("release", f"it lacks the migration {'.'.join(unknown[0])}; use the release that made the data")
    return [key for key in ours if key in loader.graph.nodes]
