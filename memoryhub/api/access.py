"""Who may call: the key, its permission and its rate limit. The other doors use the same check."""

import time

from django.conf import settings
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer
from redis import RedisError

from memories.keys import find_key
from memories.models import ApiKey
from memories.redis import get_redis
from memories.vocabulary import Permission

WINDOW_SECONDS = 60


class ApiRequest(HttpRequest):
    """A request that passed `KeyAuth`. The actor of a change is `str(request.auth)`."""

    auth: ApiKey


class RateLimited(HttpError):
    def __init__(self, retry_after: int) -> None:
        super().__init__(429, f"Over the limit of {settings.RATE_LIMIT} requests a minute for this key")
        self.retry_after = retry_after


def admit(secret: str, permission: Permission) -> ApiKey:
    key = find_key(secret)
    if key is None:
        raise HttpError(401, "The API key is unknown or revoked")
    if permission not in key.permissions:
        raise HttpError(403, f"The API key lacks the '{permission}' permission")
    _count_request(key)
    return key


def _count_request(key: ApiKey) -> None:
    window, elapsed = divmod(int(time.time()), WINDOW_SECONDS)
    counter = f"rate:{key.pk}:{window}"
    pipeline = get_redis().pipeline(transaction=False)
    pipeline.incr(counter)
    pipeline.expire(counter, WINDOW_SECONDS)
    try:
        count, _ = pipeline.execute()
    except RedisError:
        return  # Serving without a limit is better than refusing everyone.
    if count > settings.RATE_LIMIT:
        raise RateLimited(WINDOW_SECONDS - elapsed)


class KeyAuth(HttpBearer):
    def __init__(self, permission: Permission) -> None:
        super().__init__()
        self.permission = permission

    def authenticate(self, request: HttpRequest, token: str) -> ApiKey:
        return admit(token, self.permission)


READ = KeyAuth(Permission.READ)
WRITE = KeyAuth(Permission.WRITE)
ERASE = KeyAuth(Permission.ERASE)
