"""What became of the traffic's writes and erasures."""

from contextlib import suppress

import httpx

from tests.faults.invariants import tables_holding, violations
from tests.faults.traffic import ERASED_WORD, SUBJECTS
from tests.support.live import wait_until


def wait_until_formed(client, observation_id):
    def done():
        with suppress(httpx.TransportError):
            return client.get(f"/observations/{observation_id}", params={"wait": 5}).json().get("status") == "done"

    wait_until(done)


def formed(database, observation_ids):
    """For each observation: its status, its episodes, and the facts that cite it. Maintenance may add a pattern."""
    rows = database.execute(
        """SELECT o.id::text, o.status, count(*) FILTER (WHERE f.kind = 'episodic'),
                  count(*) FILTER (WHERE f.kind = 'semantic' AND NOT f.derived)
           FROM memories_observation o LEFT JOIN memories_evidence e ON e.observation_id = o.id
           LEFT JOIN memories_revision r ON r.id = e.revision_id LEFT JOIN memories_family f ON f.id = r.family_id
           WHERE o.id = ANY(%s::uuid[]) GROUP BY o.id, o.status""",
        [list(observation_ids)],
    )
    return {row[0]: row[1:] for row in rows}


def check_formed_once(database, traffic):
    outcomes = formed(database, traffic.accepted)
    for observation_id, (episodes, facts) in traffic.accepted.items():
        assert outcomes[observation_id][:2] == ("done", episodes)
        assert facts in (None, outcomes[observation_id][2])
    stored = "SELECT count(*) FROM memories_observation o, memories_subject s WHERE s.id = o.subject_id AND "
    assert database.execute(stored + "s.name = ANY(%s)", [list(SUBJECTS)]).fetchone() == (len(traffic.accepted),)
    assert violations(database) == {}


def check_outcome(live_hub, traffic, session=None):
    """Once the hub has settled: each accepted write is formed exactly once, and what was erased is nowhere."""
    with session or live_hub.database() as database, live_hub.client() as client:
        check_formed_once(database, traffic)
        assert {client.get(f"/erasures/{erasure}").json()["status"] for erasure in traffic.erasures} == {"done"}
        assert tables_holding(database, ERASED_WORD) == []
        assert client.get("/status").json()["failed_jobs"] == 0
    logs = "".join(log.read_text() for log in live_hub.folder.logs.iterdir())
    assert ERASED_WORD not in logs and "parcel" not in logs
