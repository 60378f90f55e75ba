"""A REDIS_URL that names Sentinels, for which redis-py has no form of its own."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from redis.connection import parse_url

SCHEMES = ("redis+sentinel://", "rediss+sentinel://")
DEFAULT_PORT = 26379

_FORM = re.compile(
    r"(?P<scheme>rediss?)\+sentinel://(?P<login>[^/?#]*@)?(?P<hosts>[^/?#@]+)"
    r"/(?P<name>[^/?#]+)(?:/(?P<db>\d*))?(?P<query>\?[^#]*)?"
)
_FOR_SENTINELS = ("username", "password")


@dataclass(frozen=True)
class SentinelUrl:
    """Both sets of options are redis-py's keyword arguments."""

    sentinels: list[tuple[str, int]]
    name: str
    primary_options: dict[str, Any] = field(repr=False)
    sentinel_options: dict[str, Any] = field(repr=False)


def names_sentinels(url: str) -> bool:
    return url.startswith(SCHEMES)


def read_sentinel_url(url: str) -> SentinelUrl:
    """`redis+sentinel://user:password@one:26379,two:26379/name/0?sentinel_password=...`. Raises ValueError."""
    if not (parts := _FORM.fullmatch(url)):
        raise ValueError("It needs the Sentinels' addresses and the primary's name")
    options = parse_url(f"redis://{parts['login'] or ''}/{parts['db'] or 0}{parts['query'] or ''}")  # type: ignore[no-untyped-call]
    if parts["scheme"] == "rediss":
        options["ssl"] = True
    login = {key: options.pop(f"sentinel_{key}", None) for key in _FOR_SENTINELS}
    transport = {key: value for key, value in options.items() if key.startswith(("ssl", "socket_"))}
    return SentinelUrl(
        list(map(_address, parts["hosts"].split(","))), unquote(parts["name"]), options, transport | login
    )


def _address(text: str) -> tuple[str, int]:
    address = urlsplit(f"//{text.strip()}")
    if not address.hostname:
        raise ValueError("A Sentinel has no host")
    return address.hostname, address.port or DEFAULT_PORT
