"""From given scores to spans, and from spans to statements. No model runs."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.extraction.findings import Statement, Turn
from memories.extraction.local import extractor
from memories.extraction.local.decoding import decode
from memories.extraction.local.encoding import ChatContext
from memories.extraction.local.labels import HEADS, OUTPUT_WIDTH, Act, Change, Mark, Tag
from memories.extraction.local.statements import FACT_FROM, question_in, statements_in
from memories.text.spans import Span
from memories.vocabulary import About, Cue, FactType, Role, Topic

SURE = 12.0
# At most four letters a token, so that longer words have several.
TOKEN = re.compile(r"[A-Za-z0-9]{1,4}|\S")


class Scores:
    """A model's output for a text. Until something is marked, it is sure that the text states nothing."""

    def __init__(self, text, act=Act.PLAIN):
        self.text = text
        self.offsets = [Span(*found.span()) for found in TOKEN.finditer(text)]
        self.logits = np.zeros((len(self.offsets), OUTPUT_WIDTH), dtype=np.float32)
        self._choose(slice(None), tag=Tag.OUTSIDE, mark=Mark.NONE, act=act, states_fact=0, type=FactType.PROFILE)

    def span(self, words, **labels):
        first, *rest = self._rows(words)
        self._choose([first], tag=Tag.BEGIN, **labels)
        self._choose(rest, tag=Tag.INSIDE, **labels)
        self._choose(slice(None), states_fact=1)
        return self

    def mark(self, words, mark):
        self._choose(self._rows(words), mark=mark)
        return self

    def chances(self, words, head, chances):
        self.logits[self._rows(words), HEADS[head]] = np.log(np.array(chances) + 1e-6)
        return self

    def decode(self):
        return decode(self.text, self.offsets, self.logits)

    def texts(self):
        return [found.span.of(self.text) for found in self.decode().spans]

    def statements(self, **context):
        return list(statements_in(0, self.text, self.decode(), ChatContext(**context)))

    def _rows(self, words):
        start = self.text.index(words)
        return [row for row, token in enumerate(self.offsets) if token.overlaps(Span(start, start + len(words)))]

    def _choose(self, rows, **labels):
        for head, label in labels.items():
            place = label if isinstance(label, int) else list(type(label)).index(label)
            self.logits[rows, HEADS[head]] = 0
            self.logits[rows, HEADS[head].start + place] = SURE


@pytest.mark.parametrize(
    ("text", "marked", "spans"),
    [
        ("so I keep bees, any tips?", ["I keep bees"], ["I keep bees"]),
        ("so I keep bees, any tips?", ["I keep bees,"], ["I keep bees"]),
        ("I row and I sing", ["I row", "I sing"], ["I row", "I sing"]),
        ("I row I sing", ["I row", "I sing"], ["I row", "I sing"]),
        ("I play badminton lots", ["I play badm"], ["I play badminton"]),
        ("对了我养蜜蜂怎么过冬", ["我养蜜蜂"], ["我养蜜蜂"]),
        ("well ...", ["..."], []),
    ],
)
def test_a_span_has_whole_words_and_no_punctuation_at_its_ends(text, marked, spans):
    scores = Scores(text)
    for words in marked:
        scores.span(words)
    assert scores.texts() == spans


def test_one_doubtful_word_does_not_cut_a_statement_in_two():
    scores = Scores("I keep two old hives").span("I keep two old hives").chances("two", "tag", [0.55, 0, 0.45])
    assert scores.texts() == ["I keep two old hives"]


def test_a_doubtful_end_runs_on_to_the_end_of_its_clause():
    scores = Scores("I keep old hives, any tips").span("I keep old").chances("hives", "tag", [0.8, 0, 0.2])
    assert scores.texts() == ["I keep old hives"]


def test_a_bare_mention_before_a_statement_is_no_statement_itself():
    scores = Scores("my aunt, well, she rows").span("my aunt").mark("my aunt", Mark.MENTION)
    assert [one.text for one in scores.span("she rows", about=About.RELATIVE).statements()] == ["my aunt: she rows"]


