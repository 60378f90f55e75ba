"""From a tagged message to statements that read on their own, in their speaker's words."""

import re
from collections.abc import Iterator
from dataclasses import replace

from django.utils import timezone

from memories.extraction.findings import Statement
from memories.extraction.local.decoding import TaggedMessage, TaggedSpan
from memories.extraction.local.encoding import ChatContext
from memories.extraction.local.labels import Act, Change, Mark
from memories.extraction.local.tagger import tag
from memories.text.credentials.mask import MASK
from memories.text.intent import FIRST_PERSON
from memories.text.numbers import NUMBER
from memories.text.sentences import split_sentences
from memories.text.spans import Span
from memories.text.speech import is_question
from memories.text.terms import fold, terms
from memories.text.times.phrases import find_times
from memories.vocabulary import OWN, TIES, About, Cue, FactType, Topic

# The least probability of a fact; of a safety fact, which costs more to miss; and of a tentative statement.
FACT_FROM = 0.55
SAFETY_FACT_FROM = 0.27
# Of a rule in a document, which was sent for the sake of its rules; and of steps in a chat, which may be a request.
DOCUMENT_RULE_FROM, CHAT_PROCEDURE_FROM = 0.27, 0.9
# Below this, the edges of a span are not trusted.
SURE_FROM = 0.75
# Of an allergy that is found only when its words are read alone.
SECOND_LOOK_FROM = 0.9
# Where a message may hold somebody else's words, this is the least probability of the speaker's own fact in it.
MAY_QUOTE_FROM, BESIDE_QUOTE_FROM = 0.2, 0.93
TENTATIVE_FROM = 0.1
LONGEST_CLAUSE_BYTES = 70
QUESTION_CHARS = 200
SPEAKER_CHARS = 40
# Only so much of a stated fact is read for its labels.
STATED_CHARS = 600

CUES = {Change.CHANGED: Cue.CHANGE, Change.ENDED: Cue.ENDING, Change.CORRECTED: Cue.CORRECTION}
NOT_NOW = (Change.ENDED, Change.PLANNED)
_FULL_STOP = re.compile(r"[.。!！](?![.。!！\w])|[。！]")
_CLAUSE = re.compile(r"[^,;:.!?\n，；：。！？]+")
# Beside these words, what the model marks as the value is the symptom.
_TO_IT = re.compile(r"\bto (?:it|them|those)\b|[对對](?:[这這那][个個些]|它)[过過]", re.IGNORECASE)
# After a speaker's name: perhaps a time, then a colon.
_LABEL_END = re.compile(r"[^\w\n]{0,3}(?:\d[\d:./ -]{2,18}(?:[AP]M)?\W{0,2})?[:：\n]")


def with_second_look(text: str, tagged: TaggedMessage) -> TaggedMessage:
    """Small talk around an allergy can drown it, so words with any sign of one are read again alone."""
    hint = tagged.allergy_hint
    if hint is None or tagged.acts[Act.PLAIN] < 1 - MAY_QUOTE_FROM:
        return tagged
    if any(one.span.overlaps(hint) and not _is_tentative(one, tagged) for one in tagged.spans):
        return tagged
    for one in tag(hint.of(text), ChatContext()).spans:
        if (one.type, one.topic) == (FactType.SAFETY, Topic.ALLERGY) and one.probability >= SECOND_LOOK_FROM:
            span, value = one.span.shifted(hint.start), one.value and one.value.shifted(hint.start)
            spans = [other for other in tagged.spans if not other.span.overlaps(span)]
            spans.append(replace(one, span=span, value=value, side_values={}))
            return replace(tagged, spans=sorted(spans, key=lambda found: found.span.start))
    return tagged


def _is_tentative(found: TaggedSpan, tagged: TaggedMessage, *, document: bool = False) -> bool:
    if tagged.acts[Act.QUOTE] >= MAY_QUOTE_FROM and found.about in OWN:
        return found.probability < BESIDE_QUOTE_FROM
    by_type = {FactType.RULE: DOCUMENT_RULE_FROM} if document else {FactType.PROCEDURE: CHAT_PROCEDURE_FROM}
    return found.probability < (by_type | {FactType.SAFETY: SAFETY_FACT_FROM}).get(found.type, FACT_FROM)


