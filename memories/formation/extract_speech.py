"""Standing statements in what a person says, found clause by clause."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from memories.formation.gate import Reason, Skipped, gate_rest_of_message, gate_rest_of_sentence
from memories.language.cues import admits_error, cue_of, strip_cues
from memories.language.spans import Span
from memories.language.speech import is_filler, is_question
from memories.language.statements.clauses import Clause, chat_sentences, grammar_for, shielded, split_clauses
from memories.language.statements.grammar import Grammar, Who
from memories.language.statements.reading import Reading, read_clause, type_of, with_subject
from memories.vocabulary import Cue, FactType

VERBATIM_OPENINGS = ("```", ">", '"')
_ENDINGS = " \t\n,;:，；：.。!！?？~～"
_COLONS = (":", "：")


@dataclass(frozen=True, slots=True)
class Statement:
    span: Span
    text: str
    type: FactType
    cue: Cue
    is_change: bool = False


@dataclass(frozen=True, slots=True)
class _Draft:
    """A statement that later clauses may still extend."""

    span: Span
    reading: Reading
    opening: str  # Its wording up to `rest`, with any subject that the speaker left out.
    rest: int
    lead_in: int  # Where the words begin that came after the last statement and led up to this one.


def statements_in_speech(text: str) -> Iterator[Statement | Skipped]:
    view = shielded(text)
    sentences = list(chat_sentences(view))
    if sentences and grammar_for(last := sentences[-1].of(view)).frames.material_precedes.search(last):
        # "Translate that" points back at the sentence before it, unless its own sentence holds the material.
        handed_over = sentences[-2:]
        sentences = sentences[:-2]
        yield Skipped(Span(handed_over[0].start, handed_over[-1].end), Reason.QUOTED)
    relative = ""
    for index, span in enumerate(sentences):
        neighbours = [other.of(view) for other in sentences[max(0, index - 1) : index + 2] if other != span]
        sentence = _Sentence(text, view, span, relative, " ".join(filter(_only_corrects, neighbours)))
        yield from sentence.read()
        if sentence.ends_message:
            yield Skipped(Span(sentence.position, len(text)).stripped(text), sentence.ends_message, True)
            return
        relative = sentence.relative


def _only_corrects(text: str) -> bool:
    return cue_of(text) is Cue.CORRECTION and (not (rest := strip_cues(text)) or is_filler(rest))


class _Sentence:
    def __init__(self, text: str, view: str, span: Span, relative: str, correction: str) -> None:
        self.text, self.view, self.span = text, view, span
        self.grammar: Grammar = grammar_for(span.of(view))
        self.antecedent = relative
        self.relative = ""
        self.correction = correction
        self.subject = self.grammar.clauses.speaker
        self.has_subject = False  # An earlier clause named it, so it is more than a default.
        self.position = span.start
        self.setting: int | None = None
        self.drafts: list[_Draft] = []
        self.is_open = False
        self.reason: Reason | None = None
        self.ends_message: Reason | None = None

    def read(self) -> Iterator[Statement | Skipped]:
        said = self.span.of(self.view)
        if is_filler(said):
            self.reason = Reason.FILLER
        elif said.startswith(VERBATIM_OPENINGS[:2]):
            self.reason = Reason.QUOTED
        else:
            self._read_clauses(list(split_clauses(self.view, self.span, self.grammar)))
        yield from map(self._statement, self.drafts)
        if not self.drafts and not self.ends_message:
            otherwise = Reason.QUOTED if said.startswith(VERBATIM_OPENINGS) else Reason.PASSING
            yield Skipped(self.span, self.reason or otherwise)

    def _read_clauses(self, clauses: list[Clause]) -> None:
        asking_from = self._asking_from(clauses)
        for index, clause in enumerate(clauses):
            core = clause.core.of(self.view)
            if _only_corrects(wording := self.view[clause.start : clause.core.end]):
                self.correction += f" {wording}:"
                self._set_scene(clause)
            elif not core or is_filler(core):
                continue
            elif self._is_barred(clause, clauses[0]):
                return
            elif index >= asking_from and not self.grammar.clauses.reason.match(clause.whole.of(self.view)):
                self.reason, self.is_open, self.setting = Reason.QUESTION, False, None
            else:
                self._take(clause, clauses[index - 1] if index else None)
                self.has_subject |= core.startswith(self.grammar.clauses.speaker)

    def _asking_from(self, clauses: list[Clause]) -> int:
        """The clause at which a question begins: what precedes it may still be a statement."""
        frames = self.grammar.frames
        cores = [clause.core.of(self.view) for clause in clauses]
        if not is_question(self.span.of(self.view)):
            return next((index for index, core in enumerate(cores) if frames.question.match(core)), len(cores))
        if not clauses or frames.tag_question.match(clauses[-1].whole.of(self.view)):
            return 0
        asking = (i for i, core in enumerate(cores) if frames.question.match(core) or frames.request.match(core))
        return next(asking, len(cores) - 1)

    def _is_barred(self, clause: Clause, first: Clause) -> bool:
        end = clause.core.end + self.view.startswith(_COLONS, clause.core.end)
        frames = self.grammar.frames
        self.ends_message = gate_rest_of_message(self.view[clause.start : end], self.view[first.start : end], frames)
        reason = self.ends_message or gate_rest_of_sentence(clause.core.of(self.view), frames)
        if reason:
            self.reason, self.position = reason, clause.start
        return reason is not None

    def _take(self, clause: Clause, before: Clause | None) -> None:
        rules = self.grammar.clauses
        core, whole = clause.core.of(self.view), clause.whole.of(self.view)
        is_bound = self.is_open and bool(rules.binding.search(self.drafts[-1].span.of(self.view)))
        reading, subject, skip = self._reading(core)
        if not self.is_open and before and (joined := self._joined_reading(before, clause)):
            reading, subject, skip = joined, "", 0
            self._set_scene(before)
        if self.is_open and (rules.dependent.match(whole) or (is_bound and (subject or self._replaces(whole)))):
            self._extend(clause)
        elif reading:
            self._begin(clause, reading, subject, skip)
        elif self.grammar.frames.request.match(core):
            self.reason, self.is_open, self.setting = Reason.REQUEST, False, None
        elif self.is_open and not self._turns_away(clause):
            self._extend(clause)
        elif rules.setting.match(self.view[clause.start : clause.core.end]) or rules.setting.match(whole):
            self._set_scene(clause)
        else:
            self.is_open, self.setting = False, None
            self.subject = rules.speaker if core.startswith(rules.speaker) else ""

    def _reading(self, core: str) -> tuple[Reading | None, str, int]:
        """The reading, the words that must be put before the clause, and how many of its characters they replace."""
        relative = self.relative or self.antecedent
        if relative and (pronoun := self.grammar.clauses.pronoun.match(core)):
            return read_clause(relative + core[pronoun.end() :], self.grammar), relative, pronoun.end()
        if reading := read_clause(core, self.grammar):
            return reading, "", 0
        is_sequel = self.has_subject and not self.is_open
        if self.subject and (completed := with_subject(core, self.subject, self.grammar, is_sequel)):
            return read_clause(completed, self.grammar), completed[: len(completed) - len(core) + 1], 1
        return None, "", 0

    def _joined_reading(self, before: Clause, clause: Clause) -> Reading | None:
        """Some shapes span a comma: "Meat, I don't eat", "From now on, answer in French"."""
        topic = self.view[before.start : before.core.end]
        if not topic or is_filler(topic) or self.reason or cue_of(topic) is Cue.CORRECTION:
            return None
        reading = read_clause(topic + self.grammar.clauses.space + clause.core.of(self.view), self.grammar)
        return reading if reading and reading.who is Who.SPEAKER and not reading.subject else None

    def _replaces(self, clause: str) -> bool:
        """ "I used to live in Berlin, but now I live in Munich" is one statement."""
        return cue_of(clause) is Cue.CHANGE and cue_of(self.drafts[-1].span.of(self.view)) is not Cue.ADDITION

    def _turns_away(self, clause: Clause) -> bool:
        """Whether a clause that is no statement leaves the open one for a matter of its own."""
        core = clause.core.of(self.view)
        has_subject = any(subject.match(core) for _, subject in self.grammar.subjects)
        return has_subject and cue_of(core) is Cue.NONE

    def _set_scene(self, clause: Clause) -> None:
        if self.setting is None:
            self.setting = clause.start

    def _begin(self, clause: Clause, reading: Reading, subject: str, skip: int) -> None:
        start = clause.start if self.setting is None else self.setting
        opening = self.text[start : clause.core.start] + subject
        span = Span(start, clause.whole.end)
        lead_in = self.drafts[-1].span.end if self.drafts else self.span.start
        self.drafts.append(_Draft(span, reading, opening, clause.core.start + skip, lead_in))
        self.is_open, self.setting, self.subject = True, None, reading.subject
        if reading.who is Who.RELATIVE:
            self.relative = reading.subject

    def _extend(self, clause: Clause) -> None:
        draft = self.drafts[-1]
        self.drafts[-1] = replace(draft, span=Span(draft.span.start, clause.whole.end))
        self.setting = None

    def _statement(self, draft: _Draft) -> Statement:
        wording = " ".join((draft.opening + self.text[draft.rest : draft.span.end]).split()).rstrip(_ENDINGS)
        text = wording[0].upper() + wording[1:] + self.grammar.clauses.full_stop
        cue = cue_of(f"{self.correction} {text}".strip())
        lead_in = self.view[draft.lead_in : draft.span.start]
        if cue is Cue.NONE or admits_error(lead_in):
            cue = cue_of(lead_in)
        type = type_of(wording.replace("’", "'"), draft.reading, self.grammar)
        return Statement(draft.span, text, type, cue, draft.reading.is_change)
