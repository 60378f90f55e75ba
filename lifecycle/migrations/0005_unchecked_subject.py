from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("lifecycle", "0004_tombstones")]

    operations = [
        migrations.AlterField(
            "erasure",
            "subject",
            models.ForeignKey(
                "memories.subject", models.SET_NULL, null=True, blank=True, related_name="+", db_constraint=False
            ),
        ),
    ]
