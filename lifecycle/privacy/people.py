"""Finding a person's data: in the subject of their name, and in each subject in which they speak."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from django.db.models import Count, Q, QuerySet

from memories.models import Evidence, Family, Observation, ObservationStatus, Project, Subject
from memories.models.observation import SPEAKERS
from memories.text.terms import fold
from memories.vocabulary import Kind

MAX_NEAR_MATCHES = 8
# As difflib measures it. One wrong letter in four passes.
MIN_SIMILARITY = 0.75


@dataclass(frozen=True)
class Holding:
    """A whole subject, or one speaker's data within it."""

    subject: Subject
    speaker: str = ""

    @property
    def identifier(self) -> str:
        return self.speaker or self.subject.name


def holdings_of(project: Project, identifier: str) -> list[Holding]:
    """Everything held under the identifier, starting with the subject of that name."""
    own = Subject.objects.called(project, identifier)
    shared = subjects_with_speaker(project, identifier).order_by("created_at", "pk")
    return [*map(Holding, own), *(Holding(subject, identifier) for subject in shared)]


def subjects_with_speaker(project: Project, speaker: str) -> QuerySet[Subject]:
    """The subjects in which the speaker has messages or memories."""
    said = Observation.objects.filter(project=project).spoken_by(speaker).values("subject")
    remembered = Family.objects.filter(speaker=speaker, deleting=False).values("subject")
    return Subject.objects.in_project(project).filter(pk__in=said.union(remembered))


def memory_counts(subjects: list[Subject], speaker: str) -> dict[int, int]:
    """The number of the speaker's memories, by subject id."""
    theirs = Family.objects.visible().filter(subject__in=subjects, speaker=speaker)
    return defaultdict(int, theirs.values_list("subject").annotate(Count("pk")))


def spoken_in(observations: QuerySet[Observation], speaker: str) -> QuerySet[Observation]:
    """The observations in which the speaker speaks. Emptied ones are found through their episodes."""
    quoted = Evidence.objects.filter(revision__family__speaker=speaker, revision__family__kind=Kind.EPISODIC)
    purged = Q(purged_at__isnull=False, pk__in=quoted.values("observation"))
    return observations.filter(Q(content__contains=[{"speaker": speaker}]) | purged)


def near_matches(subjects: QuerySet[Subject], identifier: str) -> list[Holding]:
    """The subjects and speakers among these whose identifiers look like this one, the most alike first."""
    places: dict[str, set[tuple[int, str]]] = defaultdict(set)
    for pk, name in subjects.values_list("pk", "name").iterator():
        places[fold(name).strip()].add((pk, ""))
    for pk, speaker in _speakers_in(subjects):
        places[fold(speaker).strip()].add((pk, speaker))
    alike = get_close_matches(fold(identifier).strip(), places, MAX_NEAR_MATCHES, MIN_SIMILARITY)
    found = [place for name in alike for place in sorted(places[name])][:MAX_NEAR_MATCHES]
    by_id = subjects.select_related("project").in_bulk([pk for pk, _ in found])
    return [Holding(by_id[pk], speaker) for pk, speaker in found if pk in by_id]


def _speakers_in(subjects: QuerySet[Subject]) -> Iterator[tuple[int, str]]:
    remembered = Family.objects.filter(subject__in=subjects, deleting=False).exclude(speaker="")
    yield from remembered.values_list("subject", "speaker").distinct()
    unformed = Observation.objects.filter(subject__in=subjects).exclude(status=ObservationStatus.DONE)
    for pk, speakers in unformed.values_list("subject", SPEAKERS).distinct():
        yield from ((pk, speaker) for speaker in speakers if speaker)
