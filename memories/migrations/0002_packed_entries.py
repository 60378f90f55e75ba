from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memories", "0001_initial")]

    operations = [
        migrations.DeleteModel("Posting"),
        migrations.RunSQL("TRUNCATE memories_entry CASCADE"),
        migrations.RemoveField("entry", "length"),
        migrations.AddField(
            "entry",
            "kind",
            models.CharField(
                max_length=16,
                default="",
                choices=[("episodic", "episodic"), ("semantic", "semantic"), ("summary", "summary")],
            ),
            preserve_default=False,
        ),
        migrations.AddField("entry", "traits", models.BinaryField(default=b""), preserve_default=False),
        migrations.AddField("entry", "terms", models.BinaryField(default=b""), preserve_default=False),
    ]
