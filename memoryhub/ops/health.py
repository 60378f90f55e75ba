"""Probes for a load balancer or a container runtime."""

import logging

from django.db import InterfaceError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.http import HttpRequest, JsonResponse
from redis import RedisError

from memories.inference.embedder import get_embedder
from memories.jobs.workers.presence import live_queues
from memories.models import QueueName
from memories.search.active_model import active_name

logger = logging.getLogger(__name__)

_migrated = False


def healthz(request: HttpRequest) -> JsonResponse:
    """Liveness: 200 while the web process answers."""
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> JsonResponse:
    """Readiness: 200 if the database, Redis, the workers and the embedding model all work."""
    if problem := _problem():
        return JsonResponse({"status": "unavailable", "detail": problem}, status=503)
    return JsonResponse({"status": "ready"})


def pending_migrations() -> int:
    executor = MigrationExecutor(connection)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def embedder_problem(name: str) -> str | None:
    """Loads the model on the first call. Without it a web process still serves, and recall uses keywords alone."""
    try:
        get_embedder(name).embed_query("ready")
    except Exception:
        logger.exception("The embedding model does not work")
        return "The embedding model does not work."
    return None


def _problem() -> str | None:
    global _migrated
    try:
        _migrated = _migrated or not pending_migrations()
        if not _migrated:
            return "The database has migrations to apply."
        unserved = {QueueName.EPISODES, QueueName.KNOWLEDGE} - live_queues()
        model = active_name()
    except (OperationalError, InterfaceError):
        return "The database is unavailable."
    except RedisError:
        return "Redis is unavailable."
    return f"No worker serves these queues: {', '.join(sorted(unserved))}." if unserved else embedder_problem(model)
