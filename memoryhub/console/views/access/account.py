"""Pages outside any project: sign-in, password, home, theme and language."""

from enum import StrEnum

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LoginView, PasswordChangeView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from memoryhub.console.access import go_back, grants_of

THEME_COOKIE = "theme"


class Theme(StrEnum):
    AUTO = "auto"
    LIGHT = "light"
    DARK = "dark"


login = LoginView.as_view(template_name="console/login.html")
change_password = PasswordChangeView.as_view(
    template_name="console/password.html", success_url=reverse_lazy("console:password_changed")
)


@login_required
@require_safe
def password_changed(request: HttpRequest) -> HttpResponse:
    messages.success(request, _("Your password was changed."))
    return redirect("console:home")


@login_required
@require_safe
def home(request: HttpRequest) -> HttpResponse:
    if project := next(iter(grants_of(request.user)), None):
        return redirect("console:dashboard", project.pk)
    return render(request, "console/no_project.html")


def theme_of(request: HttpRequest) -> Theme:
    return next((theme for theme in Theme if theme == request.COOKIES.get(THEME_COOKIE)), Theme.AUTO)


@require_POST
def set_preferences(request: HttpRequest) -> HttpResponse:
    response = go_back(request)
    offered: dict[str, tuple[str, list[str]]] = {
        "theme": (THEME_COOKIE, list(Theme)),
        "language": (settings.LANGUAGE_COOKIE_NAME, list(dict(settings.LANGUAGES))),
    }
    for name, (cookie, values) in offered.items():
        if (value := request.POST.get(name, "")) in values:
            response.set_cookie(cookie, value, settings.LANGUAGE_COOKIE_AGE, secure=request.is_secure(), samesite="Lax")
    return response
