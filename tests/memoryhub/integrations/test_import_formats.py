import codecs
import io
import json
import zipfile
from datetime import UTC, datetime

import pytest

from memories.errors import Invalid
from memories.files import json_chunks, json_reader
from memories.inputs import MAX_BODY_BYTES
from memoryhub.integrations.imports import entries, zips
from memoryhub.integrations.imports.entries import ImportEntry, Problem
from memoryhub.integrations.imports.formats import read_record, recognise
from memoryhub.integrations.imports.source import ImportFile
from memoryhub.integrations.times import read_time
from tests.memoryhub.integrations.exports import MARCH, chat, chatgpt, claude, document, jsonl, mem0, node, zipped

LINES = ("I keep bees.", "How many hives?", "我有三个蜂箱。")
HALF_PAST_NINE = datetime(2024, 3, 1, 9, 30, tzinfo=UTC)
FILES = {
    "chatgpt": document([chatgpt(*LINES)]),
    "claude": document({"conversations": [claude(*LINES)]}),
    "chat": jsonl(chat(*LINES[:2], timestamp=MARCH), chat(LINES[2], timestamp=MARCH)),
    "mem0": document({"count": 3, "results": [mem0(line, id=f"m-{n}") for n, line in enumerate(LINES)]}),
}
SAVED = {
    "with a BOM": lambda data: codecs.BOM_UTF8 + data,
    "with CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "with blank lines": lambda data: b"\n \n" + data.replace(b"\n", b"\n\n"),
    "as UTF-16": lambda data: data.decode().encode("utf-16"),
    "with no last newline": bytes.strip,
    "in a zip": lambda data: zipped({"export/history.json": data, "__MACOSX/._history.json": b"\0\5", "a.png": b"x"}),
}


def read(data, subject="ada"):
    source = ImportFile(io.BytesIO(data))
    recognise(source, subject)
    return [item for record in source.records() for item in read_record(record, subject)]


def texts(items):
    given = (item.given for item in items if isinstance(item, ImportEntry))
    return [(observation.messages or observation.facts)[0].text for observation in given]


def problems(items):
    return [f"{item.position}: {item.cause}" for item in items if isinstance(item, Problem)]


@pytest.mark.parametrize("format", FILES)
def test_a_format_is_known_by_its_shape_and_keeps_its_texts_and_times(format):
    items = read(FILES[format])
    assert recognise(ImportFile(io.BytesIO(FILES[format])), "ada") == format
    assert texts(items) == list(LINES)
    assert items[0].given.observed_at == HALF_PAST_NINE


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("format", FILES)
def test_a_file_reads_the_same_however_it_was_saved(format, how):
    saved, plain = read(SAVED[how](FILES[format])), read(FILES[format])
    assert [(entry.key, entry.given) for entry in saved] == [(entry.key, entry.given) for entry in plain]


@pytest.mark.parametrize("format", FILES)
def test_a_record_may_end_anywhere_in_a_chunk(format, monkeypatch):
    whole = read(FILES[format])
    for size in range(1, 40):
        monkeypatch.setattr(json_chunks, "BLOCK_BYTES", size)
        assert read(FILES[format]) == whole


@pytest.mark.parametrize(
    "data",
    [
        document(chatgpt(*LINES)),
        jsonl(claude(*LINES)),
        document([chat(*LINES)]),
        document(chat(*LINES)["messages"]),
        jsonl(*chat(*LINES)["messages"]),
        jsonl(chat(*LINES[:2])["messages"], chat(LINES[2])["messages"]),
        jsonl({"results": [mem0(LINES[0])]}, {"next": None, "results": [mem0(line) for line in LINES[1:]]}),
        zipped({f"conversations-00{n}.json": document([chatgpt(line, id=line)]) for n, line in enumerate(LINES)}),
        zipped({"conversations.json": FILES["chatgpt"], "user.json": b"{}"}),
    ],
)
def test_records_are_found_in_any_usual_layout(data):
    items = read(data)
    assert (texts(items), problems(items)) == (list(LINES), [])


