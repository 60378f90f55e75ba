"""What plain code can read off one statement, before any model sees it."""

import re
import unicodedata
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from memories.formation.identity import words_en, words_zh
from memories.formation.identity.numbers import with_digits
from memories.formation.identity.tools import TOOLS
from memories.language.cues import admits_error, cue_of, strip_cues
from memories.language.script import CJK, Language, language_of
from memories.language.terms import fold, stem
from memories.vocabulary import Cue

# A longer text is more than one claim, and more than the model reads: it only ever matches itself.
LONGEST_CLAIM_BYTES = 420
SHORTEST_CLAUSE_BYTES = 14
MOST_CLAUSES = 4
PLACES = frozenset({"home", "origin", "birthplace", "workplace"})

_WORDS = {Language.EN: words_en, Language.ZH: words_zh}
_FUNCTION_WORDS = words_en.FUNCTION_WORDS | words_zh.FUNCTION_WORDS
_WORD = re.compile(rf"[{CJK}]|\d+(?:[.:]\d+)*|[^\W\d_{CJK}]+[+#]*")
# No article: blood type A, vitamin A.
_LETTER_A = re.compile(rf"(?<=[a-z] )A\b|(?<=[{CJK}])A(?![A-Za-z])|^A$|^A(?=[{CJK}])")
_WEEKDAY_ZH = re.compile(r"(?:周|星期|礼拜)([一二三四五六日天])")
_WEEKDAYS = dict(zip("一二三四五六日天", "mon tues wednes thurs fri satur sun sun".split(), strict=True))  # noqa: SIM905
_NAME = re.compile(rf"(?<=[\w,] )[A-Z][\w+#]*|(?<=[{CJK}])[A-Za-z]+|(?<=[叫姓])[{CJK}]{{1,3}}(?=[。,的]|$)|\S+@\S+")
_YEAR = re.compile(r"(?:(?<=\bin )|(?=\d{4}年))(?:19|20)\d\d(?!\d)")


class Tense(Enum):
    PRESENT = auto()
    PAST = auto()
    INTENDED = auto()


@dataclass(frozen=True, slots=True)
class Matter:
    """Something that holds one value at a time, such as a home or a year of birth."""

    name: str
    of: frozenset[str]
    value: frozenset[str]

    def is_same(self, other: "Matter") -> bool:
        return (self.name, self.of) == (other.name, other.of)


@dataclass(frozen=True, slots=True)
class Claim:
    # Without cue words, and a change told as the state that it leads to. This is what the model reads.
    text: str
    language: Language
    cue: Cue = Cue.NONE
    admits_error: bool = False
    too_long: bool = False
    words: tuple[str, ...] = ()
    # Numbers, weekdays and months.
    figures: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    # Whom it is about; empty for the speaker.
    owner: frozenset[str] = frozenset()
    one_of_many: bool = False
    # Not a rule, nor a statement about a thing.
    personal: bool = True
    matters: tuple[Matter, ...] = ()
    tense: Tense = Tense.PRESENT
    negated: bool = False
    # The positive statement that it rules out, and the words of what it says was given up.
    denies: str = ""
    left: frozenset[str] = frozenset()
    # The matters that it leaves without a value: having retired, one has no employer.
    vacates: frozenset[str] = frozenset()
    # The years that it gives for a change, which `text` may have lost.
    years: frozenset[str] = frozenset()
    # It switches to something; it takes something up, which need not displace anything.
    replacing: bool = False
    beginning: bool = False
    # One clause, so that `negated` and `tense` hold for all of it.
    simple: bool = True
    # Where it makes several claims, each of them.
    clauses: tuple["Claim", ...] = ()
    about_work: bool = False
    # Its verb takes a list: likes, has, speaks. `many_valued` also covers "I am".
    listing: bool = False
    many_valued: bool = False
    # It states or denies a possession; of a single thing.
    having: bool = False
    has_one: bool = False
    attitude: bool = False
    preference: bool = False
    choice: bool = False
    # The sort of product that it names last of all, with no purpose or place after it.
    tool: str = ""

    @property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.words)

    def adds_to(self, other: "Claim") -> bool:
        return bool(self.vocabulary - other.vocabulary - LIGHT_WORDS)

    def shares_a_matter(self, other: "Claim") -> bool:
        return any(mine.is_same(theirs) for mine in self.matters for theirs in other.matters)


