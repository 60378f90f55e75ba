"""The marks in ChatGPT's text that its page turns into links, names, pictures and widgets."""

import json
import re
from contextlib import suppress

from memories.inputs import storable

# A mark opens with U+E200 and its kind, has U+E202 before each argument, and closes with U+E201.
MARK = re.compile("\ue200([a-z_]{1,40})\ue202([^\ue200\ue201]*)\ue201")
CITATION = re.compile("【[^【】†]{1,20}†[^【】]{0,200}】|\ue200(?:file)?cite\ue202[^\ue200\ue201]{0,500}\ue201")
# These enclose the words that a citation supports.
CITED_WORDS = re.compile("\ue203([^\ue203\ue204]*)\ue204")
NAMING = ("entity", "product", "product_entity")
LINKING = ("url", "link_title", "video")


def as_shown(text: str) -> str:
    """Each mark gives way to the words that stood in its place on the page, if there were any."""
    return CITED_WORDS.sub(r"\1", MARK.sub(_words, text))


def _words(mark: re.Match[str]) -> str:
    kind, (first, *others) = mark[1], mark[2].split("\ue202")
    if kind in NAMING:
        return _name(first)
    if kind in LINKING:
        return f"{first} ({others[0]})" if others and others[0].startswith("http") else first
    return ""


def _name(argument: str) -> str:
    """Of `["city", "Lisbon", "capital of Portugal"]`, the second."""
    if not argument.startswith("["):
        return argument
    with suppress(ValueError, RecursionError):
        match json.loads(argument):
            case [_, str(name), *_] | [str(name)]:
                # An escape in it may stand for what no text can hold.
                return storable(name)
    return ""
