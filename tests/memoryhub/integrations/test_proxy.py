"""The official client, a hub of real processes and a scripted upstream."""

import json
from urllib.parse import quote

import anthropic
import openai
import pytest

from memories.text.removal.context_tag import CONTEXT_TAG
from memories.text.tokens import count_tokens
from memoryhub.integrations.proxy.chat import options_of
from tests.memoryhub.integrations.long_chat import TURNS
from tests.memoryhub.integrations.upstream import HANG_UP, REQUEST_ID, Pause, Raw
from tests.support.live import wait_until

WEATHER = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}


@pytest.fixture
def ask(gpt, user):
    def ask(*messages, **options):
        listed = [{"role": "user", "content": each} if isinstance(each, str) else each for each in messages]
        return gpt.chat.completions.create(model="scripted", messages=listed, **{"user": user} | options)

    return ask


def test_what_was_said_in_one_chat_reaches_the_model_in_another(ask, upstream, live_hub, live_key):
    ask("I have a ragdoll cat")
    assert upstream.prompt == [{"role": "user", "content": "I have a ragdoll cat"}]
    live_hub.settle(live_key)

    ask({"role": "system", "content": "Be brief."}, "How do I deal with all the shedding?")
    system, recalled, question = upstream.prompt
    assert system == {"role": "system", "content": "Be brief."}
    assert recalled["role"] == "system" and recalled["content"].startswith(f"<{CONTEXT_TAG}>")
    assert "ragdoll" in recalled["content"]
    assert question == {"role": "user", "content": "How do I deal with all the shedding?"}

    ask(system, question, extra_headers={"X-MemoryHub-Placement": "system"})
    whole, _ = upstream.prompt
    assert "ragdoll" in whole["content"] and whole["content"].endswith("\n\nBe brief.")

    ask("What is the capital of Peru?", extra_headers={"X-MemoryHub-Profile-Facts": "0"})
    assert "ragdoll" not in upstream.prompt[0]["content"]


def test_all_before_the_latest_turn_is_the_same_bytes_from_turn_to_turn(ask, upstream, api, user, live_hub, live_key):
    facts = [{"text": "I am allergic to celery.", "type": "safety"}, {"text": "I have a ragdoll cat."}]
    api.post("/observations", json={"subject": user, "facts": facts})
    live_hub.settle(live_key)
    history, prefix = [{"role": "system", "content": "Be brief."}], []
    for question in ("How often should I brush my cat?", "我的猫掉毛怎么办？", "Is celery safe for my cat?"):
        history.append({"role": "user", "content": question})
        ask(*history)
        *cacheable, varying, latest = upstream.prompt
        assert cacheable[: len(prefix)] == prefix and [*cacheable[1:], latest] == history[1:]
        assert "celery" in cacheable[0]["content"] and "ragdoll" in varying["content"]
        prefix = cacheable
        history.append({"role": "assistant", "content": "Noted."})


