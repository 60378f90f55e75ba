"""Derives a revision's keywords, sentiment and the time that its text refers to."""

from memories.models import Revision
from memories.models.observation import at_offset
from memories.search.traits import MAX_ANALYSED_CHARS
from memories.text.details import values_in
from memories.text.sentiment import sentiment
from memories.text.terms import keywords
from memories.text.times.phrases import find_times


def describe(revision: Revision) -> Revision:
    """Fill in an unsaved revision's keywords, time meant and sentiment, from its text and when it was said."""
    text = revision.text[:MAX_ANALYSED_CHARS]
    revision.value = revision.value if revision.value in text else ""
    revision.side_values = values_in(text, revision.side_values)
    revision.keywords = keywords(text)
    revision.sentiment = sentiment(text)
    if phrases := find_times(text, at_offset(revision.said_at, revision.utc_offset)):
        revision.meant_from, revision.meant_until = phrases[0].start, phrases[0].end
    return revision


def describe_episode(revision: Revision) -> Revision:
    """An episode is also dated: by the past time that it names, else by when it was said."""
    describe(revision)
    names_the_past = revision.meant_until is not None and revision.meant_until <= revision.said_at
    revision.valid_from = revision.meant_from if names_the_past and revision.meant_from else revision.said_at
    return revision
