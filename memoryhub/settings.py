"""Django's settings, from the environment. docs/settings.md describes each variable."""

import os
from pathlib import Path
from typing import Any

import django_stubs_ext

from memoryhub.console.settings import *  # noqa: F403
from memoryhub.console.settings import CONSOLE_APPS, CONSOLE_CONTEXT_PROCESSORS, CONSOLE_MIDDLEWARE
from memoryhub.embedded.folder import DataFolder, home
from memoryhub.environment import choice, endpoint, flag, names, number, postgres_parameters, redis_url, text, whole

django_stubs_ext.monkeypatch()

DATA_DIR = Path(text("DATA_DIR", str(home() / "data"))).expanduser().resolve()
MODEL_DIR = Path(text("MODEL_DIR", str(home() / "models"))).expanduser().resolve()
_folder = DataFolder(DATA_DIR)

# Secrets

SECRET_KEY = text("SECRET_KEY") or _folder.secret("secret-key")
LEDGER_KEY = text("LEDGER_KEY") or _folder.secret("ledger-key")
METRICS_TOKEN = text("METRICS_TOKEN")

# Web

HOST = text("HOST", "127.0.0.1")
PORT = whole("PORT", 8000, most=65535)
HOST_IN_URL = f"[{HOST}]" if ":" in HOST else HOST
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", HOST_IN_URL, *names("ALLOWED_HOSTS")]
WEB_WORKERS = whole("WEB_WORKERS", 2)
WEB_THREADS = whole("WEB_THREADS", 8)
PROXY_STREAMS = whole("PROXY_STREAMS", 32)
RATE_LIMIT = whole("RATE_LIMIT", 12_000)
IMPORT_MAX_BYTES = whole("IMPORT_MAX_BYTES", 1024**3)
DATA_UPLOAD_MAX_MEMORY_SIZE = 2 * 1024**2

HTTPS = flag("HTTPS")
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if HTTPS else None
SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^readyz$"]

# Models

# These libraries read their switches when they are imported. Left alone, two report usage to their makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")

EMBEDDING_MODEL = text("EMBEDDING_MODEL", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
RERANKER_MODEL = text("RERANKER_MODEL", "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1")
ENTAILMENT_MODEL = text("ENTAILMENT_MODEL", "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7")
INFERENCE_BACKEND = choice("INFERENCE_BACKEND", "onnx", ("onnx", "torch"))
INFERENCE_THREADS = whole("INFERENCE_THREADS", 1)

LLM_BASE_URL = endpoint("LLM_BASE_URL")
LLM_API_KEY = text("LLM_API_KEY")
LLM_MODEL = text("LLM_MODEL")
LLM_TIMEOUT = number("LLM_TIMEOUT", 60)

UPSTREAM_BASE_URL = endpoint("UPSTREAM_BASE_URL")
UPSTREAM_API_KEY = text("UPSTREAM_API_KEY")
UPSTREAM_TIMEOUT = number("UPSTREAM_TIMEOUT", 300)

# Jobs

JOB_LEASE_SECONDS = number("JOB_LEASE_SECONDS", 30)
JOB_MAX_ATTEMPTS = whole("JOB_MAX_ATTEMPTS", 5)
JOB_BACKOFF_SECONDS = number("JOB_BACKOFF_SECONDS", 2)

# Stores

EMBEDDED_POSTGRES = not os.environ.get("DATABASE_URL")
EMBEDDED_REDIS = not os.environ.get("REDIS_URL")
DATABASE_URL = os.environ.get("DATABASE_URL") or _folder.database_url
REDIS_URL = redis_url(os.environ.get("REDIS_URL") or _folder.redis_url)

_database = postgres_parameters(DATABASE_URL)
# With a connection for every thread, a request waits for the pool only while PostgreSQL is down.
_pool = {"min_size": 1, "max_size": WEB_THREADS + PROXY_STREAMS, "max_idle": 60, "timeout": 2, "reconnect_timeout": 1}
DATABASES: dict[str, dict[str, Any]] = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": _database.pop("dbname"),
        **{part.upper(): _database.pop(part, "") for part in ("user", "password", "host", "port")},
        # The threshold reaches only `memories.statements`: the ORM binds on the client, and prepares nothing.
        "OPTIONS": {
            "pool": _pool,
            "prepare_threshold": 0,
            "connect_timeout": 5,
            "tcp_user_timeout": 10_000,
            **_database,
        },
        "CONN_HEALTH_CHECKS": True,
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

RQ_QUEUES = {
    lane: {"URL": REDIS_URL, "SERIALIZER": "rq.serializers.JSONSerializer"}
    for lane in ("episodes", "knowledge", "bulk")
}
RQ_SHOW_ADMIN_LINK = False

S3_BUCKET = text("S3_BUCKET")
MEDIA_ROOT = Path(text("STORAGE_DIR", str(DATA_DIR / "storage"))).expanduser().resolve()
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
STORAGES = {
    "default": (
        {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": {"bucket_name": S3_BUCKET}}
        if S3_BUCKET
        else {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    ),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# Django

INSTALLED_APPS = [
    "memoryhub",
    "memories",
    "retrieval",
    "lifecycle",
    "memoryhub.integrations",
    *CONSOLE_APPS,
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.postgres",
    "django.contrib.staticfiles",
    "ninja",
]

MIDDLEWARE = [
    "memoryhub.middleware.RequestLog",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.common.CommonMiddleware",
    "memoryhub.middleware.ApiShortcut",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    *CONSOLE_MIDDLEWARE,
]
API_PATHS = ("/api/", "/v1/", "/v2/", "/v3/", "/openai/", "/healthz", "/readyz")

ROOT_URLCONF = "memoryhub.urls"
WSGI_APPLICATION = "memoryhub.wsgi.application"

# A wheel carries the templates inside the memoryhub app; a checkout has them beside it.
_checkout = Path(__file__).resolve().parent.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_checkout / "templates"] if (_checkout / "manage.py").exists() else [],
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": CONSOLE_CONTEXT_PROCESSORS},
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # served from the installed packages, so there is nothing to collect

TIME_ZONE = "UTC"

LOG_LEVEL = choice("LOG_LEVEL", "info", ("debug", "info", "warning", "error")).upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "memoryhub.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{package: {"level": LOG_LEVEL} for package in ("memoryhub", "lifecycle", "retrieval", "memories")},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
    },
}
