"""The schema is one that Citus can distribute: no key spans two subjects, or a subject and the coordinator."""

import pytest
from django.apps import apps
from django.db import IntegrityError, connection, migrations, models, transaction
from django.db.migrations.loader import MigrationLoader

from memories.database.cluster import distributed_now, is_distributed
from memories.database.tables import SUBJECT_TABLE, distribution_columns
from memories.models import Entity, Family, Subject

KEYS = """
    SELECT indexrelid::regclass::text, indrelid::regclass::text,
        ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY(indkey))
    FROM pg_index WHERE indisunique OR indisexclusion
"""
FOREIGN_KEYS = """
    SELECT conname, conrelid::regclass::text, confrelid::regclass::text, ARRAY(
        SELECT own.attname || '=' || other.attname FROM unnest(conkey, confkey) AS pair(own, other)
        JOIN pg_attribute own ON (own.attrelid, own.attnum) = (conrelid, pair.own)
        JOIN pg_attribute other ON (other.attrelid, other.attnum) = (confrelid, pair.other)
    )
    FROM pg_constraint WHERE contype = 'f'
"""


def query(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall()


def in_the_way(columns):
    keys = [name for name, table, own in query(KEYS) if table in columns and columns[table] not in own]
    return keys + [
        name
        for name, table, target, pairs in query(FOREIGN_KEYS)
        if {table, target} & columns.keys() and f"{columns.get(table)}={columns.get(target)}" not in pairs
    ]


def test_every_key_of_a_subjects_tables_includes_the_distribution_column(db):
    columns = distribution_columns(apps.get_models())
    assert {SUBJECT_TABLE, "memories_vector", "retrieval_loggedrecall"} < columns.keys()
    assert in_the_way(columns) == []
    assert "memories_job_pkey" in in_the_way(columns | {"memories_job": "subject_id"})


def test_every_foreign_key_that_the_models_declare_is_checked(db):
    held = {
        (table, pair.partition("=")[0], target) for _, table, target, pairs in query(FOREIGN_KEYS) for pair in pairs
    }
    declared = {
        (model._meta.db_table, field.column, field.related_model._meta.db_table)
        for model in apps.get_models()
        for field in model._meta.concrete_fields
        if field.is_relation and field.db_constraint
    }
    assert declared and declared <= held


def test_a_row_cannot_refer_to_another_subjects(hub, transactional_db):
    memory = hub.state("I keep bees")["memory_id"]
    stranger = Entity.objects.create(subject=Subject.objects.create(project=hub.project, name="bob"))
    with pytest.raises(IntegrityError):
        Family.objects.filter(pk=memory).update(entity=stranger)


def test_a_name_belongs_to_one_subject_of_a_project(hub, other_hub):
    for each in (hub, other_hub):
        Subject.objects.create(project=each.project, name="ada")
    with pytest.raises(IntegrityError), transaction.atomic():
        Subject.objects.create(project=hub.project, name="ada")


def test_a_later_migration_gets_such_keys_unasked(db):
    def reference(to, **options):
        return models.ForeignKey(f"memories.{to}", models.CASCADE, related_name="+", **options)

    later = migrations.Migration("later", "memories")
    fields = [("id", models.BigAutoField(primary_key=True)), ("subject", reference("subject"))]
    later.operations = [
        migrations.CreateModel("Note", [*fields, ("family", reference("family"))]),
        migrations.AddField("echo", "note", reference("note", null=True)),
        migrations.AddField("family", "colour", models.CharField(max_length=8, default="")),
        migrations.AddIndex("family", models.Index(fields=["colour"], name="family_colour")),
    ]
    with connection.schema_editor() as editor:
        state = later.apply(MigrationLoader(None).project_state(), editor)

    assert in_the_way(distribution_columns(state.apps.get_models())) == []
    links = {(table, target) for _, table, target, _ in query(FOREIGN_KEYS)}
    assert {("memories_note", "memories_family"), ("memories_echo", "memories_note")} < links
    assert ("memories_note" in distributed_now()) == is_distributed()
