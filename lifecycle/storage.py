"""Files outside the database, in a folder or in S3-compatible storage."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import cast

from django.core.files import File
from django.core.files.storage import FileSystemStorage, Storage

from memories.errors import Invalid

S3_SCHEME = "s3://"
# A larger download goes to a temporary file.
SPOOL_BYTES = 8 * 1024**2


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
    from storages.backends.s3 import S3Storage

    return cast(Storage, S3Storage(bucket_name=bucket, location=prefix.strip("/"), max_memory_size=SPOOL_BYTES))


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
    """Django leaves a local file in the page cache, which a power cut empties."""
    saved = storage.save(name, content)
    if isinstance(storage, FileSystemStorage):
        for path in (Path(saved), *Path(saved).parents):
            descriptor = os.open(storage.path(str(path)), os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