def statements_in(turn: int, text: str, tagged: TaggedMessage, context: ChatContext) -> Iterator[Statement]:
    may_be_tentative = tagged.acts[Act.QUOTE] < MAY_QUOTE_FROM
    for found in tagged.spans:
        tentative = _is_tentative(found, tagged, document=context.document)
        if tentative and not (may_be_tentative and found.probability >= TENTATIVE_FROM):
            continue
        is_cut_well = found.probability >= SURE_FROM or (len(tagged.spans) > 1 and not tentative)
        span = _with_full_stop(text, found.span if is_cut_well else _whole_clauses(text, found.span))
        if not terms(span.of(text)) and tagged.act is Act.PLAIN:
            continue
        statement = replace(
            _labelled(turn, text, span, found, tagged), tentative=tentative, speaker=_speaker(text, span, tagged)
        )
        if _lacks_its_cause(statement) and (wider := _with_words_before(text, span, tagged)) != span:
            statement = replace(statement, span=wider, text=wider.of(text), value="")
        if tagged.act is Act.CORRECT:
            statement = replace(statement, cue=Cue.CORRECTION)
        if statement.cue is Cue.CORRECTION and (found.value == found.span or NUMBER.fullmatch(found.span.of(text))):
            yield _corrected(replace(statement, value=found.span.of(text)), text, context.previous)
        elif tagged.act is Act.ANSWER and context.prompt:
            yield replace(statement, question=question_in(context.prompt))
        elif name := _antecedent(text, found, tagged):
            wording = statement.text if name in statement.text else f"{name}: {statement.text}"
            yield replace(statement, text=wording, mention=name)
        else:
            yield statement


def label_stated_fact(text: str) -> Statement:
    """A fact that an application states is kept as it is. The model only says what sort it is."""
    whole = Span(0, len(text))
    tagged = tag(text[:STATED_CHARS], ChatContext())
    best = max(tagged.spans, key=lambda found: (found.type is FactType.SAFETY, found.probability), default=None)
    if best is None:
        return Statement(turn=0, span=whole, text=text, type=FactType.PROFILE)
    return _labelled(0, text, whole, best, tagged)


def question_in(prompt: str) -> str:
    """The last question of the other side's turn, or else its last sentence."""
    end = prompt[-4 * QUESTION_CHARS :]
    sentences = [sentence.of(end) for sentence in split_sentences(end)]
    return next(filter(is_question, reversed(sentences)), "".join(sentences[-1:]))[-QUESTION_CHARS:]


def _labelled(turn: int, text: str, span: Span, found: TaggedSpan, tagged: TaggedMessage) -> Statement:
    return Statement(
        turn=turn,
        span=span,
        text=span.of(text),
        type=found.type,
        topic=found.topic,
        about=About.OTHER if _opens_with_another(text, found, tagged) else found.about,
        cue=CUES.get(found.change, Cue.NONE),
        value=found.value.of(text) if found.value else "",
        side_values={topic: side.of(text) for topic, side in found.side_values.items()},
        value_holds=found.change not in NOT_NOW,
        mention=_mention(text, span, tagged),
    )


def _opens_with_another(text: str, found: TaggedSpan, tagged: TaggedMessage) -> bool:
    """Where a clear mention is the statement's subject, it is not about the speaker: "Miso is diabetic"."""
    first = next((mark for mark in tagged.marks[Mark.MENTION] if mark.start <= found.span.start < mark.end), None)
    if first is None or found.about is not About.SELF or found.topic in TIES:
        return False
    return not FIRST_PERSON.search(fold(text[first.end : found.span.end]))


def _mention(text: str, span: Span, tagged: TaggedMessage) -> str:
    """The statement's first mention. One that follows it after a mere comma is the same person: "my sister, Ana"."""
    inside = [mark for mark in tagged.mentions if mark.overlaps(span)]
    if not inside:
        return ""
    is_apposition = len(inside) > 1 and not text[inside[0].end : inside[1].start].strip(" ,，(（")
    return text[max(inside[0].start, span.start) : min(inside[is_apposition].end, span.end)]