def test_a_span_has_its_labels_and_its_value():
    labels = {"type": FactType.RELATIONSHIP, "topic": Topic.HOME, "about": About.SIBLING, "change": Change.CHANGED}
    scores = Scores("my sis moved to Turku lol").span("my sis moved to Turku", **labels).mark("Turku", Mark.VALUE)
    (found,) = scores.decode().spans
    assert {name: getattr(found, name) for name in labels} == labels
    assert (found.value.of(scores.text), found.probability > 0.99) == ("Turku", True)


@pytest.mark.parametrize(("safety", "type"), [(0.45, FactType.SAFETY), (0.05, FactType.PROFILE)])
def test_safety_need_not_be_the_likeliest_type(safety, type):
    chances = [{FactType.SAFETY: safety, FactType.PROFILE: 1 - safety}.get(one, 0) for one in FactType]
    (found,) = Scores("no soy").span("no soy").chances("no soy", "type", chances).decode().spans
    assert found.type is type


def test_a_message_that_states_nothing_has_its_act_and_no_statement():
    scores = Scores("drop my old job", Act.FORGET).mark("my old job", Mark.VALUE)
    tagged = scores.decode()
    assert (tagged.act, [mark.of(scores.text) for mark in tagged.marks[Mark.VALUE]]) == (Act.FORGET, ["my old job"])
    assert all(found.probability < FACT_FROM for found in tagged.spans)
    assert scores.statements() == []


def test_a_value_whose_words_tell_another_topic_is_a_side_value():
    scores = Scores("i am a cook at Oda").span("i am a cook at Oda", topic=Topic.OCCUPATION)
    scores.mark("cook", Mark.VALUE).mark("Oda", Mark.VALUE).chances("cook", "mark", [0.2, 0.8, 0, 0])
    scores.chances("Oda", "topic", [topic is Topic.EMPLOYER for topic in Topic])
    (statement,) = scores.statements()
    assert (statement.topic, statement.value, statement.side_values) == ("occupation", "cook", {"employer": "Oda"})


def test_a_message_with_no_tokens_is_plain():
    tagged = Scores(" ").decode()
    assert (tagged.act, tagged.spans) == (Act.PLAIN, [])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("ab 我。,:\n'İ", max_size=30), st.integers(0, 1000))
def test_any_scores_give_spans_in_order_within_the_text(text, seed):
    scores = Scores(text)
    scores.logits = np.random.default_rng(seed).normal(0, 3, scores.logits.shape).astype(np.float32)
    end = 0
    for found in scores.decode().spans:
        assert end <= found.span.start < found.span.end <= len(text)
        assert 0 <= found.probability <= 1 + 1e-6
        assert found.value is None or found.span.start <= found.value.start < found.value.end <= found.span.end
        end = found.span.end


@pytest.mark.parametrize(
    ("change", "act", "cue"),
    [
        (Change.HOLDS, Act.PLAIN, Cue.NONE),
        (Change.PLANNED, Act.PLAIN, Cue.NONE),
        (Change.CHANGED, Act.PLAIN, Cue.CHANGE),
        (Change.ENDED, Act.PLAIN, Cue.ENDING),
        (Change.CORRECTED, Act.PLAIN, Cue.CORRECTION),
        (Change.HOLDS, Act.CORRECT, Cue.CORRECTION),
    ],
)
def test_a_statement_keeps_its_full_stop_and_gets_its_cue(change, act, cue):
    (statement,) = Scores("Oh, I row. Why?", act).span("I row", change=change).statements()
    assert (statement.text, statement.cue, statement.tentative) == ("I row.", cue, False)


@pytest.mark.parametrize(("act", "question"), [(Act.ANSWER, "Any pets?"), (Act.PLAIN, "")])
def test_only_an_answer_keeps_the_question(act, question):
    (statement,) = Scores("a gecko", act).span("a gecko").statements(prompt="Noted. Any pets? It helps to know.")
    assert statement.question == question


@pytest.mark.parametrize(
    ("prompt", "question"),
    [("Why? And where do you live? Thanks.", "And where do you live?"), ("Hi. Name your town.", "Name your town.")],
)
def test_the_question_is_the_last_one_asked_or_else_the_last_sentence(prompt, question):
    assert question_in(prompt) == question


