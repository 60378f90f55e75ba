from django.db import migrations, models

# The signals `distinctness` and `sentiment` are gone, and a policy may not name what does not exist.
DROP_WEIGHTS = """
UPDATE memories_project
SET policy_overrides = policy_overrides #- '{ranking,weights,distinctness}' #- '{ranking,weights,sentiment}'
"""
# As `memories.search.traits` packed it: four bytes after the first 60 of 76.
DROP_SENTIMENT_TRAIT = """
UPDATE memories_entry SET traits = overlay(traits PLACING ''::bytea FROM 61 FOR 4) WHERE length(traits) = 76
"""
# A restore migrates in one transaction, in which a table with checks pending cannot be altered.
RUN_CHECKS = "SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED"


class Migration(migrations.Migration):
    dependencies = [("memories", "0016_entry_order")]

    operations = [
        migrations.AddIndex(
            "family",
            models.Index(
                condition=models.Q(("speaker", ""), _negated=True),
                fields=["subject", "speaker"],
                name="family_speakers",
            ),
        ),
        migrations.RunSQL([DROP_WEIGHTS, DROP_SENTIMENT_TRAIT, RUN_CHECKS]),
    ]
