from functools import cache

from django.conf import settings
from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry

TIMEOUT_SECONDS = 0.5


def get_redis() -> Redis:
    """The client for requests. It gives up quickly, since every caller can do without Redis."""
    return _client(settings.REDIS_URL)


@cache
def _client(url: str) -> Redis:
    # The one retry replaces a pooled connection that a restart has closed.
    return Redis.from_url(
        url, socket_timeout=TIMEOUT_SECONDS, socket_connect_timeout=TIMEOUT_SECONDS, retry=Retry(NoBackoff(), 1)
    )
