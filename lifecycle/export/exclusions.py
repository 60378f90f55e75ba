"""Keeping what was erased or deleted in the project out of a load.

A file's rows rest on each other, so they are stored together, and the deletions are repeated before the commit.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from uuid import UUID

from django.db.models import Q

from lifecycle.export.shapes import MemoryRow, ObservationRow
from lifecycle.privacy import ledger
from lifecycle.privacy.deletion.purge import purge
from lifecycle.privacy.deletion.removal import Removal, cuts_of, removal_of_observation
from lifecycle.privacy.erasure.answers import answers_to, chats_around, mentions_of
from lifecycle.privacy.erasure.labels import strip_labels
from lifecycle.privacy.people import spoken_in
from lifecycle.privacy.tombstones import erased_at, memory_seals, observation_seals, tombstones_for
from memories.models import Subject
from memories.repeats.cuts import Cut, RedactedSpans
from memories.repeats.passages import passages_of

ACTOR = "import"


class Exclusions:
    """Collects the loaded rows that were deleted or erased before, by stored id. `apply` deletes them again."""

    def __init__(self, subject: Subject, name_in_file: str) -> None:
        self._subject = subject
        self._names = {subject.name, name_in_file}
        self.subject_erased_at = self._erasures([""]).get("")
        self._new_memories: set[UUID] = set()
        self._new_observations: set[UUID] = set()
        self._speakers: set[str] = set()
        self._observations: set[UUID] = set()
        # By whether the deletion was of a fact.
        self._memories: dict[bool, set[UUID]] = defaultdict(set)
        self._cuts: dict[bool, set[Cut]] = defaultdict(set)

    def erased_with_subject(self, row: ObservationRow) -> bool:
        return self.subject_erased_at is not None and min(row.received_at, row.observed_at) <= self.subject_erased_at

    def note_memories(self, new: Mapping[UUID, MemoryRow]) -> None:
        self._new_memories.update(new)
        self._speakers.update(row.speaker for row in new.values())
        seals = {pk: [ledger.seal(pk), *memory_seals(row.id, row.created_at, row.kind)] for pk, row in new.items()}
        found = tombstones_for(self._subject.project, (seal for each in seals.values() for seal in each))
        for pk in new:
            for tombstone in (tombstone for seal in seals[pk] for tombstone in found[seal]):
                self._memories[tombstone.of_fact].add(pk)

    def note_observations(self, new: Mapping[UUID, ObservationRow], deleted: Collection[UUID]) -> None:
        self._new_observations.update(new)
        self._speakers.update(part.speaker for row in new.values() for part in row.content)
        self._observations.update(pk for pk, row in new.items() if pk in deleted or self.erased_with_subject(row))
        seals = {
            pk: [ledger.seal(pk), *observation_seals(row.id, row.received_at, row.observed_at)]
            for pk, row in new.items()
        }
        found = tombstones_for(self._subject.project, (seal for each in seals.values() for seal in each))
        for pk in new:
            for tombstone in (tombstone for seal in seals[pk] for tombstone in found[seal]):
                if tombstone.end:
                    self._cuts[tombstone.of_fact].add(Cut(pk, tombstone.part, tombstone.start, tombstone.end))
                else:
                    self._observations.add(pk)

    def apply(self) -> tuple[int, int]:
        """Repeat the deletions. Returns how many new observations and new memories were removed or emptied."""
        for speaker, moment in self._erasures(self._speakers - {""}).items():
            self._cuts[False] |= self._words_of(speaker, moment)
        for observation in self._subject.observations.filter(pk__in=self._observations).iterator(20):
            self._cuts[False] |= removal_of_observation(observation).cuts
        if not any((self._observations, *self._memories.values(), *self._cuts.values())):
            return 0, 0

        for of_fact in (True, False):
            memories = frozenset(self._memories[of_fact])
            observations = frozenset(() if of_fact else self._observations)
            removal = Removal(memories, observations, cuts_of(memories).union(self._cuts[of_fact]), of_fact)
            purge(self._subject, removal, actor=ACTOR)
        cut = {cut.observation for cuts in self._cuts.values() for cut in cuts}
        emptied = sum(
            not any(passage.text.strip() for passage in passages_of(observation))
            for observation in self._subject.observations.filter(pk__in=cut).iterator(20)
        )
        kept = self._subject.families.filter(pk__in=self._new_memories).count()
        return len(self._observations) + emptied, len(self._new_memories) - kept

    def _erasures(self, speakers: Collection[str]) -> dict[str, datetime]:
        found = erased_at(self._subject.project, [(name, speaker) for name in self._names for speaker in speakers])
        return {speaker: found[name, speaker] for name, speaker in sorted(found, key=found.__getitem__)}

    def _words_of(self, speaker: str, until: datetime) -> set[Cut]:
        """The spans that this speaker's erasure would have redacted. Also strips the speaker from labels."""
        new = self._subject.observations.filter(pk__in=self._new_observations)
        earlier = new.filter(Q(received_at__lte=until) | Q(observed_at__lte=until))
        spoken = spoken_in(earlier, speaker)
        ids, chats = set(spoken.values_list("pk", flat=True)), chats_around(spoken, new)
        answers = answers_to(speaker, ids, chats)
        said = {part.place for row in spoken.iterator(20) for part in passages_of(row) if part.speaker == speaker}
        strip_labels(speaker, ids, chats, RedactedSpans(answers.whole))
        return said.union(answers.whole, answers.echoes, mentions_of(speaker, earlier))
