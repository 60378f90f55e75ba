import pytest

from memories.keys import create_key
from memories.models import Project
from memories.redis import get_redis
from tests.hub import Hub
from tests.scripted_llm import llm  # noqa: F401


@pytest.fixture
def project(db):
    get_redis().flushdb()
    return Project.objects.create(name="orchard")


@pytest.fixture
def hub(project):
    """The API in this process, with a key that may do everything."""
    return Hub(project, create_key(project.name)[1])


@pytest.fixture
def other_hub(project):
    key, secret = create_key("vineyard")
    return Hub(key.project, secret)