def read_claim(statement: str, cue: Cue = Cue.NONE) -> Claim:
    """`cue` is one that stood outside the statement, if any."""
    if len(statement.encode()) > LONGEST_CLAIM_BYTES:
        return Claim(statement, language_of(statement[:LONGEST_CLAIM_BYTES]), too_long=True)
    return _read(statement, cue_of(statement) if cue is Cue.NONE else cue)


def words_of(text: str) -> tuple[str, ...]:
    """The content words in order: stems, digits, and Chinese characters."""
    folded = fold(_LETTER_A.sub("Aa", text))
    spelled = _WEEKDAY_ZH.sub(lambda found: f" {_WEEKDAYS[found[1]]}day ", folded)
    stems = (stem(word) for word in _WORD.findall(with_digits(spelled)) if word not in _FUNCTION_WORDS)
    return tuple(words_en.SAME_WORDS.get(word, word) for word in stems)


LIGHT_WORDS = frozenset(words_of(f"{words_en.LIGHT_WORDS} {words_zh.LIGHT_WORDS}"))
FRAMING = LIGHT_WORDS.union(words_of(f"{words_en.FRAME_WORDS} {words_zh.FRAME_WORDS}"))
INCIDENTAL = LIGHT_WORDS.union(words_of(f"{words_en.HABIT_WORDS} {words_zh.HABIT_WORDS}"))


def _read(statement: str, cue: Cue, *, whole: bool = True) -> Claim:
    language = language_of(statement)
    words = _WORDS[language]
    plain = _rewritten(_normalised(strip_cues(statement)), words.PLAIN_FORMS)
    text, left = _as_state(plain, cue, language)
    ending = next(filter(None, (_find(pattern, _undated(text, language)) for pattern in words.ENDINGS)), None)
    if ending:
        text, left = _undated(text, language), ending["left"]

    owner = _find(words.OWNER, text)
    predicate = text[owner.end() :].strip() if owner else text
    clauses = _pattern(words.CLAUSE_BREAK).split(text)
    main = _main_clause(clauses[0], words.SUBORDINATE)
    negated, intended = bool(_find(words.NEGATION, main)), bool(_find(words.INTENDED, main))
    matters = () if ending or intended else _matters(predicate, words.SINGLE_VALUED)
    vacates = next((names for pattern, names in words.VACATING if _find(pattern, _undated(text, language))), "")
    past = not (matters or ending or negated or vacates or (left and cue is Cue.CHANGE)) and _find(words.PAST, text)
    implied = next((denied for pattern, denied in words.IMPLIED_DENIALS if _find(pattern, text)), "")
    denies = _rewritten(clauses[0], words.AFFIRMATIONS) if negated else implied
    content = words_of(f"{owner['owner'] if owner else ''} {left}" if ending else text)
    calendar = words_of(" ".join(_pattern(words.CALENDAR).findall(text)))
    listing = not matters and bool(_find(words.LISTING, text))
    return Claim(
        text=text,
        language=language,
        cue=cue,
        admits_error=admits_error(statement),
        words=content,
        figures=frozenset(word for word in content if word[0].isdigit() or word in calendar),
        names=frozenset(words_of(" ".join(_NAME.findall(text)))),
        owner=frozenset(words_of(owner["owner"])) if owner else frozenset(),
        one_of_many=bool(owner and _pattern(words.ANY_OF_MANY).fullmatch(owner["owner"])),
        personal=bool(_find(words.PERSONAL, text)),
        matters=matters,
        tense=Tense.INTENDED if intended else Tense.PAST if past else Tense.PRESENT,
        negated=negated or bool(ending),
        denies=denies,
        left=frozenset(words_of(left)),
        vacates=frozenset(vacates.split()),
        years=frozenset(_YEAR.findall(plain)),
        replacing=bool(_find(words.REPLACING, statement)),
        beginning=cue is Cue.CHANGE and bool(_find(words.BEGINNING, statement)),
        simple=len(clauses) == 1 and not _find(words.SUBORDINATE, text),
        clauses=_clauses(statement, language) if len(clauses) > 1 and whole else (),
        about_work=not owner and bool(_find(words.WORK, text)),
        listing=listing,
        many_valued=listing or (not matters and bool(_find(words.BEING, text))),
        having=bool(_find(words.HAVING, denies or text)),
        has_one=bool(_find(words.HAS_ONE, text)),
        attitude=not matters and bool(_find(words.ATTITUDE, text)),
        preference=bool(_find(words.PREFERENCE, text)),
        choice=bool(_find(words.CHOICE, text)),
        tool=next((sort for sort, names in TOOLS.items() if _find(rf"(?<![a-z])(?:{names})了?\W*$", text)), ""),
    )


