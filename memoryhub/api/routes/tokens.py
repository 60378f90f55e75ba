"""Subject tokens."""

from dataclasses import dataclass
from datetime import datetime
from typing import cast
from uuid import UUID

from django.http import HttpResponse
from ninja import Query

from memories.errors import NotFound
from memories.fingerprints import fingerprint
from memories.inputs import Identifier
from memories.models import ApiKey, SubjectToken
from memories.projects import tokens
from memories.vocabulary import Permission
from memoryhub.api import routers
from memoryhub.api.access import ANY_PERMISSION, ApiRequest
from memoryhub.api.replies import Page, Paging, page_of, reply


class TokenFilter(Paging):
    subject: Identifier | None = None


@dataclass(frozen=True)
class NewToken:
    id: UUID
    token: str
    expires_at: datetime


@dataclass(frozen=True)
class TokenRecord:
    id: UUID
    permissions: list[Permission]
    created_at: datetime
    expires_at: datetime


@dataclass(frozen=True)
class Revoked:
    id: UUID
    revoked: bool = True


@routers.tokens.post("/tokens", auth=ANY_PERMISSION, response=NewToken)
def create_token(request: ApiRequest, body: tokens.TokenInput) -> HttpResponse:
    """A token that is used as a key is, for these subjects only and with no more than this key's permissions."""
    token, secret = tokens.create_token(cast(ApiKey, request.auth), body)
    response = reply(NewToken(token.pk, secret, token.expires_at))
    response["Cache-Control"] = "no-store"
    return response


@routers.tokens.get("/tokens", auth=ANY_PERMISSION, response=Page[TokenRecord])
def list_tokens(request: ApiRequest, query: Query[TokenFilter]) -> HttpResponse:
    """The working tokens that have no permission which this key lacks."""
    found = tokens.tokens_under(cast(ApiKey, request.auth))
    if query.subject:
        found = found.filter(fingerprints__contains=[fingerprint(request.auth.project_id, query.subject)])
    rows, cursor = page_of(found, query)
    records = [TokenRecord(t.pk, list(map(Permission, t.permissions)), t.created_at, t.expires_at) for t in rows]
    return reply(Page(records, cursor))


@routers.tokens.delete("/tokens/{uuid:id}", auth=ANY_PERMISSION, response=Revoked)
def revoke_token(request: ApiRequest, id: UUID) -> HttpResponse:
    """It stops working at once. A token can revoke itself."""
    key = request.auth.key if isinstance(request.auth, SubjectToken) else request.auth
    deleted, _ = tokens.tokens_under(key).filter(pk=id).delete()
    if not deleted:
        raise NotFound("No such token")
    return reply(Revoked(id))
