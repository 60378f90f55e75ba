"""The checks behind `memoryhub doctor`. Each returns what it found, or raises a Fault that says how to fix it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum

import psycopg
from django.apps import apps
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from redis import RedisError

from memories.database import cluster
from memories.database.pooler import is_behind_pooler
from memories.errors import JobError, Outage
from memories.inference.llm.client import check_llm
from memories.inference.prepare import models_ready
from memories.jobs.workers.presence import live_queues
from memories.models import Job, QueueName
from memories.redis import get_redis
from memories.redis_url import names_sentinels
from memories.search.active_model import active_name
from memoryhub.ops.database_watch import Probe
from memoryhub.ops.health import embedder_problem, pending_migrations
from memoryhub.ops.redis_server import SENTINEL_FORM, UnfitRedis, examine_redis

OLDEST_PGVECTOR = (0, 7)  # the first with halfvec
STUCK_COMMIT_SECONDS = 5
START_EMBEDDED = "Start the embedded servers with `memoryhub up`, with the same MEMORYHUB_DATA_DIR."
# By the words of the error, since PgBouncer gives all of its own the same code.
POOLER_REMEDIES = {
    "statement pooling": "Set the pooler's pool_mode to transaction.",
    "unsupported startup parameter": "Take it out of DATABASE_URL or PGOPTIONS, and set it with `ALTER ROLE ... SET`.",
    "max_client_conn": "Raise the pooler's max_client_conn.",
    "stopped answering": "Check that PostgreSQL runs, and that a pooler in front of it has a connection to spare.",
}


class Health(StrEnum):
    OK = "ok"
    FAILED = "FAILED"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class CheckResult:
    check: str
    health: Health
    detail: str
    remedy: str = ""


class Fault(Exception):
    def __init__(self, cause: object, remedy: str) -> None:
        super().__init__(" ".join(str(cause).split()))
        self.remedy = remedy


def diagnose() -> Iterator[CheckResult]:
    passed: set[str] = set()
    for name, (check, needs) in CHECKS.items():
        if missing := [need for need in needs if need not in passed]:
            yield CheckResult(name, Health.SKIPPED, f"needs {' and '.join(missing)}")
            continue
        try:
            yield CheckResult(name, Health.OK, check())
            passed.add(name)
        except Fault as fault:
            yield CheckResult(name, Health.FAILED, str(fault), fault.remedy)


def _database() -> str:
    try:
        # Past Django's pool, which would report only that it timed out.
        with Probe.connect(**connection.get_connection_params()) as probe:
            version, encoding = (probe.info.parameter_status(name) for name in ("server_version", "server_encoding"))
            # This runs in a transaction, so a pooler must both allow those and reach the server.
            pooled = is_behind_pooler(probe)
    except psycopg.OperationalError as error:
        raise Fault(error, _database_remedy(str(error))) from error
    if encoding != "UTF8":
        raise Fault(f"the encoding is {encoding}", "Create the database with ENCODING 'UTF8'.")
    return f"PostgreSQL {version}" + (", behind a pooler, so no statement is prepared" if pooled else "")


def _database_remedy(error: str) -> str:
    if settings.EMBEDDED_POSTGRES:
        return START_EMBEDDED
    known = (remedy for words, remedy in POOLER_REMEDIES.items() if words in error)
    return next(known, "Start PostgreSQL and any pooler in front of it, or correct DATABASE_URL.")


def _extension() -> str:
    with connection.cursor() as cursor:
        cursor.execute("SELECT installed_version FROM pg_available_extensions WHERE name = 'vector'")
        row = cursor.fetchone()
    if row is None:
        raise Fault("the server has no pgvector", "Install pgvector on the database's host.")
    if row[0] is None:
        raise Fault("pgvector is not enabled", "Run `CREATE EXTENSION vector` in this database, as a superuser.")
    if tuple(map(int, row[0].split(".")[:2])) < OLDEST_PGVECTOR:
        raise Fault(f"pgvector {row[0]} is too old", "Upgrade pgvector, then run `ALTER EXTENSION vector UPDATE`.")
    return f"pgvector {row[0]}"


def _migrations() -> str:
    if count := pending_migrations():
        raise Fault(f"{count} not applied", "Run `memoryhub migrate`.")
    return "all applied"


def _cluster() -> str:
    if not cluster.has_workers():
        return "one node"
    nodes = cluster.nodes()
    if silent := [node.address for node in nodes if not node.answers]:
        raise Fault(f"no answer from {', '.join(silent)}", "Start it, or name its standby with `citus_update_node`.")
    if left := cluster.left_to_distribute(apps.get_models()):
        raise Fault(f"{len(left)} tables are not set up for it", "Run `memoryhub distribute`.")
    if empty := [node.address for node in nodes if not node.shards]:
        raise Fault(f"no shards on {', '.join(empty)}", "Run `SELECT citus_rebalance_start()`, or remove the node.")
    if stuck := cluster.undecided_commits(older_than=STUCK_COMMIT_SECONDS):
        raise Fault(f"{stuck} commits are unfinished", "Run `SELECT recover_prepared_transactions()`.")
    return "Citus; shards by worker node: " + ", ".join(f"{node.address} {node.shards}" for node in nodes)


def _redis() -> str:
    try:
        server = examine_redis()
        get_redis().ping()
    except UnfitRedis as unfit:
        raise Fault(unfit, unfit.remedy) from unfit
    except RedisError as error:
        raise Fault(
            error, START_EMBEDDED if settings.EMBEDDED_REDIS else "Start Redis, or correct REDIS_URL."
        ) from error
    if server.is_replica:
        raise Fault("it is a replica", f"Set REDIS_URL to the primary, or to Sentinels: {SENTINEL_FORM}.")
    if names_sentinels(settings.REDIS_URL):
        return f"{server.product}, found through Sentinel; connected replicas: {server.replicas}"
    return server.product


def _storage() -> str:
    try:
        default_storage.delete(default_storage.save("doctor", ContentFile(b"")))
    except Exception as error:  # each backend has errors of its own
        raise Fault(error, "Make MEMORYHUB_STORAGE_DIR or MEMORYHUB_S3_BUCKET writable.") from error
    return f"{settings.S3_BUCKET or settings.MEDIA_ROOT} is writable"


def _models() -> str:
    if not models_ready():
        raise Fault(f"not all are in {settings.MODEL_DIR}", "Run `memoryhub prepare`, which needs the network once.")
    if problem := embedder_problem(settings.EMBEDDING_MODEL):
        raise Fault(problem, f"Delete the model's folder in {settings.MODEL_DIR}, then run `memoryhub prepare`.")
    return f"in {settings.MODEL_DIR}"


def _vectors() -> str:
    if (stored := active_name()) != settings.EMBEDDING_MODEL:
        raise Fault(f"made by {stored}", f"Run `memoryhub reembed` to change to {settings.EMBEDDING_MODEL}.")
    return f"made by {stored}"


def _workers() -> str:
    if unserved := ",".join(sorted(set(QueueName) - live_queues())):
        raise Fault(f"none serves {unserved}", f"Run `memoryhub worker --lanes {unserved}`.")
    return "every queue is served"


def _jobs() -> str:
    if failed := Job.objects.failed().count():
        raise Fault(f"{failed} failed", "Read their errors on the console's jobs page, and retry them there.")
    return f"{Job.objects.pending().count()} pending, none failed"


def _llm() -> str:
    if not settings.LLM_BASE_URL:
        return "none is set; the local models extract facts"
    try:
        check_llm()
    except (Outage, JobError) as error:
        raise Fault(error, "Correct MEMORYHUB_LLM_BASE_URL, MEMORYHUB_LLM_API_KEY or MEMORYHUB_LLM_MODEL.") from error
    return f"{settings.LLM_MODEL} answers"


CHECKS: dict[str, tuple[Callable[[], str], tuple[str, ...]]] = {
    "database": (_database, ()),
    "extension": (_extension, ("database",)),
    "migrations": (_migrations, ("database",)),
    "cluster": (_cluster, ("migrations",)),
    "redis": (_redis, ()),
    "storage": (_storage, ()),
    "models": (_models, ()),
    "vectors": (_vectors, ("migrations",)),
    "workers": (_workers, ("migrations", "redis")),
    "jobs": (_jobs, ("migrations",)),
    "llm": (_llm, ()),
}
