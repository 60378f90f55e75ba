from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("integrations", "0003_import_progress")]

    operations = [
        migrations.AlterField(
            "import",
            "subject",
            models.ForeignKey(
                "memories.subject", models.CASCADE, null=True, blank=True, related_name="+", db_constraint=False
            ),
        ),
        migrations.AlterField(
            "importedobservation",
            "observation",
            models.OneToOneField(
                "memories.observation",
                models.CASCADE,
                primary_key=True,
                serialize=False,
                related_name="imported",
                db_constraint=False,
            ),
        ),
    ]
