from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("lifecycle", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="erasure",
            name="answers",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="erasure",
            name="bars_imports",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="erasure",
            name="found",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="erasure",
            name="person",
            field=models.CharField(blank=True, db_index=True, max_length=64),
        ),
        migrations.AddField(
            model_name="erasure",
            name="speaks_in",
            field=models.JSONField(blank=True, default=dict),
        ),
    ]
