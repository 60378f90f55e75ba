"""Servers that only the tests need: fetched from conda-forge once, and run on loopback."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from memoryhub.embedded.binaries import installed
from memoryhub.embedded.child import Child
from memoryhub.embedded.folder import DataFolder
from tests.support.live import wait_until


def program(package, name):
    return installed(f"test-{name}", [package]) / "bin" / name


@contextmanager
def serving(command, is_up, env=None):
    with tempfile.TemporaryDirectory(prefix="memoryhub-server-") as path:
        folder = DataFolder(Path(path))
        folder.create()
        child = Child(
            "server", list(map(str, command)), folder, cwd=folder.path, env=env, log=folder.logs / "server.log"
        )
        child.start()
        try:
            wait_until(lambda: not child.running or is_up())
            assert child.running, child.log.read_text()
            yield
        finally:
            child.stop()
