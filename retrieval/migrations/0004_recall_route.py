import django.contrib.postgres.fields
import django.contrib.postgres.indexes
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0007_understanding"),
        ("retrieval", "0003_recall_rollup"),
    ]

    operations = [
        migrations.AddField(
            model_name="loggedrecall",
            name="route",
            field=models.CharField(blank=True, default="", max_length=16),
        ),
        migrations.AddField(
            model_name="loggedrecall",
            name="unknown_subjects",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(max_length=64), blank=True, null=True, size=None
            ),
        ),
        migrations.AddIndex(
            model_name="loggedrecall",
            index=django.contrib.postgres.indexes.GinIndex(
                condition=models.Q(("unknown_subjects__isnull", False)),
                fields=["unknown_subjects"],
                name="recall_unknown",
            ),
        ),
    ]
