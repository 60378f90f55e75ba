"""Which of a file's entries are new, which are held already, and which were erased or deleted before."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto

from lifecycle.privacy.tombstones import erased_at, lost_words, tombstones_for
from memories.fingerprints import keyed_hash
from memories.ingest.masking import parts_of
from memories.models import IdempotencyKey, Project, SpentKey
from memoryhub.integrations.imports.entries import ImportEntry

ANSWERING = ("assistant", "tool", "function")


class EntryStatus(Enum):
    NEW = auto()
    HELD = auto()
    ERASED = auto()


def questions_of(entries: Iterable[ImportEntry]) -> dict[str, ImportEntry]:
    """For each answer in a conversation, by its key, the named speaker's message that it follows."""
    questions, asked = {}, None
    for entry in entries:
        for message in entry.given.messages or ():
            if message.role == "user":
                asked = entry if message.name else None
            elif asked and message.role in ANSWERING:
                questions[entry.key] = asked
    return questions


def sort_entries(
    project: Project, entries: Sequence[ImportEntry], questions: Mapping[str, ImportEntry]
) -> list[EntryStatus]:
    hashes = [keyed_hash(entry.key) for entry in entries]
    stored = IdempotencyKey.objects.among(project, hashes).observations()
    held = dict(stored.filter(subject__erasing=False).values_list("idempotency_hash", "content"))
    spent = SpentKey.objects.filter(project=project, idempotency_hash__in=hashes)
    deleted = {*spent.values_list("idempotency_hash", flat=True), *tombstones_for(project, hashes)}
    # An answer goes with the message that it follows.
    said = [[entry, *filter(None, [questions.get(entry.key)])] for entry in entries]
    erasures = erased_at(project, {person for each in said for entry in each for person in _people(entry)})

    def before_an_erasure(entry: ImportEntry) -> bool:
        """Whether the entry predates an erasure. One with no time is assumed to."""
        moments = [erasures[person] for person in _people(entry) if person in erasures]
        return any(entry.given.observed_at is None or entry.given.observed_at <= moment for moment in moments)

    statuses = []
    for entry, key, exchange in zip(entries, hashes, said, strict=True):
        if content := held.get(key):
            erased = _was_redacted([part["text"] for part in content], entry)
        else:
            erased = key in deleted or any(map(before_an_erasure, exchange))
        statuses.append(EntryStatus.ERASED if erased else EntryStatus.HELD if key in held else EntryStatus.NEW)
    return statuses


def speakers_of(entry: ImportEntry) -> set[str]:
    return {message.name for message in entry.given.messages or () if message.name}


def _people(entry: ImportEntry) -> list[tuple[str, str]]:
    return [(entry.given.subject, speaker) for speaker in ("", *speakers_of(entry))]


def _was_redacted(held: Sequence[str], entry: ImportEntry) -> bool:
    """Whether the stored texts are a redacted copy of the entry. The cheap test for blanks comes first."""
    return any("  " in f" {text} " for text in held) and lost_words(held, [part.text for part in parts_of(entry.given)])