def _main_clause(clause: str, subordinate: str) -> str:
    """Up to the first aside. A word or two before a comma are a topic or a greeting, and no clause."""
    asides = (found.start() for found in _pattern(subordinate).finditer(clause))
    return next((clause[:end] for end in asides if len(clause[:end].encode()) >= SHORTEST_CLAUSE_BYTES), clause)


def _clauses(statement: str, language: Language) -> tuple[Claim, ...]:
    words = _WORDS[language]
    plain = _rewritten(_normalised(statement), words.PLAIN_FORMS)
    pieces = [piece for piece in _pattern(words.CLAUSE_BREAK).split(plain) if not piece.rstrip().endswith("?")]
    pieces = [_rewritten(piece, words.DROPPED_SUBJECT) for piece in pieces[:MOST_CLAUSES]]
    return tuple(_read(piece, cue_of(piece), whole=False) for piece in pieces)


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("’", "'")


def _as_state(text: str, cue: Cue, language: Language) -> tuple[str, str]:
    """The state that a change leads to, and what it left: from a move out of Cork, "I live in Leeds" and "Cork"."""
    words = _WORDS[language]
    left = ""
    for pattern in words.DENIED_VALUES:
        if cue in (Cue.CHANGE, Cue.CORRECTION) and (found := _find(pattern, text)):
            text, left = text[: found.start()] + text[found.end() :], found["left"]
    for pattern, state in words.CHANGES:
        if cue is not Cue.NONE and (found := _find(pattern, undated := _undated(text, language))):
            text, left = found.expand(state) + undated[found.end() :], found.groupdict().get("left") or left
    return text, left


def _undated(text: str, language: Language) -> str:
    return _pattern(_WORDS[language].RELATIVE_TIME).sub("", text).strip()


def _matters(predicate: str, table: tuple[tuple[str, str], ...]) -> tuple[Matter, ...]:
    matters: dict[int, Matter] = {}
    for name, pattern in table:
        if found := _find(pattern, predicate):
            # Ann and Anne have one stem.
            value = frozenset(_WORD.findall(fold(found["value"])) if name == "name" else words_of(found["value"]))
            of = frozenset(words_of(found.groupdict().get("of") or ""))
            matters.setdefault(found.start("value"), Matter(name, of, value))
    return tuple(matters.values())


def _rewritten(text: str, rules: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in rules:
        text = _pattern(pattern).sub(replacement, text)
    return text


def _find(pattern: str, text: str) -> re.Match[str] | None:
    return _pattern(pattern).search(text)


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)
