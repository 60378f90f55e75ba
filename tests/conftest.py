from io import StringIO

import pytest
from django.core.management import call_command

from memories.models import Project
from memories.projects.keys import create_key
from memories.redis import get_redis
from memories.vocabulary import Permission
from tests.support.cluster import on_a_cluster  # noqa: F401
from tests.support.deciding import tell  # noqa: F401
from tests.support.hub import Hub
from tests.support.pairs import relate  # noqa: F401
from tests.support.receiver import names, receiver  # noqa: F401
from tests.support.scripted_llm import llm  # noqa: F401


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A cluster cannot drop its tables within the transaction that filled them, so a test that restores commits."""
    for item in items if config.option.cluster else ():
        if {"folder", "restore"} & set(item.fixturenames):
            item.add_marker(pytest.mark.django_db(transaction=True))


@pytest.fixture(scope="session")
def django_db_setup(request, django_db_blocker):
    """A cluster's nodes are joined within one database, so the tests use that one."""
    if not request.config.option.cluster:
        request.getfixturevalue("django_db_setup")
        return
    with django_db_blocker.unblock():
        call_command("migrate", verbosity=0)
        call_command("distribute", stdout=StringIO())


@pytest.fixture
def project(db):
    get_redis().flushdb()
    return Project.objects.create(name="orchard")


@pytest.fixture
def hub(project):
    """The API in this process, with a key that may do everything."""
    return Hub(project, create_key(project.name, Permission)[1])


@pytest.fixture
def other_hub(project):
    key, secret = create_key("vineyard", Permission)
    return Hub(key.project, secret)
