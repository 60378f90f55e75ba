from typing import Any

import django.db.models.deletion
from django.contrib.postgres.fields import ArrayField
from django.db import migrations, models

MOVE: list[Any] = [
    "SET CONSTRAINTS ALL IMMEDIATE",
    """
    UPDATE retrieval_loggedrecall recall SET (subject_id, subject_ids) = (
        SELECT coalesce((array_agg(subject_id ORDER BY id))[1], 0), coalesce(array_agg(subject_id ORDER BY id), '{}')
        FROM retrieval_recallsubject WHERE recall_id = recall.id
    ), (memory_ids, revisions, scores, used, relevant) = (
        SELECT coalesce(array_agg(memory_id ORDER BY place), '{}'),
            coalesce(array_agg(coalesce(revision, 0) ORDER BY place), '{}'),
            coalesce(array_agg(coalesce(score, 0) ORDER BY place), '{}'),
            coalesce(array_agg(delivery.used ORDER BY place), '{}'),
            coalesce(array_agg(delivery.relevant ORDER BY place), '{}')
        FROM generate_series(1, recall.returned::int) AS place
        LEFT JOIN retrieval_delivery delivery ON recall_id = recall.id AND rank = place
    )
    """,
    """
    INSERT INTO retrieval_logpointer (subject_id, holder_id)
    SELECT DISTINCT unnest(subject_ids[2:]), subject_id FROM retrieval_loggedrecall
    """,
    "SET CONSTRAINTS ALL DEFERRED",
]

# Each statement takes a snapshot of its own, so the check sees a deletion that committed while the locks were taken.
# KEY SHARE waits for an erasure that is being accepted. The advisory lock is `log_removal.scrub_queries`'s.
LOG_RECALL = """
CREATE OR REPLACE FUNCTION retrieval_log_recall(given jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    entry retrieval_loggedrecall := jsonb_populate_record(NULL::retrieval_loggedrecall, given -> 'entry');
    pending retrieval_pendingrollup := jsonb_populate_record(NULL::retrieval_pendingrollup, given -> 'pending');
    searched bigint;
    seen bigint;
BEGIN
    FOR searched, seen IN SELECT * FROM jsonb_each_text(given -> 'deletions') LOOP
        PERFORM FROM memories_subject WHERE id = searched FOR KEY SHARE;
        IF NOT pg_try_advisory_xact_lock_shared(-searched) THEN
            RETURN false;
        END IF;
        PERFORM FROM memories_subject WHERE id = searched AND deletions = seen AND NOT erasing;
        IF NOT FOUND THEN
            RETURN false;
        END IF;
    END LOOP;
    INSERT INTO retrieval_loggedrecall VALUES (entry.*);
    FOREACH searched IN ARRAY array_remove(entry.subject_ids, entry.subject_id) LOOP
        INSERT INTO retrieval_logpointer (subject_id, holder_id) VALUES (searched, entry.subject_id)
        ON CONFLICT DO NOTHING;
    END LOOP;
    IF pending.id IS NOT NULL THEN
        INSERT INTO retrieval_pendingrollup VALUES (pending.*);
    END IF;
    RETURN true;
END
$$
"""


def unchecked_key(to: str, on_delete: Any = django.db.models.deletion.CASCADE, **options: Any) -> Any:
    return models.ForeignKey(to, on_delete, related_name="+", db_constraint=False, **options)


def array(name: str, field: Any) -> migrations.AddField:
    return migrations.AddField("loggedrecall", name, ArrayField(field, default=list, blank=True))


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0004_recall_route")]

    operations = [
        migrations.AlterField("loggedrecall", "project", unchecked_key("memories.project", db_index=False)),
        migrations.RemoveField("loggedrecall", "subjects"),
        migrations.AddField(
            "loggedrecall",
            "subject",
            unchecked_key("memories.subject", db_index=False, default=0),
            preserve_default=False,
        ),
        array("subject_ids", models.BigIntegerField()),
        array("memory_ids", models.UUIDField(null=True)),
        array("revisions", models.PositiveIntegerField()),
        array("scores", models.FloatField()),
        array("used", models.BooleanField(null=True)),
        array("relevant", models.BooleanField(null=True)),
        migrations.CreateModel(
            "LogPointer",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "subject",
                    models.ForeignKey(
                        "memories.subject", django.db.models.deletion.CASCADE, related_name="+", db_index=False
                    ),
                ),
                ("holder_id", models.BigIntegerField()),
            ],
            options={"constraints": [models.UniqueConstraint(fields=["subject", "holder_id"], name="one_log_pointer")]},
        ),
        migrations.CreateModel(
            "PendingRollup",
            [
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("project", unchecked_key("memories.project")),
                ("subject", unchecked_key("memories.subject", django.db.models.deletion.DO_NOTHING, db_index=False)),
                ("at", models.DateTimeField()),
                ("band", models.PositiveSmallIntegerField()),
                ("counts", models.JSONField()),
            ],
        ),
        migrations.RunSQL(MOVE),
        migrations.DeleteModel("Delivery"),
        migrations.DeleteModel("RecallSubject"),
        migrations.AddIndex("loggedrecall", models.Index(fields=["subject", "created_at"], name="recall_of_subject")),
        migrations.RunSQL(["DROP FUNCTION retrieval_nothing_deleted", LOG_RECALL]),
    ]
