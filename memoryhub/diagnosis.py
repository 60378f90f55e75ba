"""The checks behind `memoryhub doctor`. Each returns what it found, or raises a Fault that says how to mend it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum

import psycopg
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from redis import RedisError

from memories.errors import JobError, Outage
from memories.inference.llm import check_llm
from memories.inference.prepare import models_ready
from memories.jobs.presence import live_lanes
from memories.models import Job, Lane
from memories.redis import get_redis
from memories.search.active_model import active_name
from memoryhub.health import embedder_problem, pending_migrations

OLDEST_PGVECTOR = (0, 7)  # the first with halfvec
START_EMBEDDED = "Start the embedded servers with `memoryhub up`, with the same MEMORYHUB_DATA_DIR."


class Verdict(StrEnum):
    OK = "ok"
    FAILED = "FAILED"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Verdict
    detail: str
    remedy: str = ""


class Fault(Exception):
    def __init__(self, cause: object, remedy: str) -> None:
        super().__init__(" ".join(str(cause).split()))
        self.remedy = remedy


def diagnose() -> Iterator[Finding]:
    passed: set[str] = set()
    for name, (check, needs) in CHECKS.items():
        if missing := [need for need in needs if need not in passed]:
            yield Finding(name, Verdict.SKIPPED, f"needs {' and '.join(missing)}")
            continue
        try:
            yield Finding(name, Verdict.OK, check())
            passed.add(name)
        except Fault as fault:
            yield Finding(name, Verdict.FAILED, str(fault), fault.remedy)


def _database() -> str:
    try:
        # Past the pool, which would report only that it timed out.
        with psycopg.connect(**connection.get_connection_params()) as direct:
            version, encoding = (direct.info.parameter_status(name) for name in ("server_version", "server_encoding"))
    except psycopg.OperationalError as error:
        remedy = START_EMBEDDED if settings.EMBEDDED_POSTGRES else "Start PostgreSQL, or correct DATABASE_URL."
        raise Fault(error, remedy) from error
    if encoding != "UTF8":
        raise Fault(f"the encoding is {encoding}", "Create the database with ENCODING 'UTF8'.")
    return f"PostgreSQL {version}"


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


def _redis() -> str:
    try:
        get_redis().ping()
    except RedisError as error:
        raise Fault(
            error, START_EMBEDDED if settings.EMBEDDED_REDIS else "Start Redis, or correct REDIS_URL."
        ) from error
    return "answers"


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
    if unserved := ",".join(sorted(set(Lane) - live_lanes())):
        raise Fault(f"none serves {unserved}", f"Run `memoryhub worker --lanes {unserved}`.")
    return "every lane is served"


def _jobs() -> str:
    if failed := Job.objects.failed().count():
        raise Fault(f"{failed} failed", "Read their errors on the console's jobs page, and retry them there.")
    return f"{Job.objects.pending().count()} pending, none failed"


def _llm() -> str:
    if not settings.LLM_BASE_URL:
        return "none is set; rules extract facts"
    try:
        check_llm()
    except (Outage, JobError) as error:
        raise Fault(error, "Correct MEMORYHUB_LLM_BASE_URL, MEMORYHUB_LLM_API_KEY or MEMORYHUB_LLM_MODEL.") from error
    return f"{settings.LLM_MODEL} answers"


CHECKS: dict[str, tuple[Callable[[], str], tuple[str, ...]]] = {
    "database": (_database, ()),
    "extension": (_extension, ("database",)),
    "migrations": (_migrations, ("database",)),
    "redis": (_redis, ()),
    "storage": (_storage, ()),
    "models": (_models, ()),
    "vectors": (_vectors, ("migrations",)),
    "workers": (_workers, ("migrations", "redis")),
    "jobs": (_jobs, ("migrations",)),
    "llm": (_llm, ()),
}