@pytest.mark.parametrize("spelt", [str.lower, str.upper, str.title])
def test_chatgpt_roles_are_read_whatever_their_case(spelt):
    said = {"system": "Be brief.", "user": "Any walks?", "tool": "A page", "assistant": "The hills【4†source】."}
    nodes = [node(f"m{n}", f"m{n - 1}", spelt(role), said[role], MARCH + n) for n, role in enumerate(said)]

    items = read(document([{"mapping": {each["id"]: each for each in nodes}, "current_node": "m3"}]))

    assert (texts(items), problems(items)) == (["Any walks?", "The hills."], [])
    assert [item.given.messages[0].role for item in items] == ["user", "assistant"]


def test_only_the_kept_chatgpt_branch_is_read_and_only_what_was_shown():
    conversation = chatgpt("Where should I walk?", "Try the coast.")
    added = [
        node("search", "m1", "assistant", "search('walks')", MARCH + 70, recipient="browser"),
        node("page", "search", "tool", "A page of walks", MARCH + 71),
        node("hidden", "page", "user", "Context", None, metadata={"is_visually_hidden_from_conversation": True}),
        node(
            "again", "hidden", "assistant", "Try the hills【4†source】.\ue200cite\ue202turn0search1\ue201", MARCH + 72
        ),
        node("photo", "again", "user", "", MARCH + 80),
    ]
    added[-1]["message"]["content"] = {"content_type": "multimodal_text", "parts": [{"asset_pointer": "x"}, "These?"]}
    conversation["mapping"] |= {each["id"]: each for each in added}

    assert texts(read(document([conversation]))) == ["Where should I walk?", "Try the coast."]
    for current in ("photo", None):
        kept = texts(read(document([conversation | {"current_node": current}])))
        assert kept == ["Where should I walk?", "Try the hills.", "These?"]


def test_only_the_kept_claude_branch_is_read():
    conversation = claude("Name a tree.", "Oak.", "Another?", "Elm.")
    first, _, _, retried = conversation["chat_messages"]
    retried["parent_message_uuid"] = first["uuid"]
    retried["content"].insert(0, {"type": "thinking", "thinking": "They did not like the oak."})
    assert texts(read(document([conversation]))) == ["Name a tree.", "Elm."]


def test_null_fields_cost_nothing_and_untimed_messages_keep_their_order():
    conversation = chatgpt(*LINES) | {"title": None, "conversation_id": None}
    for name in ("m2", "m3"):
        conversation["mapping"][name]["message"] |= {"create_time": None, "metadata": None, "recipient": None}
    items = read(document([conversation]))
    moments = [entry.given.observed_at for entry in items]
    assert texts(items) == list(LINES)
    assert moments == sorted(set(moments))
    assert {moment.replace(microsecond=0) for moment in moments} == {HALF_PAST_NINE}


def test_a_mem0_memory_keeps_its_owner_scope_and_labels():
    record = mem0("Likes tea", agent_id="cook", run_id=None, metadata={"by": "app"}, categories=["food"])
    (entry,) = read(document([record]), subject=None)
    assert (entry.given.subject, entry.given.scope) == ("ada", {"agent": "cook"})
    assert entry.given.metadata == {"by": "app", "categories": ["food"]}


def test_a_mem0_memory_holds_through_the_day_on_which_it_expires():
    (entry,) = read(document([mem0("Is in Rome", expiration_date="2024-03-01")]))
    assert entry.given.facts[0].valid_until == datetime(2024, 3, 1, 23, 59, 59, 999_999, tzinfo=UTC)


@pytest.mark.parametrize("save", [document, lambda rows: jsonl(*rows)], ids=["array", "lines"])
def test_each_row_of_a_table_of_messages_keeps_its_own_subject_and_session(save):
    rows = [
        {"user_id": "ada", "session_id": "s1", "role": "user", "content": "I keep bees."},
        {"user_id": "lee", "session_id": "s2", "role": "user", "content": "I keep goats."},
    ]
    places = [(entry.given.subject, entry.given.session) for entry in read(save(rows), subject=None)]
    assert places == [("ada", "s1"), ("lee", "s2")]
    assert [entry.given.session for entry in read(save(rows))] == ["s1", "s2"]


@pytest.mark.parametrize("record", [{"memory": "Likes tea"}, chat("I like tea.")])
def test_fields_may_be_spelled_as_in_javascript(record):
    (entry,) = read(jsonl(record | {"userId": "lee", "createdAt": "2024-03-01T09:30:00.000Z"}), subject=None)
    assert (entry.given.subject, entry.given.observed_at) == ("lee", HALF_PAST_NINE)


