"""Logs as JSON lines that hold no remembered text and no subject's identifier.

Libraries put paths, arguments and rows into their messages and exceptions. So a library's record keeps its origin and
its message template, and an exception its type and frames; text passes only from sources known to be free of content.
"""

import json
import logging
import traceback
from collections.abc import Iterator
from contextvars import ContextVar
from datetime import UTC, datetime

import psycopg
import redis
from django.core.exceptions import DisallowedHost, ImproperlyConfigured

from memories.errors import JobError, Outage

request_id: ContextVar[str] = ContextVar("request_id", default="")

OWN_PACKAGES = ("memoryhub", "lifecycle", "retrieval", "memories")
CONTENT_FREE_ERRORS = (JobError, Outage, ImportError, ImproperlyConfigured, DisallowedHost, redis.ConnectionError)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": _message(record),
            **getattr(record, "fields", {}),
        }
        if current := request_id.get():
            entry["request_id"] = current
        if record.exc_info and record.exc_info[1]:
            entry["errors"] = [
                {"error": _describe(error), "frames": _frames(error)} for error in _chain(record.exc_info[1])
            ]
        return json.dumps(entry, default=str)


def _message(record: logging.LogRecord) -> str:
    if not _free_of_content(record):
        return str(record.msg) if record.args else f"withheld; logged at {record.filename}:{record.lineno}"
    if isinstance(record.msg, BaseException):
        return _describe(record.msg)
    if isinstance(record.args, tuple) and record.args:
        return str(record.msg) % tuple(_describe(a) if isinstance(a, BaseException) else a for a in record.args)
    return record.getMessage()


def _free_of_content(record: logging.LogRecord) -> bool:
    if record.name == "gunicorn.error":  # it quotes a request only when that is malformed or fails
        return "request" not in str(record.msg).lower()
    return record.name.partition(".")[0] in OWN_PACKAGES or record.name == "psycopg.pool"


def _describe(error: BaseException) -> str:
    kind = type(error).__name__
    if isinstance(error, psycopg.Error) and error.sqlstate:
        return f"{kind}: SQLSTATE {error.sqlstate}"
    if isinstance(error, (*CONTENT_FREE_ERRORS, psycopg.OperationalError)):
        return f"{kind}: {error}"
    return kind


def _frames(error: BaseException) -> list[str]:
    return [
        f"{frame.f_globals.get('__name__')}:{line} {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
