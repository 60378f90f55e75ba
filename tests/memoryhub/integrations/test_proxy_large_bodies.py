"""Pictures and long documents: they go upstream whole, cost little memory, and only their text is stored."""

import base64
import json
import random
import tracemalloc

import openai
import pytest
from django.test import RequestFactory
from hypothesis import given, settings
from hypothesis import strategies as st
from ninja.errors import HttpError

from memoryhub.integrations.proxy import body as reading
from memoryhub.integrations.proxy.body import LEFT_OUT, MAX_BYTES, read_body

QUESTION = "Which plant is my cat eating?"


def photo(size, seed=0):
    return base64.b64encode(random.Random(seed).randbytes(size)).decode()


def chat_with(data):
    picture = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{data}"}}
    return {"messages": [{"role": "user", "content": [picture, {"type": "text", "text": QUESTION}]}]}


def response_with(data):
    picture = {"type": "input_image", "image_url": f"data:image/jpeg;base64,{data}"}
    return {"input": [{"role": "user", "content": [picture, {"type": "input_text", "text": QUESTION}]}]}


def message_with(data):
    picture = {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}}
    return {"messages": [{"role": "user", "content": [picture, {"type": "text", "text": QUESTION}]}]}


BODIES = {
    "openai/v1/chat/completions": chat_with,
    "openai/v1/responses": response_with,
    "anthropic/v1/messages": message_with,
}


@pytest.fixture
def post(api, live_hub, user):
    return lambda route, **body: api.post(f"{live_hub.url}/{route}", headers={"X-MemoryHub-Subject": user}, **body)


@pytest.mark.parametrize("route", BODIES)
def test_a_photo_goes_upstream_with_the_memories_and_only_the_words_are_stored(post, upstream, knows, observed, route):
    knows("I have a ragdoll cat.")
    first, second = photo(1_600_000), photo(1_600_000, seed=1)
    for data in (first, first, second):
        assert post(route, json=BODIES[route](data)).headers["X-MemoryHub-Memory"] == "on"
        sent = json.dumps(upstream.requests[-1].body)
        assert data in sent and "ragdoll" in sent
    # The retry is known for one, and the same question about another photo is not.
    assert observed() == [("user", QUESTION), ("assistant", "Noted.")] * 2


def test_the_limit_holds_for_the_official_client_and_for_a_body_in_chunks(gpt, post, upstream, user):
    fits = chat_with("A" * (MAX_BYTES - 1000))
    gpt.chat.completions.create(model="scripted", user=user, **fits)
    assert upstream.requests.pop().body["messages"] == fits["messages"]
    with pytest.raises(openai.APIStatusError, match=r"413.*64 MiB"):
        gpt.chat.completions.create(model="scripted", user=user, **chat_with("A" * MAX_BYTES))

    route, small = "openai/v1/chat/completions", chat_with(photo(3_000_000))
    assert post(route, content=iter([json.dumps(small).encode()])).status_code == 200
    assert upstream.prompt[-1] == small["messages"][0]
    assert post(route, content=iter([b" " * 2**20] * 64 + [b"{}"])).status_code == 413


def request_of(data):
    return RequestFactory().post("/", data, "application/json")


def test_a_body_at_the_limit_is_read_and_sent_in_a_tenth_of_its_size():
    data = json.dumps(chat_with("A" * (MAX_BYTES - 1000)), separators=(",", ":")).encode()
    request = request_of(data)
    tracemalloc.start()
    try:
        with read_body(request) as body:
            fields = body.fields()
            body.readable(fields)
            sent = sum(map(len, body.changed_to(fields).blocks))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sent == len(data) and peak < MAX_BYTES / 10


@pytest.mark.parametrize("line", ["A line about soil.\n", '土壤😀 "\\'], ids=["plain", "escaped"])
def test_the_latest_long_texts_are_read_and_one_that_is_too_long_loses_its_middle(line):
    old, document, latest = line * 200_000, f"Read this. {line * 200_000} What is it about?", line * 500
    with read_body(request_of(json.dumps({"texts": [old, old, document, latest]}))) as body:
        oldest, _, shortened, whole = body.readable(body.fields()["texts"])
    assert (oldest, whole) == (LEFT_OUT, latest)
    assert shortened.startswith("Read this.") and shortened.endswith("What is it about?") and LEFT_OUT in shortened


TEXTS = st.text('ab "\\\n/u土😀\ud83d', max_size=40)
VALUES = st.recursive(st.none() | st.integers() | TEXTS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner))


@settings(max_examples=150, deadline=None)
@given(VALUES, st.booleans(), st.integers(0, 60))
def test_any_body_goes_upstream_as_it_came_wherever_its_blocks_end(value, escaped, readable_bytes):
    data = json.dumps({"value": value}, ensure_ascii=escaped).encode(errors="backslashreplace")
    small = {"MAX_BODY_BYTES": 1, "LONG_STRING_BYTES": 9, "BLOCK_BYTES": 20, "READ_BYTES_OF_ONE": readable_bytes}
    with pytest.MonkeyPatch.context() as patch:
        for name, limit in small.items():
            patch.setattr(reading, name, limit)
        with read_body(request_of(data)) as body:
            fields = body.fields()
            body.readable(fields)
            payload = body.changed_to(fields | {"added": "é"})
            sent = b"".join(payload.blocks)
            assert b"".join(body.unchanged().blocks) == data
    assert (json.loads(sent), len(sent)) == (json.loads(data) | {"added": "é"}, payload.size)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"a": "' + b"x" * 2**22, "ends inside a string"),
        (b'{"a": "' + b"x" * 2**22 + b"\\", "ends inside a string"),
        (b'{"a": "\\x' + b"x" * 2**22 + b'"}', "not valid JSON"),
        (b'{"a": [' + b"{}," * 2**21 + b"{}]}", "still over 4 MiB"),
        (b'{"a": ' + b"[" * 700 + b"]" * 700 + b" " * 2**21 + b"}", "nested too deeply"),
    ],
    ids=range(5),
)
def test_a_bad_large_body_is_refused_with_its_cause(data, cause):
    with pytest.raises(HttpError, match=cause), read_body(request_of(data)) as body:
        body.readable(body.fields())


def test_a_long_user_is_refused_in_a_large_body_too(api, live_hub):
    reply = api.post(f"{live_hub.url}/openai/v1/responses", json={"input": "Hi", "user": "u" * 3 * 2**20})
    assert reply.status_code == 422 and reply.json()["detail"].startswith("user:")