def test_a_dump_that_went_through_pandas_reads_the_same():
    missing = float("nan")
    saved = mem0("Likes tea", user_id=42.0, agent_id=missing, updated_at=missing, metadata=missing)
    (entry,), (plain,) = (read(document([record]), None) for record in (saved, mem0("Likes tea", user_id="42")))
    assert (entry.key, entry.given) == (plain.key, plain.given)


@pytest.mark.parametrize("user", [4.5, 2.0**60, True, ["ada"]])
def test_an_id_is_never_guessed(user):
    items = read(document([mem0("Likes tea", user_id=user), mem0("Likes jam")]), subject=None)
    assert problems(items) == ["record 1: user_id: must be text or a whole number"]


def test_a_message_with_its_text_in_another_field_is_reported():
    items = read(
        jsonl(
            {"messages": [{"role": "user", "text": "I keep bees."}, {"role": "user", "content": None}]}, chat("Last.")
        )
    )
    assert [found.partition(", and")[0] for found in problems(items)] == ["line 1, message 1: content: is missing"]


def test_a_chatgpt_conversation_that_was_not_to_be_remembered_is_left_out_and_reported():
    marks = {"Kept.": False, "Private.": True, "Also kept.": None}
    items = read(document([chatgpt(line, id=line) | {"is_do_not_remember": mark} for line, mark in marks.items()]))
    assert texts(items) == ["Kept.", "Also kept."]
    assert problems(items) == [
        "record 2: is_do_not_remember: the person asked that this conversation not be remembered"
    ]


def test_bad_records_are_reported_by_position_and_the_rest_are_read():
    bad_message = chat("Fine.", "Also fine.", timestamp=MARCH)
    bad_message["messages"][1]["timestamp"] = "03/04/2024"
    lines = [
        b'{"messages": [\n',
        jsonl(chat("First."), 7, bad_message, {"messages": "none"}),
        b'{"messages": [{"role": "user", "content": "caf\xe9"}, {"role": "user", "content": "half \\ud83d"}]}\n',
        b"[" * 5000 + b"\n",
        jsonl(chat("Last.")),
    ]
    items = read(b"".join(lines))
    assert texts(items) == ["First.", "Fine.", "Last."]
    expected = [
        "line 1: it is cut off",
        "line 3: it is not a ChatGPT",
        "line 4, message 2: timestamp: is incomplete, or could be read day first or month first",
        "line 5: messages: must be a list",
        "line 6, message 1: content",
        "line 6, message 2: content",
        "line 7: it is nested too deeply",
    ]
    assert [found[: len(start)] for found, start in zip(problems(items), expected, strict=True)] == expected
    assert problems(items)[4].endswith("half a character, or bytes that are not UTF-8")


def test_a_loop_of_parents_is_reported():
    looped = chatgpt(*LINES)
    looped["mapping"]["m1"]["parent"] = "m3"
    assert problems(read(document([looped, chatgpt("Last.")]))) == ["record 1: mapping: its parents form a loop"]


