from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memories", "0004_speaker_indexes")]

    operations = [
        migrations.RemoveIndex("job", "job_waiting"),
        migrations.RenameField("job", "lane", "queue"),
        migrations.RenameField("job", "flow", "fairness_key"),
        migrations.AddIndex(
            "job",
            models.Index(
                fields=["queue", "project", "fairness_key", "id"],
                condition=models.Q(state="waiting"),
                name="job_waiting",
            ),
        ),
    ]
