"""Writing an export, from one snapshot and a batch of rows at a time."""

from collections import defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.utils import timezone
from pydantic_core import to_json

from lifecycle.export import shapes
from lifecycle.export.extent import OneSpeaker, Row, WholeSubject
from lifecycle.export.shapes import columns
from lifecycle.privacy.people import Holding
from lifecycle.snapshot import snapshot
from memories.database.scope import produced_in_scope
from memories.inputs import Input
from memories.models import Derivation, Mention, Revision, Subject
from retrieval.models import MemoryUse

BATCH_SIZE = 200
# A single observation may hold megabytes.
OBSERVATION_BATCH_SIZE = 20
_DELIVERED = ("memory_id", "revision", "score", "used", "relevant")

Item = TypeVar("Item")


def export_subject(subject: Subject, speaker: str = "", *, reader_of: Collection[str] | None = None) -> Iterator[bytes]:
    """Stream the export. `provided` holds what the application sent, and `inferred` what was formed from it.

    A reader of only some subjects gets no recall that also searched another, since its query may be someone else's.
    """
    return produced_in_scope(subject.pk, _export(subject, speaker, reader_of))


def _export(subject: Subject, speaker: str, reader_of: Collection[str] | None) -> Generator[bytes, None, None]:
    with snapshot():
        held = OneSpeaker(subject, speaker) if speaker else WholeSubject(subject)
        if reader_of is not None:
            held.recalls = held.recalls.only_over(subject.project, reader_of)
        head = {
            "format": shapes.FORMAT,
            "version": shapes.VERSION,
            "exported_at": timezone.now(),
            "subject": held.about,
        }
        yield to_json(head | ({"speaker": speaker} if speaker else {})).removesuffix(b"}")

        observations = _rows(
            held.observations.order_by("received_at", "pk"), shapes.ObservationRow, OBSERVATION_BATCH_SIZE
        )
        provided = {
            "observations": (list(map(held.observation, batch)) for batch in observations),
            "recalls": _recalls(subject, held),
        }
        yield from _group("provided", provided)

        candidates = _rows(held.candidates.order_by("pk"), shapes.CandidateRow)
        inferred = {
            "memories": _memories(held),
            "entities": _entities(held),
            "candidates": (list(map(held.candidate, batch)) for batch in candidates),
            "reviews": _rows(held.reviews.order_by("created_at", "pk"), shapes.ReviewRow),
            "transitions": _rows(held.transitions.order_by("pk"), shapes.TransitionRow),
        }
        yield from _group("inferred", inferred)
        yield b"}\n"


def export_holdings(holdings: Iterable[Holding]) -> Iterator[bytes]:
    """One document whose `exports` lists an export of each."""
    with snapshot():
        yield b'{"exports":['
        for number, holding in enumerate(holdings):
            yield b",\n" if number else b"\n"
            yield from export_subject(holding.subject, holding.speaker)
        yield b"]}\n"


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def _group(name: str, sections: Mapping[str, Iterable[list[Row]]]) -> Iterator[bytes]:
    yield b",\n%s:{" % to_json(name)
    for place, (section, rows) in enumerate(sections.items()):
        yield b"%s\n%s:[" % (b"," if place else b"", to_json(section))
        for number, batch in enumerate(rows):
            yield (b",\n" if number else b"\n") + b",\n".join(map(to_json, batch))
        yield b"]"
    yield b"}"


def _rows(rows: QuerySet[Any], shape: type[Input], size: int = BATCH_SIZE) -> Iterator[list[Row]]:
    return batches(rows.values(*columns(shape)).iterator(size), size)


def _memories(held: WholeSubject) -> Iterator[list[Row]]:
    for batch in _rows(held.families.order_by("created_at", "pk"), shapes.MemoryRow):
        ids = [memory["id"] for memory in batch]
        revisions = _by("family_id", ids, Revision.objects.order_by("number"), columns(shapes.RevisionRow))
        all_revisions = [revision for rows in revisions.values() for revision in rows]
        revision_ids = [revision["id"] for revision in all_revisions]
        evidence = _by("revision_id", revision_ids, held.evidence.order_by("pk"), columns(shapes.EvidenceRow))
        sources = _by("derived_id", ids, Derivation.objects.order_by("pk"), ["source_id"])
        mentions = _by("family_id", ids, Mention.objects.order_by("pk"), columns(shapes.MentionRow))
        use = _by("memory_id", ids, MemoryUse.objects.all(), columns(shapes.UseRow))
        for revision in all_revisions:
            revision["evidence"] = evidence[revision["id"]]
        for memory in batch:
            memory["revisions"] = revisions[memory["id"]]
            memory["mentions"] = mentions[memory["id"]]
            memory["sources"] = [row["source_id"] for row in sources[memory["id"]]]
            memory["use"] = next(iter(use[memory["id"]]), None)
        yield list(map(held.memory, batch))


def _entities(held: WholeSubject) -> Iterator[list[Row]]:
    """For the reader. A load derives them again from the memories' mentions."""
    rows = held.entities.order_by("created_at", "name").values("id", "speaker", "name", "aliases", "kind", "relation")
    return batches(map(dict, rows.iterator(BATCH_SIZE)), BATCH_SIZE)


def _recalls(subject: Subject, held: WholeSubject) -> Iterator[list[Row]]:
    """Of a recall over several subjects, only this one's memories are listed."""
    for batch in batches(held.recalls.order_by("created_at", "pk").iterator(BATCH_SIZE), BATCH_SIZE):
        returned = {pk for logged in batch for pk in logged.memory_ids if pk}
        own = set(subject.families.filter(pk__in=returned).values_list("pk", flat=True))
        yield [
            _fields(logged, "id", "created_at", "request")
            | {"returned": [_fields(one, *_DELIVERED) for pk, one in logged.deliveries.items() if pk in own]}
            for logged in batch
        ]


def _fields(source: object, *names: str) -> Row:
    return {name: getattr(source, name) for name in names}


def _by(owner: str, ids: list[Any], rows: QuerySet[Any], names: list[str]) -> defaultdict[object, list[Row]]:
    found = defaultdict(list)
    for row in rows.filter(**{f"{owner}__in": ids}).values(owner, *names):
        found[row.pop(owner)].append(row)
    return found
