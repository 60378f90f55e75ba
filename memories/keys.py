"""API keys. Only a hash is stored; a secret is random enough that a fast hash will do."""

import hashlib
import secrets
from collections.abc import Iterable

from django.utils import timezone

from memories.models import ApiKey, Project
from memories.vocabulary import Permission

SHOWN_PREFIX_LENGTH = 9


def create_key(project_name: str, permissions: Iterable[Permission] = Permission, name: str = "") -> tuple[ApiKey, str]:
    """Make a key, and the project if it is new. The secret cannot be had again."""
    project, _ = Project.objects.get_or_create(name=project_name)
    secret = f"mh_{secrets.token_hex(24)}"
    key = ApiKey.objects.create(
        project=project,
        name=name,
        prefix=secret[:SHOWN_PREFIX_LENGTH],
        digest=_digest(secret),
        permissions=sorted({Permission(permission).value for permission in permissions}),
    )
    return key, secret


def find_key(secret: str) -> ApiKey | None:
    try:
        return ApiKey.objects.select_related("project").get(digest=_digest(secret), revoked_at=None)
    except ApiKey.DoesNotExist:
        return None


def revoke_key(key: ApiKey) -> None:
    ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now())


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
