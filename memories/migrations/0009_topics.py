"""The `configure` permission, chats' transcripts, facts that outlast a run, and the trait of a rule or a lesson."""

import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models

FREE_FROM_RUNS = """
UPDATE memories_family family SET scope = scope - 'run'
WHERE kind = 'semantic' AND NOT derived AND scope ? 'run' AND (
    SELECT bool_and(source.form = 'messages' AND source.session = family.scope ->> 'run')
    FROM memories_revision revision
    JOIN memories_evidence cited ON cited.revision_id = revision.id
    JOIN memories_observation source ON source.id = cited.observation_id
    WHERE revision.family_id = family.id AND source.origin <> 'operator'
)
"""
# As `memories.search.traits` packs it, after the 75 bytes that there were.
ADD_DIRECTIVE_TRAIT = r"""
UPDATE memories_entry entry SET traits = traits || CASE
    WHEN family.type = 'rule' AND (family.about = 'we' OR family.topic <> 'reply_style')
        OR family.kind = 'episodic' AND family.role = '' AND left(revision.text, 4000) ~ '(?n)^lessons?: '
    THEN '\x01'::bytea ELSE '\x00'::bytea END
FROM memories_family family, memories_revision revision
WHERE family.id = entry.family_id AND revision.id = entry.revision_id AND length(traits) = 75
"""
# A restore migrates in one transaction, in which a table with checks pending cannot be altered.
RUN_CHECKS = "SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED"


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0008_entities"),
    ]

    operations = [
        migrations.AlterField(
            model_name="apikey",
            name="permissions",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(
                    choices=[("read", "read"), ("write", "write"), ("erase", "erase"), ("configure", "configure")],
                    max_length=16,
                ),
                size=None,
            ),
        ),
        migrations.CreateModel(
            name="Transcript",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("chat", models.CharField(max_length=64)),
                ("messages", models.BinaryField(default=bytes)),
                ("ids", models.BinaryField(default=bytes)),
                (
                    "subject",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.subject",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("subject", "chat"), name="one_transcript")],
            },
        ),
        migrations.RunSQL([FREE_FROM_RUNS, ADD_DIRECTIVE_TRAIT, RUN_CHECKS]),
    ]
