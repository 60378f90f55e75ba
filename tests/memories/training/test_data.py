"""The training data and the code that reads it. Nothing is trained."""

import json
import re
import tomllib
from collections import defaultdict
from random import Random

import pytest

from memories.extraction.local.encoding import ChatContext
from memories.extraction.local.labels import Act, Change, Mark
from memories.resolution.relations.relation import Label
from memories.training.augment import vary_messages
from memories.training.examples import DATA, in_share, parse_message, read_messages, read_pairs
from memories.vocabulary import About, FactType, Topic
from tests.data import DATA as TEST_DATA
from tests.support.live import ROOT

BRACKETS = {Mark.VALUE: ("{{", "}}"), Mark.MENTION: ("<<", ">>"), Mark.SPEAKER: ("@@", "@@")}
HEADER = re.compile(r"\[\[([a-z_ ]+)\|")
MARKUP = re.compile(rf"{HEADER.pattern}|\]\]|\{{\{{(?:[a-z_]+:)?|\}}\}}|<<|>>|@@")


def rows_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def brackets_of(message):
    """By offset in the plain text, the brackets that the labels stand for."""
    places = defaultdict(list)
    for one in message.spans:
        header = {one.type, one.topic, one.about, one.change} - {About.SELF, Change.HOLDS}
        places[one.span.start].append(" ".join(sorted(header)))
        places[one.span.end].append("]]")
    for mark, span in message.marks:
        for offset, bracket in zip((span.start, span.end), BRACKETS[mark], strict=True):
            places[offset].append(bracket)
    return {offset: sorted(brackets) for offset, brackets in places.items()}


def brackets_in(marked):
    places = defaultdict(list)
    for found in MARKUP.finditer(marked):
        header = found[1] and " ".join(sorted(set(found[1].split()) - {About.SELF, Change.HOLDS}))
        places[len(MARKUP.sub("", marked[: found.start()]))].append(header or found[0][:2])
    return {offset: sorted(brackets) for offset, brackets in places.items()}


@pytest.fixture(scope="module")
def messages():
    return [message for folder in sorted(DATA.glob("*messages")) for message in read_messages(folder)]


def test_marks_become_spans_of_the_plain_text():
    marked = "@@Bo@@: hm [[relationship home sibling changed|<<my sis>> moved to {{Turku}}]], [[profile hobby|i row]]"
    message = parse_message({"lang": "en", "text": marked})

    assert message.text == "Bo: hm my sis moved to Turku, i row"
    assert [(one.span.of(message.text), one.type, one.topic, one.about, one.change) for one in message.spans] == [
        ("my sis moved to Turku", "relationship", "home", "sibling", "changed"),
        ("i row", "profile", "hobby", "self", "holds"),
    ]
    marks = {mark: span.of(message.text) for mark, span in message.marks}
    assert marks == {Mark.SPEAKER: "Bo", Mark.MENTION: "my sis", Mark.VALUE: "Turku"}


def test_a_side_value_is_a_value_with_a_topic_of_its_own():
    message = parse_message({"lang": "en", "text": "[[profile occupation|im a {{cook}} at {{employer:Oda}}]]"})
    assert [span.of(message.text) for _, span in message.marks] == ["cook", "Oda"]
    assert [(topic, span.of(message.text)) for topic, span in message.side_values] == [("employer", "Oda")]


@pytest.mark.parametrize(
    ("row", "context"),
    [
        ({"doc": True}, ChatContext(document=True)),
        ({"before": ["a: Where?"]}, ChatContext(prompt="Where?")),
        ({"before": ["u: one", "a: Yes?", "u: two"]}, ChatContext(opener="one", previous="two")),
    ],
)
def test_earlier_turns_become_the_context(row, context):
    assert parse_message({"lang": "en", "text": "here"} | row).context == context


@pytest.mark.parametrize(
    "row", [{"text": "[[hobby hobby|i row]]"}, {"text": "[[profile boats|i row]]"}, {"text": "hi", "act": "greet"}]
)
def test_an_unknown_label_is_refused(row):
    with pytest.raises(ValueError, match="is not a valid"):
        parse_message({"lang": "en"} | row)


def test_the_labels_of_every_message_give_its_markup_back():
    for path in sorted(DATA.glob("*messages/*.jsonl")):
        for row in rows_of(path):
            assert set(row) <= {"lang", "text", "before", "act", "topic", "doc"}, (path.name, row)
            assert all(turn.startswith(("u: ", "a: ")) for turn in row.get("before", ())), (path.name, row)
            assert brackets_of(parse_message(row)) == brackets_in(row["text"]), (path.name, row)


def test_spans_are_neither_empty_nor_overlapping(messages):
    for message in messages:
        end = 0
        for one in message.spans:
            assert end <= one.span.start and one.span.of(message.text).strip(), message
            end = one.span.end
        assert message.text.strip() and all(span.start < span.end for _, span in message.marks), message


def test_every_label_has_examples(messages):
    spans = [one for message in messages for one in message.spans]
    for name, labels in {"type": FactType, "topic": Topic, "about": About, "change": Change}.items():
        assert {getattr(one, name) for one in spans} == set(labels)
    assert {message.act for message in messages} == set(Act)
    assert {pair.label for pair in read_pairs()} == set(Label)


@pytest.mark.parametrize("folder", ["pairs", "hard_pairs", "everyday_pairs", "calibration"])
def test_every_pair_has_two_texts_and_one_label(folder):
    labels = defaultdict(set)
    for pair in read_pairs(DATA / folder):
        assert pair.facts.earlier.strip() and pair.facts.later.strip()
        labels[pair.facts].add(pair.label)
    assert labels
    assert [facts for facts, given in labels.items() if Label.BOTH in given and len(given) > 1] == []


def test_a_variant_keeps_its_labels_on_the_same_words(messages):
    def labelled_words(message):
        spans = [one.span for one in message.spans] + [span for _, span in message.marks]
        return {"".join(filter(str.isalnum, span.of(message.text).upper().casefold())) for span in spans}

    variants = vary_messages(messages, Random(1))
    assert variants == vary_messages(messages, Random(1)) != messages
    for message, variant in zip(messages, variants, strict=True):
        assert labelled_words(message) <= labelled_words(variant), variant


def test_each_share_of_the_data_holds_the_smaller_ones(messages):
    quarter, half, whole = ({one.text for one in messages if in_share(one.text, share)} for share in (0.25, 0.5, 1))
    assert quarter < half < whole == {one.text for one in messages}
    assert len(half) / len(whole) == pytest.approx(0.5, abs=0.05)


def test_no_long_held_out_message_is_trained_on(messages):
    """Two writers may well hit on the same few words."""
    rows = rows_of(TEST_DATA / "chats_held_out.jsonl")
    held_out = {chat[-1]["content"] for row in rows for chat in row["chats"]}
    pairs = [pair for folder in DATA.glob("*pairs") for pair in read_pairs(folder)]
    trained = {one.text for one in messages}.union(*((pair.facts.earlier, pair.facts.later) for pair in pairs))
    assert {text for text in held_out & trained if len(text.encode()) > 50} == set()


def test_the_wheel_leaves_training_out_and_nothing_in_it_needs_training():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert DATA.parent in [ROOT / path for path in wheel["exclude"]]

    sources = [path for package in wheel["only-include"] for path in (ROOT / package).rglob("*.py")]
    importing = re.compile(r"^\s*(?:from|import) memories\.training\b", re.MULTILINE)
    assert {path.parent for path in sources if importing.search(path.read_text())} == {DATA.parent}
