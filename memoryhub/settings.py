"""Django's settings, from the variables in environment.py."""

import os
from pathlib import Path
from typing import Any

import django_stubs_ext

from memoryhub.console.settings import *  # noqa: F403
from memoryhub.console.settings import CONSOLE_APPS, CONSOLE_CONTEXT_PROCESSORS, CONSOLE_MIDDLEWARE
from memoryhub.embedded.folder import DataFolder
from memoryhub.environment import networks_in, postgres_parameters, read_environment

django_stubs_ext.monkeypatch()

_env = read_environment()

DATA_DIR = _env.DATA_DIR
MODEL_DIR = _env.MODEL_DIR
_folder = DataFolder(DATA_DIR)

# Secrets

SECRET_KEY = _env.SECRET_KEY or _folder.secret("secret-key")
LEDGER_KEY = _env.LEDGER_KEY or _folder.secret("ledger-key")
BACKUP_KEY = _env.BACKUP_KEY
METRICS_TOKEN = _env.METRICS_TOKEN

# Single sign-on

OIDC_ISSUER = _env.OIDC_ISSUER
OIDC_CLIENT_ID = _env.OIDC_CLIENT_ID
OIDC_CLIENT_SECRET = _env.OIDC_CLIENT_SECRET

# Web

HOST = _env.HOST
PORT = _env.PORT
HOST_IN_URL = f"[{HOST}]" if ":" in HOST else HOST
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", HOST_IN_URL, *_env.ALLOWED_HOSTS.replace(",", " ").split()]
WEB_WORKERS = _env.WEB_WORKERS
WEB_THREADS = _env.WEB_THREADS
PROXY_STREAMS = _env.PROXY_STREAMS
RATE_LIMIT = _env.RATE_LIMIT
TOKEN_RATE_LIMIT = _env.TOKEN_RATE_LIMIT
IMPORT_MAX_BYTES = _env.IMPORT_MAX_BYTES
DATA_UPLOAD_MAX_MEMORY_SIZE = 2 * 1024**2

# Only for the routes that take a subject token, and never with cookies.
CORS_URLS_REGEX = r"^/(api/v1/|mcp$)"
CORS_ALLOW_ALL_ORIGINS = _env.CORS_ORIGINS == "*"
CORS_ALLOWED_ORIGINS = _env.CORS_ORIGINS.strip("*").replace(",", " ").split()
CORS_ALLOW_HEADERS = (
    *("authorization", "content-type", "idempotency-key", "x-request-id"),
    *("mcp-method", "mcp-name", "mcp-protocol-version"),
)
CORS_EXPOSE_HEADERS = ("content-disposition", "retry-after", "x-request-id")

HTTPS = _env.HTTPS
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

EMBEDDING_MODEL = _env.EMBEDDING_MODEL
EMBEDDING_BASE_URL = _env.EMBEDDING_BASE_URL
EMBEDDING_API_KEY = _env.EMBEDDING_API_KEY
RERANKER_MODEL = _env.RERANKER_MODEL
INFERENCE_BACKEND = _env.INFERENCE_BACKEND
INFERENCE_DEVICE = _env.INFERENCE_DEVICE
INFERENCE_THREADS = _env.INFERENCE_THREADS

LLM_BASE_URL = _env.LLM_BASE_URL
LLM_API_KEY = _env.LLM_API_KEY
LLM_MODEL = _env.LLM_MODEL
LLM_TIMEOUT = _env.LLM_TIMEOUT
LLM_CONTEXT_TOKENS = _env.LLM_CONTEXT_TOKENS
LLM_EXTRA_BODY = _env.LLM_EXTRA_BODY
# A local LLM often answers one request at a time, and a second would spend its timeout waiting.
WORKER_THREADS = _env.WORKER_THREADS or (1 if LLM_BASE_URL else 2)

UPSTREAM_BASE_URL = _env.UPSTREAM_BASE_URL
UPSTREAM_API_KEY = _env.UPSTREAM_API_KEY
UPSTREAM_TIMEOUT = _env.UPSTREAM_TIMEOUT
ANTHROPIC_BASE_URL = _env.ANTHROPIC_BASE_URL
ANTHROPIC_API_KEY = _env.ANTHROPIC_API_KEY

WEBHOOK_NETWORKS = networks_in(_env.WEBHOOK_NETWORKS)

# Jobs

JOB_LEASE_SECONDS = _env.JOB_LEASE_SECONDS
JOB_MAX_ATTEMPTS = _env.JOB_MAX_ATTEMPTS
JOB_BACKOFF_SECONDS = _env.JOB_BACKOFF_SECONDS
LATE_WRITE_SECONDS = _env.LATE_WRITE_SECONDS

# Stores

EMBEDDED_POSTGRES = not _env.DATABASE_URL
EMBEDDED_REDIS = not _env.REDIS_URL
DATABASE_URL = _env.DATABASE_URL or _folder.database_url
REDIS_URL = _env.REDIS_URL or _folder.redis_url

_database = postgres_parameters(DATABASE_URL)
# With a connection for every thread, a request waits for the pool only while PostgreSQL is down.
_pool = {"min_size": 1, "max_size": WEB_THREADS + PROXY_STREAMS, "max_idle": 60, "timeout": 2, "reconnect_timeout": 1}
DATABASES: dict[str, dict[str, Any]] = {
    "default": {
        "ENGINE": "memories.database",
        "NAME": _database.pop("dbname"),
        **{part.upper(): _database.pop(part, "") for part in ("user", "password", "host", "port")},
        "OPTIONS": {"pool": _pool, "connect_timeout": 5, "tcp_user_timeout": 10_000, **_database},
        "CONN_HEALTH_CHECKS": True,
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Their connections come from `memories.redis`.
RQ_QUEUES = {queue: {"SERIALIZER": "rq.serializers.JSONSerializer"} for queue in ("episodes", "knowledge", "bulk")}
RQ_SHOW_ADMIN_LINK = False

S3_BUCKET = _env.S3_BUCKET
S3_ADDRESSING_STYLE = _env.S3_ADDRESSING_STYLE
MEDIA_ROOT = _env.STORAGE_DIR or (DATA_DIR / "storage").resolve()
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
STORAGES = {
    "default": (
        {"BACKEND": "lifecycle.bucket.BucketStorage", "OPTIONS": {"bucket_name": S3_BUCKET}}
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
    "memoryhub.webhooks",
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
    "corsheaders.middleware.CorsMiddleware",
    "django.middleware.common.CommonMiddleware",
    "memoryhub.middleware.ApiShortcut",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    *CONSOLE_MIDDLEWARE,
]
PROXY_PATHS = ("/openai/", "/anthropic/")
API_PATHS = ("/api/", "/v1/", "/v2/", "/v3/", *PROXY_PATHS, "/mcp", "/healthz", "/readyz")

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

LOG_LEVEL = _env.LOG_LEVEL
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "memoryhub.ops.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{package: {"level": LOG_LEVEL} for package in ("memoryhub", "lifecycle", "retrieval", "memories")},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
    },
}