def test_a_message_too_long_for_one_observation_is_split_and_loses_nothing():
    text = "蜜蜂采蜜。" * 250_000
    parts = texts(read(jsonl(chat(text))))
    assert "".join(parts) == text
    assert max(len(part.encode()) for part in parts) <= MAX_BODY_BYTES


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "holds no messages"),
        (b"[]", "holds no messages"),
        (b"name,age\nAda,36\n", "not a JSON file"),
        (b"{'messages': []}", "line 1: it is not valid JSON"),
        (document([{"name": "Ada"}]), "not of a kind that can be imported"),
        (b'{"a": 1}\n' + b" " * 2**22 + b"{}\n" + FILES["chat"], "not of a kind that can be imported"),
        (json.dumps([chatgpt(*LINES)]).encode()[:200], "line 1: it is cut off"),
        (zipped({"photo.png": b"x"}), "holds no conversations.json"),
        (zipped({"conversations.json": FILES["chatgpt"]})[:-30], "the zip is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_which_nothing_can_be_read_is_refused_with_the_cause(data, cause):
    with pytest.raises(Invalid, match=cause):
        read(data)


def test_an_export_that_names_nobody_needs_a_subject():
    with pytest.raises(Invalid, match="subject: This file does not say whose it is"):
        read(FILES["chatgpt"], subject=None)
    with pytest.raises(Invalid, match="does not say whose it is"):
        read(document([chatgpt("Private.") | {"is_do_not_remember": True}, *[chatgpt("Kept.")] * 150]), subject=None)


def test_a_zip_that_unpacks_past_the_limit_is_refused_unopened(settings, monkeypatch):
    settings.IMPORT_MAX_BYTES = 1_000_000
    data = zipped({"conversations-000.json": b" " * 600_000, "conversations-001.json": b" " * 600_000})
    monkeypatch.delattr("zipfile.ZipFile.open")
    with pytest.raises(Invalid, match="has 1,200,000 bytes unpacked, over the limit of 1,000,000"):
        read(data)


def test_a_zip_that_understates_its_size_is_refused():
    data = bytearray(zipped({"conversations.json": b"[" + b" " * 600_000}))
    size = data.rindex(b"PK\1\2") + 24
    data[size : size + 4] = (1000).to_bytes(4, "little")
    with pytest.raises(Invalid, match="the zip is damaged"):
        read(bytes(data))


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_whose_unpacking_has_no_bound_is_refused_unopened(method, monkeypatch):
    data = zipped({"conversations.json": FILES["chatgpt"]}, method)
    monkeypatch.delattr("zipfile.ZipFile.open")
    with pytest.raises(Invalid, match="a method other than Deflate"):
        read(data)


def test_a_zip_bomb_within_the_size_limit_is_refused_unopened(monkeypatch):
    data = zipped({"conversations.json": b" " * 2**24})
    monkeypatch.delattr("zipfile.ZipFile.open")
    with pytest.raises(Invalid, match="more than 200 times its size"):
        read(data)


def test_a_zip_that_lists_too_many_files_is_refused(monkeypatch):
    monkeypatch.setattr(zips, "MAX_DIRECTORY_BYTES", 100_000)
    with pytest.raises(Invalid, match="lists too many files"):
        read(zipped({f"{number}.png": b"" for number in range(3000)}))


@pytest.mark.parametrize(("save", "place"), [(document, "record 2"), (lambda rows: jsonl(*rows), "line 2")])
@pytest.mark.parametrize("large", [chat("x" * 2**21), {"messages": [{}] * 10_000}], ids=["text", "values"])
def test_a_record_that_would_take_too_much_memory_is_skipped(monkeypatch, save, place, large):
    monkeypatch.setattr(json_reader, "MAX_RECORD_MEMORY", 2**20)
    items = read(save([chat("First."), large, chat("Last.")]))
    assert texts(items) == ["First.", "Last."]
    assert problems(items) == [f"{place}: it would take more than 1 MiB of memory to read: split it"]


@pytest.mark.parametrize("export", [chatgpt, claude, chat])
def test_a_conversation_of_too_many_messages_is_one_problem(monkeypatch, export):
    monkeypatch.setattr(entries, "MAX_MESSAGES", 2)
    items = read(document([export(*LINES), export("Last.")]))
    assert texts(items) == ["Last."]
    assert [found.rpartition(": a ")[2] for found in problems(items)] == [
        "conversation may have 2 messages: split it into several"
    ]


@pytest.mark.parametrize(
    "written",
    [
        MARCH,
        MARCH * 1000,
        MARCH * 10**6,
        float(MARCH),
        f"{MARCH}.0",
        "2024-03-01T09:30:00Z",
        "2024-03-01T09:30:00.000000000Z",
        "2024-03-01T04:30:00,0-05:00",
        "20240301T093000Z",
        "2024-03-01 15:00:00+0530",
        "2024-03-01 09:30:00+00",
        "2024-03-01 17:30:00+08:00",
        " 2024-03-01 09:30 UTC",
        "2024/03/01 09:30",
        "2024年3月1日 09:30",
        "Fri, 01 Mar 2024 09:30:00 GMT",
        "March 1, 2024 5:30 PM GMT+8",
    ],
)
def test_a_time_is_read_however_it_is_written(written):
    assert read_time(written) == HALF_PAST_NINE


@pytest.mark.parametrize(
    "written",
    ["01/03/2024", "01/03/24", "March 2024", "1 March", "09:30", "2024-03-01 09:30 CST", "soon", 45352, True, []],
)
def test_a_time_is_never_guessed(written):
    with pytest.raises(ValueError, match=r"time|incomplete"):
        read_time(written)
