"""Service credentials, known by their shape: the rule set of the Kingfisher secret scanner. It uses no network."""

import re
from collections.abc import Iterator
from functools import cache
from threading import Lock

from django.conf import settings
from kingfisher_sdk import Rules, Scanner

from memories.text.spans import Span

CACHE_FOLDER = "secret-rules"
# Some rules take quadratic time on text that is full of near matches, so the scanner never sees more at once.
_WINDOW_CHARS = 8000
_OVERLAP_CHARS = 2000
# The rules are written for source files: most want white space or a quotation mark after a key.
_PROSE = re.compile(r"[^\t\n\r -~]|[.,!?)\]}>](?=[^!-~]|[.,!?)\]}>]|\Z)")
# A helper rule finds the other half of a pair. Most halves are identifiers or host names, but these are not.
_SECRET_HELPER = re.compile(r"-(?:secret|passphrase|security-token)\b")

_loading = Lock()


def get_scanner() -> Scanner:
    """The shared scanner. Concurrent callers wait for one load."""
    with _loading:
        return _load()


@cache
def _load() -> Scanner:
    """Compiling the rules takes seconds, so the result is kept beside the models."""
    return Scanner(Rules(cache_dir=settings.MODEL_DIR / CACHE_FOLDER), base64=False)


def service_credentials(text: str) -> Iterator[Span]:
    """The spans of credentials, in no order and possibly overlapping."""
    for start in range(0, len(text), _WINDOW_CHARS):
        # All ASCII, so that the scanner's offsets in bytes are offsets in the text.
        window = _PROSE.sub(" ", text[start : start + _WINDOW_CHARS + _OVERLAP_CHARS])
        for finding in get_scanner().scan(window):
            if finding.visible or _SECRET_HELPER.search(finding.rule_id):
                yield Span(finding.location["start_offset"], finding.location["end_offset"]).shifted(start)
