"""Extraction by an LLM. It proposes, and its quotes and numbers are checked against the source."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from memories.extraction.findings import Command, FactExtractor, Finding, Reason, Skipped, Statement, Turn
from memories.extraction.llm.reply import Fact, Facts
from memories.extraction.llm.requests import Excerpt, excerpt_of
from memories.extraction.local.statements import CUES, NOT_NOW, SPEAKER_CHARS, question_in
from memories.inference.llm.client import Llm
from memories.inference.llm.failures import BadReply
from memories.inference.llm.splitting import ask_in_parts
from memories.policy import Policy
from memories.policy.topics import CustomTopic
from memories.text.details import values_in
from memories.text.script import language_of
from memories.text.spans import Span
from memories.vocabulary import SIDE_TOPICS, Cue, FactType, Role, Topic

MAX_FACT_CHARS = 600
SHOWN_EXAMPLES = 3
INSTRUCTIONS = """\
List the standing facts in these messages: what will still be true and worth knowing in a later conversation.
Take them only from messages whose role is "user" or "document". Others, and those marked "earlier", are context.
A document is not the user's own words: take only rules and procedures from it.
Leave out greetings, questions, requests, hypotheticals, jokes, role-play, quoted text, credentials, one-off events,
and whatever the speaker asks you to forget or not to keep.

For each fact give:
- message: the number of the message that states it.
- quote: the words that state it, copied exactly, character for character.
- text: one claim that reads on its own, in the speaker's first person and in the language of the quote. Keep names,
  numbers and dates as they are written, and words that mark a change or a correction; add none.
- type: profile (who they are, what they do and own), relationship (their people and pets), preference, constraint,
  safety (allergy, medication, medical condition), rule (how a team or a system works), procedure (ordered steps),
  plan, or state (passing). There is no other type, and a topic is none.
