import codecs
import io
import json
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.errors import Invalid
from memories.files import json_chunks
from memories.files.json_chunks import BrokenJson
from memories.files.json_reader import JsonReader

WORDS = st.sampled_from(["NaN", "-Infinity", "\\ud83d", "\\", '"', "1" * 30, "\ufeff", "🐝", "蜜", "\n", "퀴", " "])
TEXTS = st.lists(WORDS, max_size=4).map("".join)
SCALARS = st.none() | st.booleans() | st.integers(-(10**30), 10**30) | st.floats(-1e300, 1e300) | TEXTS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=12)


def lines(data, **options):
    found = JsonReader(io.BytesIO(data), **options).lines()
    return [(line, value.cause if isinstance(value, BrokenJson) else value) for line, value in found]


@settings(deadline=None, max_examples=150)
@given(
    values=st.lists(VALUES, max_size=3),
    escaped=st.booleans(),
    indent=st.sampled_from([None, 0, 2]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    block=st.integers(1, 50),
)
def test_any_json_reads_back_however_it_was_saved(values, escaped, indent, encoding, newline, block):
    text = "\n".join(json.dumps(value, ensure_ascii=escaped, indent=indent) for value in values)
    with patch.object(json_chunks, "BLOCK_BYTES", block):
        assert [value for _, value in lines(text.replace("\n", newline).encode(encoding))] == values


def test_nan_and_infinity_are_null():
    assert lines(b'[NaN, -Infinity, Infinity, "NaN"]') == [(1, [None, None, None, "NaN"])]


def test_files_that_were_joined_may_each_have_a_byte_order_mark():
    assert lines((codecs.BOM_UTF8 + b'{"a": 1}\n') * 2) == [(1, {"a": 1}), (2, {"a": 1})]


@pytest.mark.parametrize("half", [rb"\ud83d", rb"\uD83D\u0041", rb"\ude00", rb"\\\ud83d x", b"caf\xe9"])
def test_half_a_character_or_a_stray_byte_marks_its_own_string_and_no_other(half):
    found = lines(b'["%s", "\\ud83d\\udc1d"]' % half, errors="surrogateescape")
    assert found == [(1, ["\ud800", "🐝"])]


def test_a_stray_byte_is_refused_by_default():
    with pytest.raises(Invalid, match="some bytes are not UTF-8: save the file as UTF-8"):
        lines(b'"caf\xe9"')


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"[%s]" % (b"7" * 5000), "it holds a number with too many digits"),
        (b"[1e%s]" % (b"9" * 25), "it holds a number that is out of range"),
        (b"[" * 5000, "it is nested too deeply"),
        (b'{"a": [', "it is cut off"),
        (b'{"a": "Zorblax', "it is not valid JSON (invalid character inside string)"),
        ('{"蜜蜂蜜蜂蜜蜂蜜蜂蜜蜂蜜蜂": Zorblax}'.encode(), "it is not valid JSON (invalid char in json text)"),
        (b'["%s"]' % (b"x" * 3 * 2**20), "it holds a text that is over the limit of 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_without_being_quoted_and_costs_no_other(monkeypatch, line, cause):
    monkeypatch.setattr(json_chunks, "MAX_STRING_BYTES", 2**20)
    found = lines(b"[1]\n\n%s\n%s\n[5]\n[6]" % (line, line))
    assert found == [(1, [1]), (3, cause), (4, cause), (5, [5]), (6, [6])]


def test_a_last_line_that_is_cut_off_is_reported():
    assert lines(b'[1]\n{"a": "b') == [(1, [1]), (2, "it is cut off")]


def test_an_indented_document_fails_at_its_fault_and_its_lines_are_not_taken_for_records():
    with pytest.raises(BrokenJson, match="line 21: it is not valid JSON"):
        lines(json.dumps(list(range(30)), indent=2).replace("19", "?").encode())


def test_a_file_past_its_limit_is_refused():
    with pytest.raises(Invalid, match="it holds more than 1 MiB"):
        lines(b" " * 2**21, max_bytes=2**20)
