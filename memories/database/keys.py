"""Makes the subject a part of a table's keys, since Citus checks a key within one shard.

Django cannot point a foreign key at a key of two columns, so its models and migrations go on seeing `id` alone.
"""

from collections.abc import Collection
from typing import Any, Self, cast

from django.db.backends.ddl_references import Statement
from django.db.backends.postgresql.schema import DatabaseSchemaEditor
from django.db.models import ForeignKey, Model

from memories.database import cluster
from memories.database.tables import SUBJECT_COLUMN, distribution_column

# The unique indexes that lack the subject, and those by which such a foreign key is checked.
_LACKING = f"""
    SELECT indexrelid::regclass::text, pg_get_constraintdef(owner.oid), pg_get_indexdef(indexrelid)
    FROM pg_index
    JOIN pg_attribute leading_column ON (leading_column.attrelid, leading_column.attnum) = (indrelid, indkey[0])
    JOIN pg_attribute subject ON (subject.attrelid, subject.attname) = (indrelid, '{SUBJECT_COLUMN}')
    LEFT JOIN pg_constraint owner ON (conrelid, conindid) = (indrelid, indexrelid) AND contype IN ('p', 'u')
    WHERE indrelid = %s::regclass AND subject.attnum <> ALL(indkey)
    AND (indisunique OR leading_column.attname = ANY(%s::name[]))
    ORDER BY indisprimary, 1
"""


class SchemaEditor(DatabaseSchemaEditor):
    """Once the keys hold the subject, so do those of the tables and foreign keys that later migrations add."""

    # With none, a new column's foreign key is made by `_create_fk_sql` too.
    sql_create_column_inline_fk = None  # type: ignore[assignment]

    def __enter__(self) -> Self:
        super().__enter__()
        if self.atomic_migration and cluster.has_citus():
            cluster.use_one_connection_a_node()
        return self

    def key_by_subject(self, models: Collection[type[Model]]) -> None:
        keyed = [model for model in models if _has_subject(model) and not self._is_keyed(model._meta.db_table)]
        for model in keyed:
            self._extend_keys(model)
        # Their foreign keys went with the old primary keys.
        for model in models:
            for field in _references(model):
                if field.db_constraint and field.related_model in keyed:  # type: ignore[attr-defined]
                    self.execute(self._create_fk_sql(model, field, "_fk_%(to_table)s_%(to_column)s"))

    def create_model(self, model: type[Model]) -> None:
        super().create_model(model)
        if _has_subject(model) and self._is_keyed() and not self.collect_sql:
            self._extend_keys(model)
            if cluster.is_distributed():
                cluster.distribute_table(model._meta.db_table, SUBJECT_COLUMN)

    def _create_fk_sql(self, model: type[Model], field: "ForeignKey[Any, Any]", suffix: str) -> Statement:
        statement = super()._create_fk_sql(model, field, suffix)  # type: ignore[misc]
        if _has_subject(model) and _is_reference(field) and self._is_keyed():
            for side in ("column", "to_column"):
                statement.parts[side].columns.append(SUBJECT_COLUMN)
        return cast(Statement, statement)

    def _extend_keys(self, model: type[Model]) -> None:
        """The subject comes last, so that each index still serves a look-up without it."""
        table = self.quote_name(model._meta.db_table)
        with self.connection.cursor() as cursor:
            cursor.execute(_LACKING, [table, [field.column for field in _references(model)]])
            lacking = cursor.fetchall()
        for name, constraint, index in lacking:
            definition = (constraint or index).replace(")", f", {SUBJECT_COLUMN})", 1)
            if constraint:
                self.execute(f"ALTER TABLE {table} DROP CONSTRAINT {name} CASCADE", None)
                self.execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}", None)
            else:
                self.execute(f"DROP INDEX {name}", None)
                self.execute(definition, None)

    def _is_keyed(self, table: str = "memories_family") -> bool:
        with self.connection.cursor() as cursor:
            cursor.execute(
                "SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey) "
                "WHERE indrelid = to_regclass(%s) AND indisprimary AND attname = %s",
                [self.quote_name(table), SUBJECT_COLUMN],
            )
            return bool(cursor.rowcount)


def _has_subject(model: type[Model]) -> bool:
    return distribution_column(model) == SUBJECT_COLUMN


def _references(model: type[Model]) -> "list[ForeignKey[Any, Any]]":
    """Its foreign keys to other rows of the same subject."""
    fields = model._meta.concrete_fields if _has_subject(model) else ()
    return [field for field in fields if isinstance(field, ForeignKey) and _is_reference(field)]


def _is_reference(field: "ForeignKey[Any, Any]") -> bool:
    return _has_subject(field.target_field.model)
