"""What working behind a pooler costs: on a direct connection against Django's own sessions, and through PgBouncer."""

import random
import time
from collections import defaultdict
from statistics import median

import psutil
import pytest
from django.db import connection, connections
from django.db.backends.postgresql import base as django_backend

from memories.database.base import DatabaseWrapper
from memoryhub.embedded.folder import DataFolder
from memoryhub.environment import postgres_parameters
from tests.benchmarks.chatter import conversation, question
from tests.benchmarks.seeding import seed_subject
from tests.support.hub import run_jobs
from tests.support.pooler import running_pooler

pytestmark = [pytest.mark.benchmark, pytest.mark.django_db(transaction=True)]

RECALLS, WRITES, WARM_UP = 200, 30, 10


class SessionBackend(DatabaseWrapper):
    """With Django's own connections and cursors, which need a session."""

    create_cursor = django_backend.DatabaseWrapper.create_cursor
    _configure_connection = django_backend.DatabaseWrapper._configure_connection


@pytest.fixture
def backends(settings):
    default = connections["default"]
    # With one server connection, one process's time is all of PostgreSQL's.
    with running_pooler(DataFolder(settings.DATA_DIR), default_pool_size=1) as pooler:
        address = {part.upper(): value for part, value in postgres_parameters(pooler.url()).items()}
        backends = {
            "django": SessionBackend(default.settings_dict | {"OPTIONS": {"prepare_threshold": 0}}),
            "direct": DatabaseWrapper(default.settings_dict | {"OPTIONS": {}}),
            "pooled": DatabaseWrapper(default.settings_dict | address | {"OPTIONS": {}}),
        }
        yield backends
        connections["default"] = default
        for backend in backends.values():
            backend.close()


def server_seconds(backend):
    with backend.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        return sum(psutil.Process(cursor.fetchone()[0]).cpu_times()[:2])


def compare(what, backends, rounds, step):
    """CPU time of this process and of PostgreSQL, as a share of that under `SessionBackend`. They take turns."""
    own, dice = defaultdict(list), random.Random(0)
    for number in range(-WARM_UP, rounds):
        if number == 0:
            own.clear()
            before = {name: server_seconds(backend) for name, backend in backends.items()}
        for name in dice.sample(list(backends), len(backends)):
            connections["default"] = backends[name]
            start = time.process_time()
            step(name, random.Random(number))
            own[name].append(time.process_time() - start)
    server = {name: (server_seconds(backend) - before[name]) / rounds for name, backend in backends.items()}
    total = {name: median(own[name]) + server[name] for name in backends}
    for name in backends:
        print(
            f"\n{what}, {name}: {total[name] * 1000:.1f} ms ({total[name] / total['django']:.2f}x), "
            f"of which PostgreSQL {server[name] * 1000:.1f} ms ({server[name] / server['django']:.2f}x)",
            end="",
        )
    return {name: seconds / total["django"] for name, seconds in total.items()}


def test_a_direct_connection_pays_nothing_for_pooling(hub, project, backends):
    for name in backends:
        seed_subject(project, name, 250)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")

    def recall(name, dice):
        assert hub.recall(question(dice), subject=name)

    def write(name, dice):
        hub.send(name, messages=conversation(dice, 2))
        run_jobs()

    recalls = compare("a recall", backends, RECALLS, recall)
    writes = compare("a write and its formation", backends, WRITES, write)
    assert max(recalls["direct"], writes["direct"]) <= 1.05
    assert max(recalls["pooled"], writes["pooled"]) <= 1.5
