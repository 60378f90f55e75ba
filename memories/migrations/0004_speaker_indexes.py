import django.contrib.postgres.indexes
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0003_key_hashes"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="family",
            index=models.Index(
                condition=models.Q(("speaker", ""), _negated=True), fields=["speaker", "subject"], name="family_speaker"
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=django.contrib.postgres.indexes.GinIndex(
                models.Func(
                    "content",
                    output_field=models.JSONField(),
                    template="jsonb_path_query_array(%(expressions)s, '$[*].speaker')",
                ),
                name="observation_speakers",
            ),
        ),
    ]
