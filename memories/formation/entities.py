from memories.language.sentiment import sentiment
from memories.language.terms import keywords
from memories.language.times import find_times
from memories.models import Revision
from memories.models.observation import at_offset


def describe(revision: Revision) -> Revision:
    """Fill in an unsaved revision's keywords, time meant and sentiment, from its text and when it was said."""
    revision.keywords = keywords(revision.text)
    revision.sentiment = sentiment(revision.text)
    if phrases := find_times(revision.text, at_offset(revision.said_at, revision.utc_offset)):
        revision.meant_from, revision.meant_until = phrases[0].start, phrases[0].end
    return revision