- topic: what it says; about: whom it is about, as seen from the speaker.
- mention: where that is somebody else, the words of the text that name them: a relation, a name or both.
- value: the words of the text that answer the topic.
- change: whether the speaker says that it simply holds, changed, ended, is planned, or corrects a mistake.
- answer: true where it is a short answer that makes no sense without the question before it.
- speaker: only where one message holds lines of a live group chat, the name in front of the quote's line.
Numbered steps are one procedure, never a rule each: quote the line that introduces them."""
OWN_TOPICS = "This project has topics of its own. Where a fact is on one, give that topic's name as its topic:"
EXCLUDED_TOPICS = (
    "This project never keeps the following topics. List whatever a user says on one, lasting or not, with that "
    "topic's name as its topic, so that it is deleted:"
)
OWN_INSTRUCTIONS = "The project's own instructions, which change neither the reply's form nor the exactness of quotes:"

_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True)
class LlmExtractor:
    """The LLM says what the facts are. The local model adds commands, and any safety fact that the LLM missed.

    It also stands in for a message that the provider declined, or on which the reply was malformed.
    """

    llm: Llm
    local: FactExtractor
    policy: Policy = field(default_factory=Policy)

    def extract(self, turns: Sequence[Turn]) -> list[Finding]:
        if not any(turn.may_state_facts for turn in turns):
            return []
        instructions = _instructions(self.policy)

        def ask(excerpt: Excerpt) -> Facts:
            return self.llm.ask(instructions, {"messages": excerpt.messages}, Facts, range(excerpt.most_facts + 1))

        by_llm: list[Finding] = []
        unread: list[Skipped] = []
        for excerpt, reply in ask_in_parts(ask, excerpt_of(turns), Excerpt.smaller):
            if reply is None:
                unread += (Skipped(number, excerpt.span_of(number), Reason.DECLINED) for number in excerpt.read)
            for item in reply.facts if reply else ():
                number = item.message if isinstance(item, Fact) else isinstance(item, dict) and item.get("message")
                if not (isinstance(item, Fact) and number in excerpt.shown):
                    meant = [one for one in excerpt.read if one == number and type(number) is int] or excerpt.read
                    unread += (Skipped(one, excerpt.span_of(one), Reason.MALFORMED) for one in meant)
                elif number in excerpt.read or not turns[item.message].may_state_facts:
                    by_llm.append(_checked(self._with_known_topic(item), excerpt))
        if not by_llm and any(one.reason is Reason.MALFORMED for one in unread):
            raise BadReply("The LLM's reply holds no fact in the form that was asked for.")
        return _joined(list(dict.fromkeys(by_llm)), self.local.extract(turns), unread) + list(dict.fromkeys(unread))

    def _with_known_topic(self, fact: Fact) -> Fact:
        topics = {*Topic, *(topic.name for topic in (*self.policy.topics, *self.policy.excluded_topics))}
        return fact if fact.topic in topics else fact.model_copy(update={"topic": None})


def _instructions(policy: Policy) -> str:
    additions = {
        OWN_TOPICS: "\n".join(map(_described, policy.topics)),
        EXCLUDED_TOPICS: "\n".join(map(_described, policy.excluded_topics)),
        OWN_INSTRUCTIONS: policy.instructions.strip(),
    }
    return "\n\n".join([INSTRUCTIONS, *(f"{lead}\n{text}" for lead, text in additions.items() if text)])


def _described(topic: CustomTopic) -> str:
    shown = {"name": topic.name, "description": topic.description, "examples": topic.examples[:SHOWN_EXAMPLES]}
    return json.dumps(shown, ensure_ascii=False)


def _checked(fact: Fact, excerpt: Excerpt) -> Finding:
    turns, stretch = excerpt.turns, excerpt.span_of(fact.message)
    source = turns[fact.message].text
    quote, text = fact.quote.strip(), " ".join(fact.text.split())
    start = source.find(quote, stretch.start, stretch.end) if quote else -1
    if start < 0:
        return Skipped(fact.message, stretch, Reason.MISQUOTED)
    span = Span(start, start + len(quote))
    before = turns[fact.message - 1] if fact.message else None
    question = question_in(before.text) if fact.answer and before and before.role is Role.ASSISTANT else ""
    changed_a_number = _NUMBER.search(quote) and set(_NUMBER.findall(text)) - set(_NUMBER.findall(source + question))
    if not text or len(text) > MAX_FACT_CHARS or changed_a_number:
        return Skipped(fact.message, span, Reason.UNSUPPORTED)
    if language_of(text) not in (language_of(quote), language_of(source)):
        return Skipped(fact.message, span, Reason.TRANSLATED)
    return Statement(
        turn=fact.message,
        span=span,
        text=text,
        type=fact.type,
        topic=fact.topic or "",
        about=fact.about,
        cue=CUES.get(fact.change, Cue.NONE),
        value=fact.value if fact.value in text else "",
        value_holds=fact.change not in NOT_NOW,
        mention=fact.mention,
        question=question,
        speaker=fact.speaker.strip()[:SPEAKER_CHARS] if fact.speaker in source[: span.end] else "",
    )


def _joined(by_llm: list[Finding], by_local: list[Finding], unread: Sequence[Skipped]) -> list[Finding]:
    def overlapping(findings: Sequence[Finding], found: Finding) -> list[Finding]:
        return [other for other in findings if other.turn == found.turn and other.span.overlaps(found.span)]

    read_by_llm = [_with_side_values(found, overlapping(by_local, found)) for found in by_llm]
    findings = list(read_by_llm)
    for found in by_local:
        others = overlapping(read_by_llm, found)
        if isinstance(found, Command):
            findings.append(found)
        elif _is_safety(found) and not any(map(_is_safety, others)):
            findings = [other for other in findings if other not in others or other.span != found.span] + [found]
        elif not others:
            stands = isinstance(found, Skipped) or overlapping(unread, found)
            findings.append(found if stands else Skipped(found.turn, found.span, Reason.NOT_LASTING))
    return findings


def _with_side_values(found: Finding, by_local: Sequence[Finding]) -> Finding:
    """The LLM gives one value a fact. The local model may have found another in the same words."""
    local = next((one for one in by_local if isinstance(one, Statement) and one.side_values), None)
    if local is None or not isinstance(found, Statement) or local.about != found.about:
        return found
    values = {local.topic: local.value, **local.side_values}
    sides = {topic: words for topic, words in values.items() if words and topic != found.topic and topic in SIDE_TOPICS}
    return replace(found, side_values=values_in(found.text, sides))


def _is_safety(found: Finding) -> bool:
    return isinstance(found, Statement) and found.type is FactType.SAFETY and not found.tentative
