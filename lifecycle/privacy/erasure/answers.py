"""What the assistant answered to a speaker."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby
from uuid import UUID

from django.db.models import QuerySet

from memories.models import Observation
from memories.repeats.cuts import Cut
from memories.repeats.echoes import distinctive_terms, mentions, sentences_with
from memories.repeats.passages import StoredPassage, passages_holding, passages_of
from memories.vocabulary import Form, Role

ANSWERING = (Role.ASSISTANT, Role.TOOL)
# Of a long run of users' messages, an answer is taken to be to the last few.
MESSAGES_TO_AN_ANSWER = 10


@dataclass(frozen=True)
class Answers:
    # The assistant's and the tools' messages that follow the speaker's, until a user speaks again.
    whole: list[Cut] = field(default_factory=list)
    # Where the answer may be to somebody else: its sentences with a word that the speaker alone had used.
    echoes: list[Cut] = field(default_factory=list)


def chats_around(spoken: QuerySet[Observation], among: QuerySet[Observation]) -> QuerySet[Observation]:
    """The observations of the same sessions, in chat order."""
    return among.filter(session__in=spoken.values("session")).order_by("session", "observed_at", "received_at")


def answers_to(speaker: str, spoken: Collection[UUID], chats: QuerySet[Observation]) -> Answers:
    """Find the answers to the speaker's messages in the `spoken` observations."""
    answers = Answers()
    for session, chat in groupby(chats.filter(form=Form.MESSAGES).iterator(20), key=lambda row: row.session):
        for asked, answer in _exchanges(chain.from_iterable(map(passages_of, chat))):
            theirs = [said for said in asked if said.speaker == speaker and said.place.observation in spoken]
            if not theirs:
                continue
            words = _terms_in(theirs) - _terms_in(said for said in asked if said.speaker != speaker)
            for passage in answer:
                # With no session, nothing says that two observations are one chat.
                if theirs[-1] is asked[-1] and (session or passage.place.observation == asked[-1].place.observation):
                    answers.whole.append(passage.place)
                else:
                    answers.echoes.extend(map(passage.cut, sentences_with(words, passage.text)))
    return answers


def mentions_of(speaker: str, among: QuerySet[Observation]) -> Iterator[Cut]:
    """The sentences that name the speaker in what the assistant, a tool or a system prompt says."""
    for passage in passages_holding(among, [speaker]):
        if passage.role in (*ANSWERING, Role.SYSTEM):
            yield from map(passage.cut, mentions(speaker, passage.text))


def _exchanges(chat: Iterable[StoredPassage]) -> Iterator[tuple[deque[StoredPassage], Iterator[StoredPassage]]]:
    """Each run of answering messages, with the users' messages before it."""
    asked: deque[StoredPassage] = deque()
    turns = (passage for passage in chat if passage.role != Role.SYSTEM)
    for answering, run in groupby(turns, key=lambda passage: passage.role in ANSWERING):
        if answering:
            yield asked, run
        else:
            asked = deque(run, MESSAGES_TO_AN_ANSWER)


def _terms_in(passages: Iterable[StoredPassage]) -> set[str]:
    return {term for passage in passages for term in distinctive_terms(passage.text)}
