"""Single sign-on through OpenID Connect. Authlib runs the code flow, with PKCE, and checks the ID token."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import chain, count
from typing import Any, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from memories.errors import Conflict, Outage
from memoryhub.console.models import Invitation, ProviderAccount
from memoryhub.console.team.invitations import accept

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10
MAX_USERNAME_LENGTH = 140


@dataclass(frozen=True)
class Identity:
    """Who the provider says has signed in. `name` is for display, and proves nothing."""

    issuer: str
    sub: str
    name: str


def send_to_provider(request: HttpRequest, callback_url: str) -> HttpResponse:
    with _provider() as client:
        return cast(HttpResponse, client.authorize_redirect(request, callback_url))


def identity_from(request: HttpRequest) -> Identity:
    """Finish the flow that this browser's session began."""
    with _provider() as client:
        claims = client.authorize_access_token(request).get("userinfo")
    if not claims:
        raise Conflict(_("The provider sent no ID token."))
    name = claims.get("preferred_username") or claims.get("email") or claims["sub"]
    return Identity(claims["iss"], str(claims["sub"]), str(name))


def user_of(identity: Identity) -> User | None:
    return User.objects.filter(provider_accounts__issuer=identity.issuer, provider_accounts__sub=identity.sub).first()


def connect(identity: Identity, user: User) -> None:
    account, _new = ProviderAccount.objects.get_or_create(
        issuer=identity.issuer, sub=identity.sub, defaults={"user": user}
    )
    if account.user_id != user.pk:
        raise Conflict(_("That account at the provider belongs to another user here."))


@transaction.atomic
def sign_up(identity: Identity, invitation: Invitation) -> User:
    """Make a user with no password. One who has the same name already is somebody else."""
    wanted = User.normalize_username(re.sub(r"[^\w.@+-]+", "-", identity.name))[:MAX_USERNAME_LENGTH]
    names = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
    user = User.objects.create_user(next(name for name in names if not User.objects.filter(username__iexact=name)))
    connect(identity, user)
    accept(invitation, user)
    return user


@contextmanager
def _provider() -> Iterator[Any]:
    # Slow to import, and most installations never sign on this way.
    from authlib.common.errors import AuthlibBaseError
    from requests import RequestException

    try:
        yield _client(settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET)
    except RequestException as error:
        logger.warning("The sign-on provider cannot be reached (%s)", type(error).__name__)
        raise Outage(_("The provider cannot be reached. If that lasts, check MEMORYHUB_OIDC_ISSUER.")) from None
    except AuthlibBaseError as error:
        # Anybody can write the callback's address, so only an error's code is shown.
        code = error.error if re.fullmatch(r"[a-z_]{1,40}", str(error.error)) else "unknown"
        raise Conflict(_("Single sign-on did not succeed (%(code)s). Try again.") % {"code": code}) from None


@cache
def _client(issuer: str, client_id: str, secret: str) -> Any:
    from authlib.integrations.django_client import OAuth

    return OAuth().register(
        "oidc",
        client_id=client_id,
        client_secret=secret or None,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid profile email",
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )
