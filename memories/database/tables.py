"""Which tables a cluster distributes. All others stay on its coordinator, as plain tables."""

from collections.abc import Iterable

from django.db.models import Model

SUBJECT_TABLE = "memories_subject"
SUBJECT_COLUMN = "subject_id"
# These name a subject in every row, but are read in order to find it, or in one order across all subjects.
CENTRAL = {"memories_subjectname", "memories_idempotencykey", "memories_change"}
# A row of these may be about other subjects than its own, so no scope narrows a statement on them.
SHARED = {"retrieval_loggedrecall"}


def distribution_column(model: type[Model]) -> str | None:
    """A table is distributed if each of its rows has a subject. A migration's models will do too."""
    table = model._meta.db_table
    if table == SUBJECT_TABLE:
        return "id"
    has_subject = any(field.column == SUBJECT_COLUMN and not field.null for field in model._meta.concrete_fields)
    return SUBJECT_COLUMN if has_subject and table not in CENTRAL else None


def distribution_columns(models: Iterable[type[Model]]) -> dict[str, str]:
    """By table, starting with the subjects' own."""
    columns = {model._meta.db_table: column for model in models if (column := distribution_column(model))}
    return dict(sorted(columns.items(), key=lambda item: item[0] != SUBJECT_TABLE))
