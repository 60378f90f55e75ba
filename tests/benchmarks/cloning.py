"""Fill a database quickly: copy one subject, formed by the real pipeline, under new ids."""

from django.db import models

from memories.models import Entry, Evidence, Family, Observation, Revision, Subject, SubjectName, Vector

CLONED = (Subject, SubjectName, Observation, Family, Revision, Evidence, Entry, Vector)
ID_STRIDE = 10**6


def clone_subject(database, name, copies):
    """The copies are called "NAME 1", "NAME 2" and so on."""
    (subject_id,) = database.execute("SELECT id FROM memories_subject WHERE name = %s", [name]).fetchone()
    database.execute("SET session_replication_role = replica")  # checking each foreign key would take minutes
    for model in CLONED:
        fields, table = model._meta.concrete_fields, model._meta.db_table
        columns = ", ".join(f'"{field.column}"' for field in fields)
        database.execute(
            f"""INSERT INTO {table} ({columns}) SELECT {", ".join(map(_copy_of, fields))}
                FROM generate_series(1, {copies}) AS n, {table}
                WHERE {"id" if model is Subject else "subject_id"} = {subject_id} ORDER BY n"""
        )
        if isinstance(model._meta.pk, models.BigAutoField):
            database.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")
    database.execute("RESET session_replication_role")
    database.execute("VACUUM ANALYZE")


def _copy_of(field):
    column = f'"{field.column}"'
    if field.name == "name":
        return "name || ' ' || n"
    if field is Entry._meta.get_field("traits"):  # they begin with the family's id
        return f"overlay(traits PLACING uuid_send({_copy_of(Entry._meta.get_field('family'))}) FROM 1)"
    if field.primary_key or field.related_model in CLONED:
        is_uuid = isinstance(field.target_field if field.is_relation else field, models.UUIDField)
        return f"md5({column}::text || n)::uuid" if is_uuid else f"{column} + n::bigint * {ID_STRIDE}"
    return column
