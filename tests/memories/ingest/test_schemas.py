import base64
import random
import textwrap
import tracemalloc

import pytest
from pydantic import ValidationError

from memories.ingest.batch import BatchInput
from memories.ingest.masking import parts_of
from memories.ingest.schemas import MessageInput, ObservationInput
from tests.support.traces import places_holding

ENCODED = base64.b64encode(random.Random(0).randbytes(30_001)).decode()
MANY = 100_000


def text_of(content, role="assistant"):
    return MessageInput.model_validate({"role": role, "content": content}).text


@pytest.mark.parametrize(
    "content",
    [
        "<think>They sound tired.</think>Try a nap.",
        "They sound tired.\n</think>\n\nTry a nap.",
        "  <THINKING>\nThey sound tired.\n</THINKING>\nTry a nap.",
        "<think>Hm.</think><think>They sound tired.</think> Try a nap.",
        "Try a nap.\n<reasoning>They sound tired.</reasoning>",
        "Try a nap.\n<think>They sound tired, and",
        "[THINK]They sound tired.[/THINK]Try a nap.",
        "<think>I must end with `</think>`. They sound tired.</think>Try a nap.",
        "<think>A stray ``` mark. They sound tired.</think>Try a nap.",
        [{"type": "reasoning", "text": "They sound tired."}, {"type": "text", "text": "Try a nap."}],
        [{"type": "text", "text": "<think>They sound"}, {"type": "text", "text": "tired.</think>Try a nap."}],
    ],
)
def test_only_an_assistants_answer_is_kept(content):
    assert text_of(content) == "Try a nap."


@pytest.mark.parametrize(
    ("role", "content"),
    [
        ("user", "Why does my model print </think> first?"),
        ("assistant", "Split the reply at `</think>`, or strip `<think>…</think>`."),
        ("assistant", "Such models open with a <think> tag."),
        ("assistant", 'Use this:\n```\nreply.split("</think>")\n```'),
    ],
)
def test_talk_about_reasoning_tags_is_kept(role, content):
    assert text_of(content, role) == content


@pytest.mark.parametrize(
    ("sentence", "data"),
    [
        ("My shed: ![shed]({}) Is it damp?", f"data:image/png;base64,{ENCODED}"),
        ("Hear {}\nWhat bird is it?", "data:audio/ogg;codecs=opus;base64,T2dnUw=="),
        ("看看{}是什么", ENCODED),
        ("{}\nWhat is this?", ENCODED[:4000]),
        ('{{"file": "{}"}}', ENCODED.replace("/", "\\/")),
        ("body={} ends", ENCODED.replace("/", "_").replace("+", "-")),
        ("Attached:\n{}\nThanks for looking.", "\r\n".join(textwrap.wrap(ENCODED, 76))),
        ("Attached: {}\n\nThanks.", "data:image/png;base64," + "\n".join(textwrap.wrap(ENCODED, 64))),
    ],
    ids=range(8),
)
def test_encoded_data_is_left_out_and_the_words_are_kept(sentence, data):
    assert text_of(sentence.format(data), "user") == sentence.format("[encoded data]")


@pytest.mark.parametrize(
    "text",
    ["GATTACA" * 100, "9fceb02d" * 60, "/srv/Photos2024/summer-in-the-alps" * 12, "-" * 400, ENCODED[:100]],
    ids=range(5),
)
def test_other_long_runs_are_kept(text):
    assert text_of(text, "user") == text


def test_reasoning_and_encoded_data_reach_no_table_in_any_form(hub):
    said = f"The shed door is data:image/png;base64,{ENCODED} and it sticks."
    call = {"function": {"name": "upload", "arguments": f'{{"file": "{ENCODED}"}}'}}
    thought = {"role": "assistant", "content": "<think>Zorblax</think>", "tool_calls": [call]}
    for body in (
        {"messages": [{"role": "user", "content": said}, thought]},
        {"messages": [{"role": "assistant", "content": "<think>Zorblax, and"}]},
        {"text": said},
        {"event": {"note": said}},
        {"facts": [{"text": said}]},
    ):
        assert hub.observe(**body)["status"] == "done"

    assert places_holding("Zorblax") | places_holding(ENCODED[2000:2012]) == set()
    assert sum("and it sticks" in memory["text"] for memory in hub.memories()) >= 4


def message(**fields):
    return {"role": "user", "content": "Hello there", **fields}


OVERSIZED = {
    "content": {"messages": [message(content=[{}] * MANY)]},
    "valid content": {"messages": [message(content=[{"type": "text"}] * MANY)]},
    "content of many messages": {"messages": [message(content=[{}] * 1000)] * 100},
    "valid calls of many messages": {"messages": [message(tool_calls=[{}] * 1000)] * 100},
    "tool calls": {"messages": [message(tool_calls=[{}] * MANY)]},
    "messages": {"messages": [{}] * MANY},
    "facts": {"facts": [{}] * MANY},
    "event": {"event": {str(number): [] for number in range(MANY)}},
}


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("body", OVERSIZED.values(), ids=OVERSIZED)
def test_too_many_items_are_refused_before_any_is_validated(body):
    def refuse():
        with pytest.raises(ValidationError) as refusal:
            ObservationInput.model_validate({"subject": "ada", **body})
        assert refusal.value.error_count() == 1
        assert "at most" in refusal.value.errors()[0]["msg"]

    assert peak_bytes(refuse) < 200_000


@pytest.mark.parametrize(
    "body",
    [
        {"messages": [message(tool_calls=[{}] * 1000)]},
        {"messages": [message(content=[{"type": "image"}] * 1000)]},
        {"messages": [message()] * 1000},
        {"facts": [{"text": "a"}] * 1000},
    ],
    ids=["calls", "parts", "messages", "facts"],
)
def test_a_batchs_items_are_counted_together_before_any_is_validated(body):
    def refuse():
        with pytest.raises(ValidationError) as refusal:
            BatchInput.model_validate({"observations": [{"subject": "ada", **body}] * 51})
        assert "at most 50000 messages" in refusal.value.errors()[0]["msg"]

    assert peak_bytes(refuse) < 200_000


@pytest.mark.parametrize(
    ("key", "text", "stored"),
    [
        ("wifi_password", "Tr0ub4dor3", "[secret]"),
        ("dbPassword", "hunter", "[secret]"),
        ("api_key", "9f8e7d6c5b4a3921", "[secret]"),
        ("wifi_password", "It is on the fridge", "It is on the fridge"),
        ("favourite_cookie", "Oatmeal raisin", "Oatmeal raisin"),
        ("locker", "Tr0ub4dor3", "Tr0ub4dor3"),
    ],
)
def test_a_facts_key_can_call_its_text_a_secret(key, text, stored):
    given = ObservationInput.model_validate({"subject": "ada", "facts": [{"key": key, "text": text}]})
    assert [part.text for part in parts_of(given)] == [stored]


@pytest.mark.parametrize("field", ["annotations", "audio", "parsed", "reasoning", "reasoning_content", "tool_call_id"])
def test_a_field_that_is_not_kept_is_not_copied(field):
    body = message(**{field: [{}] * MANY})

    assert peak_bytes(lambda: MessageInput.model_validate(body)) < 200_000
