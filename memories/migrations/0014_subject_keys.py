"""Prepare for distribution by subject: no key or foreign key may span two subjects, or a subject and the project."""

from typing import Any

from django.db import migrations, models

NAMES = """
INSERT INTO memories_subjectname (subject_id, project_id, name)
SELECT id, project_id, name FROM memories_subject WHERE NOT erasing
"""
KEYS = """
INSERT INTO memories_idempotencykey (observation_id, project_id, subject_id, idempotency_hash)
SELECT id, project_id, subject_id, idempotency_hash FROM memories_observation WHERE idempotency_hash <> ''
"""


def unchecked(to: str, on_delete: Any, kind: Any = models.ForeignKey, related_name: str = "+", **options: Any) -> Any:
    return kind(f"memories.{to}", on_delete, related_name=related_name, db_constraint=False, **options)


def of_job(to: str) -> Any:
    return unchecked(to, models.CASCADE, related_name="jobs", null=True, blank=True)


def primary(to: str) -> Any:
    return unchecked(to, models.CASCADE, models.OneToOneField, primary_key=True, serialize=False)


class Migration(migrations.Migration):
    dependencies = [("memories", "0013_side_values")]

    operations = [
        migrations.AlterField("job", "subject", of_job("subject")),
        migrations.AlterField("job", "observation", of_job("observation")),
        migrations.AlterField("subject", "project", unchecked("project", models.PROTECT, related_name="subjects")),
        migrations.AlterField("observation", "project", unchecked("project", models.PROTECT, db_index=False)),
        migrations.CreateModel(
            "SubjectName",
            [
                ("subject", primary("subject")),
                ("project", models.ForeignKey("memories.project", models.CASCADE, related_name="+", db_index=False)),
                ("name", models.CharField(max_length=255)),
            ],
            options={"constraints": [models.UniqueConstraint(fields=["project", "name"], name="one_subject_name")]},
        ),
        migrations.CreateModel(
            "IdempotencyKey",
            [
                ("observation", primary("observation")),
                ("project", unchecked("project", models.DO_NOTHING, db_index=False)),
                ("subject_id", models.BigIntegerField()),
                ("idempotency_hash", models.CharField(max_length=64)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=["project", "idempotency_hash"], name="one_key_holder")]
            },
        ),
        migrations.RunSQL([NAMES, KEYS]),
        migrations.RemoveConstraint("subject", "one_name"),
        migrations.RemoveConstraint("observation", "one_idempotency_key"),
        migrations.AddIndex("subject", models.Index(fields=["project", "name"], name="subject_named")),
    ]
