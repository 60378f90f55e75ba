"""An OpenAI-compatible server on loopback that answers from a script.

    def test_something(llm):
        llm.say({"facts": []}, Response(status=429))    # the next two replies, in order
        llm.always("Facts", {"facts": []})              # afterwards, by the name of the reply's pydantic class
        llm.always("Summary", lambda asked: {"summary": asked.data["messages"][0]["text"]})

A reply is a dict (sent as the message's JSON), a str (the message as it is), a Response, or a function of the request.
"""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

PROMPT_TOKENS, COMPLETION_TOKENS = 120, 30


@dataclass(frozen=True)
class Response:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    hang_up: bool = False


@dataclass(frozen=True)
class Asked:
    path: str
    headers: dict
    body: dict

    @property
    def name(self):
        return self.body["response_format"]["json_schema"]["name"]

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def data(self):
        return json.loads(self.body["messages"][-1]["content"])


def completion(content, finish_reason="stop", **fields):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": COMPLETION_TOKENS}
    return Response({"id": "scripted", "object": "chat.completion", "choices": [choice], "usage": usage, **fields})


class ScriptedLlm(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.closing = threading.Event()
        self._queue = deque()
        self._standing = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def say(self, *replies):
        self._queue.extend(replies)

    def always(self, name, reply):
        self._standing[name] = reply

    def asked(self, name):
        return [request for request in self.requests if request.name == name]

    def respond(self, asked):
        self.requests.append(asked)
        unscripted = Response({"error": {"message": "nothing is scripted for this request"}}, status=418)
        reply = self._queue.popleft() if self._queue else self._standing.get(asked.name, unscripted)
        if callable(reply):
            reply = reply(asked)
        if isinstance(reply, Response):
            return reply
        return completion(reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.respond(Asked(self.path, headers, body))
        if self.server.closing.wait(response.delay) or response.hang_up:
            return
        payload = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(payload),
            **response.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def llm(settings):
    """A scripted server, configured as the hub's LLM."""
    with ScriptedLlm() as server:
        settings.LLM_BASE_URL = server.url
        settings.LLM_API_KEY = "scripted-key"
        settings.LLM_MODEL = "scripted-model"
        settings.LLM_TIMEOUT = 10
        yield server
