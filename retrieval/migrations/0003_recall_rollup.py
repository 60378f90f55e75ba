from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0002_nothing_deleted")]

    operations = [
        migrations.RemoveConstraint("recalltally", "one_tally"),
        migrations.RenameModel("RecallTally", "RecallRollup"),
        migrations.AlterModelOptions("recallrollup", {}),
        migrations.AddConstraint(
            "recallrollup",
            models.UniqueConstraint(fields=["project", "step_seconds", "start", "band"], name="one_rollup"),
        ),
    ]
