"""Files outside the database, in a folder or in S3-compatible storage."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import IO, cast

from django.core.files import File
from django.core.files.storage import FileSystemStorage, Storage

from memories.errors import Invalid

S3_SCHEME = "s3://"


def storage_at(location: str) -> Storage:
    """A folder, or `s3://bucket/prefix`. The endpoint and credentials come from the usual AWS_* variables."""
    if not location.startswith(S3_SCHEME):
        if "://" in location or not location:
            raise Invalid("location", f"must be a folder or begin with {S3_SCHEME}")
        return FileSystemStorage(Path(location).expanduser())
    bucket, _, prefix = location.removeprefix(S3_SCHEME).partition("/")
    if not bucket:
        raise Invalid("location", "names no bucket")
    if not find_spec("storages"):
        raise Invalid("location", "S3 needs MemoryHub's `s3` extra to be installed")
    from lifecycle.bucket import BucketStorage

    return cast(Storage, BucketStorage(bucket_name=bucket, location=prefix.strip("/")))


def storage_errors() -> tuple[type[Exception], ...]:
    """What a folder or a bucket raises when it cannot be reached, read or written."""
    if not find_spec("boto3"):
        return (OSError,)
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    return OSError, Boto3Error, BotoCoreError, ClientError


def names_in(storage: Storage, folder: str) -> list[str]:
    try:
        return sorted(storage.listdir(folder)[1])
    except FileNotFoundError:
        return []


def save_durably(storage: Storage, name: str, content: "File[bytes]") -> None:
    """Save the file and fsync it. Django alone leaves a local file in the page cache."""
    saved = storage.save(name, content)
    if isinstance(storage, FileSystemStorage):
        for path in (Path(saved), *Path(saved).parents):
            _sync(storage.path(str(path)))


@contextmanager
def new_private_file(storage: Storage, name: str) -> Iterator[IO[bytes]]:
    """A file that gets its name only once it is whole. In a folder, only its owner can ever read it."""
    if not isinstance(storage, FileSystemStorage):
        with tempfile.TemporaryFile() as draft:
            yield draft
            storage.save(name, File(draft))
        return
    path = Path(storage.path(name))
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    descriptor, unfinished = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".part")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
        _sync(unfinished)
        Path(unfinished).replace(path)
    finally:
        Path(unfinished).unlink(missing_ok=True)
    _sync(path.parent)


def _sync(path: str | Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
