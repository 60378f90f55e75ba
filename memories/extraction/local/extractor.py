"""Extraction by the local model: it reads each message after the turns before it, and code acts on its labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from memories.extraction.findings import Command, Finding, Reason, Skipped, Statement, Turn
from memories.extraction.local.decoding import TaggedMessage
from memories.extraction.local.encoding import ChatContext
from memories.extraction.local.labels import Act, Change, Mark
from memories.extraction.local.statements import (
    FACT_FROM,
    MAY_QUOTE_FROM,
    SAFETY_FACT_FROM,
    TENTATIVE_FROM,
    question_in,
    statements_in,
    with_second_look,
)
from memories.extraction.local.tagger import tag, windows
from memories.text.spans import Span
from memories.text.speech import is_filler, is_question
from memories.vocabulary import ChatCommand, Cue, Role, Topic, are_related

# The least probability at which a message is obeyed, and at which a role-play begins.
COMMAND_FROM = 0.65
ROLE_PLAY_FROM = 0.5
# Well into a game the model is sure of every line, so a doubt means that the speaker has stepped out.
ROLE_PLAY_GOES_ON_FROM = 0.9
# From here, whatever follows in a long message is taken for the same pasted text.
QUOTE_FROM = 0.6
CORRECTION_FROM = 0.15
MAY_BE_PRIVATE_FROM = 0.1
# Of a fact that is one only after the speaker's previous message.
SEQUEL_FROM = 0.9
# The classifier learned on clauses, and loses its way in a paragraph.
LONGEST_CONTEXT_BYTES = 160
# Where one value ends, the next one that is named takes its place.
SUCCEEDED_TOPICS = frozenset({Topic.HOME, Topic.OCCUPATION, Topic.EMPLOYER, Topic.RELATIONSHIP_STATUS})

_COMMANDS = {Act.FORGET: ChatCommand.FORGET, Act.RETRACT: ChatCommand.RETRACT, Act.PRIVATE: ChatCommand.WITHHOLD}


class LocalExtractor:
    def extract(self, turns: Sequence[Turn]) -> list[Finding]:
        findings: list[Finding] = []
        # By speaker, the message that began a role-play that is still going on.
        openers: dict[str, str] = {}
        # The speakers whose previous message left one.
        just_left: set[str] = set()
        for number, turn in enumerate(turns):
            in_role_play = turn.in_role_play
            if turn.may_state_facts:
                context = _context(turns[:number], turn, openers.get(turn.speaker, ""))
                if turn.speaker in just_left and _is_in_doubt_of_a_game(turn, context):
                    context = ChatContext()
                found = list(_read(number, turn, context))
                in_role_play = any(isinstance(one, Skipped) and one.reason is Reason.ROLE_PLAY for one in found)
                findings += found
            if in_role_play:
                openers.setdefault(turn.speaker, turn.text)
                just_left.discard(turn.speaker)
            elif turn.role is Role.USER and not is_filler(turn.text):
                just_left.discard(turn.speaker)
                if openers.pop(turn.speaker, None) is not None:
                    just_left.add(turn.speaker)
        return findings


def _is_in_doubt_of_a_game(turn: Turn, context: ChatContext) -> bool:
    """The words that end a game speak of one, and so can look like the start of another to the message after them."""
    if context.document or is_filler(turn.text):
        return False
    opening = tag(turn.head or next(windows(turn.text)).of(turn.text), context)
    return ROLE_PLAY_FROM <= opening.acts[Act.ROLEPLAY] < ROLE_PLAY_GOES_ON_FROM


def _context(earlier: Sequence[Turn], turn: Turn, opener: str) -> ChatContext:
    if turn.role is None:
        return ChatContext(document=True)
    chat = [other for other in earlier if other.role in (Role.USER, Role.ASSISTANT) and other.text.strip()]
    own = [other for other in chat if (other.role, other.speaker) == (turn.role, turn.speaker)]
    previous = next((one.text for one in reversed(own) if not is_filler(one.text)), own[-1].text if own else "")
    prompt = chat[-1].text if chat and chat[-1:] != own[-1:] else ""
    return ChatContext("" if opener == previous else opener, previous, prompt)


def _read(number: int, turn: Turn, context: ChatContext) -> Iterator[Finding]:
    """The start of a message decides whose words it holds, so the rest is read after it."""
    whole = Span(0, len(turn.text)).stripped(turn.text)
    if is_filler(turn.text) and not is_question(question_in(context.prompt)):
        yield Skipped(number, whole, Reason.FILLER)
        return
    first, *rest = windows(turn.text)
    opening = tag(turn.head or first.of(turn.text), context)
    role_play_from = ROLE_PLAY_GOES_ON_FROM if context.opener else ROLE_PLAY_FROM
    if opening.acts[Act.ROLEPLAY] >= role_play_from and not context.document:
        yield Skipped(number, whole, Reason.ROLE_PLAY)
        return
    # The lines of a game that the speaker has left would only cast doubt on what they say now.
    start = first.of(turn.text)
    if not turn.head and (
        context.opener
        or _corrects_without_saying_so(start, opening, context)
        or _is_private_alone(start, opening, context)
        or _only_follows_a_fact(start, opening, context)
    ):
        context = ChatContext()
        opening = tag(start, context)

    is_quote = opening.acts[Act.QUOTE] >= QUOTE_FROM
    read = [] if turn.head else [(first, opening, context)]
    onwards = context if context.document else ChatContext(previous=turn.head or turn.text)
    unread = [] if is_quote else [first, *rest] if turn.head else rest
    read += [(window, tag(window.of(turn.text), onwards), onwards) for window in unread]

    commands = [] if is_quote else [_command(number, whole, window.of(turn.text), tagged) for window, tagged, _ in read]
    command = next(filter(None, commands), None)
    statements = []
    for window, tagged, before in read:
        text = window.of(turn.text)
        found = statements_in(number, text, with_second_look(text, tagged), before)
        statements += [replace(one, span=one.span.shifted(window.start)) for one in _with_successors(found)]
    if command:
        yield command
        yield from (statement for statement in statements if _stands_beside(statement, command))
    elif statements:
        is_all_their_own = len(read) == 1 and not turn.head and not context.document and _is_one_voice(opening)
        yield from _with_contexts(statements, turn.text) if is_all_their_own else statements
    else:
        yield Skipped(number, whole, Reason.QUOTED if is_quote else _why_nothing(turn.text))


def _with_successors(statements: Iterable[Statement]) -> Iterator[Statement]:
    """In "I left the bank. I teach.", the second is news too. Otherwise it would count as said before the ending."""
    endings: list[Statement] = []
    for statement in statements:
        if statement.cue is Cue.ENDING:
            endings.append(statement)
        is_plain = statement.cue is Cue.NONE and statement.topic in SUCCEEDED_TOPICS
        follows = any(one.about is statement.about and are_related(one.topic, statement.topic) for one in endings)
        yield replace(statement, cue=Cue.CHANGE) if is_plain and follows else statement


def _is_one_voice(tagged: TaggedMessage) -> bool:
    return tagged.acts[Act.QUOTE] + tagged.acts[Act.ROLEPLAY] < MAY_QUOTE_FROM and not tagged.marks[Mark.SPEAKER]


def _with_contexts(statements: Sequence[Statement], text: str) -> Iterator[Statement]:
    for statement in statements:
        span = statement.span
        rivals = (one for one in statements if not one.tentative or one.cue is not Cue.NONE)
        others = (one.span for one in rivals if not one.span.overlaps(span))
        free = next(gap for gap in Span(0, len(text)).without(others) if gap.overlaps(span)).stripped(text)
        is_short = len(free.of(text).encode()) <= LONGEST_CONTEXT_BYTES
        yield replace(statement, context=free) if is_short and not statement.question else statement


def _corrects_without_saying_so(text: str, tagged: TaggedMessage, context: ChatContext) -> bool:
    """A second allergy in the words of the first looks like a correction. A real one shows in its own words."""
    if not context.previous or tagged.act not in (Act.PLAIN, Act.CORRECT):
        return False
    if _correction_chance(tagged) < CORRECTION_FROM:
        return False
    alone = tag(text, ChatContext())
    # "I meant five" states nothing by itself, and so is no second fact.
    is_bare_value = tagged.act is Act.CORRECT and all(found.probability < FACT_FROM for found in alone.spans)
    return _correction_chance(alone) < CORRECTION_FROM and not is_bare_value


def _is_private_alone(text: str, tagged: TaggedMessage, context: ChatContext) -> bool:
    """A request to keep this very message out needs no earlier turn, and one can only cloud it."""
    if not (context.previous or context.prompt) or context.document:
        return False
    is_in_doubt = (
        tagged.acts[Act.PRIVATE] >= MAY_BE_PRIVATE_FROM and sum(tagged.acts[act] for act in _COMMANDS) < COMMAND_FROM
    )
    return is_in_doubt and tag(text, ChatContext()).acts[Act.PRIVATE] >= COMMAND_FROM


def _only_follows_a_fact(text: str, tagged: TaggedMessage, context: ChatContext) -> bool:
    """Small talk after a fact can look like more of it. A real sequel is sure, or shows some sign of one alone."""
    if not context.previous or context.prompt or tagged.act is not Act.PLAIN:
        return False
    is_doubtful = SAFETY_FACT_FROM <= _fact_chance(tagged) < SEQUEL_FROM
    return is_doubtful and _fact_chance(tag(text, ChatContext())) < TENTATIVE_FROM


def _fact_chance(tagged: TaggedMessage) -> float:
    return max((found.probability for found in tagged.spans), default=0)


def _correction_chance(tagged: TaggedMessage) -> float:
    corrected = (found.probability for found in tagged.spans if found.change is Change.CORRECTED)
    return max(tagged.acts[Act.CORRECT] + tagged.acts[Act.RETRACT], *corrected, 0)


def _command(number: int, whole: Span, text: str, tagged: TaggedMessage) -> Command | None:
    """A line of a pasted group chat commands nothing, and neither does a mere "ok"."""
    chances = {action: tagged.acts[act] for act, action in _COMMANDS.items()}
    if not tagged.marks[Mark.VALUE] and all(found.probability < FACT_FROM for found in tagged.spans):
        # To admit a slip and put nothing in its place is to take it back.
        chances[ChatCommand.RETRACT] += tagged.acts[Act.CORRECT]
    if sum(chances.values()) < COMMAND_FROM or tagged.marks[Mark.SPEAKER] or is_filler(text):
        return None
    action = max(chances, key=chances.__getitem__)
    if action is not ChatCommand.FORGET or not tagged.marks[Mark.VALUE]:
        return Command(number, whole, action)
    target = Span(tagged.marks[Mark.VALUE][0].start, tagged.marks[Mark.VALUE][-1].end).of(text)
    return Command(number, whole, action, target, "" if tagged.topic is Topic.OTHER else tagged.topic)


def _stands_beside(statement: Statement, command: Command) -> bool:
    """As in "just kidding, I'm a student". The words that say what to forget are no fact."""
    if command.action is ChatCommand.WITHHOLD or statement.tentative:
        return False
    return not command.target or command.target not in statement.text


def _why_nothing(text: str) -> Reason:
    return Reason.FILLER if is_filler(text) else Reason.QUESTION if is_question(text) else Reason.NOT_LASTING
