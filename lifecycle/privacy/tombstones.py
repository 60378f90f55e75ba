"""What an import must leave out: the ledger's deletions, and what was said before an erasure.

The ledger is the record, since it outlives a restore. Tombstones are a copy of it that can be searched.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.db.models import Max

from lifecycle.models import Erasure, Tombstone
from lifecycle.privacy import ledger
from lifecycle.storage import storage_errors
from memories.errors import Outage
from memories.fingerprints import fingerprint
from memories.models import Project

# Entries are not written in the order of their dates, and the clocks of two hosts may differ.
READ_AGAIN = timedelta(days=1)


def observation_seals(pk: UUID, received_at: datetime, observed_at: datetime) -> list[str]:
    """Hashes of an observation's id and of its times. The second still matches after a load has changed the id."""
    return [ledger.seal(pk), ledger.seal("observation", received_at.astimezone(UTC), observed_at.astimezone(UTC))]


def memory_seals(pk: UUID, created_at: datetime, kind: str) -> list[str]:
    """Hashes of a memory's id and of its creation time, as in `observation_seals`."""
    return [ledger.seal(pk), ledger.seal("memory", created_at.astimezone(UTC), kind)]


def read_ledger() -> None:
    """Add the tombstones of the entries that were written since the last reading, or since a restored backup's."""
    projects = {ledger.seal_project(project): project for project in Project.objects.all()}
    latest = Tombstone.objects.aggregate(at=Max("at"))["at"]
    try:
        for entry in ledger.entries_since(latest - READ_AGAIN if latest else datetime.fromtimestamp(0, UTC)):
            if (
                entry.deleted in (ledger.DeletedItem.MEMORY, ledger.DeletedItem.OBSERVATION)
                and entry.project in projects
            ):
                Tombstone.objects.bulk_create(_tombstones_of(entry, projects[entry.project]), ignore_conflicts=True)
    except storage_errors() as error:
        raise Outage(f"The deletion ledger cannot be read ({type(error).__name__}), and imports need it") from error


def tombstones_for(project: Project, seals: Iterable[str]) -> defaultdict[str, list[Tombstone]]:
    found = defaultdict(list)
    for tombstone in Tombstone.objects.filter(project=project, seal__in=list(seals)):
        found[tombstone.seal].append(tombstone)
    return found


def erased_at(project: Project, people: Collection[tuple[str, str]]) -> dict[tuple[str, str], datetime]:
    """The latest erasure of each subject and speaker that had one. An empty speaker is the whole subject."""
    known_as = {fingerprint(project.pk, *person): person for person in people}
    erasures = Erasure.objects.filter(project=project, fingerprint__in=known_as, bars_imports=True)
    return {known_as[name]: at for name, at in erasures.values_list("fingerprint").annotate(Max("accepted_at"))}


def lost_words(held: Sequence[str], original: Sequence[str]) -> bool:
    """Whether the held texts are the original ones with some words blanked, as a deletion leaves them."""
    if list(held) == list(original) or list(map(len, held)) != list(map(len, original)):
        return False
    return all(now in (" ", then) for now, then in zip("".join(held), "".join(original), strict=True))


def lost_places(held: Sequence[str], original: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """Where `lost_words` holds: the part, start and end of each blank that stands for words."""
    if lost_words(held, original):
        for number, (now, then) in enumerate(zip(held, original, strict=True)):
            blanks = re.finditer(" +", now) if now != then else ()
            yield from ((number, *blank.span()) for blank in blanks if then[blank.start() : blank.end()].strip())


def _tombstones_of(entry: ledger.LedgerEntry, project: Project) -> Iterator[Tombstone]:
    for seal, part, start, end in (*((seal, 0, 0, 0) for seal in entry.targets), *entry.spans):
        yield Tombstone(project=project, seal=seal, part=part, start=start, end=end, of_fact=entry.of_fact, at=entry.at)
