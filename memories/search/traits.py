"""The ranking features of a memory, computed once when it is indexed.

A recall reads these for a whole subject. As columns they would cost a parse for each value; packed, they cost a copy.
A change to the layout needs a migration that repacks the entries.
"""

import math
import re
import zlib
from collections.abc import Iterable
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from memories.models import Revision
from memories.models.family import is_shared
from memories.text.intent import FIRST_PERSON, NEGATION, NUMBER
from memories.text.sentences import split_sentences
from memories.text.speech import is_question
from memories.text.terms import fold
from memories.vocabulary import PASSING_TYPES, FactType, Kind, Role

SECONDS_A_DAY = 86_400
# A stated fact is never split, and may be as long as a request. Only this much of it is embedded and analysed.
MAX_ANALYSED_CHARS = 4000
# The types of fact that advice must respect.
BINDING_TYPES = frozenset({FactType.PREFERENCE, FactType.CONSTRAINT, FactType.SAFETY, FactType.RULE})
# The field in which an event says what was learned from it.
_LESSON = re.compile(r"^lessons?: ", re.MULTILINE)

TERM = np.dtype("<u4")
TRAITS = np.dtype(
    [
        ("family", "V16"),
        ("number", "<u4"),
        ("length", "<u4"),  # in terms
        ("session", "<u4"),  # a code; 0 for none
        ("speaker", "<u4"),
        ("position", "<u4"),
        ("said", "<f8"),  # times are days since 1970
        ("recorded", "<f8"),
        ("meant_from", "<f4"),  # NaN where the text names no time
        ("meant_until", "<f4"),
        ("asking", "<f4"),  # the share of the text that is questions
        ("episode", "?"),
        ("assistant", "?"),
        ("personal", "?"),
        ("numeric", "?"),
        ("negated", "?"),
        ("binding", "?"),
        ("passing", "?"),
        ("directive", "?"),  # a team's rule, or a lesson
    ]
)


def code_of(text: str) -> int:
    return zlib.crc32(text.encode())


def codes_of(terms: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([code_of(term) for term in terms], dtype=TERM)


def day_of(moment: datetime | None) -> float:
    return moment.timestamp() / SECONDS_A_DAY if moment else math.nan


def pack_traits(revision: Revision, length: int) -> bytes:
    family, text = revision.family, revision.text[:MAX_ANALYSED_CHARS]
    plain, sentences = fold(text), [span.of(text) for span in split_sentences(text)]
    questions = [sentence for sentence in sentences if is_question(sentence)]
    values = {
        "family": family.pk.bytes,
        "number": revision.number,
        "length": length,
        "session": code_of(f"{family.subject_id} {family.session}") if family.session else 0,
        "speaker": code_of(family.speaker),
        "position": revision.position,
        "said": day_of(revision.said_at),
        "recorded": day_of(revision.recorded_at),
        "meant_from": day_of(revision.meant_from),
        "meant_until": day_of(revision.meant_until),
        "asking": sum(map(len, questions)) / max(1, sum(map(len, sentences))),
        "episode": family.kind == Kind.EPISODIC,
        "assistant": family.role == Role.ASSISTANT,
        "personal": any(FIRST_PERSON.search(fold(sentence)) for sentence in sentences if sentence not in questions),
        "numeric": bool(NUMBER.search(plain)),
        "negated": bool(NEGATION.search(plain)),
        "binding": family.type in BINDING_TYPES,
        "passing": family.type in PASSING_TYPES and not family.pinned,
        "directive": (family.type == FactType.RULE and is_shared(family.type, family.about, family.topic))
        or (family.kind == Kind.EPISODIC and not family.role and bool(_LESSON.search(text))),
    }
    return np.array(tuple(values[name] for name in TRAITS.names or ()), dtype=TRAITS).tobytes()
