"""The settings that only browsers need. memoryhub.settings imports all of them."""

from datetime import timedelta

from csp.constants import NONE, SELF

CONSOLE_APPS = [
    "memoryhub.console",
    "django.contrib.admin",
    "django.contrib.sessions",
    "django.contrib.messages",
    "axes",
    "csp",
    "django_htmx",
]
CONSOLE_MIDDLEWARE = [
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "memoryhub.console.middleware.OutagePage",
    "axes.middleware.AxesMiddleware",
]
CONSOLE_CONTEXT_PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_AGE = int(timedelta(days=365).total_seconds())

LOGIN_URL = LOGOUT_REDIRECT_URL = "console:login"
LOGIN_REDIRECT_URL = "console:home"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# By name and address together: behind a proxy all share one address, and one person must not lock out the rest.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "console/locked_out.html"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **{source: [NONE] for source in ("default-src", "base-uri", "frame-ancestors")},
        **{source: [SELF] for source in ("script-src", "style-src", "img-src", "connect-src", "form-action")},
    }
}
