import pytest

from memoryhub_client import MemoryHub
from tests.memoryhub.integrations.conftest import live_key, user  # noqa: F401
from tests.memoryhub.integrations.upstream import ScriptedUpstream


@pytest.fixture
def memoryhub(live_hub, live_key):  # noqa: F811
    with MemoryHub(live_hub.url, live_key) as client:
        yield client


@pytest.fixture
def model():
    with ScriptedUpstream() as server:
        yield server
