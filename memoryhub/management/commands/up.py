import errno
import os
import socket
import sys
import time
from typing import Any

import httpx
from django.conf import settings
from django.core.management import BaseCommand, call_command
from django.db import connection

from memories.inference.heap import release_free_memory
from memories.inference.prepare import models_ready
from memoryhub.embedded import servers
from memoryhub.embedded.child import Child
from memoryhub.embedded.folder import DataFolder, StartupError
from memoryhub.embedded.supervisor import Supervisor, started, until_interrupted
from memoryhub.embedded.welcome import welcome
from memoryhub.ops.health import pending_migrations

PROCESSES = {
    "web": ["web"],
    "episodes": ["worker", "--lanes", "episodes"],
    "knowledge": ["worker", "--lanes", "knowledge,bulk", "--nice", "10"],
    "scheduler": ["scheduler"],
}
POLL_SECONDS = 0.2


class Command(BaseCommand):
    help = "Run everything in the foreground: embedded servers where needed, migrations, models, web and workers."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        folder = DataFolder(settings.DATA_DIR)
        # A process of several threads otherwise keeps a heap for each, and seems to leak.
        env = {"MALLOC_ARENA_MAX": "2", **os.environ}
        children = [Child(name, [*_this_program(), *line], folder, env=env) for name, line in PROCESSES.items()]
        host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(settings.HOST, settings.HOST_IN_URL)
        url = f"http://{host}:{settings.PORT}"

        with until_interrupted(), servers.claim(folder):
            for child in children:
                child.end_leftover()
            _require_free_port()
            with servers.started(folder, postgres=settings.EMBEDDED_POSTGRES, valkey=settings.EMBEDDED_REDIS) as stores:
                self.prepare(folder, url)
                with started(children):
                    self.supervise(Supervisor([*stores, *children]), url)

    def prepare(self, folder: DataFolder, url: str) -> None:
        if pending_migrations():
            self.say("Migrating the database")
            call_command("migrate", interactive=False, verbosity=0)
        if not models_ready():
            # As a child, so that an interruption also ends the conversions that it starts.
            with started([download := Child("prepare", [*_this_program(), "prepare"], folder)]):
                while download.running:
                    time.sleep(POLL_SECONDS)
            if not models_ready():
                raise StartupError("MemoryHub cannot start without its models.")
        if credentials := welcome(url):
            self.say(credentials)
        connection.close()
        connection.close_pool()  # type: ignore[attr-defined]
        release_free_memory()

    def supervise(self, supervisor: Supervisor, url: str) -> None:
        announced = False
        while True:
            supervisor.restart_ended()
            if not announced and _is_ready(url):
                announced = True
                self.say(f"MemoryHub is ready at {url}/ with its data in {settings.DATA_DIR}. Ctrl-C stops it.")
            time.sleep(POLL_SECONDS)

    def say(self, message: str) -> None:
        self.stdout.write(message)
        self.stdout.flush()


def _this_program() -> list[str]:
    """The command line up to `up`, whether that is the installed script, manage.py or `python -m`."""
    return [sys.executable, *sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]]


def _require_free_port() -> None:
    family = socket.AF_INET6 if ":" in settings.HOST else socket.AF_INET
    try:
        socket.create_server((settings.HOST, settings.PORT), family=family).close()
    except OSError as error:
        if error.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise StartupError(
                f"Cannot listen on {settings.HOST}: set MEMORYHUB_HOST to an address of this machine."
            ) from None
        raise StartupError(
            f"Cannot listen on port {settings.PORT} of {settings.HOST} ({os.strerror(error.errno)}): "
            "set another MEMORYHUB_PORT."
        ) from None


def _is_ready(url: str) -> bool:
    try:
        # Plain HTTP to this machine: loading certificates would cost more than the request.
        return httpx.get(f"{url}/readyz", verify=False, trust_env=False).is_success
    except httpx.TransportError:
        return False
