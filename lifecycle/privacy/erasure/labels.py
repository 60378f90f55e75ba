"""Taking an erased speaker out of sessions' names, scopes and metadata."""

import json
import re
from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet

from memories.models import Family, Observation
from memories.repeats.cuts import RedactedSpans
from memories.repeats.passages import passages_of
from memories.text.script import CJK
from memories.vocabulary import Kind, Role

# Without its key, a scope would apply more widely.
ERASED_SCOPE = "[erased]"


def strip_labels(speaker: str, spoken: Collection[UUID], chats: QuerySet[Observation], answers: RedactedSpans) -> None:
    """Call this before the words are blanked. What others sent in observations of their own is left alone.

    An observation with no word left loses every label. One with no other person's words loses its metadata, which may
    describe the speaker in any way. Of the labels that remain, those go that name the speaker.
    """
    name = re.compile(rf"(?<![^\W_{CJK}]){re.escape(_as_json(speaker)[1:-1])}(?![^\W_{CJK}])", re.IGNORECASE)
    emptied = []
    for observation in chats.iterator(20):
        left = [
            passage
            for passage in passages_of(observation)
            if passage.speaker != speaker and passage.text.strip() and not answers.overlap(passage.place)
        ]
        theirs, shared = observation.pk in spoken, any(passage.role in (Role.USER, None) for passage in left)
        if not left and (theirs or observation.pk in answers.observations):
            emptied.append(observation.pk)
        elif theirs or not shared:
            formed = Family.objects.filter(revisions__evidence__observation=observation).exclude(kind=Kind.SUMMARY)
            _strip(observation, name, keep_metadata=shared or not theirs)
            for family in formed.exclude(speaker=speaker).distinct():
                _strip(family, name, keep_metadata=shared or not theirs)
    Observation.objects.filter(pk__in=emptied).update(session="", scope={}, metadata={})


def _strip(row: Observation | Family, name: re.Pattern[str], *, keep_metadata: bool) -> None:
    def names(*values: object) -> bool:
        return bool(name.search(_as_json(values)))

    labels = {
        "session": "" if names(row.session) else row.session,
        "scope": {key: ERASED_SCOPE if names(value) else value for key, value in row.scope.items()},
        "metadata": {key: value for key, value in row.metadata.items() if keep_metadata and not names(key, value)},
    }
    # Only what changed, since retention may have emptied the metadata meanwhile.
    if changed := {label: value for label, value in labels.items() if value != getattr(row, label)}:
        type(row).objects.filter(pk=row.pk).update(**changed)


def _as_json(value: object) -> str:
    """With a space for each line break and tab, whose escapes would run into the next word."""
    return re.sub(r"\\[nrt]", " ", json.dumps(value, ensure_ascii=False))
