"""Accepting an invitation, and signing on through an OpenID Connect provider."""

from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from typing import Any, cast

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from memories.errors import Conflict, Outage, Refusal
from memoryhub.console.access import GET_OR_POST
from memoryhub.console.team import sign_on
from memoryhub.console.team.invitations import accept, find_invitation
from memoryhub.console.words import explain

BACKEND = "django.contrib.auth.backends.ModelBackend"
# Keys of the session: what the flow under way is for, and an account that waits to be connected.
PURPOSE, TO_CONNECT = "sign_on_purpose", "sign_on_identity"


def _showing_refusals(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @never_cache
    @wraps(view)
    def shown(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except (Refusal, Outage) as refusal:
            status = 503 if isinstance(refusal, Outage) else 403
            return render(request, "console/not_signed_in.html", {"cause": explain(refusal)}, status=status)

    return shown


@sensitive_post_parameters()
@require_http_methods(list(GET_OR_POST))
@_showing_refusals
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST uses the invitation up, so a mail program may open the link."""
    if (invitation := find_invitation(token)) is None:
        raise Conflict(_("This invitation has been used or withdrawn, or has expired. Ask for a new link."))
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    if request.method == "POST" and (request.user.is_authenticated or form.is_valid()):
        with transaction.atomic():
            user = request.user if request.user.is_authenticated else form.save()
            accept(invitation, user)
        if not request.user.is_authenticated:
            auth.login(request, user, BACKEND)
        return redirect("console:dashboard", invitation.project_id)
    return render(request, "console/join.html", {"invitation": invitation, "token": token, "form": form})


@require_safe
@_showing_refusals
def begin(request: HttpRequest) -> HttpResponse:
    """A link and not a form: the Content-Security-Policy lets no form lead to another origin."""
    if not settings.OIDC_ISSUER:
        raise Http404
    request.session[PURPOSE] = {name: request.GET.get(name, "") for name in ("next", "invitation")}
    return sign_on.send_to_provider(request, request.build_absolute_uri(reverse("console:sign_on_callback")))


@require_safe
@_showing_refusals
def callback(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        raise Http404
    identity = sign_on.identity_from(request)
    purpose, user = request.session.pop(PURPOSE, {}), sign_on.user_of(identity)
    if request.user.is_authenticated and user != request.user:
        # Another site can start this flow in a signed-in browser, so the user confirms it.
        request.session[TO_CONNECT] = asdict(identity)
        return render(request, "console/connect.html", {"identity": identity})

    invitation = find_invitation(purpose.get("invitation", ""))
    if user is None and invitation:
        auth.login(request, sign_on.sign_up(identity, invitation), BACKEND)
        return redirect("console:dashboard", invitation.project_id)
    if user is None:
        raise Conflict(
            _("This account belongs to no user here. Ask an owner for an invitation, or sign in and connect it.")
        )
    if not user.is_active:
        raise Conflict(_("This user has been deactivated."))
    auth.login(request, user, BACKEND)
    if invitation:
        return redirect("console:join", purpose["invitation"])
    following = purpose.get("next", "")
    is_ours = following.startswith("/") and url_has_allowed_host_and_scheme(following, None)
    return redirect(following if is_ours else "console:home")


@login_required
@require_POST
@_showing_refusals
def connect(request: HttpRequest) -> HttpResponse:
    if waiting := request.session.pop(TO_CONNECT, None):
        sign_on.connect(sign_on.Identity(**waiting), cast(User, request.user))
        messages.success(request, _("You can now sign in through single sign-on."))
    return redirect("console:home")
