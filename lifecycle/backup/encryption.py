"""Encrypting a backup under MEMORYHUB_BACKUP_KEY, as a stream.

The file is MAGIC, a random salt, and the zip file in Cobblestone-256 (c2sp.org/chunked-encryption). The key is
scrypt of the passphrase and the salt.
"""

import io
import secrets
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from cryptography.cobblestone import Cobblestone256Decryptor, Cobblestone256Encryptor
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from django.conf import settings

from memories.errors import Invalid

# The version in this header determines all the encryption parameters.
MAGIC = b"memoryhub-encrypted-backup/1\n"
SALT_BYTES = 16
CHUNK_BYTES = 1024**2


class _EncryptingWriter(io.RawIOBase):
    def __init__(self, file: IO[bytes], encryptor: Cobblestone256Encryptor) -> None:
        self._file = file
        self._encryptor = encryptor

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._file.write(self._encryptor.update(data))
        return len(data)


@contextmanager
def encrypting(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """A stream that encrypts into `file`."""
    salt = secrets.token_bytes(SALT_BYTES)
    encryptor = Cobblestone256Encryptor(_key(salt), MAGIC)
    file.write(MAGIC + salt)
    with io.BufferedWriter(_EncryptingWriter(file, encryptor), CHUNK_BYTES) as plain:
        yield plain
    file.write(encryptor.finalize())


@contextmanager
def decrypted(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """Yield the authenticated plaintext in a temporary file, or `file` itself if it is not encrypted."""
    if file.read(len(MAGIC)) != MAGIC:
        file.seek(0)
        yield file
        return
    if not settings.BACKUP_KEY:
        raise Invalid("backup", "it is encrypted: set MEMORYHUB_BACKUP_KEY to its passphrase")
    decryptor = Cobblestone256Decryptor(_key(file.read(SALT_BYTES)), MAGIC)
    with tempfile.TemporaryFile() as plain:
        try:
            while chunk := file.read(CHUNK_BYTES):
                plain.write(decryptor.update(chunk))
            plain.write(decryptor.finalize())
        except InvalidTag:
            cause = "MEMORYHUB_BACKUP_KEY is not its passphrase, or it is damaged; nothing was changed"
            raise Invalid("backup", cause) from None
        plain.seek(0)
        yield plain


def _key(salt: bytes) -> bytes:
    # Normalised, since another machine's keyboard may compose the same letters differently.
    passphrase = unicodedata.normalize("NFC", settings.BACKUP_KEY).encode(errors="surrogateescape")
    return Scrypt(salt, length=32, n=2**17, r=8, p=1).derive(passphrase)
