"""Removal of base64 that is pasted into a text. It says nothing to remember, and costs far more than words to index."""

import re
import string

PLACEHOLDER = "[encoded data]"
# Shorter runs may be hashes and identifiers. A data URI is removed at any length.
SHORTEST_RUN = 256

# Both alphabets, and the escapes of JSON and of URLs.
_CHARACTER = r"[A-Za-z0-9+/_\\%-]"
# MIME and PEM wrap their lines at a fixed width. The last line is shorter, and holds nothing else.
_WRAPPED = rf"(?:{_CHARACTER}{{60,76}}+\r?\n)++(?:(?:{_CHARACTER}{{4}})*+(?:{_CHARACTER}{{2,3}}==?)?(?![^\r\n\"')]))?"
_ENCODED = re.compile(
    rf"(?P<uri>data:[\w.+/-]{{0,100}}+(?:;[\w.+-]{{1,40}}+=[\w.+%-]{{1,100}}+){{0,4}};base64,)"
    rf"(?:{_WRAPPED}|{_CHARACTER}++={{0,2}})"
    rf"|(?<!{_CHARACTER})(?:{_WRAPPED}|(?<!\.){_CHARACTER}{{{SHORTEST_RUN},}}+(?!\.\w)={{0,2}})",
    re.ASCII,
)
_NO_CAPITALS = str.maketrans("", "", string.ascii_uppercase)
_LEAST_SHARE_OF_CAPITALS = 0.25


def without_encoded_data(text: str) -> str:
    """The text with PLACEHOLDER for each base64 data URI and each long run of base64."""
    return _ENCODED.sub(_replacement, text)


def _replacement(found: re.Match[str]) -> str:
    run = found[0].rstrip()
    return PLACEHOLDER + found[0][len(run) :] if found["uri"] or _is_base64(run) else found[0]


def _is_base64(run: str) -> bool:
    """Paths and hex have few capitals, and a gene sequence has nothing else."""
    others = run.translate(_NO_CAPITALS)
    has_capitals = len(run) - len(others) >= _LEAST_SHARE_OF_CAPITALS * len(run)
    return len(run) >= SHORTEST_RUN and has_capitals and others.islower() and re.search("[0-9]", others) is not None
