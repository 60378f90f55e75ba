"""From a query to the memories that answer it."""

from uuid import uuid4

from django.db.models import Q
from django.utils import timezone

from memories.models import Family, Project, Subject
from memories.records import load_records
from memories.search import index
from memories.vocabulary import FactType, Kind
from retrieval.types import Recall, Recalled, RecallRequest

MIN_COSINE = 0.2


def recall(project: Project, request: RecallRequest) -> Recall:
    return search(project, request)


def search(project: Project, request: RecallRequest, *, standing: bool = False) -> Recall:
    """A recall that is not logged."""
    subjects = list(Subject.objects.in_project(project).filter(name__in=request.subjects))
    at = request.as_of or request.now or timezone.now()
    families = Family.objects.filter(subject__in=subjects).recallable().exclude(valid_until__lte=at)
    families = families.filter(kind__in=request.kinds or [Kind.EPISODIC, Kind.SEMANTIC])
    (probe,) = index.prepare([request.query])
    cosines = {
        revision.family: cosine
        for subject in subjects
        for revision, cosine in index.nearest(subject.pk, families, probe, request.limit)
        if cosine >= MIN_COSINE
    }
    best = sorted(cosines, key=lambda family: -cosines[family])[: request.limit]
    always = list(families.filter(Q(type=FactType.SAFETY) | Q(pinned=True))) if standing else []
    found = [
        Recalled(**vars(record), score=min(1, cosines.get(family, 0)), disputed_by=[])
        for family, record in zip(best + always, load_records(best + always), strict=True)
    ]
    return Recall(uuid4(), found[: len(best)], [], subjects=subjects, standing=found[len(best) :])
