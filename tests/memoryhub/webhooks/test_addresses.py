"""The guard on where a webhook is sent. Every connection here is to a server of the test's own, on loopback."""

import socket
import ssl
from ipaddress import ip_address, ip_network

import pytest
import trustme

from memoryhub.webhooks import endpoint
from memoryhub.webhooks.addresses import FORBIDDEN, NOT_FOUND, is_allowed
from tests.memoryhub.webhooks.sending import errors_of, form_and_send, send_due
from tests.support.receiver import Receiver


@pytest.fixture
def inner(receiver):
    """A service that no webhook may reach, on the port that the receiver has."""
    with Receiver("127.0.0.2", receiver.server_port) as server:
        yield server
        assert server.connections == 0


def add(hub, receiver, host, scheme="http"):
    return hub.post("/webhooks", {"url": f"{scheme}://{host}:{receiver.server_port}/hook"})


# These are only classified.
@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.9", "192.168.1.1", "100.64.0.1", "169.254.7.7", "192.0.0.77"),
        *("224.0.1.1", "255.255.255.255", "::1", "::", "fd12::1", "fe80::1", "fec0::1", "ff0e::1", "::10.1.2.3"),
        *("::ffff:10.1.2.3", "64:ff9b::10.1.2.3", "64:ff9b:1::1", "2002:a01:203::", "2001::1"),
    ],
)
def test_an_address_that_is_not_public_is_not_allowed(address):
    assert not is_allowed(ip_address(address))


@pytest.mark.parametrize("address", ["93.184.0.7", "2a01::7", "::ffff:93.184.0.7", "64:ff9b::93.184.0.7"])
def test_a_public_address_is_allowed(address):
    assert is_allowed(ip_address(address))


@pytest.mark.parametrize("host", ["127.0.0.1", "2130706433", "0x7f.1", "127.1", "[::ffff:127.0.0.1]", "own.test"])
def test_by_default_loopback_is_refused_however_it_is_written(hub, names, host):
    names["own.test"] = [["127.0.0.1"]]
    with Receiver() as server:
        url = f"http://{host}:{server.server_port}/hook"
        response = hub.request("POST", "/webhooks", {"url": url})
        sender = endpoint.Endpoint(url)
        outcome = sender.post(b"{}", {})
        sender.close()

        assert (response.status_code, response.json()["detail"]) == (422, f"url: {FORBIDDEN}")
        assert (outcome.error, server.connections) == (FORBIDDEN, 0)


def test_a_name_that_later_leads_inside_is_not_connected_to(hub, names, receiver, inner):
    names["hooks.test"] = [["127.0.0.1"], ["127.0.0.2"]]
    webhook = add(hub, receiver, "hooks.test")
    form_and_send(hub, "The kiln cracked.")

    assert errors_of(hub, webhook) == [FORBIDDEN]


def test_the_address_that_was_checked_is_the_one_connected_to(hub, names, receiver, inner):
    webhook = add(hub, receiver, "hooks.test")
    names["hooks.test"] = [["127.0.0.2", "127.0.0.1"], ["127.0.0.2"]]
    form_and_send(hub, "The kiln cracked.")

    assert errors_of(hub, webhook) == [None]
    assert receiver.messages[0].headers["Host"] == f"hooks.test:{receiver.server_port}"


def test_neither_a_redirect_nor_a_proxy_leads_inside(hub, receiver, inner, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, inner.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "")
    receiver.answers.append((307, {"Location": inner.url}))
    webhook = add(hub, receiver, "127.0.0.1")
    form_and_send(hub, "The kiln cracked.")

    assert errors_of(hub, webhook) == ["A redirect is not followed."]


def test_a_network_that_is_no_longer_allowed_is_no_longer_sent_to(hub, receiver, settings):
    webhook = add(hub, receiver, "127.0.0.1")
    settings.WEBHOOK_NETWORKS = []
    form_and_send(hub, "The kiln cracked.")

    assert (errors_of(hub, webhook), receiver.connections) == ([FORBIDDEN], 0)


def test_a_name_is_taken_before_it_exists_and_sent_to_once_it_does(hub, names, receiver):
    webhook = add(hub, receiver, "hooks.test")
    form_and_send(hub, "The kiln cracked.")
    names["hooks.test"] = [["127.0.0.1"]]
    hub.post(f"/webhooks/{webhook['id']}/retry")
    send_due()

    assert errors_of(hub, webhook) == [NOT_FOUND, None]


def test_the_next_address_is_tried_where_one_refuses(hub, names, receiver, settings):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.0/30")]
    names["hooks.test"] = [["127.0.0.3", "127.0.0.1"]]
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.3", receiver.server_port))
        webhook = add(hub, receiver, "hooks.test")
        form_and_send(hub, "The kiln cracked.")

    assert errors_of(hub, webhook) == [None]


@pytest.mark.parametrize(
    ("certified", "error"), [("hooks.test", None), ("127.0.0.1", "The connection failed (untrusted certificate).")]
)
def test_the_certificate_must_be_for_the_name(hub, names, receiver, monkeypatch, certified, error):
    authority, serving, trusting = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert(certified).configure_cert(serving)
    authority.configure_trust(trusting)
    monkeypatch.setattr(endpoint, "_trusted", lambda: trusting)
    names["hooks.test"] = [["127.0.0.1"]]
    with Receiver(tls=serving) as server:
        webhook = add(hub, server, "hooks.test", "https")
        form_and_send(hub, "The kiln cracked.")

        assert (errors_of(hub, webhook), len(server.messages)) == ([error], error is None)
