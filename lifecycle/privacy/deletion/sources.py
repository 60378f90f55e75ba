"""Taking the words out of observations, and out of the candidates that were read from them."""

from collections.abc import Collection
from dataclasses import replace

from memories.models import Candidate, Observation, Subject
from memories.parts import Part
from memories.repeats.cuts import RedactedSpans, blanked, restates, taken
from memories.vocabulary import Decision, Kind


def blank_observations(subject: Subject, redacted: RedactedSpans) -> list[str]:
    """Replace the redacted spans with spaces. Returns the text that was removed."""
    words = []
    # Retention empties observations without the subject's lock, and saving an older copy would undo that.
    observations = Observation.objects.filter(subject=subject, pk__in=redacted.observations).select_for_update(
        no_key=True
    )
    for observation in observations.iterator(20):
        parts = list(observation.parts)
        for number, part in enumerate(parts):
            if spans := redacted.spans.get((observation.pk, number)):
                words += taken(part.text, spans)
                parts[number] = _without(part, blanked(part.text, spans))
        observation.parts = parts
        observation.save(update_fields=["content"])
    return words


def strip_emptied(subject: Subject, redacted: RedactedSpans) -> None:
    """An observation with no word left loses its labels. Its row stays, so that a retried write revives nothing."""
    unused = Observation.objects.filter(subject=subject, pk__in=redacted.observations, evidence=None)
    for observation in unused.exclude(candidates__decision="").iterator(20):
        if not any(part.text.strip() for part in observation.parts):
            Observation.objects.filter(pk=observation.pk).update(session="", scope={}, metadata={})


def cut_candidates(subject: Subject, redacted: RedactedSpans, deleted_claims: Collection[str]) -> None:
    """Redact episode candidates. Delete other affected candidates, unless they state a different fact."""
    gone = []
    for candidate in Candidate.objects.filter(subject=subject, observation__in=redacted.observations).iterator():
        spans = redacted.within(candidate)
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
