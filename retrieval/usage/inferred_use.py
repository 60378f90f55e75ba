"""Which memories an answer drew on, judged by their words alone."""

from collections import Counter
from collections.abc import Mapping
from uuid import UUID

from memories.text.removal.context_tag import without_context_blocks
from memories.text.script import Language, language_of
from memories.text.sentences import split_sentences
from memories.text.terms import terms

# A sentence was used when the answer repeats this share of what it adds to the query, or this many terms outright.
USED_SHARE = 0.3
USED_TERMS = 4


def used_in(answer: str, texts: Mapping[UUID, str], query: str) -> set[UUID]:
    """Words of the query prove nothing, since any answer repeats them; a word that several memories share, less."""
    said, asked = _content_terms(without_context_blocks(answer)), _content_terms(query)
    sentences = {key: [_content_terms(span.of(text)) for span in split_sentences(text)] for key, text in texts.items()}
    holders = Counter(term for own in sentences.values() for term in set().union(*own))

    def repeated(sentence: set[str]) -> bool:
        # "Do I keep bees?" leaves "I keep bees" nothing to add, and its own words must do.
        added = sentence - asked or sentence
        weight = sum(holders[term] ** -0.5 for term in added & said)
        return weight > 0 and weight >= min(USED_TERMS, USED_SHARE * len(added))

    return {key for key, own in sentences.items() if any(map(repeated, own))}


def _content_terms(text: str) -> set[str]:
    """The text's terms, without single Chinese characters, which turn up in any answer."""
    return {term for term in terms(text) if len(term) > 1 or language_of(term) is not Language.ZH}
