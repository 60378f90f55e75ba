"""Where an instance keeps its files. The servers' addresses follow from it, so every command can find them."""

import hashlib
import os
import secrets
import socket
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import platformdirs

DATABASE = "memoryhub"
POSTGRES_SOCKET = ".s.PGSQL.5432"
VALKEY_SOCKET = "valkey.sock"
MAX_SOCKET_PATH_BYTES = 103  # macOS; Linux holds 107


class StartupError(Exception):
    """The instance cannot start. The message is one line, and says what to do."""


def home() -> Path:
    """The folder that a user's instances share. Root's is outside its home, which PostgreSQL's user cannot enter."""
    return Path("/var/lib/memoryhub") if os.geteuid() == 0 else platformdirs.user_data_path("memoryhub")


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @property
    def postgres(self) -> Path:
        return self.path / "postgres"

    @property
    def run(self) -> Path:
        return self.path / "run"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def short_path(self) -> Path:
        """The folder itself or, if its sockets' paths would be too long, a link to it."""
        if len(bytes(self.postgres / POSTGRES_SOCKET)) <= MAX_SOCKET_PATH_BYTES:
            return self.path
        return Path(f"/tmp/memoryhub-{os.geteuid()}-{hashlib.sha256(bytes(self.path)).hexdigest()[:16]}")

    @property
    def postgres_host(self) -> Path:
        return self.short_path / self.postgres.name

    @property
    def postgres_socket(self) -> Path:
        return self.postgres_host / POSTGRES_SOCKET

    @property
    def valkey_socket(self) -> Path:
        return self.short_path / self.run.name / VALKEY_SOCKET

    @property
    def database_url(self) -> str:
        return f"postgresql://{DATABASE}@{quote(str(self.postgres_host), safe='')}:5432/{DATABASE}"

    @property
    def redis_url(self) -> str:
        return f"unix://{quote(str(self.valkey_socket))}"

    def create(self) -> None:
        try:
            for folder in (self.path, self.run, self.logs):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StartupError(f"Cannot use {self.path} ({error.strerror}): set another MEMORYHUB_DATA_DIR.") from None
        if self.short_path != self.path:
            with suppress(FileExistsError):
                self.short_path.symlink_to(self.path)
            if self.short_path.lstat().st_uid != os.geteuid():
                raise StartupError(f"{self.short_path} belongs to another user: set a shorter MEMORYHUB_DATA_DIR.")

    def listening(self, address: Path) -> bool:
        self.create()
        with socket.socket(socket.AF_UNIX) as client:
            return client.connect_ex(str(address)) == 0

    def secret(self, name: str) -> str:
        """A random secret, made on first use."""
        file = self.path / name
        if not file.exists():
            self.create()
            with tempfile.NamedTemporaryFile("w", dir=self.path) as draft, suppress(FileExistsError):
                draft.write(secrets.token_urlsafe(48))
                draft.flush()
                os.fsync(draft.fileno())
                os.link(draft.name, file)  # of two processes that start together, the first wins
        return file.read_text().strip()
