"""Anthropic's Messages API through the proxy, with its official client."""

import json

import anthropic
import pytest

from memories.text.removal.context_tag import CONTEXT_TAG
from tests.memoryhub.integrations.upstream import HANG_UP, REQUEST_ID, Pause, Raw

CALL = {"type": "tool_use", "id": "t1", "name": "weather", "input": {"city": "Porto"}}
THINKING = {"type": "thinking", "thinking": "They want the weather.", "signature": "c2ln"}
RESULT = {"type": "tool_result", "tool_use_id": "t1", "content": [{"type": "text", "text": "I live in Oslo."}]}
CACHED = {"cache_control": {"type": "ephemeral"}}


@pytest.fixture
def claude(live_hub, live_key, upstream):
    with anthropic.Anthropic(
        base_url=f"{live_hub.url}/anthropic", api_key=live_key, max_retries=0, timeout=20
    ) as client:
        yield client


@pytest.fixture
def call(user):
    def call(*messages, **options):
        listed = [{"role": "user", "content": each} if isinstance(each, str) else each for each in messages]
        return {"model": "scripted", "max_tokens": 100, "messages": listed, "metadata": {"user_id": user}} | options

    return call


def test_memories_lead_the_system_prompt_and_follow_what_is_cached(claude, call, upstream, knows, observed):
    knows({"text": "I am allergic to celery.", "type": "safety"}, "I have a ragdoll cat.")
    system = {"type": "text", "text": "Be brief.", **CACHED}
    question = {"type": "text", "text": "Does my cat shed?", **CACHED}
    reply = claude.messages.create(**call({"role": "user", "content": [question]}, system=[system]))

    body = upstream.requests[0].body
    (stable, own_system), (own_question, varying) = body["system"], body["messages"][0]["content"]
    assert (own_system, own_question) == (system, question)
    assert "celery" in stable["text"] and "ragdoll" in varying["text"]
    assert (reply.content[0].text, reply._request_id) == ("Noted.", REQUEST_ID)
    assert observed() == [("user", "Does my cat shed?"), ("assistant", "Noted.")]

    claude.messages.create(
        **call("Does my cat shed?", system="Be brief."), extra_headers={"X-MemoryHub-Placement": "system"}
    )
    body = upstream.requests[1].body
    assert body["system"].startswith(f"<{CONTEXT_TAG}>") and body["system"].endswith("\n\nBe brief.")
    assert "ragdoll" in body["system"] and body["messages"] == [{"role": "user", "content": "Does my cat shed?"}]


def test_the_version_and_betas_go_upstream_with_the_operators_key(claude, call, upstream, live_key):
    given = call("Hello there", stop_sequences=["\n"])
    claude.beta.messages.create(**given, betas=["some-beta"], extra_headers={"anthropic-workspace-id": "theirs"})
    (request,) = upstream.requests
    assert (request.path.partition("?")[0], request.body) == ("/v1/messages", given)
    assert request.headers["anthropic-version"] == claude.default_headers["anthropic-version"]
    assert (request.headers["anthropic-beta"], request.headers["x-api-key"]) == ("some-beta", "anthropic-key")
    assert live_key not in str(request.headers) and "theirs" not in str(request.headers)


def test_the_header_names_the_subject_and_the_key_may_be_a_bearer_token(
    live_hub, live_key, call, upstream, user, observed
):
    client = anthropic.Anthropic(base_url=f"{live_hub.url}/anthropic", auth_token=live_key)
    client.messages.create(**call("I keep bees."), extra_headers={"X-MemoryHub-Subject": f"other-{user}"})
    assert (observed(f"other-{user}")[0], observed()) == (("user", "I keep bees."), [])


@pytest.mark.parametrize("streams", [False, True])
def test_a_tools_result_is_stored_as_the_tools_and_thinking_not_at_all(claude, call, upstream, observed, streams):
    def send(*messages):
        if not streams:
            return claude.messages.create(**call(*messages))
        with claude.messages.stream(**call(*messages)) as stream:
            return stream.get_final_message()

    upstream.say(THINKING, "Let me look.", CALL)
    upstream.say("It is ", "raining.")
    loop = ["Is it raining?", {"role": "assistant", "content": send("Is it raining?").content}]
    for _ in range(2):
        send(*loop, {"role": "user", "content": [RESULT]})
        upstream.say("It is raining.")

    assert upstream.prompt[-1] == {"role": "user", "content": [RESULT]}
    assert observed() == [
        ("user", "Is it raining?"),
        ("assistant", 'Let me look.\nweather({"city": "Porto"})'),
        ("tool", "I live in Oslo."),
        ("assistant", "It is raining."),
    ]