def _whole_clauses(text: str, span: Span) -> Span:
    """The edges of a doubtful span are doubtful too, and nobody can make much of half a clause."""
    touched = [clause.span() for clause in _CLAUSE.finditer(text) if span.overlaps(Span(*clause.span()))]
    if not touched:
        return span
    whole = Span(min(span.start, touched[0][0]), max(span.end, touched[-1][1])).stripped(text)
    return whole if len(whole.of(text).encode()) <= LONGEST_CLAUSE_BYTES else span


def _lacks_its_cause(statement: Statement) -> bool:
    """An allergy is of no use without it, and it may stand earlier: "no kiwi in it, I'm allergic"."""
    is_allergy = (statement.topic, statement.cue) == (Topic.ALLERGY, Cue.NONE) and not statement.speaker
    return is_allergy and (not statement.value or _TO_IT.search(statement.text) is not None)


def _with_words_before(text: str, span: Span, tagged: TaggedMessage) -> Span:
    """It stops at another statement, a secret, and a time, which would be read as the allergy's own start or end."""
    if tagged.acts[Act.PLAIN] < 1 - MAY_QUOTE_FROM:
        return span
    before = text[: span.start]
    stops = [one.span.end for one in tagged.spans if one.span.start < span.start]
    stops += [phrase.span.end for phrase in find_times(before, timezone.now())]
    stops += [secret.end() for secret in re.finditer(re.escape(MASK), before)]
    starts = (clause.start() for clause in _CLAUSE.finditer(before, max(stops, default=0)))
    near = (start for start in starts if len(text[start : span.start].encode()) <= LONGEST_CLAUSE_BYTES)
    return Span(next(near, span.start), span.end).stripped(text)


def _with_full_stop(text: str, span: Span) -> Span:
    return Span(span.start, stop.end()) if (stop := _FULL_STOP.match(text, span.end)) else span


def _speaker(text: str, span: Span, tagged: TaggedMessage) -> str:
    labels = [
        mark for mark in tagged.marks[Mark.SPEAKER] if mark.end <= span.start and _LABEL_END.match(text, mark.end)
    ]
    return labels[-1].of(text).strip("[]<>()【】*@ ")[:SPEAKER_CHARS] if labels else ""


def _antecedent(text: str, found: TaggedSpan, tagged: TaggedMessage) -> str:
    """Whom a statement is about, where it does not say so itself: "She lives in Perth" after "My aunt is a vet"."""
    mentions = tagged.mentions
    if found.about in (About.SELF, About.WE) or any(mention.overlaps(found.span) for mention in mentions):
        return ""
    return next((mention.of(text) for mention in reversed(mentions) if mention.end <= found.span.start), "")


def _corrected(statement: Statement, text: str, previous: str) -> Statement:
    """A correction that gives only the value ("I meant two") takes the old value's place in the previous statement."""
    sentence = next((one for one in split_sentences(text) if one.overlaps(statement.span)), statement.span)
    said = [one for one in tag(previous, ChatContext()).spans if one.probability >= FACT_FROM] if previous else []
    values = [(one, value) for one in said if (value := _value_to_swap(one, previous, statement.value))]
    if not values:
        return replace(statement, span=sentence, text=sentence.of(text), tentative=True)
    wrong, value = max(reversed(values), key=lambda pair: pair[0].topic == statement.topic)
    frame = _with_full_stop(previous, wrong.span)
    wording = previous[frame.start : value.start] + statement.value + previous[value.end : frame.end]
    return replace(statement, span=sentence, text=wording, type=wrong.type, topic=wrong.topic, about=wrong.about)


def _value_to_swap(wrong: TaggedSpan, previous: str, right: str) -> Span | None:
    """A number, with any unit, takes the place of the statement's only number, and not of what that counts."""
    numbers = list(NUMBER.finditer(previous, wrong.span.start, wrong.span.end))
    if len(numbers) == 1 and (number := NUMBER.match(right)):
        unit = right[number.end() :]
        if previous.startswith(unit, numbers[0].end()):
            return Span(numbers[0].start(), numbers[0].end() + len(unit))
    return wrong.value
