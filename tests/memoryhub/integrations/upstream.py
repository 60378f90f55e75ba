"""A chat provider on loopback that answers from a script, and notices when its caller hangs up."""

import json
import select
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.scripted_llm import Asked

PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Raw:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


class Pause(threading.Event):
    """In a reply's steps: send nothing more until the test sets it."""


HANG_UP = object()


def completion(message):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
    return {"id": "c1", "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]}


def event(delta):
    chunk = {"id": "c1", "object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta}]}
    return f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n".encode()


class ScriptedUpstream(ThreadingHTTPServer):
    """A reply is a list of steps: text, a dict (the message, or a delta of it), a Raw, a Pause or HANG_UP."""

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
        self._send(Raw({"object": "list", "data": [model]} if self.path.endswith("/models") else model))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._record(body)
        streams = body.get("stream")
        if streams:
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
        for step in self.server.replies.popleft() if self.server.replies else ["Noted."]:
            said = {"content": step} if isinstance(step, str) else step
            if step is HANG_UP or (isinstance(step, Pause) and not self._sit_out(step)):
                return
            if isinstance(step, Raw) or (isinstance(said, dict) and not streams):
                self._headers_buffer = []
                return self._send(step if isinstance(step, Raw) else Raw(completion(said)))
            if isinstance(said, dict):
                self._chunk(event(said))
        self._chunk(b"data: [DONE]\n\n")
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
