"""The tag around our context block, and the block's removal when an application sends it back."""

import re

CONTEXT_TAG = "memoryhub_context"

_OPEN, _CLOSE = f"<{CONTEXT_TAG}>", f"</{CONTEXT_TAG}>"
# A block holds no blank line, so one that lost its end to truncation stops at the first.
_CUT_OFF_BLOCK = re.compile(r"(?:\r?\n[^\r\n]+)+")


def without_context_blocks(text: str) -> str:
    """The text around the blocks. A text with no block, or a mere mention of the tag, is returned as it is."""
    before, *openings = text.split(_OPEN)
    kept = [before]
    for rest in openings:
        if _CLOSE in rest:
            kept.append(rest.partition(_CLOSE)[2])
        elif block := _CUT_OFF_BLOCK.match(rest):
            kept.append(rest[block.end() :])
        else:
            kept.append(_OPEN + rest)
    remainder = "".join(kept)
    return text if remainder == text else remainder.strip()
