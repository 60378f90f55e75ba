"""Redis servers on loopback: one alone, or a primary and its replica under three Sentinels."""

import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import redis

from memoryhub.embedded import binaries
from memoryhub.embedded.child import Child
from memoryhub.embedded.folder import DataFolder
from tests.support.live import free_port, listens, wait_until

NAME = "memoryhub"
DATABASE = 3
PASSWORD, SENTINEL_PASSWORD = "redis-password", "sentinel-password"


def redis_program(version):
    """Redis itself, where the embedded server is Valkey."""
    return binaries.installed(f"test-redis-{version}", [f"redis-server {version}.*"]) / "bin" / "redis-server"


class Server:
    def __init__(self, path, program, lines, password):
        self.port, self.password = free_port(), password
        self.url = f"redis://{f':{password}@' if password else ''}127.0.0.1:{self.port}"
        folder = DataFolder(path)
        folder.create()
        lines = ["bind 127.0.0.1", f"port {self.port}", *lines, *([f"requirepass {password}"] if password else [])]
        (path / "server.conf").write_text("\n".join(lines))
        self.child = Child("redis", [program, path / "server.conf"], folder, cwd=path, log=folder.logs / "redis.log")

    def client(self, database=0):
        return redis.Redis.from_url(f"{self.url}/{database}")

    def start(self):
        self.child.start()
        wait_until(lambda: not self.child.running or listens(self.port))
        assert self.child.running, self.child.log.read_text()

    def kill(self):
        self.child.process.kill()
        self.child.wait_or_kill()


@contextmanager
def running_redis(*lines, program=None, password=""):
    """The lines are those of its configuration file."""
    with tempfile.TemporaryDirectory(prefix="memoryhub-redis-") as path:
        server = Server(Path(path), program or binaries.program("valkey-server"), lines, password)
        try:
            server.start()
            yield server
        finally:
            server.child.stop()


class Watched:
    def __init__(self, servers, sentinels):
        self.servers, self.sentinels = servers, sentinels
        addresses = ",".join(f"127.0.0.1:{sentinel.port}" for sentinel in sentinels)
        self.url = f"redis+sentinel://:{PASSWORD}@{addresses}/{NAME}/{DATABASE}?sentinel_password={SENTINEL_PASSWORD}"

    @property
    def primary(self):
        port = self.sentinels[-1].client().sentinel_master(NAME)["port"]
        return next(server for server in self.servers if server.port == port)

    @property
    def replica(self):
        return next(server for server in self.servers if server is not self.primary)

    def can_fail_over(self):
        """Whether the living Sentinels know each other, and a replica that follows the primary."""

        def knows_all(sentinel):
            primary, replicas = sentinel.sentinel_master(NAME), sentinel.sentinel_slaves(NAME)
            following = [each for each in replicas if (each["flags"], each["master-link-status"]) == ("slave", "ok")]
            return primary["flags"] == "master" and primary["num-other-sentinels"] == 2 and following

        with suppress(redis.RedisError):
            return all(knows_all(sentinel.client()) for sentinel in self.sentinels if sentinel.child.running)


@contextmanager
def running_sentinels():
    with ExitStack() as stack:
        common = ['save ""', f"masterauth {PASSWORD}", "repl-diskless-sync-delay 0", "repl-diskless-load swapdb"]
        primary = stack.enter_context(running_redis(*common, password=PASSWORD))
        replica = stack.enter_context(running_redis(*common, f"replicaof 127.0.0.1 {primary.port}", password=PASSWORD))
        wait_until(lambda: replica.client().info("replication")["master_link_status"] == "up")
        watch = [
            f"sentinel monitor {NAME} 127.0.0.1 {primary.port} 2",
            f"sentinel auth-pass {NAME} {PASSWORD}",
            f"sentinel down-after-milliseconds {NAME} 2000",
            f"sentinel failover-timeout {NAME} 4000",
        ]
        program = binaries.program("valkey-sentinel")
        sentinels = [
            stack.enter_context(running_redis(*watch, program=program, password=SENTINEL_PASSWORD)) for _ in range(3)
        ]
        watched = Watched([primary, replica], sentinels)
        wait_until(watched.can_fail_over)
        yield watched
