import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0010_subject_tokens"),
    ]

    operations = [
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("formed", "formed"),
                            ("changed", "changed"),
                            ("disputed", "disputed"),
                            ("forgotten", "forgotten"),
                            ("restored", "restored"),
                            ("deleted", "deleted"),
                            ("erased", "erased"),
                        ],
                        max_length=16,
                    ),
                ),
                ("subject_id", models.BigIntegerField()),
                ("memory_id", models.UUIDField(blank=True, null=True)),
                ("erasure_id", models.UUIDField(blank=True, null=True)),
                ("at", models.DateTimeField()),
                ("position", models.PositiveBigIntegerField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="memories.project",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["subject_id", "position"], name="change_of_subject"),
                    models.Index(
                        condition=models.Q(("erasure_id__isnull", False)),
                        fields=["erasure_id"],
                        name="change_of_erasure",
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("project", "position"), name="one_position")],
            },
        ),
        migrations.CreateModel(
            name="PendingChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("formed", "formed"),
                            ("changed", "changed"),
                            ("disputed", "disputed"),
                            ("forgotten", "forgotten"),
                            ("restored", "restored"),
                            ("deleted", "deleted"),
                            ("erased", "erased"),
                        ],
                        max_length=16,
                    ),
                ),
                ("subject_id", models.BigIntegerField()),
                ("memory_id", models.UUIDField(blank=True, null=True)),
                ("erasure_id", models.UUIDField(blank=True, null=True)),
                ("at", models.DateTimeField()),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.project",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["project", "id"], name="pending_change_order")],
            },
        ),
    ]
