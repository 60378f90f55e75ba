"""Repeating, on a restored database, the deletions that were accepted after its backup."""

from collections.abc import Iterable, Sequence
from itertools import chain
from uuid import UUID

from django.db import connection

from lifecycle.models import Erasure
from lifecycle.privacy.deletion.purge import MEMORY_DELETED, purge
from lifecycle.privacy.deletion.removal import Removal, cuts_of, removal_of_observation
from lifecycle.privacy.erasure.job import advance
from lifecycle.privacy.erasure.request import accept
from lifecycle.privacy.ledger import DeletedItem, LedgerEntry, seal, seal_project
from memories.database.scope import subject_scope
from memories.fingerprints import fingerprint
from memories.models import Family, Observation, Project, Subject, Transition
from memories.repeats.cuts import Cut

ACTOR = "restore"

_SPEAKERS = """
SELECT id, project_id, name, speaker FROM memories_subject JOIN (
    SELECT subject_id, speaker FROM memories_family
    UNION SELECT subject_id, speaker FROM memories_candidate
    UNION SELECT subject_id, part ->> 'speaker' FROM memories_observation, jsonb_array_elements(content) AS part
) AS speakers ON subject_id = id WHERE speaker <> '' AND NOT erasing
"""


def replay(entries: Sequence[LedgerEntry]) -> int:
    """Repeat the deletions in the caller's transaction, without a worker. Returns how many were repeated."""
    projects = {seal_project(project): project for project in Project.objects.all()}
    entries = [entry for entry in entries if entry.project in projects]
    sealed = {name for entry in entries for name in (*entry.targets, *(span[0] for span in entry.spans))}
    ids = (
        unsealed(sealed)
        if any(entry.deleted in (DeletedItem.MEMORY, DeletedItem.OBSERVATION) for entry in entries)
        else {}
    )
    people = _people(sealed, with_speakers=any(entry.deleted == DeletedItem.SPEAKER for entry in entries))

    _finish_erasures()
    repeated = 0
    for entry in entries:
        if entry.deleted == DeletedItem.MEMORY:
            repeated += _delete_memory(entry, ids)
        elif entry.deleted == DeletedItem.OBSERVATION:
            repeated += _delete_observation(ids.get(entry.targets[0]))
        else:
            repeated += _erase(entry, projects[entry.project], *people.get(entry.targets[0], (None, "")))
    return repeated


def unsealed(sealed: set[str]) -> dict[str, UUID]:
    """Map each of these keyed hashes to the id of the memory or observation that it was made from."""
    tables = (
        Family.objects.values_list("pk", flat=True),
        Observation.objects.values_list("pk", flat=True),
        Transition.objects.filter(action=MEMORY_DELETED).values_list("memory_id", flat=True),
    )
    return {name: pk for table in tables for pk in table.iterator() if (name := seal(pk)) in sealed}


def _people(fingerprints: set[str], *, with_speakers: bool) -> dict[str, tuple[int, str]]:
    """The subject's id and the speaker behind each of these fingerprints."""
    subjects = Subject.objects.filter(erasing=False).values_list("pk", "project_id", "name")
    everyone: Iterable[tuple[int, int, str, str]] = ((*subject, "") for subject in subjects.iterator())
    with connection.chunked_cursor() as cursor:
        if with_speakers:
            cursor.execute(_SPEAKERS)
            everyone = chain(cursor, everyone)
        return {
            found: (pk, speaker)
            for pk, project_id, name, speaker in everyone
            if (found := fingerprint(project_id, name, speaker)) in fingerprints
        }


def _delete_memory(entry: LedgerEntry, ids: dict[str, UUID]) -> bool:
    targets = [ids[name] for name in entry.targets if name in ids]
    families = Family.objects.filter(pk__in=targets)
    cuts = frozenset(Cut(ids[name], *place) for name, *place in entry.spans if name in ids)
    sources = Observation.objects.filter(pk__in={cut.observation for cut in cuts})
    holder = families.first() or sources.first()
    done = Transition.objects.filter(memory_id__in=targets, action=MEMORY_DELETED)
    if holder is None or (done.exists() and not families.exists()):
        return False
    memories = frozenset(families.values_list("pk", flat=True))
    with subject_scope(holder.subject_id):
        purge(holder.subject, Removal(memories, cuts=cuts | cuts_of(memories), of_fact=entry.of_fact), actor=ACTOR)
    return True


def _delete_observation(pk: UUID | None) -> bool:
    observation = Observation.objects.filter(pk=pk).first() if pk else None
    if observation:
        with subject_scope(observation.subject_id):
            purge(observation.subject, removal_of_observation(observation), actor=ACTOR)
    return observation is not None


def _erase(entry: LedgerEntry, project: Project, subject_id: int | None, speaker: str) -> bool:
    """Repeat an erasure, unless the backup already records it. Data written after such an erasure is kept."""
    known = Erasure.objects.filter(project=project, fingerprint=entry.targets[0], accepted_at__gte=entry.at)
    if known.exists():
        return False
    accept(
        Erasure(
            id=entry.id,
            project=project,
            fingerprint=entry.targets[0],
            subject=Subject.objects.filter(pk=subject_id).first() if subject_id else None,
            of_speaker=entry.deleted == DeletedItem.SPEAKER,
            speaker=speaker,
            block=entry.block,
            actor=ACTOR,
            received_at=entry.received_at or entry.at,
            accepted_at=entry.at,
        )
    )
    _finish_erasures()
    return True


def _finish_erasures() -> None:
    for pk in Erasure.objects.unfinished().order_by("accepted_at").values_list("pk", flat=True):
        while not advance(pk):
            pass
