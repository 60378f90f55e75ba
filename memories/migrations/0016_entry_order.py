from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memories", "0015_key_by_subject")]

    operations = [
        migrations.AddIndex("entry", models.Index(fields=["subject", "id"], name="entry_of_subject")),
        migrations.AlterField(
            "entry", "subject", models.ForeignKey("memories.subject", models.CASCADE, related_name="+", db_index=False)
        ),
    ]
