from memories.jobs.workers import presence
from memories.models import ActiveModel, QueueName
from memories.redis import get_redis
from memoryhub.ops.diagnosis import Health, diagnose
from tests.support.live import LiveHub


def findings():
    return {finding.check: finding for finding in diagnose()}


def test_a_running_hub_passes_every_check(live_hub):
    result = live_hub.command("doctor")
    assert result.returncode == 0, result.stdout
    assert {line.split()[0] for line in result.stdout.splitlines()} == {"ok"}


def test_a_stopped_hub_is_told_how_to_start_and_to_fetch_its_models(tmp_path):
    result = LiveHub(tmp_path, MODEL_DIR=tmp_path / "models").command("doctor")
    assert result.returncode == 1
    assert result.stderr == "CommandError: These checks failed: database, redis, models.\n"
    assert "`memoryhub up`" in result.stdout and "`memoryhub prepare`" in result.stdout


def test_a_queue_with_no_worker_is_named_by_the_doctor_and_the_probe(db, client):
    get_redis().delete(presence.KEY)
    presence.announce("one", [QueueName.EPISODES])
    assert findings()["workers"].remedy == "Run `memoryhub worker --lanes bulk,knowledge`."
    reply = client.get("/readyz")
    assert (reply.status_code, reply.json()["detail"]) == (503, "No worker serves these queues: knowledge.")
    presence.announce("two", [QueueName.KNOWLEDGE])
    assert client.get("/readyz").status_code == 200


def test_an_llm_that_refuses_fails_its_check(db, llm):
    finding = findings()["llm"]
    assert finding.health == Health.FAILED
    assert "418" in finding.detail and "MEMORYHUB_LLM_BASE_URL" in finding.remedy


def test_vectors_of_another_model_than_the_configured_one_call_for_reembedding(db):
    ActiveModel.objects.create(name="an/older-model", baseline=0)
    assert "`memoryhub reembed`" in findings()["vectors"].remedy
