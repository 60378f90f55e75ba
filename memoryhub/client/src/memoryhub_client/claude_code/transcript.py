"""Reading what the person and the agent said from Claude Code's transcript, a file of JSON lines."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memoryhub_client.chat import storable

# Beyond this a message is pasted material.
MAX_MESSAGE_LENGTH = 20_000
NOT_SPOKEN = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
# The host writes these in the user's name: <command-name>, <bash-stdout>, <ide_selection>, <task-notification>.
_HOSTS_OWN = re.compile(r"\s*(?:<[a-z]+[-_][a-z_-]+[ >]|\[Request interrupted by user)")
_REMINDER = re.compile(r"<system-reminder>.*?(?:</system-reminder>|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Said:
    id: str
    role: str
    text: str
    at: datetime


def turns_in(lines: Iterable[str]) -> Iterator[list[Said]]:
    """Each prompt with the agent's last words in reply. Tool calls, their results and reasoning are left out."""
    turn: list[Said] = []
    for said in filter(None, map(_said_in, lines)):
        if said.role == "user":
            if turn:
                yield turn
            turn = [said]
        elif turn:
            turn = [turn[0], said]
    if turn:
        yield turn


def _said_in(line: str) -> Said | None:
    """The format is the host's own, and its last line may be half written, so what is not understood is passed over."""
    try:
        entry = json.loads(line)
        if entry["type"] not in ("user", "assistant") or any(entry.get(flag) for flag in NOT_SPOKEN):
            return None
        text = _words(entry["message"]["content"], entry["type"])
        said = Said(str(entry["uuid"]), entry["type"], text, datetime.fromisoformat(entry["timestamp"]))
    except (ValueError, LookupError, TypeError):
        return None
    return said if text else None


def _words(content: Any, role: str) -> str:
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    if any(block["type"] == "tool_result" for block in blocks):
        return ""
    texts = [_REMINDER.sub("", block["text"]) for block in blocks if block["type"] == "text"]
    spoken = [text for text in texts if not (role == "user" and _HOSTS_OWN.match(text))]
    return storable("\n".join(spoken)).strip()[:MAX_MESSAGE_LENGTH]
