"""What must hold at every moment, whatever has crashed. Each query lists the rows that break its rule."""

from psycopg import sql

LIVE = "subject_id IN (SELECT id FROM memories_subject WHERE NOT erasing)"
RULES = {
    "a family's current revision is its own": f"""
        SELECT id FROM memories_family f WHERE {LIVE} AND NOT EXISTS (
            SELECT FROM memories_revision r WHERE r.id = f.current_revision_id AND r.family_id = f.id)""",
    "revisions are numbered without gaps": f"""
        SELECT family_id FROM memories_revision WHERE {LIVE} GROUP BY family_id HAVING max(number) <> count(*)""",
    "a key has one family": f"""
        SELECT key FROM memories_family WHERE {LIVE} AND key <> '' GROUP BY subject_id, key HAVING count(*) > 1""",
    "a revision has evidence": f"""
        SELECT id FROM memories_revision r WHERE {LIVE} AND NOT EXISTS (
            SELECT FROM memories_evidence e WHERE e.revision_id = r.id)""",
    "evidence quotes its source": f"""
        SELECT id FROM memories_evidence e WHERE {LIVE} AND quote IS DISTINCT FROM (
            SELECT substr(o.content -> e.part ->> 'text', e.start + 1, e."end" - e.start)
            FROM memories_observation o WHERE o.id = e.observation_id)""",
    "a current revision can be searched": f"""
        SELECT id FROM memories_family f WHERE {LIVE} AND kind <> 'summary' AND NOT EXISTS (
            SELECT FROM memories_entry n JOIN memories_vector v ON v.entry_id = n.id
            WHERE n.revision_id = f.current_revision_id)
        AND subject_id NOT IN (SELECT subject_id FROM memories_job WHERE name = 'embed' AND state <> 'done')""",
    "nothing is a candidate twice": f"""
        SELECT observation_id FROM memories_candidate WHERE {LIVE} AND observation_id IS NOT NULL
        GROUP BY observation_id, kind, part, start, text HAVING count(*) > 1""",
    "nothing is an episode twice": """
        SELECT e.observation_id FROM memories_evidence e
        JOIN memories_revision r ON r.id = e.revision_id JOIN memories_family f ON f.id = r.family_id
        WHERE f.kind = 'episodic' GROUP BY e.observation_id, e.part, e.start HAVING count(*) > 1""",
    "a formed observation has every candidate decided": f"""
        SELECT id FROM memories_candidate WHERE {LIVE} AND decision = '' AND observation_id IN (
            SELECT id FROM memories_observation WHERE status = 'done')""",
    "a pending observation has a job": f"""
        SELECT id FROM memories_observation o WHERE {LIVE} AND status = 'pending' AND NOT EXISTS (
            SELECT FROM memories_job j WHERE j.observation_id = o.id AND j.state IN ('waiting', 'running'))""",
}


def violations(database):
    return {rule: rows for rule, query in RULES.items() if (rows := database.execute(query).fetchall())}


def tables_holding(database, word):
    tables = [name for (name,) in database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    search = sql.SQL("SELECT 1 FROM {} t WHERE t::text ILIKE %s LIMIT 1")
    return [name for name in tables if database.execute(search.format(sql.Identifier(name)), [f"%{word}%"]).fetchone()]
