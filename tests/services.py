"""A pytest plugin: each run gets its own PostgreSQL and Valkey, and none of the user's settings."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from memoryhub.embedded import servers
from memoryhub.embedded.child import Child
from memoryhub.embedded.folder import DataFolder
from tests.live import ROOT, free_port, running_hub

KEPT_SETTINGS = {"MEMORYHUB_MODEL_DIR"}


def pytest_addoption(parser):
    group = parser.getgroup("memoryhub")
    group.addoption("--faults", type=int, help="inject this many process faults, and fail every SQL and model call")
    group.addoption("--fault-seed", type=int, default=1, help="choose another sequence of faults")
    group.addoption("--soak-memories", type=int, default=200_000, help="memories in the soak, 200 a subject")
    group.addoption("--soak-seconds", type=int, default=300, help="length of the soak under a backlog")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    """Runs before pytest-django reads the settings."""
    for name in set(os.environ) - KEPT_SETTINGS:
        if name.startswith("MEMORYHUB_") or name in {"DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE"}:
            del os.environ[name]
    folder = tempfile.TemporaryDirectory(prefix="memoryhub-test-")
    early_config.add_cleanup(folder.cleanup)
    os.environ["MEMORYHUB_DATA_DIR"] = folder.name
    os.environ["MEM0_TELEMETRY"] = "False"


def pytest_sessionstart(session):
    stack = ExitStack()
    session.config.add_cleanup(stack.close)
    folder = DataFolder(Path(os.environ["MEMORYHUB_DATA_DIR"]).resolve())
    stack.enter_context(servers.running(folder, durable=False))


@pytest.fixture(scope="session")
def live_hub():
    """One running hub for the whole suite. A test of the chat proxy listens on `live_hub.upstream_port`."""
    port = free_port()
    with running_hub(UPSTREAM_BASE_URL=f"http://127.0.0.1:{port}/v1", METRICS_TOKEN="metrics-token") as hub:
        hub.upstream_port = port
        yield hub


@pytest.fixture
def spawn(transactional_db, settings, tmp_path):
    """Starts real processes on this test's own database and Redis. Keyword arguments are settings."""
    folder = DataFolder(tmp_path)
    folder.create()
    database_url = f"{settings.DATABASE_URL.rpartition('/')[0]}/{settings.DATABASES['default']['NAME']}"

    def spawn(name, command, **overrides):
        env = os.environ | {f"MEMORYHUB_{key}": str(value) for key, value in overrides.items()}
        env |= {"DATABASE_URL": database_url, "PYTHONPATH": str(ROOT)}
        child = Child(name, command, folder, env=env, log=folder.logs / f"{name}.log")
        stack.callback(child.stop)
        child.start()
        return child

    with ExitStack() as stack:
        yield spawn
