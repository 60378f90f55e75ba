"""Debian's PgBouncer, with the settings of docker-compose.yml, in front of an embedded PostgreSQL."""

import configparser
import os
import pwd
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import yaml

from memoryhub.embedded.child import Child
from memoryhub.embedded.folder import DataFolder
from tests.support.live import ROOT, free_port, listens, wait_until

PGBOUNCER = Path("/usr/sbin/pgbouncer")
CONFIGS = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["configs"]
PASSWORD = "pooler-password"
# Whatever is left in a session then fails at once, and not only when two clients meet.
FORGETFUL = {"server_reset_query": "DISCARD ALL", "server_reset_query_always": 1, "server_round_robin": 1}


class Pooler:
    def __init__(self, path, postgres, settings):
        self.port = free_port()
        folder = DataFolder(path / "folder")
        folder.create()
        users = CONFIGS["pgbouncer-users"]["content"].replace("${POSTGRES_PASSWORD:?set it in .env}", PASSWORD)
        (path / "users.txt").write_text(users)
        config = configparser.ConfigParser()
        config.read_string(CONFIGS["pgbouncer"]["content"])
        # It starts in the socket's folder, since under root its user cannot pass the folders above.
        config["databases"]["*"] = "host=/proc/self/cwd"
        own = {"listen_addr": "127.0.0.1", "listen_port": self.port, "unix_socket_dir": "", "stats_users": "memoryhub"}
        config.read_dict({"pgbouncer": {**own, "auth_file": path / "users.txt", **settings}})
        with (path / "pgbouncer.ini").open("w") as file:
            config.write(file)
        for each in (path, *path.glob("*.*")):
            each.chmod(0o755)
        nobody = pwd.getpwnam("nobody")
        self.child = Child(
            "pgbouncer",
            [PGBOUNCER, path / "pgbouncer.ini"],
            folder,
            cwd=postgres.postgres,
            user=(nobody.pw_uid, nobody.pw_gid) if os.geteuid() == 0 else None,
            log=folder.logs / "pgbouncer.log",
        )

    def url(self, database="memoryhub"):
        return f"postgresql://memoryhub:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def start(self):
        self.child.start()
        wait_until(lambda: not self.child.running or listens(self.port))
        assert self.child.running, self.child.log.read_text()

    def kill(self):
        self.child.process.kill()
        self.child.wait_or_kill()

    def transactions(self):
        """How many it has passed on since it started."""
        with psycopg.connect(self.url("pgbouncer"), autocommit=True, cursor_factory=psycopg.ClientCursor) as console:
            return sum(row[1] for row in console.execute("SHOW STATS_TOTALS"))


@contextmanager
def running_pooler(postgres, **settings):
    """`postgres` is the server's data folder. Keyword arguments are PgBouncer's settings."""
    if not PGBOUNCER.exists():
        pytest.skip("PgBouncer is not installed, so pooling was not tested: `apt-get install pgbouncer`")
    with tempfile.TemporaryDirectory(prefix="memoryhub-pooler-") as path:
        pooler = Pooler(Path(path), postgres, settings)
        try:
            pooler.start()
            yield pooler
        finally:
            pooler.child.stop()
