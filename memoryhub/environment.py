"""The environment variables and their defaults. An empty one counts as unset, and a bad one is refused by name."""

import json
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from redis.connection import parse_url

from memories.redis_url import names_sentinels, read_sentinel_url
from memoryhub.embedded.folder import StartupError, home

PREFIX = "MEMORYHUB_"

# A description finishes the sentence "NAME must ...". With `repr=False` a refusal does not quote the value.
Secret = Annotated[str, Field(repr=False)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Whole = Annotated[int, Field(ge=1, description="be a whole number above 0")]
Port = Annotated[int, Field(ge=1, le=65535, description="be a whole number from 1 to 65535")]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False, description="be a number above 0")]
Flag = Annotated[bool, Field(description="be one of true, false, 1, 0")]
Backend = Annotated[Literal["onnx", "torch"], BeforeValidator(str.lower), Field(description="be one of onnx, torch")]
Device = Annotated[Literal["", "cpu", "cuda"], BeforeValidator(str.lower), Field(description="be one of cpu, cuda")]
LogLevel = Annotated[
    Literal["DEBUG", "INFO", "WARNING", "ERROR"],
    BeforeValidator(str.upper),
    Field(description="be one of debug, info, warning, error"),
]
# A URL may hold a password, or be the key that was meant for the next variable.
Endpoint = Annotated[
    Secret, Field(pattern=r"(?i)^(https?://[^/\s]\S*)?$", description="look like https://api.example.com/v1")
]
# The provider's keys come from this address, so only on this machine may it go without TLS.
Issuer = Annotated[
    str,
    Field(
        pattern=r"^$|^(https://[^/\s]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(/\S*)?$",
        description="look like https://login.example.com",
    ),
]
# As a browser sends them: with no path, not even a slash.
Origins = Annotated[
    str,
    BeforeValidator(str.lower),
    Field(
        pattern=r"^(\*|([a-z][a-z0-9+.-]*://[^/\s,*?#]+[\s,]*)*)$",
        description="be * or origins like https://app.example.com, with no slash at the end",
    ),
]
JsonObject = Annotated[
    dict[str, Any],
    NoDecode,
    BeforeValidator(lambda given: json.loads(given) if isinstance(given, str) else given),
    Field(repr=False, description='be a JSON object, such as {"temperature": 0}'),
]


def _readable_redis_url(url: str) -> str:
    if url:
        (read_sentinel_url if names_sentinels(url) else parse_url)(url)
    return url


RedisUrl = Annotated[
    Secret,
    AfterValidator(_readable_redis_url),
    Field(description="look like redis://host:6379/0 or redis+sentinel://host:26379,host:26379/name/0"),
]


def networks_in(text: str) -> list[IPv4Network | IPv6Network]:
    return [ip_network(network) for network in text.replace(",", " ").split()]


Networks = Annotated[
    str,
    AfterValidator(lambda text: ",".join(map(str, networks_in(text)))),
    Field(description="list addresses or networks, such as 10.20.0.0/16,127.0.0.1"),
]


class Environment(BaseSettings):
    """docs/settings.md describes each variable."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, case_sensitive=True, frozen=True)

    DATABASE_URL: Secret = Field("", validation_alias="DATABASE_URL")
    REDIS_URL: RedisUrl = Field("", validation_alias="REDIS_URL")
    DATA_DIR: Folder = Field(default_factory=lambda: home() / "data")
    STORAGE_DIR: Folder | None = None
    S3_BUCKET: str = ""
    S3_ADDRESSING_STYLE: Annotated[Literal["", "path", "virtual"], Field(description="be one of path, virtual")] = ""

    SECRET_KEY: Secret = ""
    LEDGER_KEY: Secret = ""
    BACKUP_KEY: Secret = ""
    METRICS_TOKEN: Secret = ""

    OIDC_ISSUER: Issuer = ""
    OIDC_CLIENT_ID: str = ""
    OIDC_CLIENT_SECRET: Secret = ""

    HOST: str = "127.0.0.1"
    PORT: Port = 8000
    ALLOWED_HOSTS: str = ""
    CORS_ORIGINS: Origins = ""
    HTTPS: Flag = False
    WEB_WORKERS: Whole = 2
    WEB_THREADS: Whole = 8
    WORKER_THREADS: Annotated[int | None, Field(ge=1, le=8, description="be a whole number from 1 to 8")] = None
    PROXY_STREAMS: Whole = 32
    RATE_LIMIT: Whole = 12_000
    TOKEN_RATE_LIMIT: Whole = 1200
    IMPORT_MAX_BYTES: Whole = 1024**3
    LOG_LEVEL: LogLevel = "INFO"

    MODEL_DIR: Folder = Field(default_factory=lambda: home() / "models")
    EMBEDDING_MODEL: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    EMBEDDING_BASE_URL: Endpoint = ""
    EMBEDDING_API_KEY: Secret = ""
    RERANKER_MODEL: str = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
    INFERENCE_BACKEND: Backend = "onnx"
    INFERENCE_DEVICE: Device = ""
    INFERENCE_THREADS: Whole = 1

    LLM_BASE_URL: Endpoint = ""
    LLM_API_KEY: Secret = ""
    LLM_MODEL: str = ""
    LLM_TIMEOUT: Seconds = 60
    LLM_CONTEXT_TOKENS: Annotated[int, Field(ge=2048, description="be a whole number from 2048")] = 4096
    LLM_EXTRA_BODY: JsonObject = {}
    UPSTREAM_BASE_URL: Endpoint = ""
    UPSTREAM_API_KEY: Secret = ""
    UPSTREAM_TIMEOUT: Seconds = 600
    ANTHROPIC_BASE_URL: Endpoint = ""
    ANTHROPIC_API_KEY: Secret = ""

    WEBHOOK_NETWORKS: Networks = ""

    JOB_LEASE_SECONDS: Seconds = 30
    JOB_MAX_ATTEMPTS: Whole = 5
    JOB_BACKOFF_SECONDS: Seconds = 2
    LATE_WRITE_SECONDS: Annotated[Seconds, Field(le=10**6, description="be a number above 0, up to 1000000")] = 120

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, str]) -> dict[str, str]:
        return {name: value.strip() for name, value in given.items() if value.strip()}


def read_environment() -> Environment:
    try:
        environment = Environment()
    except ValidationError as error:
        first = error.errors()[0]
        field = Environment.model_fields[name := str(first["loc"][0])]
        found = f", not {first['input']!r}" if field.repr else ""
        expected = field.description or "be valid text"
        raise StartupError(f"{field.validation_alias or PREFIX + name} must {expected}{found}.") from None
    if bool(environment.OIDC_ISSUER) != bool(environment.OIDC_CLIENT_ID):
        raise StartupError(f"{PREFIX}OIDC_ISSUER and {PREFIX}OIDC_CLIENT_ID must be set together.")
    return environment


def postgres_parameters(url: str) -> dict[str, Any]:
    """Parsed by libpq, so that the URL means to Django what it means to psql and pg_dump."""
    with suppress(ProgrammingError):  # its message would quote the password
        if "://" in url and "dbname" in (parameters := conninfo_to_dict(url)):
            return parameters
    raise StartupError("DATABASE_URL must look like postgresql://user:password@host:5432/name.")