def test_text_arrives_as_it_is_sent_and_the_turn_is_stored_before_the_last_event(claude, call, upstream, observed):
    upstream.say("蜜蜂", rest := Pause(), " like clover.")
    with claude.messages.stream(**call("What do bees like?")) as stream:
        assert next(event for event in stream if event.type == "text").text == "蜜"
        rest.set()
        next(event for event in stream if event.type == "message_stop")
        assert observed() == [("user", "What do bees like?"), ("assistant", "蜜蜂 like clover.")]


def test_thinking_that_is_signed_with_other_memories_is_left_out_on_a_second_try(claude, call, upstream):
    cause = (
        "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation."
    )
    refusal = Raw({"type": "error", "error": {"type": "invalid_request_error", "message": cause}}, 400)
    loop = ["Is it raining?", {"role": "assistant", "content": [THINKING, CALL]}, {"role": "user", "content": [RESULT]}]
    upstream.say(refusal)
    assert claude.messages.create(**call(*loop)).content[0].text == "Noted."
    assert [request.body["messages"][1]["content"] for request in upstream.requests] == [[THINKING, CALL], [CALL]]

    upstream.say(refusal)
    strict = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "error"}}
    with pytest.raises(anthropic.BadRequestError, match="bound to"):
        claude.beta.messages.create(**call(*loop, thinking=strict))


def test_errors_come_in_anthropics_shape(claude, call, upstream, observed):
    with pytest.raises(anthropic.AuthenticationError) as raised:
        claude.with_options(api_key="mh_unknown").messages.create(**call("Hello there"))
    assert raised.value.body["error"] == {
        "type": "authentication_error",
        "message": "The API key is unknown or revoked",
    }
    with pytest.raises(anthropic.UnprocessableEntityError, match=r"metadata\.user_id: String should have at most"):
        claude.messages.create(**call("Hello there", metadata={"user_id": "u" * 256}))
    with pytest.raises(anthropic.NotFoundError, match="/anthropic/v1/messages"):
        claude.messages.batches.list()

    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    upstream.say(Raw(overloaded, 529, {"anthropic-ratelimit-requests-remaining": "7"}))
    with pytest.raises(anthropic.APIStatusError) as raised:
        claude.messages.create(**call("I keep bees."))
    assert (raised.value.status_code, raised.value.body, observed()) == (529, overloaded, [])
    assert raised.value.response.headers["anthropic-ratelimit-requests-remaining"] == "7"

    upstream.say("Once", HANG_UP)
    with pytest.raises(anthropic.APIStatusError, match="The call to the upstream failed"):
        list(claude.messages.create(**call("Tell me a story."), stream=True))


def test_counting_tokens_and_models_pass_through(claude, upstream):
    upstream.say(Raw({"input_tokens": 9}))
    assert (
        claude.messages.count_tokens(model="scripted", messages=[{"role": "user", "content": "Hi"}]).input_tokens == 9
    )
    assert claude.models.list(limit=5).data[0].id == "scripted"
    assert [request.path for request in upstream.requests] == ["/v1/messages/count_tokens", "/v1/models?limit=5"]


def test_a_reply_and_its_blocks_are_an_observation_as_they_are(call, upstream, api, user, live_hub, live_key, observed):
    upstream.say(THINKING, "Let me look.", CALL)
    direct = anthropic.Anthropic(base_url=upstream.url.removesuffix("/v1"), api_key="any")
    reply = json.loads(direct.messages.create(**call("Is it raining?")).model_dump_json())
    answered = {"role": "user", "content": [RESULT, {"type": "text", "text": "I keep bees."}]}
    assert api.post("/observations", json={"subject": user, "messages": [reply, answered]}).status_code == 202
    live_hub.settle(live_key)

    said = 'Let me look.\nweather({"city": "Porto"})'
    assert observed() == [("assistant", said), ("tool", "I live in Oslo."), ("user", "I keep bees.")]
    facts = api.get("/memories", params={"subject": user, "kind": "semantic"}).json()["items"]
    assert [fact["text"] for fact in facts] == ["I keep bees."]
