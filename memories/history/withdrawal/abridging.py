"""Takes withdrawn words out of an episode, so that the rest of its message can still be recalled.

What is left becomes the episode's last revision. That one is derived: it is replaced or removed as the facts change.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from uuid import UUID

from django.db.models import F

from memories.history.describe import describe_episode
from memories.history.families import add_revision, copy_evidence
from memories.models import Evidence, Family, Revision
from memories.repeats.cuts import PLACE, Cut, RedactedSpans, blanked, closed_up, says_something, taken
from memories.repeats.echoes import echoes_in_reply
from memories.search import index
from memories.text.sentences import split_sentences
from memories.text.spans import Span
from memories.text.terms import terms
from memories.timeline import timeline
from memories.vocabulary import Decision, Origin

REASON = "Words that state a forgotten or corrected fact are left out."
# What a cut leaves of its sentence, such as "By the way,", stays only if it has this many search terms.
LEAST_TERMS_LEFT = 2


def abridge(episodes: Collection[Family], hidden: Mapping[UUID | None, Sequence[Span]]) -> None:
    """Leave each episode without the hidden spans of its message. Sets its derived fields, unsaved."""
    revisions, said = defaultdict(list), defaultdict(list)
    for revision in Revision.objects.filter(family__in=episodes).order_by("number"):
        revisions[revision.family_id].append(revision)
    quotes = Evidence.objects.filter(revision__family__in=episodes).exclude(observation__origin=Origin.OPERATOR)
    for row in quotes.annotate(episode_pk=F("revision__family")):
        said[row.episode_pk].append(row)
    for episode in episodes:
        _abridge(episode, revisions[episode.pk], said[episode.pk], hidden.get(episode.pk, ()))


def _abridge(episode: Family, revisions: list[Revision], said: Sequence[Evidence], hidden: Sequence[Span]) -> None:
    abridged = revisions.pop() if len(revisions) > 1 and revisions[-1].is_abridgement else None
    episode.current_revision = whole = revisions[-1]
    whole.family, episode.valid_from = episode, timeline(revisions)[-1].start

    sources = (row for row in said if row.revision_id == whole.pk and closed_up(row.quote) == closed_up(whole.text))
    if source := next(sources, None):
        cuts = cuts_in(source.quote, [span.shifted(-source.start) for span in hidden])
        text = closed_up(blanked(source.quote, cuts))
        episode.silenced = bool(cuts) and not says_something(text)
        if cuts and not episode.silenced:
            episode.current_revision = (
                abridged if abridged and abridged.text == text else _add(whole, source, cuts, text)
            )
            episode.valid_from = episode.current_revision.valid_from
    else:
        episode.silenced = _still_says(whole.text, said, hidden)
    if abridged and abridged is not episode.current_revision:
        _remove(abridged, whole)


def cuts_in(text: str, hidden: Collection[Span]) -> list[Span]:
    """The hidden spans that hold a word, and each sentence of which they leave too little. Pure."""
    inside = (
        Span(max(span.start, 0), min(span.end, len(text))) for span in hidden if Span(0, len(text)).overlaps(span)
    )
    cuts = [span for span in inside if _has_a_word(span.of(text))]
    rest = blanked(text, cuts)
    touched = (sentence for sentence in split_sentences(text) if any(map(sentence.overlaps, cuts)))
    return cuts + [sentence for sentence in touched if len(terms(sentence.of(rest))) < LEAST_TERMS_LEFT]


def _add(whole: Revision, source: Evidence, cuts: list[Span], text: str) -> Revision:
    when = {name: getattr(whole, name) for name in ("said_at", "position", "utc_offset")}
    revision = Revision(
        family=whole.family, text=text, corrects=whole.number, decision=Decision.REVISION, reason=REASON, **when
    )
    add_revision(describe_episode(revision), index.without_model(text))
    pieces = []
    for span in Span(0, len(source.quote)).without(cuts):
        if _has_a_word(span.of(source.quote)):
            piece, kept = copy(source), span.stripped(source.quote)
            piece.quote, piece.start, piece.end = (
                kept.of(source.quote),
                source.start + kept.start,
                source.start + kept.end,
            )
            pieces.append(piece)
    copy_evidence(pieces, revision)
    return revision


def _remove(abridged: Revision, whole: Revision) -> None:
    # It may have gained the evidence of an episode that was merged into it.
    own = RedactedSpans(map(Cut._make, whole.evidence.values_list(*PLACE)))
    copy_evidence([row for row in abridged.evidence.all() if not own.within(row)], whole)
    abridged.delete()


def _still_says(text: str, said: Sequence[Evidence], hidden: Sequence[Span]) -> bool:
    """An operator's wording cannot be cut by the message's offsets, so it goes whole while it has the words."""
    inside = ((row, [span.shifted(-row.start) for span in hidden if span.overlaps(row.span)]) for row in said)
    return any(any(echoes_in_reply(words, text)) for row, spans in inside for words in taken(row.quote, spans))


def _has_a_word(text: str) -> bool:
    return any(character.isalnum() for character in text)
