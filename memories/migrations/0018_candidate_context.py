from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memories", "0017_ranking_signals")]

    operations = [
        migrations.AddField("candidate", "context_start", models.IntegerField(default=0)),
        migrations.AddField("candidate", "context_end", models.IntegerField(default=0)),
    ]
