"""The embedded PostgreSQL and Valkey. Each listens only on a socket in a private folder."""

import os
import pwd
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
import redis
from filelock import FileLock, Timeout

from memoryhub.embedded.binaries import program
from memoryhub.embedded.child import Child
from memoryhub.embedded.folder import DATABASE, POSTGRES_SOCKET, VALKEY_SOCKET, DataFolder, StartupError

START_SECONDS = 120
SERVER_ENV = {"LC_ALL": "C", "PATH": os.defpath}
POSTGRES_SETTINGS = {
    "listen_addresses": "",
    "unix_socket_directories": ".",
    "max_connections": "200",
    "shared_buffers": "320MB",
    "work_mem": "16MB",
    "random_page_cost": "1.1",
    "jit": "off",
    "timezone": "UTC",
    # A failed statement, and the detail of its error, would copy remembered text into the log.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_min_messages": "log",
    "log_checkpoints": "off",
}


@contextmanager
def claim(folder: DataFolder) -> Iterator[None]:
    """Hold the right to run servers in the folder. The lock ends with its process, however that ends."""
    folder.create()
    try:
        lock = FileLock(folder.run / "lock").acquire(blocking=False)
    except Timeout:
        raise StartupError(
            f"MemoryHub is already running in {folder.path}: stop it, or set another MEMORYHUB_DATA_DIR."
        ) from None
    with lock:
        yield


@contextmanager
def running(folder: DataFolder, *, postgres: bool = True, valkey: bool = True, durable: bool = True) -> Iterator[None]:
    """Claim the folder and run its servers."""
    with claim(folder), started(folder, postgres=postgres, valkey=valkey, durable=durable):
        yield


@contextmanager
def started(folder: DataFolder, *, postgres: bool, valkey: bool, durable: bool = True) -> Iterator[list[Child]]:
    """Run the servers of a claimed folder, creating the database if there is none."""
    with ExitStack() as stack:
        servers = []
        if valkey:
            servers.append(_start(stack, _valkey(folder), lambda: _ping_valkey(folder)))
        if postgres:
            servers.append(_start(stack, _postgres(folder, durable), lambda: _ensure_database(folder)))
        yield servers


def _start(stack: ExitStack, server: Child, probe: Callable[[], None]) -> Child:
    stack.callback(server.stop)
    server.start()
    deadline = time.monotonic() + START_SECONDS
    while server.running and time.monotonic() < deadline:
        try:
            probe()
        except (psycopg.OperationalError, redis.ConnectionError):
            time.sleep(0.05)
        else:
            return server
    raise StartupError(f"{server.name} did not start: see {server.log}.")


def _valkey(folder: DataFolder) -> Child:
    options = ["--port", "0", "--unixsocket", VALKEY_SOCKET, "--save", "", "--loglevel", "warning"]
    options += ["--maxmemory", "512mb", "--maxmemory-policy", "volatile-lru"]
    command = [str(program("valkey-server")), *options]
    return Child("valkey", command, folder, cwd=folder.run, env=SERVER_ENV, log=folder.logs / "valkey.log")


def _ping_valkey(folder: DataFolder) -> None:
    with redis.Redis.from_url(folder.redis_url) as client:
        client.ping()


def _postgres(folder: DataFolder, durable: bool) -> Child:
    if not folder.postgres.exists():
        _create_cluster(folder, durable)
    settings = POSTGRES_SETTINGS | {"fsync": "on" if durable else "off"}
    return Child(
        "postgres",
        [program("postgres"), "-D", _seen_from_inside(folder.postgres), *(f"--{k}={v}" for k, v in settings.items())],
        folder,
        cwd=folder.postgres,
        env=SERVER_ENV,
        user=_postgres_user(),
        stop_signal=signal.SIGINT,
        log=folder.logs / "postgres.log",
        # After a crash these name an id that may be another process's. Shared memory still bars a second server.
        stale_files=[folder.postgres / "postmaster.pid", folder.postgres / f"{POSTGRES_SOCKET}.lock"],
    )


def _create_cluster(folder: DataFolder, durable: bool) -> None:
    draft = folder.postgres.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    uid, gid = _postgres_user() or (None, None)
    shutil.chown(draft, uid or os.geteuid(), gid)
    options = [f"--username={DATABASE}", "--auth=trust", "--encoding=UTF8", "--locale=C", "--lc-ctype=C.UTF-8"]
    log = folder.logs / "postgres.log"
    with log.open("ab") as output:
        initdb = subprocess.run(
            [program("initdb"), "-D", _seen_from_inside(draft), *options, *([] if durable else ["--no-sync"])],
            cwd=draft,
            env=SERVER_ENV,
            user=uid,
            group=gid,
            extra_groups=[] if uid else None,
            stdout=output,
            stderr=output,
        )
    if initdb.returncode:
        raise StartupError(f"Could not create the database: see {log}.")
    draft.rename(folder.postgres)


def _ensure_database(folder: DataFolder) -> None:
    with psycopg.connect(folder.database_url, dbname="postgres", autocommit=True) as connection:
        if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [DATABASE]).fetchone():
            connection.execute(f"CREATE DATABASE {DATABASE}")


def _postgres_user() -> tuple[int, int] | None:
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return None
    nobody = pwd.getpwnam("nobody")
    return nobody.pw_uid, nobody.pw_gid


def _seen_from_inside(cluster: Path) -> Path:
    """The cluster's path for a process started in it. Root's private folders above it then need not be opened up."""
    return Path("/proc/self/cwd") if os.geteuid() == 0 else cluster
