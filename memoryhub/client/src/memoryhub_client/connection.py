"""Where the hub is, and the key for it."""

import ipaddress
import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

API_PATH = "/api/v1"


def default_url() -> str:
    return os.environ.get("MEMORYHUB_URL") or f"http://127.0.0.1:{os.environ.get('MEMORYHUB_PORT') or 8000}"


@dataclass(frozen=True)
class Connection:
    base_url: str
    api_key: str = field(repr=False)
    timeout: float
    retries: int

    @classmethod
    def checked(cls, base_url: str | None, api_key: str | None, timeout: float, retries: int) -> "Connection":
        url = (base_url or default_url()).strip().rstrip("/").removesuffix(API_PATH)
        if urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).hostname:
            raise ValueError("The hub's address must look like http://127.0.0.1:8000")
        # An empty token that was passed in must not turn into the environment's key, which may do more.
        key = (os.environ.get("MEMORYHUB_API_KEY", "") if api_key is None else api_key).strip()
        if not (key and key.isascii() and key.isprintable()):
            raise ValueError("Set MEMORYHUB_API_KEY, or pass api_key: a key from `memoryhub createkey`, or a token")
        return cls(url, key, timeout, retries)

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return host.rstrip(".").rpartition(".")[2] == "localhost"
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or address.is_unspecified
