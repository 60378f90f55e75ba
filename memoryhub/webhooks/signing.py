"""Signatures as the Standard Webhooks specification has them."""

import hmac
import time
from base64 import b64encode
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from lifecycle.privacy import ledger
from memoryhub.webhooks.models import Webhook

OLD_SECRET_SIGNS_FOR = timedelta(days=1)


def secret_of(salt: UUID) -> str:
    return f"whsec_{b64encode(_key(salt)).decode()}"


def signed_headers(webhook: Webhook, message_id: str, body: bytes) -> dict[str, str]:
    salts = [webhook.salt]
    if webhook.previous_salt and webhook.rotated_at and timezone.now() < webhook.rotated_at + OLD_SECRET_SIGNS_FOR:
        salts.append(webhook.previous_salt)
    timestamp = str(int(time.time()))
    content = f"{message_id}.{timestamp}.".encode() + body
    signatures = (f"v1,{b64encode(hmac.digest(_key(salt), content, 'sha256')).decode()}" for salt in salts)
    return {"webhook-id": message_id, "webhook-timestamp": timestamp, "webhook-signature": " ".join(signatures)}


def _key(salt: UUID) -> bytes:
    return bytes.fromhex(ledger.seal("webhook secret", salt))
