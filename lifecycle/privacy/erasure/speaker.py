"""Erasing one speaker from a shared subject: their messages, the memories formed from them, and the answers."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from uuid import UUID

from django.db import connection
from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL

from lifecycle.models import Erasure
from lifecycle.privacy.deletion.dependents import SECONDARY, dependents_of, drop_emptied_sessions, redo
from lifecycle.privacy.deletion.purge import delete_families, purge
from lifecycle.privacy.deletion.redact import drop_questions
from lifecycle.privacy.deletion.removal import Removal, cuts_of
from lifecycle.privacy.deletion.sources import blank_observations
from lifecycle.privacy.erasure.answers import answers_to, chats_around, mentions_of
from lifecycle.privacy.erasure.labels import strip_labels
from lifecycle.privacy.group_chat import lines_of
from lifecycle.privacy.people import spoken_in
from memories.history.revising import reassess
from memories.knowledge.entities import entities_of, refresh
from memories.models import Candidate, Evidence, Family, Observation, Revision, Subject
from memories.repeats.cuts import PLACE, Cut, RedactedSpans
from memories.repeats.find import echoed_in_replies
from memories.repeats.passages import passages_of
from memories.vocabulary import Kind
from retrieval.models import LoggedRecall

BATCH_SIZE = 200

# Each of their messages becomes blanks with a role.
_BLANK_MESSAGES = """
UPDATE memories_observation SET content = (
    SELECT jsonb_agg(CASE WHEN part ->> 'speaker' = %(speaker)s THEN blank ELSE part END ORDER BY number)
    FROM jsonb_array_elements(content) WITH ORDINALITY AS parts (part, number),
        jsonb_build_object('text', repeat(' ', length(part ->> 'text')), 'role', part -> 'role') AS blank
)
WHERE subject_id = %(subject)s AND content @> %(spoken)s::jsonb
"""
# A rejected candidate may name no speaker, or another one, and still hold their words.
_CANDIDATES_FROM_MESSAGES = """
SELECT candidate.id FROM memories_candidate candidate JOIN memories_observation source
ON source.id = observation_id AND source.subject_id = candidate.subject_id
WHERE source.subject_id = %s AND source.content -> candidate.part ->> 'speaker' = %s
"""


def families_of(subject: Subject, speaker: str) -> QuerySet[Family]:
    return Family.objects.filter(subject=subject, speaker=speaker)


def observations_of(subject: Subject, speaker: str) -> QuerySet[Observation]:
    return Observation.objects.filter(subject=subject, content__contains=[{"speaker": speaker}])


def candidates_of(subject: Subject, speaker: str) -> QuerySet[Candidate]:
    read_from_theirs = Q(pk__in=RawSQL(_CANDIDATES_FROM_MESSAGES, [subject.pk, speaker]))
    return Candidate.objects.filter(Q(speaker=speaker) | read_from_theirs, subject=subject)


def sessions_of(subject: Subject, speaker: str) -> set[str]:
    remembered = families_of(subject, speaker).values_list("session")
    return {session for (session,) in remembered.union(observations_of(subject, speaker).values_list("session"))} - {""}


def secondary_to(subject: Subject, speaker: str) -> set[UUID]:
    """The summaries and derived memories that may hold the speaker's words."""
    return dependents_of(subject, families_of(subject, speaker), sessions_of(subject, speaker))


def speaks_in(subject: Subject, speaker: str) -> bool:
    """Whether anything of theirs is held, hidden or not."""
    return any(rows(subject, speaker).exists() for rows in (families_of, observations_of, candidates_of))


