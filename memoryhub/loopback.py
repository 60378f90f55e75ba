"""Keeping calls to this machine away from HTTP_PROXY, which would be handed their keys and their text."""

import ipaddress
import os
from collections.abc import Iterable
from urllib.parse import urlsplit
from urllib.request import getproxies

USUAL_HOSTS = ("localhost", "127.0.0.1", "::1")


def loopback_host(url: str) -> str | None:
    """The URL's host, if that is this machine."""
    try:
        host = urlsplit(url).hostname or ""
        if host.rstrip(".").rpartition(".")[2] == "localhost":
            return host
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    address = getattr(address, "ipv4_mapped", None) or address
    return host if address.is_loopback or address.is_unspecified else None


def bypass_proxies_for_loopback(urls: Iterable[str]) -> None:
    """Add the usual loopback hosts, and those among these URLs, to NO_PROXY. Every HTTP client in use reads that."""
    proxies = getproxies()
    exempt = proxies.pop("no", "")
    if not proxies or exempt == "*":
        return
    # Python reads the system's proxy settings only while the environment has none.
    for scheme, proxy in proxies.items():
        os.environ.setdefault(f"{scheme}_proxy", proxy)
    hosts = dict.fromkeys(filter(None, [*exempt.split(","), *USUAL_HOSTS, *map(loopback_host, urls)]))
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(hosts)
