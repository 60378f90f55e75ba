import os
import tempfile
import uuid

import openai
import pytest

from tests.memoryhub.integrations.upstream import ScriptedUpstream

# The mem0 client reads these as it is imported. Left alone, it reports usage and writes into the home folder.
_mem0_folder = tempfile.TemporaryDirectory(prefix="memoryhub-mem0-")
os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": _mem0_folder.name}


@pytest.fixture(scope="session")
def live_key(live_hub):
    return live_hub.create_key("integrations")


@pytest.fixture
def api(live_hub, live_key):
    with live_hub.client(live_key) as client:
        yield client


@pytest.fixture
def user():
    """A subject of this test's own, in the shared project."""
    return f"user-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def upstream(live_hub):
    with ScriptedUpstream(live_hub.upstream_port) as server:
        yield server


@pytest.fixture
def gpt(live_hub, live_key, upstream):
    with openai.OpenAI(base_url=f"{live_hub.url}/openai/v1", api_key=live_key, max_retries=0, timeout=20) as client:
        yield client


@pytest.fixture
def observed(live_hub, user):
    def observed(subject=user):
        query = """SELECT content FROM memories_observation o JOIN memories_subject s ON s.id = subject_id
                   WHERE s.name = %s AND form = 'messages' ORDER BY received_at"""
        with live_hub.database() as database:
            return [(p["role"], p["text"]) for (content,) in database.execute(query, [subject]) for p in content]

    return observed


@pytest.fixture
def knows(api, user, live_hub, live_key):
    """State facts about the user, and wait for them."""

    def knows(*facts):
        given = [{"text": fact} if isinstance(fact, str) else fact for fact in facts]
        api.post("/observations", json={"subject": user, "facts": given}).raise_for_status()
        live_hub.settle(live_key)

    return knows
