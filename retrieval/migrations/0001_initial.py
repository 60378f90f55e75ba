import django.contrib.postgres.fields
import django.db.models.deletion
import django.db.models.expressions
import django.db.models.functions.comparison
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("memories", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="LoggedRecall",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("request", models.JSONField(blank=True, null=True)),
                ("playground", models.BooleanField(default=False)),
                ("returned", models.PositiveSmallIntegerField(default=0)),
                ("latency_ms", models.FloatField(default=0)),
                ("tokens", models.PositiveIntegerField(default=0)),
                (
                    "degraded",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64), blank=True, default=list, size=None
                    ),
                ),
                ("use_reported", models.BooleanField(default=False)),
                ("use_stated", models.BooleanField(default=False)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.project",
                    ),
                ),
            ],
            options={
                "verbose_name": "recall",
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField()),
                ("rank", models.PositiveSmallIntegerField()),
                ("score", models.FloatField()),
                ("used", models.BooleanField(blank=True, null=True)),
                ("relevant", models.BooleanField(blank=True, null=True)),
                (
                    "memory",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="memories.family",
                    ),
                ),
                (
                    "recall",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="retrieval.loggedrecall",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.CreateModel(
            name="MemoryUse",
            fields=[
                (
                    "memory",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="use",
                        serialize=False,
                        to="memories.family",
                    ),
                ),
                ("last_used_at", models.DateTimeField(blank=True, null=True)),
                ("helpful", models.IntegerField(default=0)),
                ("unhelpful", models.IntegerField(default=0)),
                (
                    "usefulness",
                    models.GeneratedField(
                        db_persist=True,
                        expression=django.db.models.expressions.CombinedExpression(
                            django.db.models.functions.comparison.Cast(
                                django.db.models.expressions.CombinedExpression(
                                    models.F("helpful"), "-", models.F("unhelpful")
                                ),
                                models.FloatField(),
                            ),
                            "/",
                            django.db.models.expressions.CombinedExpression(
                                django.db.models.expressions.CombinedExpression(
                                    models.F("helpful"), "+", models.F("unhelpful")
                                ),
                                "+",
                                models.Value(2),
                            ),
                        ),
                        output_field=models.FloatField(),
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memories.subject"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RecallSubject",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "recall",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="links", to="retrieval.loggedrecall"
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memories.subject"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="loggedrecall",
            name="subjects",
            field=models.ManyToManyField(
                related_name="recalls", through="retrieval.RecallSubject", to="memories.subject"
            ),
        ),
        migrations.CreateModel(
            name="RecallTally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("step_seconds", models.PositiveIntegerField()),
                ("start", models.DateTimeField()),
                ("band", models.PositiveSmallIntegerField()),
                ("recalls", models.BigIntegerField(db_default=0)),
                ("empty", models.BigIntegerField(db_default=0)),
                ("degraded", models.BigIntegerField(db_default=0)),
                ("latency_ms", models.FloatField(db_default=0)),
                ("returned", models.BigIntegerField(db_default=0)),
                ("scored", models.BigIntegerField(db_default=0)),
                ("score", models.FloatField(db_default=0)),
                ("cache_hits", models.BigIntegerField(db_default=0)),
                ("cache_lookups", models.BigIntegerField(db_default=0)),
                ("tokens_sent", models.BigIntegerField(db_default=0)),
                ("history_tokens", models.BigIntegerField(db_default=0)),
                ("reported_recalls", models.BigIntegerField(db_default=0)),
                ("reported_memories", models.BigIntegerField(db_default=0)),
                ("used", models.BigIntegerField(db_default=0)),
                ("judged", models.BigIntegerField(db_default=0)),
                ("relevant", models.BigIntegerField(db_default=0)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.project",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "recall tallies",
            },
        ),
        migrations.AddIndex(
            model_name="loggedrecall",
            index=models.Index(fields=["project", "created_at"], name="recall_listing"),
        ),
        migrations.AddConstraint(
            model_name="recalltally",
            constraint=models.UniqueConstraint(fields=("project", "step_seconds", "start", "band"), name="one_tally"),
        ),
    ]
