"""A whole MemoryHub as real processes, started by `memoryhub up` in a folder of its own."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import redis

from memoryhub.embedded.child import Child
from memoryhub.embedded.folder import DataFolder

ROOT = Path(__file__).parents[2]
MEMORYHUB = [sys.executable, str(ROOT / "manage.py")]
PATIENCE_SECONDS = 120


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, seconds=PATIENCE_SECONDS, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(pause)
    return result


def is_ready(url):
    try:
        return httpx.get(f"{url}/readyz", trust_env=False, verify=False, timeout=30).is_success
    except httpx.TransportError:
        return False


class LiveHub:
    """Keyword arguments are settings, without their MEMORYHUB_ prefix. `source` is the checkout to run."""

    def __init__(self, path, *, source=ROOT, **settings):
        self.folder = DataFolder(Path(path).resolve())
        self.folder.create()
        self.settings = {"DATA_DIR": self.folder.path, "PORT": free_port(), "WEB_WORKERS": 1, **settings}
        self.env = os.environ | {f"MEMORYHUB_{name}": str(value) for name, value in self.settings.items()}
        self.url = f"http://127.0.0.1:{self.settings['PORT']}"
        self.program = [sys.executable, str(source / "manage.py")]
        self.up = Child("up", [*self.program, "up"], self.folder, env=self.env, log=self.folder.logs / "up.log")

    def start(self):
        self.up.start()
        try:
            wait_until(lambda: not self.up.running or is_ready(self.url))
        except AssertionError as error:
            error.add_note(self.output)
            with suppress(httpx.TransportError):
                error.add_note(httpx.get(f"{self.url}/readyz", trust_env=False).text)
            raise
        assert self.up.running, self.output

    def stop(self):
        self.up.ask_to_stop()
        self.up.wait_or_kill(PATIENCE_SECONDS)

    @property
    def output(self):
        return self.up.log.read_text()

    @property
    def key(self):
        """Of the project "default"."""
        return re.search(r"API key +(\S+)", self.output)[1]

    @property
    def password(self):
        """Of the user "admin"."""
        return re.search(r"Password +(\S+)", self.output)[1]

    def command(self, *arguments, **env):
        line = [*self.program, *map(str, arguments)]
        return subprocess.run(line, env=self.env | env, capture_output=True, text=True, timeout=PATIENCE_SECONDS)

    def create_key(self, project, permissions="read,write,erase"):
        result = self.command("createkey", "--project", project, "--permissions", permissions)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key or self.key}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, trust_env=False, timeout=60)

    def settle(self, key=None, seconds=PATIENCE_SECONDS):
        """Wait until the project has no pending job."""

        def idle():
            reply = client.get("/status")
            return reply.is_success and reply.json()["pending_jobs"] == 0

        with self.client(key) as client:
            wait_until(idle, seconds)

    def database(self):
        return psycopg.connect(self.folder.database_url, autocommit=True)

    def redis(self):
        return redis.Redis.from_url(self.folder.redis_url)

    def process(self, name):
        """One of up, postgres, valkey, web, episodes, knowledge and scheduler; None while it is down."""
        try:
            process = psutil.Process(int((self.folder.run / f"{name}.pid").read_text().partition(" ")[0]))
            return None if process.status() == psutil.STATUS_ZOMBIE else process
        except (FileNotFoundError, ValueError, psutil.NoSuchProcess):
            return None


@contextmanager
def running_hub(**settings):
    with tempfile.TemporaryDirectory(prefix="memoryhub-hub-") as path:
        hub = LiveHub(path, **settings)
        try:
            hub.start()
            yield hub
        finally:
            hub.stop()
