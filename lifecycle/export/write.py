"""Writing an export, from one snapshot and a batch of rows at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.utils import timezone
from pydantic_core import to_json

from lifecycle.export import shapes
from lifecycle.export.shapes import columns
from lifecycle.snapshot import snapshot
from memories.inputs import Input
from memories.models import Candidate, Derivation, Evidence, Revision, Subject
from retrieval.models import Delivery, MemoryUse

BATCH_SIZE = 200
# One may hold megabytes.
OBSERVATIONS_A_BATCH = 20

Item = TypeVar("Item")
Row = dict[str, Any]


def export_subject(subject: Subject) -> Iterator[bytes]:
    """What the application sent is under `provided`; what we made of it, under `inferred`."""
    with snapshot():
        about = {name: getattr(subject, name) for name in columns(shapes.SubjectRow)}
        head = {"format": shapes.FORMAT, "version": shapes.VERSION, "exported_at": timezone.now(), "subject": about}
        yield to_json(head).removesuffix(b"}")

        observations = subject.observations.order_by("received_at", "pk")
        provided = {
            "observations": _rows(observations, shapes.ObservationRow, OBSERVATIONS_A_BATCH),
            "recalls": _recalls(subject),
        }
        yield from _group("provided", provided)

        candidates = Candidate.objects.filter(subject=subject).exclude(family__deleting=True)
        reviews = subject.reviews.filter(existing__deleting=False, rival__deleting=False)
        inferred = {
            "memories": _memories(subject),
            "candidates": _rows(candidates.order_by("pk"), shapes.CandidateRow),
            "reviews": _rows(reviews.order_by("created_at", "pk"), shapes.ReviewRow),
            "transitions": _rows(subject.transitions.order_by("pk"), shapes.TransitionRow),
        }
        yield from _group("inferred", inferred)
        yield b"}\n"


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


def _memories(subject: Subject) -> Iterator[list[Row]]:
    for batch in _rows(subject.families.filter(deleting=False).order_by("created_at", "pk"), shapes.MemoryRow):
        ids = [memory["id"] for memory in batch]
        revisions = _by("family_id", ids, Revision.objects.order_by("number"), columns(shapes.RevisionRow))
        all_revisions = [revision for rows in revisions.values() for revision in rows]
        revision_ids = [revision["id"] for revision in all_revisions]
        evidence = _by("revision_id", revision_ids, Evidence.objects.order_by("pk"), columns(shapes.EvidenceRow))
        sources = _by("derived_id", ids, Derivation.objects.order_by("pk"), ["source_id"])
        use = _by("memory_id", ids, MemoryUse.objects.all(), columns(shapes.UseRow))
        for revision in all_revisions:
            revision["evidence"] = evidence[revision["id"]]
        for memory in batch:
            memory["revisions"] = revisions[memory["id"]]
            memory["sources"] = [row["source_id"] for row in sources[memory["id"]]]
            memory["use"] = next(iter(use[memory["id"]]), None)
        yield batch


def _recalls(subject: Subject) -> Iterator[list[Row]]:
    """Of a recall over several subjects, only this one's memories are listed."""
    recalls = subject.recalls.order_by("created_at", "pk").values("id", "created_at", "request")
    own = Delivery.objects.filter(memory__subject=subject).order_by("rank")
    for batch in batches(recalls.iterator(BATCH_SIZE), BATCH_SIZE):
        ids = [recall["id"] for recall in batch]
        returned = _by("recall_id", ids, own, ["memory_id", "revision", "score", "used", "relevant"])
        yield [{**recall, "returned": returned[recall["id"]]} for recall in batch]


def _by(owner: str, ids: list[Any], rows: QuerySet[Any], names: list[str]) -> defaultdict[object, list[Row]]:
    found = defaultdict(list)
    for row in rows.filter(**{f"{owner}__in": ids}).values(owner, *names):
        found[row.pop(owner)].append(row)
    return found
