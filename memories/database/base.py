"""The backend that `DATABASES` names."""

from functools import cached_property
from typing import Any

from django.db.backends.postgresql import base, features, operations
from django.db.models import Model
from psycopg import Connection

from memories.database import cluster, compiler
from memories.database.keys import SchemaEditor
from memories.database.pooler import is_behind_pooler
from memories.database.scope import current_subject
from memories.database.spooled_cursor import SpooledCursor
from memories.database.tables import SUBJECT_COLUMN, distribution_column


class DatabaseFeatures(features.DatabaseFeatures):
    def allows_group_by_selected_pks_on_model(self, model: type[Model]) -> bool:
        """What Django takes for such a table's primary key is only half of it."""
        return distribution_column(model) != SUBJECT_COLUMN


class DatabaseOperations(operations.DatabaseOperations):
    connection: "DatabaseWrapper"

    def compiler(self, compiler_name: str) -> Any:
        return getattr(compiler, compiler_name) if self.connection.has_citus else super().compiler(compiler_name)


class DatabaseWrapper(base.DatabaseWrapper):
    SchemaEditorClass = SchemaEditor
    features_class = DatabaseFeatures
    ops_class = DatabaseOperations

    @cached_property
    def has_citus(self) -> bool:
        """Statements that suit a cluster suit its tables before they are distributed too."""
        self.ensure_connection()
        with self.wrap_database_errors:
            return bool(self.connection.execute("SELECT FROM pg_extension WHERE extname = 'citus'").rowcount)

    def check_constraints(self, table_names: Any = None) -> None:
        super().check_constraints(table_names)
        if self.has_citus and (subject_id := current_subject.get()) is not None:
            cluster.check_constraints_of(subject_id)

    def create_cursor(self, name: str | None = None) -> Any:
        if name and self.connection.autocommit:
            return SpooledCursor(self.connection)
        return super().create_cursor(name)

    def _configure_connection(self, connection: Connection[Any]) -> bool:
        """Runs once for each new connection. A prepared statement lives in a session, so it needs a direct one."""
        # The threshold reaches only `memories.sql`: the ORM binds on the client, and prepares nothing.
        connection.prepare_threshold = None if is_behind_pooler(connection) else 0
        return bool(super()._configure_connection(connection))  # type: ignore[misc]
