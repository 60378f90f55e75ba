"""The ORM's SQL as Citus needs it: tables are joined on their subject, and within a scope each is filtered by it.

One node does without. There the filter would only offer the planner the index of a whole subject for a look-up by
id, which it takes whenever its statistics have not seen that subject yet.
"""

from functools import cache
from typing import Any

from django.apps import apps
from django.db.backends.postgresql import compiler as postgres
from django.db.models.sql import compiler as standard
from django.db.models.sql.datastructures import Join
from django.db.models.sql.query import Query
from django.db.models.sql.where import ExtraWhere, WhereNode

from memories.database.scope import current_subject
from memories.database.tables import SHARED, SUBJECT_COLUMN, distribution_columns

# Rows in a VALUES list go straight to their shard. Those of PostgreSQL's faster UNNEST would be copied there.
SQLInsertCompiler = standard.SQLInsertCompiler
SQLAggregateCompiler = standard.SQLAggregateCompiler


@cache
def scoped_tables() -> dict[str, str]:
    return {table: column for table, column in distribution_columns(apps.get_models()).items() if table not in SHARED}


class SQLCompiler(postgres.SQLCompiler):
    where: Any

    def pre_sql_setup(self, with_col_aliases: bool = False) -> Any:
        parts = super().pre_sql_setup(with_col_aliases)
        self.where = _restricted(self, self.query, self.where)
        return parts

    def compile(self, node: Any) -> Any:
        sql, params = super().compile(node)
        if isinstance(node, Join) and (own := _subject_of(self, node.table_alias, node.table_name)):
            parent = _subject_of(self, node.parent_alias, self.query.alias_map[node.parent_alias].table_name)
            equals = [other for other in (parent, current_subject.get()) if other is not None]
            sql += "".join(f" AND {own} = {other}" for other in equals)
        return sql, params


class SQLUpdateCompiler(standard.SQLUpdateCompiler):
    def pre_sql_setup(self) -> None:  # type: ignore[override]
        super().pre_sql_setup()
        query: Any = self.query
        # `save` sets every column, and Citus refuses to set this one.
        for assignment in list(query.values):
            field, _, subject_id = assignment
            if field.column == SUBJECT_COLUMN and query.base_table in scoped_tables():
                query.values.remove(assignment)
                query.where.add(ExtraWhere([f"{SUBJECT_COLUMN} = %s"], [subject_id]), "AND")
        query.where = _restricted(self, query, query.where)


class SQLDeleteCompiler(standard.SQLDeleteCompiler):
    def _as_sql(self, query: Query) -> Any:
        query = query.clone()
        query.where = _restricted(self, query, query.where)
        return super()._as_sql(query)  # type: ignore[misc]


def _restricted(compiler: standard.SQLCompiler, query: Query, where: WhereNode) -> WhereNode:
    """The condition, and that the query's first table has the subject of the scope, or of the outer query's row."""
    first = (table for alias, table in query.alias_map.items() if query.alias_refcount[alias] and not table.join_type)
    owns = [own for table in first if (own := _subject_of(compiler, table.table_alias, table.table_name))]
    if (subject_id := current_subject.get()) is not None:
        equals = [str(subject_id)]
    else:
        outer = {column.alias: column.target.model._meta.db_table for column in query.get_external_cols()}
        equals = [other for alias, table in outer.items() if (other := _subject_of(compiler, alias, table))]
    if not (conditions := [f"{own} = {other}" for own in owns for other in equals]):
        return where
    added: Any = ExtraWhere(conditions, [])
    return WhereNode([where, added] if where else [added])


def _subject_of(compiler: standard.SQLCompiler, alias: Any, table: str) -> str | None:
    column = scoped_tables().get(table)
    return column and f'{compiler.quote_name_unless_alias(alias)}."{column}"'
