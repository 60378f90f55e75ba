"""A pytest plugin: each run gets its own PostgreSQL and Valkey, and none of the user's settings."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from memoryhub.embedded import servers
from memoryhub.embedded.folder import DataFolder

KEPT_SETTINGS = {"MEMORYHUB_MODEL_DIR"}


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
