"""Read environment variables. An empty one counts as unset, and a bad one is refused by name."""

import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

from memoryhub.embedded.folder import StartupError

PREFIX = "MEMORYHUB_"


def text(name: str, default: str = "") -> str:
    return os.environ.get(PREFIX + name, "").strip() or default


def choice(name: str, default: str, choices: Sequence[str]) -> str:
    value = text(name, default).lower()
    if value not in choices:
        raise _refusal(name, f"one of {', '.join(choices)}")
    return value


def endpoint(name: str) -> str:
    value = text(name)
    if value and not re.fullmatch(r"https?://[^/\s]\S*", value, re.IGNORECASE):
        # Not quoted: it may hold a password, or be the key that was meant for the next variable.
        raise StartupError(f"{PREFIX}{name} must look like https://api.example.com/v1.")
    return value


def names(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def flag(name: str) -> bool:
    return choice(name, "false", ("true", "false", "1", "0")) in ("true", "1")


def whole(name: str, default: int, *, most: float = math.inf) -> int:
    value = text(name, str(default))
    if not (value.isdecimal() and 1 <= int(value) <= most):
        raise _refusal(name, "a whole number above 0" if most == math.inf else f"a whole number from 1 to {most}")
    return int(value)


def number(name: str, default: float) -> float:
    try:
        value = float(text(name, str(default)))
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise _refusal(name, "a number above 0")
    return value


def postgres_parameters(url: str) -> dict[str, Any]:
    """Parsed by libpq, so that the URL means to Django what it means to psql and pg_dump."""
    with suppress(ProgrammingError):  # its message would quote the password
        if "://" in url and "dbname" in (parameters := conninfo_to_dict(url)):
            return parameters
    raise StartupError("DATABASE_URL must look like postgresql://user:password@host:5432/name.")


def redis_url(url: str) -> str:
    if not url.startswith(("redis://", "rediss://", "unix://")):
        raise StartupError("REDIS_URL must look like redis://host:6379/0.")
    return url


def _refusal(name: str, expected: str) -> StartupError:
    return StartupError(f"{PREFIX}{name} must be {expected}, not {os.environ[PREFIX + name]!r}.")
