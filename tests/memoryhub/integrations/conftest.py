import os
import tempfile
import uuid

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
