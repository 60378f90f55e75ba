"""API keys. Only a hash is stored; a secret is random enough that a fast hash will do."""

import hashlib
import json
import secrets
from collections.abc import Collection, Iterable

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from memories.models import ApiKey, Project
from memories.vocabulary import DEFAULT_PERMISSIONS, Permission

SHOWN_PREFIX_LENGTH = 9
SECRET_BYTES = 24


def create_key(
    project_name: str, permissions: Iterable[Permission] = DEFAULT_PERMISSIONS, name: str = ""
) -> tuple[ApiKey, str]:
    """Make a key, and the project if it is new. The secret cannot be had again."""
    project, _ = Project.objects.get_or_create(name=project_name)
    secret = f"mh_{secrets.token_hex(SECRET_BYTES)}"
    return _store(project, secret, permissions, name)[0], secret


def create_key_once(
    project: Project, permissions: Collection[Permission], name: str, nonce: str
) -> tuple[ApiKey, str, bool]:
    """Make a key, unless the same request made it already. Returns the key, its secret, and whether it is new.

    The secret follows from the request's random nonce, which is stored nowhere, and from the server's own key.
    """
    request = json.dumps([project.pk, name, sorted(permissions), nonce])
    secret = f"mh_{salted_hmac(__name__, request, algorithm='sha256').hexdigest()[: 2 * SECRET_BYTES]}"
    key, is_new = _store(project, secret, permissions, name)
    return key, secret, is_new


def _store(project: Project, secret: str, permissions: Iterable[Permission], name: str) -> tuple[ApiKey, bool]:
    fields = {
        "project": project,
        "name": name,
        "prefix": secret[:SHOWN_PREFIX_LENGTH],
        "permissions": sorted({Permission(permission).value for permission in permissions}),
    }
    return ApiKey.objects.get_or_create(digest=digest_of(secret), defaults=fields)


def find_key(secret: str) -> ApiKey | None:
    try:
        return ApiKey.objects.select_related("project").get(digest=digest_of(secret), revoked_at=None)
    except ApiKey.DoesNotExist:
        return None


@transaction.atomic
def revoke_key(key: ApiKey) -> None:
    """Raises `Outage` where the ledger, which records the save, cannot be written."""
    if working := ApiKey.objects.select_for_update().filter(pk=key.pk, revoked_at=None).first():
        working.revoked_at = timezone.now()
        working.save(update_fields=["revoked_at"])


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
