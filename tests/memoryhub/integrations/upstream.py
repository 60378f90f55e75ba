"""A provider on loopback that answers from a script, and notices when its caller hangs up."""

import json
import select
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.memoryhub.integrations.wire import wire_of
from tests.support.scripted_llm import Asked

PATIENCE_SECONDS = 30
REQUEST_ID = "req_upstream"


@dataclass(frozen=True)
class Raw:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


class Pause(threading.Event):
    """In a reply's steps: send nothing more until the test sets it."""


HANG_UP = object()


class ScriptedUpstream(ThreadingHTTPServer):
    """A reply is a list of steps: text, a Raw, a Pause, HANG_UP, or a dict in the form of the API that is called.

    That is a message or its delta, a Responses item, or a block of Anthropic's.
    """

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.replies = deque()
        self.caller_left = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def say(self, *steps):
        self.replies.append(steps)

    @property
    def prompt(self):
        return self.requests[-1].body["messages"]


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        self._record(None)
        model = {"id": "scripted", "object": "model", "created": 1, "owned_by": "tests"}
        self._send(
            Raw({"object": "list", "data": [model]} if self.path.partition("?")[0].endswith("/models") else model)
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._record(body)
        wire, said = wire_of(self.path), []
        if streams := body.get("stream"):
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header(wire.id_header, REQUEST_ID)
        for step in self.server.replies.popleft() if self.server.replies else ["Noted."]:
            if step is HANG_UP or (isinstance(step, Pause) and not self._sit_out(step)):
                return
            if isinstance(step, Raw):
                self._headers_buffer = []
                return self._send(step)
            if isinstance(step, str | dict):
                said.append(wire.piece(step))
                if streams:
                    self._chunk(wire.events(said))
        if not streams:
            return self._send(Raw(wire.whole(said), headers={wire.id_header: REQUEST_ID}))
        self._chunk(wire.end(said))
        self._chunk(b"")

    def send_response(self, code, message=None):
        self.protocol_version = "HTTP/1.1"
        super().send_response(code, message)
        self.send_header("Connection", "close")

    def _record(self, body):
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(Asked(self.path, headers, body))

    def _chunk(self, data):
        if self._headers_buffer:
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _sit_out(self, pause):
        for _ in range(PATIENCE_SECONDS * 50):
            if pause.wait(0.02):
                return True
            if select.select([self.connection], [], [], 0)[0]:
                self.server.caller_left.set()
                break
        return False

    def _send(self, raw):
        payload = json.dumps(raw.body).encode()
        self.send_response(raw.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(payload), **raw.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *arguments):
        pass
