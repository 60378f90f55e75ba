"""A whole MemoryHub whose PostgreSQL is behind PgBouncer, and whose Redis is not its own."""

import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg

from memoryhub.embedded import servers
from memoryhub.embedded.folder import DataFolder
from tests.support.live import LiveHub
from tests.support.pooler import running_pooler


class PooledHub(LiveHub):
    def __init__(self, path, postgres, pooler, redis_url, **settings):
        super().__init__(path, **settings)
        self.postgres, self.pooler = postgres, pooler
        self.env.update(DATABASE_URL=pooler.url(), REDIS_URL=redis_url)

    def database(self):
        """Past the pooler."""
        return psycopg.connect(self.postgres.database_url, autocommit=True)


@contextmanager
def running_pooled_hub(redis_url, pooler_settings, **settings):
    with ExitStack() as stack:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="memoryhub-hub-"))).resolve()
        postgres = DataFolder(path / "database")
        stack.enter_context(servers.running(postgres, valkey=False, durable=False))
        with psycopg.connect(postgres.database_url, autocommit=True) as database:
            # Django sets UTC once for a connection, and relies on the pooler to keep it.
            database.execute("ALTER DATABASE memoryhub SET timezone = 'Asia/Kathmandu'")
        pooler = stack.enter_context(running_pooler(postgres, **pooler_settings))
        hub = PooledHub(path / "hub", postgres, pooler, redis_url, **settings)
        stack.callback(hub.stop)
        hub.start()
        yield hub
