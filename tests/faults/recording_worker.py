"""`memoryhub worker`, killed three times in all, each time with a change recorded and not yet committed."""

import itertools
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from django.db.backends.signals import connection_created

from memoryhub.cli import main

DEATHS, EVERY = 3, 7


def die_after_recording(execute, sql, *arguments):
    result = execute(sql, *arguments)
    if "INSERT INTO memories_pendingchange" in sql and next(recorded) % EVERY == 0:
        for number in range(DEATHS):
            with suppress(FileExistsError):
                (deaths / str(number)).mkdir(parents=True)
                os.kill(os.getpid(), signal.SIGKILL)
    return result


def watch(connection, **arguments):
    connection.execute_wrappers[:] = [die_after_recording]


if __name__ == "__main__":
    deaths, recorded = Path(sys.argv.pop()), itertools.count(1)
    connection_created.connect(watch)
    main()
