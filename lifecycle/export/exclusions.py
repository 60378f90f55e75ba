"""Keeping what was erased or deleted in the project out of a load.

A file's rows rest on each other, so they are stored together, and the deletions are repeated before the commit.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from uuid import UUID

from django.db.models import Q

from lifecycle.export.shapes import MemoryRow, ObservationRow
from lifecycle.models import Tombstone
from lifecycle.privacy import ledger
from lifecycle.privacy.deletion.purge import purge
from lifecycle.privacy.deletion.removal import Removal, cuts_of, removal_of_observation
from lifecycle.privacy.erasure.answers import answers_to, chats_around, mentions_of
from lifecycle.privacy.erasure.labels import strip_labels
from lifecycle.privacy.group_chat import lines_of
from lifecycle.privacy.people import spoken_in
from lifecycle.privacy.tombstones import erased_at, lost_places, memory_seals, observation_seals, tombstones_for
from memories.models import Evidence, Subject
from memories.repeats.cuts import Cut, RedactedSpans, taken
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
        # The times of the deletions whose memory is among the new ones.
        self._matched: set[datetime] = set()
        # The observations that were held already and that new memories rest on, and the words that they have lost.
        self._held: set[UUID] = set()
        self._lost: set[Cut] = set()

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
                self._matched.add(tombstone.at)

    def note_observations(self, new: Mapping[UUID, ObservationRow], deleted: Collection[UUID]) -> None:
        """Call this after the memories."""
        self._new_observations.update(new)
        self._speakers.update(part.speaker for row in new.values() for part in row.content)
        self._observations.update(pk for pk, row in new.items() if pk in deleted or self.erased_with_subject(row))
        for cut, tombstone in self._tombstones(new):
            if not tombstone.end:
                self._observations.add(cut.observation)
            elif not _is_blank(new[cut.observation], cut):
                # If the file has the deleted fact under another id, nothing tells it from others of the same words.
                self._cuts[tombstone.of_fact and tombstone.at in self._matched].add(cut)

    def note_held(self, held: Mapping[UUID, ObservationRow]) -> None:
        """The file's memories of them may have other ids than those that were deleted, as after a second forming."""
        if not held:
            return
        self._held.update(held)
        self._lost.update(cut for cut, _ in self._tombstones(held))
        for pk, content in self._subject.observations.filter(pk__in=held).values_list("pk", "content"):
            places = lost_places([part["text"] for part in content], [part.text for part in held[pk].content])
            self._lost.update(Cut(pk, *place) for place in places)

    def apply(self) -> tuple[int, int]:
        """Repeat the deletions. Returns how many new observations and new memories were removed or emptied."""
        erased = self._erasures(self._speakers - {""})
        outlived = self._resting_on_lost_words(erased)
        for speaker, moment in erased.items():
            self._cuts[False] |= self._words_of(speaker, moment)
        for observation in self._subject.observations.filter(pk__in=self._observations).iterator(20):
            self._cuts[False] |= removal_of_observation(observation).cuts
        if not any((outlived, self._observations, *self._memories.values(), *self._cuts.values())):
            return 0, 0

        if outlived:
            # With no cuts: the held observations have lost what they must, and their own memories are in order.
            purge(self._subject, Removal(outlived), actor=ACTOR)
        for of_fact in (True, False):
            memories = frozenset(self._memories[of_fact]) - outlived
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

    def _tombstones(self, rows: Mapping[UUID, ObservationRow]) -> Iterator[tuple[Cut, Tombstone]]:
        seals = {
            pk: [ledger.seal(pk), *observation_seals(row.id, row.received_at, row.observed_at)]
            for pk, row in rows.items()
        }
        found = tombstones_for(self._subject.project, (seal for each in seals.values() for seal in each))
        for pk in rows:
            for tombstone in (tombstone for seal in seals[pk] for tombstone in found[seal]):
                yield Cut(pk, tombstone.part, tombstone.start, tombstone.end), tombstone

    def _resting_on_lost_words(self, erased: Mapping[str, datetime]) -> frozenset[UUID]:
        """The new memories that quote what was deleted from a held observation, or an erased speaker's part in it."""
        lost, found = RedactedSpans(self._lost), set()
        cited = Evidence.objects.filter(observation__in=self._held, revision__family__in=self._new_memories)
        for row in cited.select_related("revision__family").iterator():
            memory = row.revision.family
            is_erased = memory.speaker in erased and row.observed_at <= erased[memory.speaker]
            if is_erased or any(map(str.strip, taken(row.quote, lost.within(row)))):
                found.add(memory.pk)
        return frozenset(found)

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
        return said.union(answers.whole, answers.echoes, lines_of(speaker, earlier), mentions_of(speaker, earlier))


def _is_blank(row: ObservationRow, cut: Cut) -> bool:
    """Whether the file was made after these words were deleted."""
    return cut.part < len(row.content) and not row.content[cut.part].text[cut.start : cut.end].strip()
