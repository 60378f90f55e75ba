"""A pytest plugin: each run gets its own PostgreSQL and Valkey, and none of the user's settings."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from memoryhub.embedded import servers
from memoryhub.embedded.child import Child
from memoryhub.embedded.folder import DataFolder
from tests.support.cluster import CITUS_BIN, running_cluster
from tests.support.live import ROOT, free_port, running_hub
from tests.support.oidc_provider import CLIENT_ID, CLIENT_SECRET

KEPT_SETTINGS = {"MEMORYHUB_MODEL_DIR"}


def pytest_addoption(parser):
    group = parser.getgroup("memoryhub")
    group.addoption("--faults", type=int, help="inject this many process faults, and fail every SQL and model call")
    group.addoption("--fault-seed", type=int, default=1, help="choose another sequence of faults")
    group.addoption("--soak-memories", type=int, default=200_000, help="memories in the soak, 200 a subject")
    group.addoption("--soak-seconds", type=int, default=300, help="length of the soak under a backlog")
    group.addoption("--before", metavar="COMMIT", help="compare the speed of recalls and writes with this commit's")
    group.addoption("--cluster", action="store_true", help="keep the tests' database on a cluster from CITUS_BIN")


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
    if early_config.known_args_namespace.cluster:
        if not CITUS_BIN:
            raise pytest.UsageError("--cluster needs CITUS_BIN")
        stack = ExitStack()
        early_config.add_cleanup(stack.close)
        os.environ["DATABASE_URL"] = stack.enter_context(running_cluster()).url


def pytest_sessionstart(session):
    stack = ExitStack()
    session.config.add_cleanup(stack.close)
    folder = DataFolder(Path(os.environ["MEMORYHUB_DATA_DIR"]).resolve())
    stack.enter_context(servers.running(folder, postgres=not session.config.option.cluster, durable=False))
    # The settings have it by now. A hub that a test starts runs a database of its own.
    os.environ.pop("DATABASE_URL", None)


@pytest.fixture(scope="session")
def live_hub():
    """One running hub for the whole suite. Tests listen on its `upstream_port` and its sign-on `provider_port`.

    A page that is served on its `app_port` may call it.
    """
    port, provider_port, app_port = free_port(), free_port(), free_port()
    sign_on = {
        "OIDC_ISSUER": f"http://localhost:{provider_port}",
        "OIDC_CLIENT_ID": CLIENT_ID,
        "OIDC_CLIENT_SECRET": CLIENT_SECRET,
    }
    upstreams = {
        "UPSTREAM_BASE_URL": f"http://127.0.0.1:{port}/v1",
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}",
        "ANTHROPIC_API_KEY": "anthropic-key",
    }
    web = {"METRICS_TOKEN": "metrics-token", "CORS_ORIGINS": f"https://app.example.com, http://127.0.0.1:{app_port}"}
    with running_hub(**web, **upstreams, **sign_on) as hub:
        hub.upstream_port, hub.provider_port, hub.app_port = port, provider_port, app_port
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
