import gzip
import json

import pytest

from memories.errors import Invalid
from retrieval.evaluation.reading import read_conversations
from tests.data import DATA

SAMPLE = DATA / "conversations.jsonl"
TEXT = SAMPLE.read_text(encoding="utf-8")
ROWS = [json.loads(line) for line in TEXT.splitlines()]


@pytest.fixture
def read(tmp_path):
    def read(content):
        (path := tmp_path / "labelled").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_conversations(path)

    return read


FORMS = {
    "gzip": gzip.compress(TEXT.encode()),
    "windows": TEXT.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "list": json.dumps(ROWS, indent=2),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_way_of_saving_a_file_reads_the_same(read, form):
    conversations = read(FORMS[form])
    assert conversations == read_conversations(SAMPLE)
    assert [conversation.subject for conversation in conversations] == ["ada", "用户 7"]


FAULTS = {
    "file: it holds no question": "",
    "line 2: it is cut off": TEXT[:-30],
    "line 1: must be an object": '"ada"',
    "line 1: it is nested too deeply": "[" * 100_000,
    "gzip archive is damaged": FORMS["gzip"][:-20],
    "save the file as UTF-8": TEXT.encode("gb18030"),
    "line 1, sessions: Field required": '{"subject": "ada"}',
    "line 2, sessions.0.observed_at: must be an ISO 8601": TEXT.replace("2025-01-10T20:00:00+08:00", "10/01/2025"),
    "line 1, questions.0.gold: no message .* 'm9'": TEXT.replace('["m1"]', '["m9"]'),
    "line 1, sessions.0.messages: the id 'm1' is used twice": TEXT.replace('"id": "m2"', '"id": "m1"'),
    "line 3: the subject 'ada' appears twice": TEXT * 2,
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(read, message):
    with pytest.raises(Invalid, match=message):
        read(FAULTS[message])


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(Invalid, match="No such file"):
        read_conversations(tmp_path / "absent.jsonl")


def test_locomos_own_layout_is_read_with_its_irregular_labels(read):
    conversation = {
        "speaker_a": "Ann",
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [
            {"speaker": "Ann", "dia_id": "D1:1", "text": "Look!", "blip_caption": "a hive", "img_url": []},
            {"speaker": "Bo", "dia_id": "D1:2", "text": "So many bees."},
        ],
        "session_2_date_time": "9:00 am on 1 June, 2023",
    }
    qa = [
        {"question": "What did Ann show?", "answer": 1, "evidence": ["D1:01; D:1:2"], "category": 1},
        {"question": "What did Bo show?", "evidence": ["D1:1"], "category": 5},
        {"question": "Does Bo like tea?", "evidence": ["D7:7"], "category": 3},
    ]
    (found,) = read(json.dumps([{"sample_id": "conv-1", "conversation": conversation, "qa": qa}]))
    (session,) = found.observations
    assert session.observed_at.isoformat() == "2023-05-08T13:56:00+00:00"
    assert (session.messages[0].name, session.messages[0].content) == ("Ann", "Look! [photo: a hive]")
    assert ([question.gold for question in found.questions], found.skipped) == ([["D1:1", "D1:2"]], 2)
