"""The servers' programs: fetched from conda-forge once, and shared by all of a user's instances."""

import asyncio
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from memoryhub.embedded.folder import StartupError, home

POSTGRES_MAJOR = 18
PACKAGES = (f"postgresql {POSTGRES_MAJOR}.*", "pgvector 0.8.*", "valkey-server")


def program(name: str) -> Path:
    """The path of `postgres`, `pg_dump`, `valkey-server` and the like. The first call downloads them."""
    return installed(f"servers-{POSTGRES_MAJOR}", PACKAGES) / "bin" / name


def installed(name: str, packages: Sequence[str]) -> Path:
    """The folder of this name, with the packages in it."""
    prefix = home() / name
    if not (prefix / "complete").exists():
        _install(prefix, packages)
    return prefix


def _install(prefix: Path, packages: Sequence[str]) -> None:
    umask = os.umask(0o022)  # under root, another user runs these programs
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.with_suffix(".lock")):
            if not (prefix / "complete").exists():
                shutil.rmtree(prefix, ignore_errors=True)
                print(f"Downloading {', '.join(packages)} into {prefix}", file=sys.stderr)
                asyncio.run(_download(prefix, packages))
                (prefix / "complete").touch()
    except Exception as error:  # rattler's errors share no base class
        cause = " ".join(str(error).split())
        raise StartupError(
            f"Could not install the servers from conda-forge ({cause}): try again, or set DATABASE_URL and REDIS_URL."
        ) from error
    finally:
        os.umask(umask)


async def _download(prefix: Path, packages: Sequence[str]) -> None:
    import rattler

    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, cache_dir=home() / "packages")
