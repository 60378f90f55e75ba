"""The `memoryhub` command, which is also `manage.py`."""

import os
import sys
import warnings
from contextlib import AbstractContextManager, nullcontext, suppress
from importlib import metadata

from memoryhub.embedded.folder import DataFolder, StartupError

NEEDS_NO_SERVER = {
    *("help", "check", "diffsettings", "makemigrations", "makemessages", "compilemessages"),
    *("collectstatic", "findstatic", "export_openapi_schema", "up", "doctor", "prepare"),
}
NEEDS_REDIS = {"up", "web", "worker", "scheduler", "restore"}


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["mcp"]:
        # Its host is waiting, and it needs neither Django nor the data folder.
        from memoryhub_client import cli

        cli.main(arguments, "memoryhub")
    elif arguments in (["version"], ["--version"]):
        print(metadata.version("memoryhub"))
    else:
        _manage(arguments)


def _manage(arguments: list[str]) -> None:
    from django.core.management import execute_from_command_line
    from django.db import OperationalError

    os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
    command = "help" if not arguments or {"-h", "--help"} & set(arguments) else arguments[0]
    try:
        if command in NEEDS_REDIS:
            _refuse_unfit_redis()
        with _servers_for(command):
            execute_from_command_line(["memoryhub", *arguments])
    except StartupError as error:
        sys.exit(str(error))
    except OperationalError as error:
        cause = " ".join(str(error).split())
        sys.exit(f"PostgreSQL is unavailable ({cause}): `memoryhub doctor` can say why.")


def _refuse_unfit_redis() -> None:
    from redis import RedisError

    from memoryhub.ops.redis_server import UnfitRedis, examine_redis

    try:
        # One that is down is no reason not to start: every process waits for it, or does without.
        with suppress(RedisError):
            examine_redis()
    except UnfitRedis as unfit:
        raise StartupError(f"{unfit}. {unfit.remedy}") from None


def _servers_for(command: str) -> AbstractContextManager[object]:
    from django.conf import settings

    folder = DataFolder(settings.DATA_DIR)
    postgres_stopped = settings.EMBEDDED_POSTGRES and not folder.listening(folder.postgres_socket)
    if command == "restore":
        valkey_stopped = settings.EMBEDDED_REDIS and not folder.listening(folder.valkey_socket)
        if postgres_stopped or valkey_stopped:
            from memoryhub.embedded import servers

            return servers.running(folder, postgres=postgres_stopped, valkey=valkey_stopped)
    if postgres_stopped and command == "makemigrations":
        settings.DATABASES["default"]["OPTIONS"].pop("pool")
        warnings.filterwarnings("ignore", "Got an error checking a consistent migration history")
    if postgres_stopped and command not in NEEDS_NO_SERVER:
        raise StartupError(
            f"MemoryHub is not running in {folder.path}: start it with `memoryhub up`, "
            "or set MEMORYHUB_DATA_DIR or DATABASE_URL."
        )
    return nullcontext()
