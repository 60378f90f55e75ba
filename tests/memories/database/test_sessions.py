"""What a connection leaves in its session, and what `doctor` says of a pooler."""

import tracemalloc
from contextlib import contextmanager
from datetime import UTC, datetime
from tempfile import SpooledTemporaryFile

import psycopg
import pytest
from django.db import DataError, connection, connections, transaction

from memories.database.base import DatabaseWrapper
from memories.models import Project, Subject
from memories.sql import fetch
from memoryhub.embedded.folder import DataFolder
from memoryhub.environment import postgres_parameters
from memoryhub.ops import database_watch
from memoryhub.ops.diagnosis import Health, diagnose
from tests.support.pooler import FORGETFUL, running_pooler

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def pooled(settings):
    """Puts a PgBouncer with these settings between this thread and the tests' database."""
    if not settings.EMBEDDED_POSTGRES:
        pytest.skip("the tests' pooler reaches only an embedded server")

    @contextmanager
    def pooled(options=None, **pooler_settings):
        direct = connections["default"]
        with running_pooler(DataFolder(settings.DATA_DIR), **pooler_settings) as pooler:
            address = postgres_parameters(pooler.url())
            changed = {part.upper(): address[part] for part in ("password", "host", "port")}
            connections["default"] = DatabaseWrapper(direct.settings_dict | changed | {"OPTIONS": options or {}})
            try:
                yield pooler
            finally:
                connection.close()
                connections["default"] = direct

    settings.EMBEDDED_POSTGRES = False
    return pooled


def count_of(view):
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT count(*) FROM {view} WHERE name <> ''")
        return cursor.fetchone()[0]


def test_a_direct_connection_prepares_the_hot_statements():
    before = count_of("pg_prepared_statements")
    assert fetch("SELECT %(n)s::int + 40", {"n": 2}) == [(42,)]
    assert count_of("pg_prepared_statements") == before + 1
    assert "pooler" not in next(diagnose()).detail


@pytest.mark.parametrize("pooler_settings", [FORGETFUL, {"pool_mode": "session"}])
def test_a_pooled_connection_prepares_nothing(pooled, pooler_settings):
    with pooled(**pooler_settings):
        assert [fetch("SELECT %(n)s::int + 40", {"n": n}) for n in range(8)] == [[(40 + n,)] for n in range(8)]
        assert count_of("pg_prepared_statements") == 0
        finding = next(diagnose())
    assert finding.health == Health.OK and "behind a pooler" in finding.detail


def test_an_iterator_outlasts_other_transactions_and_sees_none_of_them(pooled):
    project = Project.objects.create(name="orchard")
    stored = Subject.objects.bulk_create(Subject(project=project, name=f"用户 {number}") for number in range(5))
    with pooled(**FORGETFUL):
        seen = []
        for subject in Subject.objects.order_by("pk").iterator(2):
            with transaction.atomic():
                Subject.objects.create(project=project, name=f"after {subject.name}")
                seen.append((subject.name, Subject.objects.count()))
    assert seen == [(subject.name, count) for count, subject in enumerate(stored, 6)]


def test_only_a_transaction_has_a_cursor_on_the_server():
    Project.objects.bulk_create([Project(name="orchard"), Project(name="vineyard")])
    assert [count_of("pg_cursors") for _ in Project.objects.iterator(1)] == [0, 0]
    with transaction.atomic():
        assert [count_of("pg_cursors") for _ in Project.objects.iterator(1)] == [1, 1]


def test_a_large_result_is_not_held_in_memory():
    tracemalloc.start()
    try:
        with connection.chunked_cursor() as cursor:
            cursor.execute("SELECT repeat('x', 10000) || n FROM generate_series(1, %s) AS n", [3000])
            assert sum(len(text) > 10_000 for (text,) in cursor) == 3000
        assert tracemalloc.get_traced_memory()[1] < 3 * 1024**2
    finally:
        tracemalloc.stop()


def test_spooled_values_are_those_of_a_plain_cursor():
    statement = (
        "SELECT %s, NULL, '\\x00ff'::bytea, '{\"a\": 1}'::jsonb, ARRAY[1.5], md5('')::uuid, interval '1 day', "
        "int4range(1, 3), '[1,2]'::halfvec"
    )
    with connection.cursor() as plain, connection.chunked_cursor() as spooled:
        for cursor in (plain, spooled):
            cursor.execute(statement, [datetime(2024, 3, 1, tzinfo=UTC)])
        assert spooled.fetchall() == plain.fetchall()


def test_a_result_that_fails_halfway_leaves_the_connection_usable(monkeypatch):
    def full_disk(self, data):
        raise OSError("No space left on device")

    with pytest.raises(DataError), connection.chunked_cursor() as cursor:
        cursor.execute("SELECT 1 / (3 - n) FROM generate_series(1, 5) AS n")
    monkeypatch.setattr(SpooledTemporaryFile, "write", full_disk)
    with pytest.raises(OSError, match="No space"), connection.chunked_cursor() as cursor:
        cursor.execute("SELECT generate_series(1, 100000)")
    assert fetch("SELECT 7", {}) == [(7,)]


@pytest.mark.parametrize(
    ("given", "remedy"),
    [
        ({"pool_mode": "statement"}, "pool_mode to transaction"),
        ({"options": {"options": "-c jit=off"}}, "ALTER ROLE"),
    ],
)
def test_the_doctor_says_how_to_repair_a_pooler(pooled, given, remedy):
    with pooled(**given):
        finding = next(diagnose())
    assert finding.health == Health.FAILED and remedy in finding.remedy, finding


@pytest.mark.parametrize(
    ("limit", "remedy"), [("default_pool_size", "a connection to spare"), ("max_client_conn", "max_client_conn")]
)
def test_the_doctor_does_not_wait_in_a_full_poolers_queue(pooled, monkeypatch, limit, remedy):
    monkeypatch.setattr(database_watch, "SILENCE_SECONDS", 0.3)
    with pooled(**{limit: 1}) as pooler, psycopg.connect(pooler.url(connection.settings_dict["NAME"])) as other:
        other.execute("SELECT")
        finding = next(diagnose())
    assert finding.health == Health.FAILED and remedy in finding.remedy, finding
