"""Taking the words out of observations, and out of the candidates that were read from them."""

from collections.abc import Collection
from dataclasses import replace

from lifecycle.deletion.cuts import Holes, blanked, restates, taken
from memories.models import Candidate, Observation, Subject
from memories.parts import Part
from memories.vocabulary import Decision, Kind


def blank_observations(subject: Subject, holes: Holes) -> list[str]:
    """Returns the words that it took."""
    words = []
    # Retention empties observations without the subject's lock, and saving an older copy would undo that.
    observations = Observation.objects.filter(subject=subject, pk__in=holes.observations).select_for_update(no_key=True)
    for observation in observations.iterator(20):
        parts = list(observation.parts)
        for number, part in enumerate(parts):
            if spans := holes.spans.get((observation.pk, number)):
                words += taken(part.text, spans)
                parts[number] = _without(part, blanked(part.text, spans))
        observation.parts = parts
        observation.save(update_fields=["content"])
    return words


def strip_emptied(subject: Subject, holes: Holes) -> None:
    """An observation with no word left loses its labels. Its row stays, so that a retried write revives nothing."""
    unused = Observation.objects.filter(subject=subject, pk__in=holes.observations, evidence=None)
    for observation in unused.exclude(candidates__decision="").iterator(20):
        if not any(part.text.strip() for part in observation.parts):
            Observation.objects.filter(pk=observation.pk).update(session="", scope={}, metadata={})


def cut_candidates(subject: Subject, holes: Holes, deleted_claims: Collection[str]) -> None:
    """An episode's candidate loses the words as its episode does. Another stays only as a fact beside a deleted one."""
    gone = []
    for candidate in Candidate.objects.filter(subject=subject, observation__in=holes.observations).iterator():
        spans = holes.within(candidate)
        # An LLM's candidate whose quote was not found has no span, and may hold any of the words.
        unplaced = candidate.start == candidate.end and bool(candidate.text)
        if not (spans or unplaced):
            continue
        if candidate.kind == Kind.EPISODIC and candidate.family:
            said = candidate.family.revisions.order_by("number").values_list("text", flat=True)[0]
            Candidate.objects.filter(pk=candidate.pk).update(text=said)
        elif candidate.decision == Decision.REJECTED or not deleted_claims or restates(candidate.text, deleted_claims):
            gone.append(candidate.pk)
    Candidate.objects.filter(pk__in=gone).delete()


def _without(part: Part, text: str) -> Part:
    if any(character.isalnum() for character in text):
        return replace(part, text=text)
    return Part(" " * len(text), role=part.role)