def test_a_statement_about_somebody_named_earlier_says_whom():
    scores = Scores("Uncle Raf rang. He is a vet").span("He is a vet", about=About.RELATIVE)
    (statement,) = scores.mark("Uncle Raf", Mark.MENTION).statements()
    assert (statement.text, statement.span.of(scores.text)) == ("Uncle Raf: He is a vet", "He is a vet")


@pytest.mark.parametrize(
    ("text", "speaker"), [("Ilse: I row", "Ilse"), ("Ilse (10:42): I row", "Ilse"), ("Ilse knows I row", "")]
)
def test_a_name_is_a_speaker_only_as_the_label_of_a_line(text, speaker):
    (statement,) = Scores(text).span("I row").mark("Ilse", Mark.SPEAKER).statements()
    assert statement.speaker == speaker


@pytest.mark.parametrize(
    ("text", "other", "act", "kept"),
    [
        ("no kiwi in it, since I react", None, Act.PLAIN, "no kiwi in it, since I react"),
        ("I row. No kiwi, I react", "I row", Act.PLAIN, "No kiwi, I react"),
        ("so " * 30 + "long, no kiwi, I react", None, Act.PLAIN, "no kiwi, I react"),
        ("here until tomorrow, no kiwi, I react", None, Act.PLAIN, "no kiwi, I react"),
        ("pin is [secret], no kiwi, I react", None, Act.PLAIN, "no kiwi, I react"),
        ("no kiwi in it, I react", None, Act.QUOTE, "I react"),
        ("forget my age, I react", None, Act.FORGET, "I react"),
    ],
)
def test_an_allergy_that_names_no_cause_takes_in_the_words_before_it(text, other, act, kept):
    scores = Scores(text, act).span("I react", type=FactType.SAFETY, topic=Topic.ALLERGY)
    statement = (scores.span(other, topic=Topic.ALLERGY) if other else scores).statements()[-1]
    assert statement.text == statement.span.of(text) == kept


def test_an_allergy_that_names_its_cause_stays_as_it_is():
    scores = Scores("a cake please, I react to kiwi").span("I react to kiwi", type=FactType.SAFETY, topic=Topic.ALLERGY)
    assert [one.text for one in scores.mark("kiwi", Mark.VALUE).statements()] == ["I react to kiwi"]


def test_a_symptom_is_not_taken_for_the_cause_of_an_allergy():
    scores = Scores("any kiwi? I react to it, rash").span(
        "I react to it, rash", type=FactType.SAFETY, topic=Topic.ALLERGY
    )
    assert [(one.text, one.value) for one in scores.mark("rash", Mark.VALUE).statements()] == [(scores.text, "")]


@pytest.mark.parametrize(("after", "alone", "is_fact"), [(0.7, 0.01, False), (0.7, 0.4, True), (0.99, 0.01, True)])
def test_a_doubtful_sequel_to_a_fact_needs_some_sign_of_one_alone(monkeypatch, after, alone, is_fact):
    def tag(text, context):
        tagged = Scores(text).span(text).decode()
        return replace(tagged, spans=[replace(tagged.spans[0], probability=after if context.previous else alone)])

    monkeypatch.setattr(extractor, "tag", tag)
    turns = [Turn("I row", Role.USER, is_context=True), Turn("kayaks next", Role.USER)]
    findings = extractor.LocalExtractor().extract(turns)
    assert [isinstance(found, Statement) for found in findings] == [is_fact]


def test_a_medicine_is_not_taken_for_the_speakers_name():
    chances = [{Topic.NAME: 0.9, Topic.MEDICATION: 0.1}.get(topic, 0) for topic in Topic]
    scores = Scores("on Lyrica").span("on Lyrica", type=FactType.SAFETY).mark("Lyrica", Mark.VALUE)
    (statement,) = scores.chances("on Lyrica", "topic", chances).statements()
    assert (statement.topic, statement.side_values) == (Topic.MEDICATION, {})


def test_one_character_of_a_mention_gains_its_doubtful_neighbour():
    scores = Scores("外婆耳背").span("外婆耳背", about=About.RELATIVE).mark("婆", Mark.MENTION)
    (statement,) = scores.chances("外", "mark", [0.7, 0, 0.3, 0]).statements()
    assert statement.mention == "外婆"
