"""One line of the block for each memory. Remembered text is quoted, and can neither leave its line nor open a tag."""

import json
import re
import string
from bisect import bisect_right
from dataclasses import dataclass, replace
from datetime import datetime

from memories.history.records import EvidenceRecord
from memories.knowledge.attributes import Attribute
from memories.knowledge.naming import place_of
from memories.text.tokens import count_tokens
from memories.vocabulary import Kind, Role, Status, Topic
from retrieval.context.wording import STABLE_SECTIONS, Section, Wording
from retrieval.types import Recalled

LABEL_TOKENS = 40
ELLIPSIS = "…"
_MAX_CHARS_PER_TOKEN = 8
_WORD_CHARACTERS = string.ascii_letters + string.digits

# Control characters, and those that hide text or reorder it.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")
_TAG_OPENER = re.compile("[<＜﹤]")
_PLAIN_LABEL = re.compile(r"[\w@./=-]+(?: [\w@./=-]+)?")


@dataclass(frozen=True, slots=True)
class Line:
    """`text` is as it was remembered; `prefix` and `suffix` are ready to print."""

    section: Section
    text: str
    prefix: str = ""
    suffix: str = ""

    def render(self, text_tokens: int) -> str:
        return " ".join(filter(None, ("-", self.prefix, quoted(self.text, text_tokens), self.suffix)))


def quoted(text: str, max_tokens: int) -> str:
    """The text on one line between quotation marks, cut where it would pass `max_tokens` with them."""
    longest = max(0, max_tokens) * _MAX_CHARS_PER_TOKEN
    plain = _INVISIBLE.sub("", " ".join(text.split()))
    if len(plain) <= longest and count_tokens(whole := _escaped(plain)) <= max_tokens:
        return whole
    ends = range(1, min(len(plain), longest))
    end = bisect_right(ends, max_tokens, key=lambda end: count_tokens(_escaped(plain[:end] + ELLIPSIS)))
    # Half a word or half a number would say something else.
    return _escaped(plain[:end].rstrip(_WORD_CHARACTERS if plain[end : end + 1] in _WORD_CHARACTERS else "") + ELLIPSIS)


def memory_line(memory: Recalled, section: Section, wording: Wording, *, shared: bool, terse: bool = False) -> Line:
    """With `shared`, the block holds several subjects' memories, and each says whose it is."""
    mark = _joined(" ", wording.tool if memory.role is Role.TOOL else "", _mark(memory, wording, terse))
    key = f"{_label(memory.key)}:" if memory.key else ""
    who = _joined(" ", _speaker(memory, shared), _about(memory, wording), key)
    if memory.question:
        who = _joined(" ", who, wording.asked.format(question=quoted(memory.question, LABEL_TOKENS)))
    scope = ", ".join(_label(f"{key}={value}") for key, value in sorted(memory.scope.items()))
    said = _when_said(memory, section)
    if section is Section.EVIDENCE:
        return Line(section, memory.text, _joined(" ", mark, _date(said), who), scope and f"({scope})")
    notes = _joined(", ", "" if terse else _date(said), scope)
    suffix = _joined(" ", notes and f"({notes})", _later_statement(memory, wording))
    return Line(section, memory.text, _joined(" ", mark, who), suffix)


def attribute_line(attribute: Attribute, memory: Recalled, wording: Wording, *, shared: bool) -> Line:
    """A diet is given in full, since in most languages nothing here tells "pork" from "no pork"."""
    if memory.key:
        return memory_line(memory, Section.PROFILE, wording, shared=shared)
    in_full = attribute.name == Topic.DIET or not memory.value
    named = replace(memory, key=attribute.name, question=memory.question if in_full else None)
    line = memory_line(named, Section.PROFILE, wording, shared=shared)
    return line if in_full else replace(line, text=attribute.value)


def evidence_line(memory: Recalled, evidence: EvidenceRecord, wording: Wording, *, shared: bool) -> Line:
    who = _joined(" ", _speaker(memory, shared), _about(memory, wording))
    prefix = _joined(" ", _mark(memory, wording, terse=True), _date(evidence.observed_at), who)
    return Line(Section.EVIDENCE, evidence.quote, prefix)


def _when_said(memory: Recalled, section: Section) -> datetime:
    """Seldom the time of its evidence: the query decides which is shown, and that of an edit is as late as the edit."""
    if section in STABLE_SECTIONS:
        return memory.said_at
    if memory.kind is Kind.EPISODIC and memory.revision == 1:
        # It also stands for its repeats.
        return max((evidence.observed_at for evidence in memory.evidence), default=memory.said_at)
    return memory.valid_from if memory.derived else memory.said_at


def _escaped(text: str) -> str:
    return json.dumps(_TAG_OPENER.sub("&lt;", text), ensure_ascii=False)


def _mark(memory: Recalled, wording: Wording, terse: bool) -> str:
    if memory.outdated or memory.status is Status.EXPIRED:
        return wording.outdated
    if memory.disputed_by and not terse:
        return wording.disputed_by.format(conflicting=quoted(memory.disputed_by[0].text, LABEL_TOKENS))
    if memory.disputed_by or memory.status is Status.DISPUTED:
        return wording.disputed
    return wording.ended if memory.ends else ""


def _later_statement(memory: Recalled, wording: Wording) -> str:
    if (later := memory.doubted_by) is None:
        return ""
    return wording.doubted_by.format(date=_date(later.said_at), later=quoted(later.text, LABEL_TOKENS))


def _speaker(memory: Recalled, shared: bool) -> str:
    names = [memory.subject] if shared else []
    # A tool with no name has its role for one, which its mark says already.
    if memory.speaker != memory.subject and not (memory.role is Role.TOOL and memory.speaker == Role.TOOL):
        names.append(memory.speaker)
    return " / ".join(map(_label, names)) + ":" if names else ""


def _about(memory: Recalled, wording: Wording) -> str:
    if (entity := memory.about) is None:
        return ""
    relation = f" ({_label(entity.relation)})" if entity.relation and place_of(entity.relation, entity.name) < 0 else ""
    return wording.about.format(entity=_label(entity.name) + relation)


def _label(name: str) -> str:
    """A name is a caller's text too, and is quoted unless it is plainly a name."""
    return name if _PLAIN_LABEL.fullmatch(name) and count_tokens(name) <= LABEL_TOKENS else quoted(name, LABEL_TOKENS)


def _date(moment: datetime) -> str:
    return moment.date().isoformat()


def _joined(separator: str, *parts: str) -> str:
    return separator.join(filter(None, parts))
