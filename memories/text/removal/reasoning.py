"""Removal of a model's reasoning, which many servers send inside its answer."""

import re

_NAMES = "think|thinking|thought|reasoning|seed:think"
_OPEN = rf"<(?:{_NAMES})>|\[THINK\]|◁think▷"
_CLOSE = rf"</(?:{_NAMES})>|\[/THINK\]|◁/think▷"
# A tag in code, or a closing one in the middle of a sentence, is only being talked about.
_MARK = re.compile(
    rf"(?s:```.*?```)|`[^`\n]{{1,200}}`|(?P<open>(?P<line>^[ ]{{0,8}})?(?:{_OPEN}))"
    rf"|(?<=[ ])(?:{_CLOSE})(?-i:[ ][a-z])|(?P<close>{_CLOSE})",
    re.IGNORECASE | re.MULTILINE,
)
_END = re.compile(rf"(?<!`)(?:{_CLOSE})", re.IGNORECASE)


def without_reasoning(text: str) -> str:
    """The answer alone. The opening tag may have been in the prompt, and the closing one may have been cut off."""
    kept: list[str] = []
    start = position = 0
    may_close = True
    while mark := _MARK.search(text, position):
        position = mark.end()
        if mark["close"]:
            kept, start = [], position
        elif mark["open"]:
            end = _END.search(text, position) if may_close else None
            may_close = end is not None
            if end or mark["line"] is not None:
                kept.append(text[start : mark.start()])
                start = position = end.end() if end else len(text)
    return "".join([*kept, text[start:]]).strip() if start else text
