"""Checking the proxy's API key. A recently accepted key keeps working through a database outage."""

import hashlib
import time

from django.db import InterfaceError, OperationalError
from ninja.errors import HttpError

from memories.models import Project
from memories.vocabulary import Permission
from memoryhub.api.access import admit

GRACE_SECONDS = 900

_admitted_at: dict[bytes, float] = {}


def admit_chat(secret: str) -> Project | None:
    """Require read and write permission. None if the database is down and this process recently accepted the key."""
    digest = hashlib.sha256(secret.encode()).digest()
    try:
        key = admit(secret, Permission.WRITE)
        if Permission.READ not in key.permissions:
            raise HttpError(403, f"The API key lacks the '{Permission.READ}' permission")
    except (OperationalError, InterfaceError):
        if digest in _admitted_at and time.monotonic() - _admitted_at[digest] < GRACE_SECONDS:
            return None
        raise
    except HttpError:
        _admitted_at.pop(digest, None)
        raise
    _admitted_at[digest] = time.monotonic()
    return key.project
