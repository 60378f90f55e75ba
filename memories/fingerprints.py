import hashlib
import hmac
import json

from django.conf import settings


def fingerprint(project_id: int, subject_name: str, speaker: str = "") -> str:
    """A keyed hash that recognises a subject, or one of its speakers, and cannot be turned back into the name."""
    message = json.dumps([project_id, subject_name, speaker]).encode()
    return hmac.new(settings.LEDGER_KEY.encode(), message, hashlib.sha256).hexdigest()
