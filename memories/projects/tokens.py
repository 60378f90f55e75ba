"""Subject tokens. The secret spells out its subjects, and the stored hash of the whole secret vouches for them."""

import base64
import json
import secrets
from datetime import timedelta
from typing import Annotated

from django.utils import timezone
from pydantic import Field, StrictInt

from memories.errors import Forbidden, Invalid
from memories.fingerprints import fingerprint
from memories.inputs import Identifier, Input
from memories.models import ApiKey, Project, SubjectToken
from memories.models.token import SubjectTokenQuerySet
from memories.projects.keys import digest_of
from memories.vocabulary import Permission

PREFIX = "mh_token_"
RANDOM_BYTES = 24
MAX_SUBJECTS = 16
# Web servers take about 8,000 bytes in a header, and base64 adds a third.
MAX_NAME_BYTES = 5000
MAX_LIFETIME_SECONDS = 30 * 24 * 3600


class TokenInput(Input):
    subjects: Annotated[list[Identifier], Field(min_length=1, max_length=MAX_SUBJECTS)]
    permissions: Annotated[list[Permission], Field(min_length=1, max_length=len(Permission))] = [Permission.READ]
    expires_in: StrictInt = Field(3600, ge=1, le=MAX_LIFETIME_SECONDS, description="Seconds.")


def create_token(key: ApiKey, given: TokenInput) -> tuple[SubjectToken, str]:
    """The secret cannot be had again."""
    if lacking := [permission for permission in given.permissions if permission not in key.permissions]:
        raise Forbidden(f"The API key lacks the '{lacking[0]}' permission, so its token cannot have it")
    if Permission.CONFIGURE in given.permissions:
        raise Invalid("permissions", f"'{Permission.CONFIGURE}' is for the whole project, so no token can have it")
    subjects = list(dict.fromkeys(given.subjects))
    names = json.dumps(subjects, ensure_ascii=False, separators=(",", ":")).encode()
    if len(names) > MAX_NAME_BYTES:
        raise Invalid("subjects", f"the names must not exceed {MAX_NAME_BYTES} bytes in all")
    secret = PREFIX + secrets.token_hex(RANDOM_BYTES) + base64.urlsafe_b64encode(names).decode().rstrip("=")
    token = SubjectToken.objects.create(
        key=key,
        digest=digest_of(secret),
        fingerprints=[fingerprint(key.project_id, name) for name in subjects],
        permissions=sorted({permission.value for permission in given.permissions}),
        expires_at=timezone.now() + timedelta(seconds=given.expires_in),
    )
    return token, secret


def find_token(secret: str) -> SubjectToken | None:
    token = SubjectToken.objects.live().select_related("key__project").filter(digest=digest_of(secret)).first()
    if token:
        names = secret[len(PREFIX) + 2 * RANDOM_BYTES :]
        token.subjects = tuple(json.loads(base64.urlsafe_b64decode(names + "==")))
    return token


def tokens_under(key: ApiKey) -> SubjectTokenQuerySet:
    """The working tokens that a key may see and revoke: those of its project that it could have made."""
    return SubjectToken.objects.live().filter(key__project=key.project, permissions__contained_by=key.permissions)


def revoke_tokens_of(subject_fingerprint: str, *, actor: str) -> None:
    """All but the actor's own token, with which it can go on to read the outcome."""
    tokens = SubjectToken.objects.filter(fingerprints__contains=[subject_fingerprint])
    SubjectToken.objects.filter(pk__in=[token.pk for token in tokens if str(token) != actor]).delete()


def delete_expired_tokens(project: Project) -> None:
    SubjectToken.objects.filter(key__in=project.keys.all(), expires_at__lte=timezone.now()).delete()
