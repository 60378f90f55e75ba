"""With the web server in this process, where a fault can be injected and the connection pool seen."""

import openai
import pytest
from django.db import OperationalError, connection

from memories.projects.keys import create_key
from memoryhub.integrations.proxy import turn
from memoryhub.integrations.proxy.routes import AnthropicMessages, Completions, Responses
from tests.memoryhub.integrations.upstream import Pause, ScriptedUpstream
from tests.memoryhub.integrations.wire import wire_of
from tests.support.live import free_port, wait_until

MESSAGES = [{"role": "user", "content": "I keep bees."}]


@pytest.fixture
def upstream(settings):
    with ScriptedUpstream() as server:
        settings.UPSTREAM_BASE_URL, settings.UPSTREAM_API_KEY = server.url, "upstream-key"
        yield server


@pytest.fixture
def ask(live_server, upstream):
    secret = create_key("orchard")[1]

    def ask(key=secret, **options):
        client = openai.OpenAI(base_url=f"{live_server.url}/openai/v1", api_key=key, max_retries=0)
        return client.chat.completions.with_raw_response.create(model="m", messages=MESSAGES, user="ada", **options)

    return ask


def down(*arguments, **options):
    raise OperationalError("the connection is lost")


def test_the_chat_works_when_recall_and_storing_fail(ask, upstream, monkeypatch, caplog):
    monkeypatch.setattr(turn, "build_context", down)
    monkeypatch.setattr(turn, "observe", down)
    reply = ask()
    assert (reply.parse().choices[0].message.content, reply.headers["X-MemoryHub-Memory"]) == ("Noted.", "failed")
    assert upstream.prompt == MESSAGES
    assert upstream.requests[0].headers["authorization"] == "Bearer upstream-key"
    failures = [record.fields for record in caplog.records if record.name == turn.__name__]
    assert failures == 2 * [{"request_id": reply.headers["X-MemoryHub-Request-Id"]}]


def test_with_the_database_down_only_a_key_that_was_lately_admitted_chats_on(ask, monkeypatch):
    unseen = create_key("orchard")[1]
    ask()
    monkeypatch.setattr("memoryhub.api.access.find_key", down)
    assert ask().headers["X-MemoryHub-Memory"] == "failed"
    with pytest.raises(openai.InternalServerError, match="503"):
        ask(unseen)


def test_an_open_stream_holds_no_database_connection(ask, upstream):
    def in_use():
        stats = connection.pool.get_stats()
        return stats["pool_size"] - stats["pool_available"]

    upstream.say("Once", end := Pause())
    stream = ask(stream=True).parse()
    next(stream)
    connection.close()
    assert wait_until(lambda: in_use() == 0, 5)
    end.set()
    assert list(stream) == []


def test_an_upstream_that_is_slow_down_or_not_set_is_named(ask, upstream, settings):
    settings.UPSTREAM_TIMEOUT = 0.05
    upstream.say(Pause())
    for url, cause in [
        (upstream.url, "504.*did not answer in time"),
        (f"http://127.0.0.1:{free_port()}/v1", "502.*ConnectError"),
        ("", "501.*MEMORYHUB_UPSTREAM_BASE_URL"),
    ]:
        settings.UPSTREAM_BASE_URL = url
        with pytest.raises(openai.InternalServerError, match=cause):
            ask()


def test_an_azure_deployment_keeps_its_query_and_gets_its_key_header(ask, upstream, settings):
    settings.UPSTREAM_BASE_URL = f"{upstream.url}/deployments/chat?api-version=2024-10-21"
    ask()
    (request,) = upstream.requests
    assert request.path == "/v1/deployments/chat/chat/completions?api-version=2024-10-21"
    assert request.headers["api-key"] == "upstream-key"

    ask(extra_query={"beta": "true", "api-version": "1"})
    assert upstream.requests[-1].path == f"{request.path}&beta=true"


@pytest.mark.parametrize("api", [Completions(), Responses(), AnthropicMessages()], ids=lambda api: api.path)
def test_an_answer_is_put_together_wherever_its_stream_is_cut(api):
    wire = wire_of(api.path)
    said = [wire.piece("<think>Hm.</think>蜜蜂")]
    stream = (b": ping\n\n" + wire.events(said) + wire.end(said)).replace(b"\n", b"\r\n")
    answer = api.new_answer()
    ends = [place for place, byte in enumerate(stream) if answer.read_events(bytes([byte])) is not None]
    assert (answer.text, ends) == ("蜜蜂", [len(stream) - 4])
    assert api.new_answer().read_events(stream + b"data: [DONE]\n\n") == len(stream) - 4
