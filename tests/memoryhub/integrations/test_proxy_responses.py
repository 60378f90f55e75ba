"""The Responses API through the proxy, with OpenAI's client and its Agents SDK."""

import asyncio
import json

import agents
import openai
import pytest

from memories.text.removal.context_tag import CONTEXT_TAG
from tests.memoryhub.integrations.long_chat import TURNS
from tests.memoryhub.integrations.upstream import HANG_UP, Pause
from tests.support.live import wait_until

CALL = {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": '{"city":"Porto"}'}
REASONING = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "They want the weather."}]}
ALLERGY = {"text": "I am allergic to celery.", "type": "safety"}
TOOL_TURN = [
    ("user", "Can my cat go out?"),
    ("assistant", 'weather({"city":"Porto"})'),
    ("tool", "Drizzle"),
    ("assistant", "Keep her in."),
]


@pytest.fixture
def ask(gpt, user):
    return lambda given, **options: gpt.responses.create(
        model="scripted", input=given, safety_identifier=user, **options
    )


def test_memories_go_into_the_instructions_and_the_rest_passes_unchanged(ask, upstream, knows, user, observed):
    knows("I have a ragdoll cat.")
    upstream.say("Weekly.")
    reply = ask("How often should I brush my cat?", instructions="Be brief.", temperature=0.25)

    (request,) = upstream.requests
    instructions = request.body.pop("instructions")
    assert instructions.startswith(f"<{CONTEXT_TAG}>") and instructions.endswith("\n\nBe brief.")
    assert "ragdoll" in instructions
    given = {"model": "scripted", "input": "How often should I brush my cat?", "temperature": 0.25}
    assert (request.path, request.body) == ("/v1/responses", given | {"safety_identifier": user})
    assert reply.output_text == "Weekly."
    assert observed() == [("user", "How often should I brush my cat?"), ("assistant", "Weekly.")]


def test_a_caller_that_sends_its_history_keeps_a_prefix_that_can_be_cached(ask, upstream, knows, observed):
    knows(ALLERGY, "I have a ragdoll cat.")
    upstream.say(REASONING, "Good day.")
    history = [{"role": "user", "content": "Good morning."}]
    history += [item.model_dump(exclude_none=True) for item in ask(history).output]
    history.append({"role": "user", "content": [{"type": "input_text", "text": "Does my cat shed?"}]})
    ask(history)

    body = upstream.requests[-1].body
    *earlier, varying, latest = body["input"]
    assert [*earlier, latest] == history
    assert "celery" in body["instructions"] and "ragdoll" in varying["content"]
    assert [text for _, text in observed()] == ["Good morning.", "Good day.", "Does my cat shed?", "Noted."]


@pytest.mark.parametrize("headers", [{}, {"X-MemoryHub-Session": "walk"}])
def test_a_chain_leaves_no_memory_in_its_input_and_has_them_after_a_tool(ask, upstream, knows, observed, headers):
    knows("I have a ragdoll cat.")
    upstream.say(REASONING, CALL)
    upstream.say("Keep her in.")
    first = ask("Can my cat go out?", extra_headers=headers)
    result = [{"type": "function_call_output", "call_id": "c1", "output": "Drizzle"}]
    ask(result, previous_response_id=first.id, extra_headers=headers)

    assert [request.body["input"] for request in upstream.requests] == ["Can my cat go out?", result]
    assert all("ragdoll" in request.body["instructions"] for request in upstream.requests)
    assert upstream.requests[1].body["previous_response_id"] == first.id
    assert observed() == TOOL_TURN


def test_the_same_words_later_in_a_chain_are_heard_again_but_a_retry_is_not(ask, observed):
    first = ask("Go on.")
    for _ in range(2):
        ask("Go on.", previous_response_id=first.id)
    for _ in range(2):
        ask("Go on.", conversation="conv_1")
    assert observed() == [("user", "Go on."), ("assistant", "Noted.")] * 4


def test_events_arrive_as_they_are_sent_and_the_turn_is_stored_before_the_last(gpt, user, upstream, observed):
    upstream.say("蜜蜂 like clover.", rest := Pause(), {"type": "custom_tool_call", "name": "sql", "input": "SELECT 1"})
    with gpt.responses.stream(model="scripted", input="What do bees like?", user=user) as stream:
        assert next(event for event in stream if event.type == "response.output_text.delta").delta == "蜜蜂 like"
        rest.set()
        next(event for event in stream if event.type == "response.completed")
        assert observed() == [("user", "What do bees like?"), ("assistant", "蜜蜂 like clover.\nsql(SELECT 1)")]


