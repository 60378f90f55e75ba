from django.db import migrations

# A volatile function reads with a snapshot of its own, so it also sees a deletion that committed after the calling
# statement began. The lock is the one that `retrieval.usage.log_removal.scrub_queries` takes.
CREATE = """
CREATE OR REPLACE FUNCTION retrieval_nothing_deleted(subjects bigint[], counts bigint[]) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    FOR i IN 1 .. cardinality(subjects) LOOP
        IF NOT pg_try_advisory_xact_lock_shared(-subjects[i]) THEN
            RETURN false;
        END IF;
        PERFORM FROM memories_subject WHERE id = subjects[i] AND deletions = counts[i];
        IF NOT FOUND THEN
            RETURN false;
        END IF;
    END LOOP;
    RETURN true;
END
$$
"""


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0001_initial")]

    operations = [migrations.RunSQL([CREATE], ["DROP FUNCTION retrieval_nothing_deleted"])]
