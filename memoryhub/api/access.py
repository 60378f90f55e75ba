"""Who may call: the key or token, its permission and its rate limit. The other entry points use the same check."""

import time
from typing import TypeVar

from django.conf import settings
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer
from redis import RedisError

from memories.models import ApiKey, SubjectToken
from memories.projects import tokens
from memories.projects.keys import find_key
from memories.redis import get_redis
from memories.vocabulary import Permission

WINDOW_SECONDS = 60

Caller = ApiKey | SubjectToken
Row = TypeVar("Row", bound=Model)


class ApiRequest(HttpRequest):
    """A request that passed `KeyAuth`. The actor of a change is `str(request.auth)`."""

    auth: Caller


class RateLimited(HttpError):
    def __init__(self, limit: int, holder: str, retry_after: int) -> None:
        super().__init__(429, f"Over the limit of {limit} requests a minute for this {holder}")
        self.retry_after = retry_after


def admit(secret: str, permission: Permission | None) -> ApiKey:
    """An API key with the permission, if one is named. A subject token is refused."""
    if secret.startswith(tokens.PREFIX):
        _token_of(secret)
        raise HttpError(403, "This route takes an API key, not a subject token")
    key = find_key(secret)
    if key is None:
        raise HttpError(401, "The API key is unknown or revoked")
    if permission and permission not in key.permissions:
        raise HttpError(403, f"The API key lacks the '{permission}' permission")
    _count_request(key.pk, settings.RATE_LIMIT, "key")
    return key


def admit_key_or_token(secret: str, permission: Permission | None) -> Caller:
    """The entry point must then keep a token within its subjects."""
    if not secret.startswith(tokens.PREFIX):
        return admit(secret, permission)
    token = _token_of(secret)
    if permission and permission not in token.permissions:
        raise HttpError(403, f"The token lacks the '{permission}' permission")
    # Its own limit comes first, so that one user's flood does not use up the key's.
    _count_request(token.pk, settings.TOKEN_RATE_LIMIT, "token")
    _count_request(token.key_id, settings.RATE_LIMIT, "key")
    return token


def subjects_of(caller: Caller) -> tuple[str, ...] | None:
    """The only subjects that the caller may know of. None for a key, which reaches all of its project's."""
    return caller.subjects if isinstance(caller, SubjectToken) else None


def within_reach(caller: Caller, rows: QuerySet[Row], subject_name: str = "subject__name") -> QuerySet[Row]:
    """For a token, only the rows of its subjects."""
    subjects = subjects_of(caller)
    return rows if subjects is None else rows.filter(**{f"{subject_name}__in": subjects})


def _token_of(secret: str) -> SubjectToken:
    token = tokens.find_token(secret)
    if token is None:
        raise HttpError(401, "The token is unknown, expired or revoked")
    return token


def _count_request(holder_id: object, limit: int, holder: str) -> None:
    window, elapsed = divmod(int(time.time()), WINDOW_SECONDS)
    counter = f"rate:{holder_id}:{window}"
    pipeline = get_redis().pipeline(transaction=False)
    pipeline.incr(counter)
    pipeline.expire(counter, WINDOW_SECONDS)
    try:
        count, _ = pipeline.execute()
    except RedisError:
        return  # Serving without a limit is better than refusing everyone.
    if count > limit:
        raise RateLimited(limit, holder, WINDOW_SECONDS - elapsed)


class KeyAuth(HttpBearer):
    """Only `memoryhub.api.token_rules` opens a route to subject tokens."""

    def __init__(self, permission: Permission | None, *, takes_tokens: bool = False) -> None:
        super().__init__()
        self.permission = permission
        self.takes_tokens = takes_tokens

    def authenticate(self, request: HttpRequest, token: str) -> Caller:
        return (admit_key_or_token if self.takes_tokens else admit)(token, self.permission)


READ = KeyAuth(Permission.READ)
WRITE = KeyAuth(Permission.WRITE)
ERASE = KeyAuth(Permission.ERASE)
CONFIGURE = KeyAuth(Permission.CONFIGURE)
ANY_PERMISSION = KeyAuth(None)
