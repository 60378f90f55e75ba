"""A webhook's receiver on a loopback address, and a resolver that knows only the test's own names."""

import json
import socket
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address, ip_network

import pytest
from standardwebhooks import Webhook


@dataclass(frozen=True)
class Message:
    path: str
    headers: dict
    body: bytes

    @property
    def data(self):
        return json.loads(self.body)["data"]

    def verified(self, secret):
        return Webhook(secret).verify(self.body, self.headers)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.messages.append(Message(self.path, dict(self.headers), body))
        answer = self.server.answers.pop(0) if self.server.answers else 204
        if callable(answer):
            return answer(self)
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        self.send_response(status)
        for name, value in {"Content-Length": 0, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    """Each of `answers` is a status, one with headers, or a function of the handler. After those it answers 204."""

    def __init__(self, host="127.0.0.1", port=0, tls=None):
        super().__init__((host, port), Handler)
        self.messages, self.answers, self.connections = [], [], 0
        self.url = f"http://{host}:{self.server_port}/hook"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def server_bind(self):
        """Without the look-up of its own name."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def verify_request(self, *arguments):
        self.connections += 1
        return True

    def __exit__(self, *arguments):
        self.shutdown()
        self.server_close()


@pytest.fixture
def names(monkeypatch):
    """By name, the loopback addresses that each look-up in turn gives; the last stays. Nothing else is found."""
    known, numeric = {}, socket.getaddrinfo

    def look_up(host, port, *arguments, **options):
        answers = known.get(host, [[host]])
        hosts = answers.pop(0) if len(answers) > 1 else answers[0]
        found = [row for one in hosts for row in numeric(one, port, 0, socket.SOCK_STREAM, 0, socket.AI_NUMERICHOST)]
        addresses = [ip_address(row[-1][0]) for row in found]
        assert all((getattr(address, "ipv4_mapped", None) or address).is_loopback for address in addresses)
        return found

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return known


@pytest.fixture
def receiver(settings, names):
    """At 127.0.0.1, which alone is allowed."""
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
    with Receiver() as server:
        yield server
