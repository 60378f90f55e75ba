"""Read MEMORYHUB_* variables. An empty one counts as unset, and a bad one is refused by name."""

import math
import os
from collections.abc import Sequence

from memoryhub.embedded.folder import StartupError

PREFIX = "MEMORYHUB_"


def text(name: str, default: str = "", *, choices: Sequence[str] = ()) -> str:
    value = os.environ.get(PREFIX + name, "").strip() or default
    if choices and value not in choices:
        raise _refusal(name, f"one of {', '.join(choices)}")
    return value


def names(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def flag(name: str) -> bool:
    return text(name, "false", choices=("true", "false", "1", "0")) in ("true", "1")


def whole(name: str, default: int, *, most: float = math.inf) -> int:
    value = text(name, str(default))
    if not (value.isdecimal() and 1 <= int(value) <= most):
        raise _refusal(name, "a whole number above 0" if most == math.inf else f"a whole number from 1 to {most}")
    return int(value)


def number(name: str, default: float) -> float:
    try:
        value = float(text(name, str(default)))
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise _refusal(name, "a number above 0")
    return value


def _refusal(name: str, expected: str) -> StartupError:
    return StartupError(f"{PREFIX}{name} must be {expected}, not {os.environ[PREFIX + name]!r}.")
