"""Which of a subject's rows an export holds."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL

from lifecycle.export.shapes import OPTIONAL_LINKS, SubjectRow, columns
from lifecycle.privacy.erasure.speaker import candidates_of
from lifecycle.privacy.group_chat import lines_of
from lifecycle.privacy.people import spoken_in
from memories.models import Candidate, Derivation, Evidence, Subject
from memories.repeats.cuts import PLACE, Cut, RedactedSpans
from memories.text.spans import Span
from memories.vocabulary import Kind, Role
from retrieval.models import LoggedRecall

Row = dict[str, Any]

# Past retention, an observation no longer says who spoke, and the memory's own speaker counts.
_QUOTES_OF_SPEAKER = """
SELECT cited.id FROM memories_evidence cited JOIN memories_observation source
ON source.id = cited.observation_id AND source.subject_id = cited.subject_id
WHERE cited.subject_id = %s AND (source.purged_at IS NOT NULL OR source.content -> cited.part ->> 'speaker' = %s)
"""


class WholeSubject:
    def __init__(self, subject: Subject) -> None:
        self.about = {name: getattr(subject, name) for name in columns(SubjectRow)}
        self.observations = subject.observations.all()
        self.recalls = LoggedRecall.objects.of(subject.pk)
        self.families = subject.families.filter(deleting=False)
        self.entities = subject.entities.visible()
        self.evidence: QuerySet[Evidence] = Evidence.objects.all()
        self.candidates: QuerySet[Candidate] = Candidate.objects.filter(subject=subject).exclude(family__deleting=True)
        self.reviews = subject.reviews.filter(existing__deleting=False, rival__deleting=False)
        self.transitions = subject.transitions.all()

    def observation(self, row: Row) -> Row:
        return row

    def candidate(self, row: Row) -> Row:
        return row

    def memory(self, row: Row) -> Row:
        return row


class OneSpeaker(WholeSubject):
    """One speaker's rows only. Leaves out summaries, recalls, and patterns drawn from other people's episodes."""

    def __init__(self, subject: Subject, speaker: str) -> None:
        super().__init__(subject)
        self._speaker = speaker
        self.about["history_tokens"] = 0
        self.recalls, self.entities = self.recalls.none(), self.entities.filter(speaker=speaker)
        mixed = Derivation.objects.filter(subject=subject).exclude(source__speaker=speaker).values("derived")
        self.families = self.families.filter(speaker=speaker).exclude(kind=Kind.SUMMARY).exclude(pk__in=mixed)
        self._own: set[UUID] = set(self.families.values_list("pk", flat=True))
        stated = Q(revision__family__in=self.families.filter(kind=Kind.SEMANTIC, derived=False))
        self.evidence = Evidence.objects.filter(stated | Q(pk__in=RawSQL(_QUOTES_OF_SPEAKER, [subject.pk, speaker])))
        # Their words within a message that holds a group chat.
        quoted = map(Cut._make, Evidence.objects.filter(stated).values_list(*PLACE))
        self._lines = RedactedSpans([*lines_of(speaker, self.observations), *quoted])

        cited = self.evidence.filter(revision__family__in=self.families).values("observation")
        spoken = spoken_in(self.observations, speaker).values("pk")
        self.observations = self.observations.filter(
            Q(pk__in=spoken) | Q(pk__in=cited) | Q(pk__in=self._lines.observations)
        )
        self.candidates = candidates_of(subject, speaker).filter(
            Q(family=None) | Q(family__in=self.families), observation__in=self.observations
        )
        self.reviews = self.reviews.filter(existing__in=self.families, rival__in=self.families)
        self.transitions = self.transitions.filter(memory_id__in=self.families.values("pk"))

        # Metadata that came with another person's message too may be about them.
        others = Evidence.objects.filter(observation__in=self.observations, revision__family__role=Role.USER)
        self._shared = set(others.exclude(revision__family__speaker=speaker).values_list("observation", flat=True))

    def observation(self, row: Row) -> Row:
        """Others' messages keep their places, empty, since evidence counts the parts."""
        content = []
        for number, part in enumerate(row["content"]):
            theirs, lines = part.get("speaker") == self._speaker, self._lines.spans.get((row["id"], number), [])
            content.append(part if theirs else {"text": _only(lines, part["text"]), "role": part.get("role")})
            if not theirs and part.get("role") == Role.USER:
                self._shared.add(row["id"])
        return row | {"content": content} | ({"metadata": {}} if row["id"] in self._shared else {})

    def candidate(self, row: Row) -> Row:
        """The question that a short answer is stored with is somebody else's."""
        return row | {"question": ""}

    def memory(self, row: Row) -> Row:
        """Call this after the observations."""
        for revision in row["revisions"]:
            revision["question"] = ""
        evidence = [cited for revision in row["revisions"] for cited in revision["evidence"]]
        for linking in (row, *evidence):
            linking.update(
                {link: None for link in OPTIONAL_LINKS if link in linking and linking[link] not in self._own}
            )
        return row | ({"metadata": {}} if any(cited["observation_id"] in self._shared for cited in evidence) else {})


def _only(spans: Sequence[Span], text: str) -> str:
    """The spans at their own offsets, with spaces for whatever lay before and between them."""
    kept = ""
    for span in sorted(spans):
        kept = kept.ljust(span.start) + text[max(span.start, len(kept)) : span.end]
    return kept
