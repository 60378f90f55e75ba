"""Keyed hashes. Without the ledger key, none of them confirms a guess at a name or a message."""

import hashlib
import hmac
import json
import re

from django.conf import settings

# Takes the place of a hash's first digit, which tells it from the plain SHA-256 that older data holds.
KEYED = "k"
# An importer names a conversation that has no id by a plain hash of its opening messages.
HASHED_SESSION = r"^import-[0-9a-f]{16}$"


def fingerprint(project_id: int, subject_name: str, speaker: str = "") -> str:
    """A keyed hash that recognises a subject, or one of its speakers, and cannot be turned back into the name."""
    return _hmac(json.dumps([project_id, subject_name, speaker]))


def keyed_hash(text: str) -> str:
    """The keyed hash of an idempotency key or a request body."""
    return keyed(hashlib.sha256(text.encode()).hexdigest())


def keyed(digest: str) -> str:
    """The keyed form of a plain hash, of the same length. An empty or a keyed one is returned as it is."""
    if not digest or digest.startswith(KEYED):
        return digest
    return KEYED + _hmac(f"digest/{digest}")[1 : len(digest)]


def keyed_session(session: str) -> str:
    """The name under which an imported session is stored."""
    prefix, _, digest = session.partition("-")
    return f"{prefix}-{keyed(digest)}" if re.fullmatch(HASHED_SESSION, session) else session


def _hmac(message: str) -> str:
    return hmac.new(settings.LEDGER_KEY.encode(), message.encode(), hashlib.sha256).hexdigest()