def test_the_block_does_not_repeat_what_the_history_says(ask, upstream, live_hub, live_key):
    question, answer = TURNS[1]
    upstream.say(answer)
    ask(question)
    live_hub.settle(live_key)
    history = [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
    ask(*history, "How often should I water the tomatoes?")
    assert upstream.prompt[:-1] == history
    ask("How often should I water the tomatoes?")
    assert "deep soaking" in upstream.prompt[0]["content"]


def test_the_answer_tells_which_memories_were_used(gpt, api, user, upstream, live_hub, live_key):
    api.post("/observations", json={"subject": user, "facts": [{"text": "I have a ragdoll cat."}]})
    live_hub.settle(live_key)
    upstream.say("A ragdoll cat sheds little, so a weekly brushing will do.")
    messages = [{"role": "user", "content": "How often should I brush my pet?"}]
    reply = gpt.chat.completions.with_raw_response.create(model="scripted", messages=messages, user=user)

    query = "SELECT cardinality(array_positions(used, true)) FROM retrieval_loggedrecall WHERE id = %s"
    with live_hub.database() as database:
        used = wait_until(lambda: database.execute(query, [reply.headers["X-MemoryHub-Recall-Id"]]).fetchone()[0], 10)
    assert used == 1


def test_every_parameter_passes_through_and_our_key_does_not(ask, upstream, user, live_key):
    options = {"temperature": 0.25, "tools": [WEATHER], "seed": 7, "stop": ["\n"]}
    ask("Hello there", **options, extra_body={"top_k": 3}, extra_headers={"X-MemoryHub-Session": "s1", "Cookie": "a=b"})
    (request,) = upstream.requests
    messages = [{"role": "user", "content": "Hello there"}]
    assert request.body == {"model": "scripted", "messages": messages, "user": user, "top_k": 3, **options}
    assert request.path == "/v1/chat/completions"
    assert live_key not in str(request.headers)
    assert not {"cookie", "x-memoryhub-session"} & set(request.headers)


def test_chunks_arrive_as_they_are_sent_and_the_whole_answer_is_stored(ask, upstream, observed):
    upstream.say("蜜蜂", rest := Pause(), " like clover.")
    stream = ask("What do bees like?", stream=True)
    assert next(stream).choices[0].delta.content == "蜜蜂"
    rest.set()
    assert [chunk.choices[0].delta.content for chunk in stream] == [" like clover."]
    assert observed() == [("user", "What do bees like?"), ("assistant", "蜜蜂 like clover.")]


def test_resent_history_and_a_regenerated_answer_store_no_message_twice(ask, upstream, observed):
    for answer in ("Nice.", "Plenty.", "Plenty.", "Ten jars."):
        upstream.say(answer)
    history = [{"role": "system", "content": "Be brief."}, "I keep bees."]
    history += [ask(*history).choices[0].message, "How much honey?"]
    for _ in range(3):
        ask(*history)
    assert [text for _, text in observed()] == ["I keep bees.", "Nice.", "How much honey?", "Plenty.", "Ten jars."]


def test_without_history_the_same_words_are_a_retry_only_until_others_are_said(ask, upstream, observed):
    for said in ("Next card.", "Next card.", "Shuffle them.", "Next card."):
        upstream.say("Done.")
        ask(said)
    assert [text for role, text in observed() if role == "user"] == ["Next card.", "Shuffle them.", "Next card."]


@pytest.mark.parametrize(("answer", "masked"), [("tangerine", "[secret]"), ('It is "blue moon"', 'It is "[secret]"')])
@pytest.mark.parametrize("resends", [True, False])
def test_a_bare_password_is_neither_stored_nor_logged_even_in_a_retry(
    ask, gpt, user, upstream, observed, api, answer, masked, resends
):
    opening, question = "I cannot get into my router.", {"role": "assistant", "content": "What is your password?"}
    upstream.say(question["content"])
    ask(opening)
    for _ in range(2):
        upstream.say("Try again now.")
        messages = [*[{"role": "user", "content": opening}, question] * resends, {"role": "user", "content": answer}]
        reply = gpt.chat.completions.with_raw_response.create(model="scripted", messages=messages, user=user)
        assert upstream.prompt[-1]["content"] == answer
        logged = api.get(f"/recalls/{reply.headers['X-MemoryHub-Recall-Id']}").json()
        assert logged["request"]["query"] == masked
    assert [text for role, text in observed() if role == "user"] == [opening, masked]


def test_tool_calls_and_content_parts_pass_through_and_are_stored_once(ask, upstream, observed):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    question = {"role": "user", "content": [{"type": "text", "text": "Is it raining here?"}, picture]}
    upstream.say(
        {"tool_calls": [{"index": 0, "id": "t1", "function": {"name": "weather", "arguments": '{"city":'}}]},
        {"tool_calls": [{"index": 0, "function": {"arguments": '"Porto"}'}}]},
    )
    assert len(list(ask(question, tools=[WEATHER], stream=True))) == 2

    call = {"id": "t1", "type": "function", "function": {"name": "weather", "arguments": '{"city":"Porto"}'}}
    loop = [question, {"role": "assistant", "content": None, "tool_calls": [call]}]
    loop.append({"role": "tool", "tool_call_id": "t1", "content": "Drizzle"})
    upstream.say("A little.")
    ask(*loop, tools=[WEATHER])
    assert upstream.prompt[-3:] == loop
    assert observed() == [
        ("user", "Is it raining here?"),
        ("assistant", 'weather({"city":"Porto"})'),
        ("tool", "Drizzle"),
        ("assistant", "A little."),
    ]


def test_headers_name_the_subject_the_session_and_the_scope(ask, api, user, observed, live_hub, live_key):
    subject = f"用户 {user}"
    headers = {"X-MemoryHub-Subject": quote(subject), "X-MemoryHub-Session": "s1", "X-MemoryHub-Scope": "team=a, x=1"}
    ask("The deploy failed at noon.", extra_headers=headers)
    live_hub.settle(live_key)
    memory = api.get("/memories", params={"subject": subject}).json()["items"][0]
    assert (memory["session"], memory["scope"], observed(user)) == ("s1", {"team": "a", "x": "1"}, [])


@pytest.mark.parametrize(("name", "value"), [("Scope", "team"), ("History", "replace"), ("Session", "s" * 256)])
def test_a_bad_header_is_refused_by_name(ask, upstream, name, value):
    with pytest.raises(openai.UnprocessableEntityError, match=f"X-MemoryHub-{name}"):
        ask("Hello there", extra_headers={f"X-MemoryHub-{name}": value})
    assert not upstream.requests


def test_a_user_that_cannot_be_a_subject_is_refused_by_that_name(ask):
    with pytest.raises(openai.UnprocessableEntityError, match="user: String should have at most 255"):
        ask("Hello there", user="u" * 256)


def test_half_an_emoji_or_a_nul_does_not_cost_the_turn(live_hub, api, user, upstream, observed):
    messages = [{"role": "user", "content": "I keep hens \ud83d\0"}]
    body = json.dumps({"model": "scripted", "user": user, "messages": messages})
    reply = api.post(f"{live_hub.url}/openai/v1/chat/completions", content=body)
    assert (reply.headers["X-MemoryHub-Memory"], upstream.prompt) == ("on", messages)
    assert observed() == [("user", "I keep hens \ufffd\ufffd"), ("assistant", "Noted.")]


def test_the_safety_identifier_names_the_subject_where_no_user_does(ask, user, observed):
    ask("I keep bees.", user=openai.omit, safety_identifier=user)
    ask("I keep hens.", safety_identifier=f"hash-of-{user}")
    assert [text for role, text in observed() if role == "user"] == ["I keep bees.", "I keep hens."]
    with pytest.raises(openai.UnprocessableEntityError, match="safety_identifier: String should have at most"):
        ask("Hello there", user=openai.omit, safety_identifier="u" * 256)


@pytest.mark.parametrize("stream", [False, True])
def test_a_custom_tools_call_and_a_spoken_answer_are_stored(ask, upstream, observed, stream):
    call = {"index": 0, "id": "t1", "type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}}
    upstream.say({"tool_calls": [call]})
    upstream.say({"audio": {"id": "a1", "data": "UklGRg==", "expires_at": 1, "transcript": "Bees like clover."}})
    for question in ("Count the hives.", "What do bees like?"):
        list(ask(question, stream=stream))
    assert [text for role, text in observed() if role == "assistant"] == ["sql(SELECT 1)", "Bees like clover."]


def test_the_upstreams_request_id_comes_back_beside_ours(ask, upstream):
    assert ask("Hello there")._request_id == REQUEST_ID
    upstream.say(Raw({"error": {"message": "No such model"}}, 404, {"x-request-id": "req_refused"}))
    with pytest.raises(openai.NotFoundError) as raised:
        ask("Hello there", extra_headers={"X-Request-ID": "ab" * 8})
    assert (raised.value.request_id, raised.value.response.headers["X-MemoryHub-Request-Id"]) == (
        "req_refused",
        "ab" * 8,
    )


def test_the_proxy_waits_as_long_as_the_clients_do(settings):
    assert settings.UPSTREAM_TIMEOUT == openai.DEFAULT_TIMEOUT.read == anthropic.DEFAULT_TIMEOUT.read


def test_embeddings_pass_through_and_nothing_is_stored(gpt, upstream, user, observed):
    upstream.say(Raw({"object": "list", "data": [{"object": "embedding", "index": 0, "embedding": [0.5, 0.25]}]}))
    given = {"model": "scripted", "input": ["I keep bees."], "user": user, "encoding_format": "float"}
    assert gpt.embeddings.create(**given).data[0].embedding == [0.5, 0.25]
    assert [(request.path, request.body) for request in upstream.requests] == [("/v1/embeddings", given)]
    assert observed() == []


def test_an_unknown_route_names_those_that_are_served(gpt):
    with pytest.raises(openai.NotFoundError, match="/openai/v1/responses"):
        gpt.files.list()


def test_a_user_may_be_a_number():
    assert options_of({}, {"user": 0}).subject == "0"


@pytest.mark.parametrize(
    "header", [f"team={quote('账,单')}", json.dumps({"team": "账,单"}), quote('{"team": "账,单"}')]
)
def test_a_scope_is_read_in_each_form(header):
    assert options_of({"X-MemoryHub-Scope": header}, {}).scope == {"team": "账,单"}


def test_a_chat_with_no_subject_passes_through_and_says_so(gpt):
    messages = [{"role": "user", "content": "Hello there"}]
    reply = gpt.chat.completions.with_raw_response.create(model="scripted", messages=messages)
    assert (reply.parse().choices[0].message.content, reply.headers["X-MemoryHub-Memory"]) == ("Noted.", "off")


@pytest.mark.parametrize("stream", [False, True])
def test_an_upstream_error_keeps_its_status_and_body_and_stores_nothing(ask, upstream, observed, stream):
    body = {"error": {"message": "Slow down", "code": "rate_limit_exceeded"}}
    upstream.say(Raw(body, 429, {"Retry-After": "7", "Set-Cookie": "a=b"}))
    with pytest.raises(openai.RateLimitError) as raised:
        ask("I keep bees.", stream=stream)
    response = raised.value.response
    assert (response.json(), response.headers["Retry-After"], response.cookies) == (body, "7", {})
    assert observed() == []


def test_an_upstream_that_hangs_up_is_an_error_and_never_a_short_answer(ask, upstream):
    upstream.say(HANG_UP)
    with pytest.raises(openai.InternalServerError, match="502"):
        ask("Tell me a story.")
    upstream.say("Once", HANG_UP)
    with pytest.raises(openai.APIError, match="The call to the upstream failed"):
        list(ask("Tell me a story.", stream=True))


def test_a_client_that_leaves_a_stream_closes_the_upstream_call(ask, upstream, observed):
    upstream.say("Once", Pause())
    with ask("Tell me a story.", stream=True) as stream:
        next(stream)
    assert upstream.caller_left.wait(10)
    assert wait_until(observed, 10) == [("user", "Tell me a story."), ("assistant", "Once")]


def test_a_client_that_gives_up_before_any_answer_closes_the_upstream_call(ask, upstream):
    upstream.say(Pause())
    with pytest.raises(openai.APITimeoutError):
        ask("Tell me a story.", timeout=0.5)
    assert upstream.caller_left.wait(20)


def test_open_streams_are_limited_and_leave_room_for_recall(ask, upstream, api, user, settings):
    end, streams = Pause(), []
    try:
        for _ in range(settings.PROXY_STREAMS):
            upstream.say("Once", end)
            streams.append(ask("Tell me a story.", stream=True, user=openai.omit))
        with pytest.raises(openai.RateLimitError, match="open upstream calls"):
            ask("One more?")
        assert api.post("/recall", json={"subject": user, "query": "a story"}).status_code == 200
    finally:
        end.set()
    assert [len(list(stream)) for stream in streams] == [1] * settings.PROXY_STREAMS
    assert ask("One more?").choices[0].message.content == "Noted."


def test_models_pass_through(gpt, upstream):
    assert [model.id for model in gpt.models.list()] == ["scripted"]
    assert gpt.models.retrieve("maker/scripted").id == "scripted"
    with pytest.raises(openai.NotFoundError):
        gpt.models.retrieve("../files")
    assert [request.path for request in upstream.requests] == ["/v1/models", "/v1/models/maker%2Fscripted"]


def test_replacing_history_saves_a_third_of_the_prompt_tokens_over_forty_turns(ask, upstream, live_hub, live_key):
    headers = {"X-MemoryHub-Session": "garden", "X-MemoryHub-History": "replace"}
    history, whole, sent = [{"role": "system", "content": "You advise on gardens."}], 0, 0
    for number, (question, answer) in enumerate(TURNS, 1):
        history.append({"role": "user", "content": question})
        upstream.say(answer)
        ask(*history, extra_headers=headers)
        whole += sum(count_tokens(message["content"]) for message in history)
        sent += sum(count_tokens(message["content"]) for message in upstream.prompt)
        history.append({"role": "assistant", "content": answer})
        if number % 4 == 0:
            live_hub.settle(live_key)

    system, *window = upstream.prompt
    assert [message for message in window if message["role"] != "system"] == history[-10:-1]
    assert "A summary of the earlier part" in system["content"]
    assert system["content"].endswith("You advise on gardens.")
    print(f"\n{len(TURNS)} turns: {sent} prompt tokens sent of {whole} with the whole history ({sent / whole:.2f})")
    assert sent <= whole * 2 / 3


def test_history_that_the_hub_never_saw_is_not_dropped(ask, upstream):
    history = [
        {"role": role, "content": text}
        for turn in TURNS
        for role, text in zip(("user", "assistant"), turn, strict=True)
    ]
    ask(*history, "And now?", extra_headers={"X-MemoryHub-Session": "late", "X-MemoryHub-History": "replace"})
    assert upstream.prompt[:-1] == history


def test_a_caller_that_keeps_no_history_is_given_the_working_memory(ask, upstream, live_hub, live_key):
    headers = {"X-MemoryHub-Session": "light", "X-MemoryHub-History": "replace"}
    upstream.say("Try the oak.")
    ask("Name a tree.", extra_headers=headers)
    # An episode that is formed in the middle of the next call would be recalled beside its message.
    live_hub.settle(live_key)
    ask("Another?", extra_headers=headers)
    assert [message["content"] for message in upstream.prompt[-3:]] == ["Name a tree.", "Try the oak.", "Another?"]
