"""Counting rows for an erasure's preview and receipt."""

from collections.abc import Mapping

from django.db.models import Model, Q

from lifecycle.models import Erasure
from lifecycle.privacy.erasure.speaker import candidates_of, families_of, observations_of, secondary_to, speaks_in
from memories.models import Candidate, Evidence, Family, Observation, Project, Review, Revision, Subject, Vector
from retrieval.models import LoggedRecall

COUNTED: dict[str, type[Model]] = {
    "observations": Observation,
    "memories": Family,
    "revisions": Revision,
    "evidence": Evidence,
    "candidates": Candidate,
    "reviews": Review,
    "vectors": Vector,
    "recalls": LoggedRecall,
}


def preview_erasure(project: Project, subject_name: str, speaker: str = "") -> dict[str, int]:
    """What an erasure would remove now. For a speaker, observations and recalls lose words and are not removed."""
    subject = Subject.objects.called(project, subject_name).first()
    return held_on(subject, speaker) if subject else dict.fromkeys(COUNTED, 0)


def held_on(subject: Subject, speaker: str) -> dict[str, int]:
    if not speaker:
        owned = {name: model for name, model in COUNTED.items() if model is not LoggedRecall}
        counts = {name: model._base_manager.filter(subject=subject).count() for name, model in owned.items()}
        return counts | {"recalls": LoggedRecall.objects.of(subject.pk).count()}
    if not speaks_in(subject, speaker):
        return dict.fromkeys(COUNTED, 0)
    families = families_of(subject, speaker) | Family.objects.filter(pk__in=secondary_to(subject, speaker))
    return {
        "observations": observations_of(subject, speaker).count(),
        "memories": families.count(),
        "revisions": Revision.objects.filter(family__in=families).count(),
        "evidence": Evidence.objects.filter(revision__family__in=families).count(),
        "candidates": (candidates_of(subject, speaker) | Candidate.objects.filter(family__in=families)).count(),
        "reviews": subject.reviews.filter(Q(existing__in=families) | Q(rival__in=families)).count(),
        "vectors": Vector.objects.filter(subject=subject, entry__family__in=families).count(),
        "recalls": LoggedRecall.objects.of(subject.pk).filter(request__isnull=False).count(),
    }


def counted(erasure: Erasure) -> list[tuple[str, int, int]]:
    """For a receipt: each sort of record, with how many were held and how many are removed."""
    return [(name, erasure.expected.get(name, 0), erasure.counts.get(name, 0)) for name in COUNTED]


def added(counts: Mapping[str, int], removed: Mapping[str, int]) -> dict[str, int]:
    """Add `removed`, which is keyed by Django's model labels, to a receipt's counts."""
    return {name: counts.get(name, 0) + removed.get(model._meta.label, 0) for name, model in COUNTED.items()}
