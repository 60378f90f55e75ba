"""Clients for REDIS_URL, which names one server or the Sentinels that know the primary."""

from functools import cache
from typing import Any, cast

from django.conf import settings
from redis import Redis, RedisError, Sentinel
from redis.backoff import NoBackoff
from redis.retry import Retry

from memories.redis_url import names_sentinels, read_sentinel_url

TIMEOUT_SECONDS = 0.5
_TIMEOUTS = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
# Within the client's timeout.
REPLICA_WAIT_MILLISECONDS = 300


def get_redis() -> Redis:
    """The client for requests. It gives up quickly, since every caller can do without Redis."""
    return _client(settings.REDIS_URL)


def new_client(url: str, **options: Any) -> Redis:
    """A client with connections of its own. Under Sentinel, each new connection asks who the primary is."""
    if not names_sentinels(url):
        return Redis.from_url(url, **options)
    named = read_sentinel_url(url)
    sentinel = Sentinel(named.sentinels, sentinel_kwargs=_TIMEOUTS | named.sentinel_options)
    return cast(Redis, sentinel.master_for(named.name, **options | named.primary_options))


def wait_for_replicas() -> None:
    """Under Sentinel, raise RedisError unless the connected replicas have every write so far: one may be promoted."""
    if not names_sentinels(settings.REDIS_URL):
        return
    replicas = cast(dict[str, int], get_redis().info("replication"))["connected_slaves"]
    with get_redis().pipeline(transaction=False) as pipeline:
        # WAIT covers what came before its own connection's last write.
        _, confirmed = pipeline.set("replicated", "", ex=1).wait(replicas, REPLICA_WAIT_MILLISECONDS).execute()  # type: ignore[union-attr]
    if confirmed < replicas:
        raise RedisError("A replica of Redis is behind its primary")


@cache
def _client(url: str) -> Redis:
    # The one retry replaces a pooled connection that a restart or a failover has closed.
    return new_client(url, **_TIMEOUTS, retry=Retry(NoBackoff(), 1))
