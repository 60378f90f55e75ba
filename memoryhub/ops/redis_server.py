"""Which Redis is behind REDIS_URL, and whether MemoryHub can use it."""

from dataclasses import dataclass
from typing import Any, cast

from django.conf import settings

from memories.redis import TIMEOUT_SECONDS, new_client

OLDEST_REDIS = (6, 2)  # RQ's own minimum. Every Valkey calls itself Redis 7.2.
SENTINEL_FORM = "redis+sentinel://host:26379,host:26379/name/0"


class UnfitRedis(Exception):
    """The server answers, and is of a kind on which commands would fail."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.remedy = remedy


@dataclass(frozen=True)
class RedisServer:
    product: str
    is_replica: bool
    replicas: int


def examine_redis() -> RedisServer:
    """Raises UnfitRedis, or RedisError if the server does not say what it is."""
    with new_client(settings.REDIS_URL, socket_timeout=TIMEOUT_SECONDS * 4, protocol=2) as client:
        # An old server refuses the newer protocol, and a cluster or a Sentinel any other database.
        client.get_connection_kwargs()["db"] = 0
        info = cast(dict[str, Any], client.info())
    mode, version = info.get("server_mode") or info.get("redis_mode"), str(info["redis_version"])
    if mode == "cluster":
        raise UnfitRedis(
            "Redis Cluster is not supported: the job queues change several keys in one transaction, "
            "which a cluster refuses",
            f"Set REDIS_URL to one server, or for failover to Sentinels: {SENTINEL_FORM}.",
        )
    if mode == "sentinel":
        raise UnfitRedis("REDIS_URL names a Sentinel as if it held the data", f"Write it as {SENTINEL_FORM}.")
    if tuple(map(int, version.split(".")[:2])) < OLDEST_REDIS:
        raise UnfitRedis(f"Redis {version} is too old", "Use Redis {}.{} or later, or Valkey.".format(*OLDEST_REDIS))
    product = f"Valkey {info['valkey_version']}" if "valkey_version" in info else f"Redis {version}"
    return RedisServer(product, info.get("role") == "slave", info.get("connected_slaves", 0))
