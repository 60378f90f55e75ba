"""One speaker within a shared subject: their messages, the memories formed from them, and the assistant's echoes."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from uuid import UUID

from django.db import connection
from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL

from lifecycle.deletion.cuts import Cut
from lifecycle.deletion.dependents import dependents_of, drop_emptied_sessions, redo
from lifecycle.deletion.echoes import mentions
from lifecycle.deletion.passages import passages_holding
from lifecycle.deletion.purge import delete_families, purge
from lifecycle.deletion.removal import Removal, cuts_of
from lifecycle.deletion.repeats import echoed_in_replies
from lifecycle.models import Erasure
from memories.models import Candidate, Family, Observation, Subject
from memories.vocabulary import Role
from retrieval.models import LoggedRecall

BATCH_SIZE = 200

# Each of their messages becomes blanks with a role. An observation that was theirs alone also loses its labels.
_BLANK_MESSAGES = """
WITH rewritten AS (
    SELECT id, bool_and(theirs) AS alone, jsonb_agg(CASE WHEN theirs THEN blank ELSE part END ORDER BY number) AS parts
    FROM memories_observation, jsonb_array_elements(content) WITH ORDINALITY AS parts (part, number), LATERAL (
        SELECT part ->> 'speaker' IS NOT DISTINCT FROM %(speaker)s AS theirs,
            jsonb_build_object('text', repeat(' ', length(part ->> 'text')), 'role', part -> 'role') AS blank
    ) AS judged
    WHERE subject_id = %(subject)s AND content @> %(spoken)s::jsonb GROUP BY id
)
UPDATE memories_observation SET content = parts,
    session = CASE WHEN alone THEN '' ELSE session END,
    scope = CASE WHEN alone THEN '{}' ELSE scope END,
    metadata = CASE WHEN alone THEN '{}' ELSE metadata END
FROM rewritten WHERE rewritten.id = memories_observation.id
"""
# A rejected candidate may name no speaker, or another one, and still hold their words.
_READ_FROM_THEIRS = """
SELECT candidate.id FROM memories_candidate candidate JOIN memories_observation source ON source.id = observation_id
WHERE source.subject_id = %s AND source.content -> candidate.part ->> 'speaker' = %s
"""


def families_of(subject: Subject, speaker: str) -> QuerySet[Family]:
    return Family.objects.filter(subject=subject, speaker=speaker)


def observations_of(subject: Subject, speaker: str) -> QuerySet[Observation]:
    return Observation.objects.filter(subject=subject, content__contains=[{"speaker": speaker}])


def candidates_of(subject: Subject, speaker: str) -> QuerySet[Candidate]:
    read_from_theirs = Q(pk__in=RawSQL(_READ_FROM_THEIRS, [subject.pk, speaker]))
    return Candidate.objects.filter(Q(speaker=speaker) | read_from_theirs, subject=subject)


def sessions_of(subject: Subject, speaker: str) -> set[str]:
    remembered = families_of(subject, speaker).values_list("session")
    return {session for (session,) in remembered.union(observations_of(subject, speaker).values_list("session"))} - {""}


def secondary_to(subject: Subject, speaker: str) -> set[UUID]:
    """The summaries and derived memories that may hold the speaker's words."""
    return dependents_of(subject, families_of(subject, speaker), sessions_of(subject, speaker))


def hide_speaker(subject: Subject, speaker: str, *, actor: str) -> Counter[str]:
    """Put their words out of reach of every door and every waiting job. What they say later is not touched."""
    secondary, sessions = secondary_to(subject, speaker), sessions_of(subject, speaker)
    families_of(subject, speaker).update(deleting=True)
    subject.transitions.filter(memory_id__in=families_of(subject, speaker).values("pk")).update(reason="")
    removed = Counter(candidates_of(subject, speaker).delete()[1])
    with connection.cursor() as cursor:
        spoken = json.dumps([{"speaker": speaker}])
        cursor.execute(_BLANK_MESSAGES, {"subject": subject.pk, "speaker": speaker, "spoken": spoken})
        removed[Observation._meta.label] = cursor.rowcount
    # The log does not say who asked, so any query may be theirs.
    removed[LoggedRecall._meta.label] = subject.recalls.filter(request__isnull=False).update(request=None)
    redo(subject, secondary, (), actor=actor)
    drop_emptied_sessions(subject, sessions)
    return removed + delete_families(subject, secondary, actor=actor)


def erase_speaker_batch(subject: Subject, erasure: Erasure) -> Counter[str] | None:
    """Their hidden memories, then the assistant's sentences that name them. None where nothing was left."""
    # Facts go before the episodes by which the answers to them are found.
    hidden = families_of(subject, erasure.speaker).filter(deleting=True).order_by("-kind")
    if memories := frozenset(hidden.values_list("pk", flat=True)[:BATCH_SIZE]):
        removal = Removal(memories=memories, cuts=cuts_of(memories) | echoed_in_replies(memories))
    else:
        removal = Removal(cuts=frozenset(islice(_named_by_assistant(subject, erasure), BATCH_SIZE)))
    return purge(subject, removal, actor=erasure.actor) if removal.memories or removal.cuts else None


def _named_by_assistant(subject: Subject, erasure: Erasure) -> Iterator[Cut]:
    earlier = subject.observations.filter(received_at__lte=erasure.accepted_at)
    for passage in passages_holding(earlier, [erasure.speaker]):
        if passage.role == Role.ASSISTANT:
            yield from map(passage.cut, mentions(erasure.speaker, passage.text))
