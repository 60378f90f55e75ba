import uuid
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import migrations, models


def subject() -> Any:
    return models.ForeignKey("memories.subject", models.CASCADE, related_name="+")


class Migration(migrations.Migration):
    dependencies = [("memories", "0015_key_by_subject"), ("retrieval", "0005_log_by_subject")]

    operations = [
        migrations.CreateModel(
            "Segment",
            [
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("subject", subject()),
                ("model", models.CharField(max_length=255)),
                ("after_id", models.BigIntegerField()),
                ("last_id", models.BigIntegerField()),
                ("size", models.PositiveIntegerField()),
                ("speakers", ArrayField(models.CharField(max_length=255))),
                ("rows", models.BinaryField()),
                ("windows", models.BinaryField()),
                ("centre", models.BinaryField()),
                ("signs", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            "Postings",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("subject", subject()),
                ("segment", models.ForeignKey("retrieval.segment", models.CASCADE, related_name="+", db_index=False)),
                ("bucket", models.SmallIntegerField()),
                ("packed", models.BinaryField()),
            ],
            options={
                "verbose_name_plural": "postings",
                "constraints": [models.UniqueConstraint(fields=["segment", "bucket"], name="one_bucket")],
            },
        ),
    ]
