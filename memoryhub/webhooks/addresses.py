"""Which addresses a webhook may be sent to: those of the internet, and of the networks that a setting names."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
from django.conf import settings

Address = IPv4Address | IPv6Address

FORBIDDEN = "The address is not a public one. MEMORYHUB_WEBHOOK_NETWORKS can allow it."
NOT_FOUND = "The host name was not found."

GLOBAL_UNICAST = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")
# Python may call these global, but cloud providers serve their own machines there.
PROVIDERS_OWN = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


class Unreachable(Exception):
    """The message names the cause, and not the address."""


class Forbidden(Unreachable):
    pass


def allowed_addresses(url: httpx.URL) -> list[Address]:
    """The caller must connect to one of these, and not by name: a second look-up could give another answer."""
    try:
        found = socket.getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Unreachable(NOT_FOUND) from None
    addresses = dict.fromkeys(ip_address(place[0]) for *_, place in found)
    if allowed := [address for address in addresses if is_allowed(address)]:
        return allowed
    raise Forbidden(FORBIDDEN)


def is_allowed(address: Address) -> bool:
    address = _unwrapped(address)
    if any(address in network for network in settings.WEBHOOK_NETWORKS):
        return True
    if address.is_multicast or any(address in network for network in PROVIDERS_OWN):
        return False
    return address.is_global and (address.version == 4 or address in GLOBAL_UNICAST)


def _unwrapped(address: Address) -> Address:
    """The IPv4 address to which an IPv6 one leads, if it only wraps one."""
    if isinstance(address, IPv4Address):
        return address
    if address in NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
