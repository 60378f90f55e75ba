"""A hub that was migrated and runs through PgBouncer, which wipes the session after each transaction.

Its Redis is the oldest that MemoryHub takes.
"""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from memoryhub.ops.redis_server import OLDEST_REDIS
from tests.faults.invariants import tables_holding, violations
from tests.faults.outcome import wait_until_formed
from tests.faults.traffic import said
from tests.memoryhub.integrations.exports import chatgpt, document
from tests.support.pooled_hub import running_pooled_hub
from tests.support.pooler import FORGETFUL
from tests.support.redis_servers import redis_program, running_redis

OLDEST = "{}.{}".format(*OLDEST_REDIS)


@pytest.fixture(scope="module")
def hub():
    with (
        running_redis('save ""', program=redis_program(OLDEST)) as redis,
        # Fewer server connections than callers. With one attempt, no error of a job is hidden by a retry.
        running_pooled_hub(redis.url, FORGETFUL | {"default_pool_size": 4}, JOB_MAX_ATTEMPTS=1) as hub,
    ):
        yield hub


@pytest.fixture
def api(hub):
    with hub.client() as api:
        yield api
        hub.settle()
        assert api.get("/status").json()["failed_jobs"] == 0
    assert '"level": "error"' not in hub.output
    with hub.database() as database:
        assert violations(database) == {}


def tell(api, subject, text, **fields):
    reply = api.post("/observations", json={"subject": subject, "messages": [said(text)], **fields})
    wait_until_formed(api, reply.json()["id"])


def recall(api, subject, query):
    reply = api.post("/recall", json={"subject": subject, "query": query}).raise_for_status().json()
    assert reply["degraded"] == []
    return reply["memories"]


def run(hub, *arguments, **env):
    result = hub.command(*arguments, **env)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_writes_are_formed_and_recalled_by_more_callers_than_it_has_connections(hub, api):
    before = hub.pooler.transactions()
    tell(api, "ada", "I am allergic to celery.", observed_at="2024-03-01T09:30:00Z")
    with ThreadPoolExecutor(8) as callers:
        recalls = list(callers.map(lambda _: recall(api, "ada", "What can I not eat?"), range(40)))
    assert all("celery" in memories[0]["text"] for memories in recalls)
    assert recalls[0][0]["valid_from"] == "2024-03-01T09:30:00Z"
    assert "celery" in api.post("/context", json={"subject": "ada", "query": "A dinner recipe?"}).json()["context"]
    assert "celery" in api.get("/export", params={"subject": "ada"}).text
    assert recalls[0][0]["id"] in api.get("/changes").text
    assert hub.pooler.transactions() > before + 40


def test_an_import_and_maintenance_run(hub, api, tmp_path):
    (file := tmp_path / "conversations.json").write_bytes(document([chatgpt("I keep a tortoise.", "How old is it?")]))
    assert "2 stored" in run(hub, "import", file, "--project", "default", "--subject", "bo")
    hub.settle()
    assert "tortoise" in recall(api, "bo", "Which pet do I have?")[0]["text"]
    assert "Maintenance is done" in run(hub, "maintain")
    with hub.database() as database:
        assert database.execute("SELECT maintained_at FROM memories_subject WHERE name = 'bo'").fetchone()[0]


def test_a_deletion_and_an_erasure_reach_every_table_and_a_restored_backup(hub, api, tmp_path):
    tell(api, "cy", "I grow quillwort.")
    tell(api, "di", "I play the theremin.")
    tell(api, "di", "I live in Tromsø.")
    run(hub, "backup", tmp_path)
    erasure = api.post("/erasures", json={"subject": "cy"}).json()["id"]
    api.delete(f"/memories/{recall(api, 'di', 'theremin')[0]['id']}").raise_for_status()
    hub.settle()
    assert api.get(f"/erasures/{erasure}").json()["status"] == "done"

    with hub.database() as database:
        database.execute("CREATE DATABASE restored")
    assert "Deletions repeated: 2" in run(hub, "restore", tmp_path, DATABASE_URL=hub.pooler.url("restored"))

    for name in ("memoryhub", "restored"):
        with psycopg.connect(hub.postgres.database_url, dbname=name) as database:
            assert tables_holding(database, "quillwort") == tables_holding(database, "theremin") == []
            assert tables_holding(database, "Tromsø")


def test_the_doctor_names_the_pooler_and_the_redis(hub):
    report = run(hub, "doctor")
    assert "behind a pooler" in report and f"Redis {OLDEST}." in report