def hide_speaker(subject: Subject, erasure: Erasure) -> Counter[str]:
    """Put their words, and the answers to them, out of reach of every entry point and every waiting job.

    What they say later is not touched. The places of the answers are noted on the request, for its job.
    """
    speaker, actor = erasure.speaker, erasure.actor
    spoken = spoken_in(subject.observations.all(), speaker)
    ids, chats = set(spoken.values_list("pk", flat=True)), chats_around(spoken, subject.observations.all())
    answers = answers_to(speaker, ids, chats)
    erasure.answers = [[str(cut.observation), *cut[1:]] for cut in (*answers.whole, *answers.echoes)]
    redacted = RedactedSpans(answers.whole)
    hidden = families_of(subject, speaker) | Family.objects.filter(pk__in=_resting_on(redacted))
    sessions = sessions_of(subject, speaker)
    secondary = dependents_of(subject, hidden, sessions)
    in_shared_facts = _in_shared_facts(subject, speaker)

    strip_labels(speaker, ids, chats, redacted)
    hidden.update(deleting=True)
    refresh(entities_of(hidden))
    subject.transitions.filter(memory_id__in=hidden.values("pk")).update(reason="")
    removed = Counter(candidates_of(subject, speaker).delete()[1])
    read = Candidate.objects.filter(observation__in=redacted.observations).values_list("pk", "observation", "part")
    removed.update(Candidate.objects.filter(pk__in=[row[0] for row in read if row[1:] in redacted.spans]).delete()[1])
    words = chain(blank_observations(subject, redacted), _words_of(subject, speaker, hidden))
    for family in drop_questions(subject, sessions | {""}, words, erased=speaker):
        reassess(family)
    with connection.cursor() as cursor:
        named = json.dumps([{"speaker": speaker}])
        cursor.execute(_BLANK_MESSAGES, {"subject": subject.pk, "speaker": speaker, "spoken": named})
        removed[Observation._meta.label] = cursor.rowcount
    # The log does not say who asked, so any query may be theirs.
    recalls = LoggedRecall.objects.of(subject.pk)
    removed[LoggedRecall._meta.label] = recalls.filter(request__isnull=False).update(request=None)
    redo(subject, secondary, (), actor=actor)
    drop_emptied_sessions(subject, sessions)
    removed += delete_families(subject, secondary, actor=actor)
    return removed + purge(subject, Removal(cuts=in_shared_facts), actor=actor) if in_shared_facts else removed


def erase_speaker_batch(subject: Subject, erasure: Erasure) -> Counter[str] | None:
    """Remove a batch of the speaker's memories, else of answers, else of mentions. None if nothing is left."""
    # Facts go before the episodes by which the answers to them are found.
    hidden = families_of(subject, erasure.speaker).filter(deleting=True).order_by("-kind")
    if memories := frozenset(hidden.values_list("pk", flat=True)[:BATCH_SIZE]):
        removal = Removal(memories=memories, cuts=cuts_of(memories) | echoed_in_replies(memories))
    elif erasure.answers:
        removal = Removal(cuts=frozenset(Cut(UUID(pk), *place) for pk, *place in erasure.answers[:BATCH_SIZE]))
        Erasure.objects.filter(pk=erasure.pk).update(answers=erasure.answers[BATCH_SIZE:])
    else:
        earlier = subject.observations.filter(received_at__lte=erasure.accepted_at)
        rest = chain(lines_of(erasure.speaker, earlier), mentions_of(erasure.speaker, earlier))
        removal = Removal(cuts=frozenset(islice(rest, BATCH_SIZE)))
    return purge(subject, removal, actor=erasure.actor) if removal.memories or removal.cuts else None


def _in_shared_facts(subject: Subject, speaker: str) -> frozenset[Cut]:
    """Their words in the facts of their team, which cannot be hidden whole, since others' words are in them too."""
    facts = subject.families.filter(kind=Kind.SEMANTIC, derived=False, speaker="")
    cited = Evidence.objects.filter(revision__family__in=facts, episode__speaker=speaker)
    return frozenset(map(Cut._make, cited.values_list(*PLACE)))


def _words_of(subject: Subject, speaker: str, hidden: QuerySet[Family]) -> Iterator[str]:
    """Their messages, and the hidden memories' texts, which are all that retention leaves."""
    for observation in observations_of(subject, speaker).iterator(20):
        yield from (passage.text for passage in passages_of(observation) if passage.speaker == speaker)
    yield from Revision.objects.filter(family__in=hidden).values_list("text", flat=True).iterator()


def _resting_on(redacted: RedactedSpans) -> set[UUID]:
    """The episodes and facts that have no evidence outside these messages."""
    citing = Family.objects.filter(revisions__evidence__observation__in=redacted.observations).exclude(SECONDARY)
    cited = Evidence.objects.filter(revision__family__in=citing).values_list("revision__family", "observation", "part")
    return {row[0] for row in cited} - {row[0] for row in cited if row[1:] not in redacted.spans}
