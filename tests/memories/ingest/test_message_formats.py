import typing

import pytest
from openai.types.beta.beta_response_input_item_param import BetaResponseInputItemParam
from openai.types.responses.response_input_item_param import ResponseInputItemParam

from memories.errors import Invalid
from memories.ingest.schemas import MessageInput, ObservationInput
from memories.inputs import MAX_PARTS, parse

HELLO = {"role": "user", "content": "Hello there"}
PICTURE = {"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}}


def read(*messages):
    given = parse(ObservationInput, {"subject": "ada", "messages": list(messages)})
    return [(message.role, message.text) for message in given.messages]


def blocks(role, *content):
    return {"role": role, "content": list(content)}


def result(content, **fields):
    return {"type": "tool_result", "tool_use_id": "t1", "content": content, **fields}


def between_agents(*content):
    return {"type": "agent_message", "author": "/root", "recipient": "/root/scout", "content": list(content)}


CASES = [
    ({"role": "system", "content": "Be brief.", "clear_at": "next_user_message"}, [("system", "Be brief.")]),
    (blocks("system", {"type": "text", "text": "Be brief."}) | {"output_config": {}}, [("system", "Be brief.")]),
    ({"role": "system", "output_config": {"effort": "low"}, "clear_at": None}, []),
    (
        between_agents({"type": "input_text", "text": "Go."}, {"type": "encrypted_content", "encrypted_content": "x"}),
        [("assistant", "Go.")],
    ),
    (
        between_agents({"type": "reasoning_text", "text": "Hm."}, {"type": "text", "text": "Go."}),
        [("assistant", "Go.")],
    ),
    ({"type": "agent_message", "id": "item_1", "text": "Done."}, [("assistant", "Done.")]),
    (blocks("user", {"type": "input_text", "text": "Hi"}) | {"agent": {"agent_name": "/root"}}, [("user", "Hi")]),
    ({"id": "msg_1", "agent": None}, []),
    (blocks("user", {"type": "input_text", "text": "Hi"}, {"type": "input_image"}), [("user", "Hi")]),
    ({"role": "assistant", "content": "Hm.", "phase": "commentary"}, [("assistant", "Hm.")]),
    (blocks("assistant", {"type": "refusal", "refusal": "No."}) | {"type": "message"}, [("assistant", "No.")]),
    ({"type": "custom_tool_call", "name": "sql", "input": "SELECT 1"}, [("assistant", "sql(SELECT 1)")]),
    ({"type": "web_search_call", "action": {"query": "蜂"}}, [("assistant", 'web_search({"query": "蜂"})')]),
    ({"type": "function_call_output", "output": [{"type": "input_text", "text": "Dry"}]}, [("tool", "Dry")]),
    ({"type": "shell_call_output", "output": [{"stdout": "ok", "stderr": "slow"}]}, [("tool", "ok\nslow")]),
    ({"type": "computer_call_output", "output": {"type": "computer_screenshot"}}, [("tool", "")]),
    ({"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "Hm."}]}, []),
    ({"type": "not_invented_yet", "id": "x1"}, []),
    ({"id": "msg_1"}, []),
    ({"role": "assistant", "tool_calls": [{"custom": {"name": "sql", "input": "1"}}]}, [("assistant", "sql(1)")]),
    ({"role": "assistant", "audio": {"data": "UklGRg==", "transcript": "Hello."}}, [("assistant", "Hello.")]),
    (
        blocks("assistant", {"type": "redacted_thinking", "data": "x"}, {"type": "text", "text": "Hi"}),
        [("assistant", "Hi")],
    ),
    (blocks("user", result("Dry"), result([PICTURE])), [("tool", "Dry"), ("tool", "")]),
    (blocks("user", result("No city", is_error=True)), [("tool", "Error: No city")]),
    (
        blocks(
            "assistant",
            {"type": "server_tool_use", "name": "web_search", "input": {"query": "bees"}},
            {"type": "web_search_tool_result", "content": [{"title": "Bees", "encrypted_content": "x"}]},
            {"type": "text", "text": "They like clover."},
        ),
        [("assistant", 'web_search({"query": "bees"})'), ("tool", "Bees"), ("assistant", "They like clover.")],
    ),
]


@pytest.mark.parametrize(("given", "stored"), CASES, ids=range(len(CASES)))
def test_each_form_gives_its_words_under_the_right_role(given, stored):
    assert read(HELLO, given)[1:] == stored


@pytest.mark.parametrize("union", [ResponseInputItemParam, BetaResponseInputItemParam], ids=["stable", "beta"])
def test_every_type_of_item_in_openais_client_is_taken(union):
    hints = [typing.get_type_hints(shape) for shape in typing.get_args(union)]
    assert len(hints) > 20
    for fields in hints:
        kind = typing.get_args(fields["type"])[0]
        item = dict.fromkeys(fields, "x") | {"type": kind if isinstance(kind, str) else typing.get_args(kind)[0]}
        assert read(HELLO, item | ({"role": "user"} if "role" in fields else {}))


def test_a_tools_result_is_never_the_text_of_the_users_message():
    assert MessageInput.model_validate(blocks("user", result("I live in Oslo."))).text == ""


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([{"type": "reasoning"}], "every content is empty"),
        ([{"type": "reasoning"}, {"type": "human", "content": "Hi"}], r"messages\.1\.role: Field required"),
        ([HELLO | {"type": 7}], r"messages\.0\.type"),
        ([HELLO | {"speaker": "Bo"}], r"messages\.0\.speaker"),
        ([{"type": "function_call_output", "output": "\0"}], "NUL"),
        ([{"type": "function_call", "arguments": nested(5000)}], "nested too deeply"),
        ([HELLO, blocks("user", *[result("Dry")] * MAX_PARTS)], "at most 1000 messages and tool results"),
        ([HELLO | {"clear_at": "never"}], r"messages\.0\.clear_at"),
        ([HELLO | {"agent": "Bo"}], r"messages\.0\.agent"),
        ([HELLO, {"type": "agent_message", "message": "Hi"}], r"messages\.1\.role: Field required"),
    ],
    ids=range(10),
)
def test_what_cannot_be_read_is_refused_by_its_place(messages, cause):
    with pytest.raises(Invalid, match=cause):
        read(*messages)


def test_what_one_agent_tells_another_is_kept_and_gives_no_fact(hub):
    setting = {"role": "system", "output_config": {"effort": "low"}}
    hub.observe(messages=[setting, between_agents({"type": "input_text", "text": "I live in Oslo."})])
    assert [(one["kind"], one["role"], one["text"]) for one in hub.memories()] == [
        ("episodic", "assistant", "I live in Oslo.")
    ]
