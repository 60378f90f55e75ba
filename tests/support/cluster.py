"""A Citus cluster on loopback, from the PostgreSQL programs in the folder that CITUS_BIN names."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

import psutil
import psycopg
import pytest

from memoryhub.embedded import servers
from memoryhub.embedded.child import Child
from memoryhub.embedded.folder import DATABASE, DataFolder
from tests.support.live import MEMORYHUB, LiveHub, free_port, wait_until

CITUS_BIN = os.environ.get("CITUS_BIN")
needs_citus = pytest.mark.skipif(not CITUS_BIN, reason="needs CITUS_BIN")


@pytest.fixture
def on_a_cluster(pytestconfig):
    if not pytestconfig.option.cluster:
        pytest.skip("needs --cluster")


PASSWORD = "only-for-tests"
CITUS_SETTINGS = {
    "shared_preload_libraries": "citus",
    "wal_level": "logical",
    "citus.enable_unsafe_triggers": "on",
    "citus.recover_2pc_interval": "2s",
    "citus.enable_statistics_collection": "off",
}
SETTINGS = servers.POSTGRES_SETTINGS | CITUS_SETTINGS | {"listen_addresses": "127.0.0.1", "unix_socket_directories": ""}


def _initialise(data, inside, uid, gid):
    data.mkdir(mode=0o700)
    shutil.chown(data, uid or os.geteuid(), gid)
    options = [f"--username={DATABASE}", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--lc-ctype=C.UTF-8"]
    with tempfile.NamedTemporaryFile("w", buffering=1) as password:
        shutil.chown(password.name, uid or os.geteuid(), gid)
        print(PASSWORD, file=password)
        initdb = [Path(CITUS_BIN, "initdb"), *inside, *options, "--no-sync", f"--pwfile={password.name}"]
        subprocess.run(initdb, cwd=data, env=servers.SERVER_ENV, user=uid, group=gid, check=True, capture_output=True)


class Node:
    def __init__(self, folder, name, settings):
        self.port, data, user = free_port(), folder.path / name, servers._postgres_user()
        self.url = f"postgresql://{DATABASE}:{PASSWORD}@127.0.0.1:{self.port}/{DATABASE}"
        inside = ["-D", servers._seen_from_inside(data)]
        _initialise(data, inside, *(user or (None, None)))
        options = [f"--{key}={value}" for key, value in (SETTINGS | settings | {"port": self.port}).items()]
        self.server = Child(
            name,
            [Path(CITUS_BIN, "postgres"), *inside, *options],
            folder,
            cwd=data,
            env=servers.SERVER_ENV,
            user=user,
            stop_signal=signal.SIGINT,
            log=folder.logs / f"{name}.log",
            stale_files=[data / "postmaster.pid"],
        )

    def connect(self, **options):
        return psycopg.connect(self.url, autocommit=True, **options)

    def run(self, statement, values=None, **options):
        with self.connect(**options) as database:
            cursor = database.execute(statement, values)
            return cursor.fetchall() if cursor.description else []

    def start(self):
        def answers():
            assert self.server.running, self.server.log.read_text()
            with suppress(psycopg.OperationalError):
                return self.run("SELECT 1", dbname="postgres")

        self.server.start()
        wait_until(answers, pause=0.05)

    def cpu_seconds(self):
        postmaster, total = psutil.Process(self.server.process.pid), 0
        for process in (postmaster, *postmaster.children()):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total

    def kill(self):
        """As a power cut would, but for the operating system's cache."""
        postmaster = psutil.Process(self.server.process.pid)
        postmaster.suspend()
        processes = [*postmaster.children(), postmaster]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.server.wait_or_kill()
        psutil.wait_procs(processes, timeout=5)


class Cluster:
    def __init__(self, folder, stack, settings):
        self.folder, self.stack, self.settings, self.workers = folder, stack, settings, []
        self.coordinator = self._node("coordinator")
        self.coordinator.run("SELECT citus_set_coordinator_host('127.0.0.1', %s)", [self.coordinator.port])
        self.url = self.coordinator.url

    def add_worker(self):
        worker = self._node(f"worker-{len(self.workers) + 1}")
        self.coordinator.run("SELECT citus_add_node('127.0.0.1', %s)", [worker.port])
        self.workers.append(worker)
        return worker

    def rows_by_worker(self, table):
        counts = f"""
            SELECT sum(result::bigint)::bigint FROM run_command_on_shards('{table}', 'SELECT count(*) FROM %s')
            JOIN pg_dist_placement USING (shardid) GROUP BY groupid ORDER BY groupid
        """
        return [count for (count,) in self.coordinator.run(counts)]

    def worker_of(self, subject_id):
        ((port,),) = self.coordinator.run(
            "SELECT nodeport FROM pg_dist_shard_placement "
            "WHERE shardid = get_shard_id_for_distribution_column('memories_subject', %s::bigint)",
            [subject_id],
        )
        return next(worker for worker in self.workers if worker.port == port)

    def _node(self, name):
        node = Node(self.folder, name, self.settings)
        self.stack.callback(node.server.stop)
        node.start()
        node.run(f"CREATE DATABASE {DATABASE}", dbname="postgres")
        node.run("CREATE EXTENSION citus")
        node.run(f"INSERT INTO pg_dist_authinfo VALUES (0, '{DATABASE}', 'password={PASSWORD}')")
        return node


@contextmanager
def running_cluster(workers=2, shards=4, **settings):
    """A coordinator and its workers, with an empty database. Few shards keep the tests quick."""
    with tempfile.TemporaryDirectory(prefix="memoryhub-cluster-") as path, ExitStack() as stack:
        folder = DataFolder(Path(path).resolve())
        folder.create()
        cluster = Cluster(folder, stack, {"citus.shard_count": shards, "fsync": "off", **settings})
        for _ in range(workers):
            cluster.add_worker()
        yield cluster


class HubOn(LiveHub):
    """A hub whose database is elsewhere."""

    # Set it where the database has a key already, so that the start prints none.
    key = cached_property(LiveHub.key.fget)

    def __init__(self, database_url, path, **settings):
        super().__init__(path, **settings)
        self.env = self.up.env = self.env | {"DATABASE_URL": database_url}

    def database(self):
        return psycopg.connect(self.env["DATABASE_URL"], autocommit=True)

    def run(self, *arguments):
        line = [*MEMORYHUB, *map(str, arguments)]
        result = subprocess.run(line, env=self.env, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    @contextmanager
    def running(self):
        try:
            self.start()
            yield self
        finally:
            self.stop()


@contextmanager
def gathered(hub, names=()):
    """A session in which copies on the coordinator stand in for the distributed tables, so that any SQL works."""
    with hub.database() as database:
        ids = database.execute("SELECT id FROM memories_subject WHERE name = ANY(%s)", [list(names)]).fetchall()
        listed = "SELECT table_name::text, distribution_column FROM citus_tables WHERE citus_table_type = 'distributed'"
        for table, column in database.execute(listed).fetchall():
            wanted = f"{column} IN ({', '.join(str(pk) for (pk,) in ids)})" if names else "true"
            database.execute(f"CREATE TEMPORARY TABLE {table} AS SELECT * FROM public.{table} WHERE {wanted}")
        yield database