def test_a_stream_that_breaks_is_an_error_and_is_stored_as_far_as_it_got(ask, upstream, observed):
    upstream.say("Once", HANG_UP)
    with pytest.raises(openai.APIError, match="The call to the upstream failed"):
        list(ask("Tell me a story.", stream=True))
    assert wait_until(observed, 10) == [("user", "Tell me a story."), ("assistant", "Once")]


def test_items_that_hold_no_words_pass_through_and_cost_no_turn(ask, upstream, observed):
    items = [
        {"role": "user", "content": "Book the ferry."},
        {"type": "mcp_approval_request", "id": "a1", "name": "book", "arguments": "{}", "server_label": "port"},
        {"type": "mcp_approval_response", "approval_request_id": "a1", "approve": True},
        {"type": "not_invented_yet", "text": "?"},
    ]
    ask(items)
    ask(openai.omit, previous_response_id="resp_1")
    assert upstream.requests[0].body["input"] == items and "input" not in upstream.requests[1].body
    assert observed() == [("assistant", "Noted.")] * 2


def test_replacing_history_keeps_each_call_with_its_result(ask, upstream, live_hub, live_key):
    headers, history = {"X-MemoryHub-Session": "garden", "X-MemoryHub-History": "replace"}, []
    for question, answer in TURNS[:8]:
        history.append({"role": "user", "content": question})
        upstream.say(REASONING, CALL)
        upstream.say(REASONING, answer)
        history += ask(history, extra_headers=headers).output
        history.append({"type": "function_call_output", "call_id": "c1", "output": "Drizzle"})
        history += ask(history, extra_headers=headers).output
    live_hub.settle(live_key)
    ask([*history, {"role": "user", "content": "And now?"}], extra_headers=headers)

    body = upstream.requests[-1].body
    assert "A summary of the earlier part" in body["instructions"]
    kinds = [item.get("type", "user") for item in body["input"] if item.get("role") != "system"]
    assert kinds == ["user", "reasoning", "function_call", "function_call_output", "reasoning", "message"] * 2 + [
        "user"
    ]
    with pytest.raises(openai.UnprocessableEntityError, match="a history that the upstream holds"):
        ask("And now?", previous_response_id="resp_1", extra_headers=headers)


def test_a_beta_is_asked_of_the_upstream(gpt, upstream, user, observed):
    given = {"model": "scripted", "input": "I keep bees.", "safety_identifier": user}
    gpt.beta.responses.create(betas=["hives=v1"], extra_headers={"OpenAI-Project": "mine"}, **given)

    (request,) = upstream.requests
    assert (request.path, request.headers["openai-beta"]) == ("/v1/responses?beta=true", "hives=v1")
    assert "openai-project" not in request.headers
    assert observed() == [("user", "I keep bees."), ("assistant", "Noted.")]


@agents.function_tool
def weather(city: str) -> str:
    """The weather in a city."""
    return "Drizzle"


def run_agent(url, key, given, *, streamed=False, **settings):
    async def run():
        async with openai.AsyncOpenAI(base_url=url, api_key=key, max_retries=0) as client:
            model = agents.OpenAIResponsesModel("scripted", client)
            agent = agents.Agent("Vet", tools=[weather], model=model, model_settings=agents.ModelSettings(**settings))
            config = agents.RunConfig(tracing_disabled=True)
            if not streamed:
                return await agents.Runner.run(agent, given, run_config=config)
            result = agents.Runner.run_streamed(agent, given, run_config=config)
            assert [event async for event in result.stream_events()]
            return result

    return asyncio.run(run())


@pytest.mark.parametrize("streamed", [False, True])
def test_an_agent_has_memory_through_the_proxy(live_hub, live_key, upstream, knows, user, observed, streamed):
    knows("I have a ragdoll cat.")
    upstream.say(REASONING, CALL)
    upstream.say("Keep her in.")
    url, subject = f"{live_hub.url}/openai/v1", {"X-MemoryHub-Subject": user}
    result = run_agent(url, live_key, "Can my cat go out?", streamed=streamed, extra_headers=subject)

    assert result.final_output == "Keep her in."
    assert ["ragdoll" in json.dumps(request.body) for request in upstream.requests] == [True, True]
    assert observed() == TOOL_TURN


def test_an_agents_input_list_is_an_observation_as_it_is(upstream, api, user, observed):
    upstream.say(REASONING, CALL)
    upstream.say("Keep her in.")
    first = run_agent(upstream.url, "any", "Can my cat go out?").to_input_list()
    second = run_agent(upstream.url, "any", [*first, {"role": "user", "content": "Thanks."}]).to_input_list()
    for items in (first, second):
        assert api.post("/observations", json={"subject": user, "messages": items}).status_code == 202
    assert observed() == [*TOOL_TURN, ("user", "Thanks."), ("assistant", "Noted.")]
