"""What to do on each of the host's events."""

import json
import re
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from memoryhub_client.chat import query_of
from memoryhub_client.claude_code.transcript import turns_in
from memoryhub_client.errors import ApiError
from memoryhub_client.sync_hub import MemoryHub

# The host shows the model at most 10,000 characters of a hook's output.
MAX_TOKENS = 1500

Event = Mapping[str, Any]


def handle(hub: MemoryHub, subjects: Sequence[str], event: Event, repository: str | None) -> str:
    """What to print for the host."""
    name, scope = event["hook_event_name"], {"repository": repository or repository_at(event["cwd"])}
    if name == "SessionEnd":
        _store(hub, subjects[0], event, scope)
        return ""
    if name == "SessionStart":
        query = f"How do we work on {scope['repository']}: rules, conventions, decisions and lessons?"
        context = hub.context(subjects, query, scope=scope, max_tokens=MAX_TOKENS).context
        context += f"\nIn MemoryHub, this repository is the scope {json.dumps(scope, ensure_ascii=False)}."
    elif name == "UserPromptSubmit":
        context = hub.context(subjects, query_of(event["prompt"]), scope=scope, split=True).varying
    else:
        raise ValueError(f"The hook takes SessionStart, UserPromptSubmit and SessionEnd, not {name}")
    output = {"hookEventName": name, "additionalContext": context.strip()}
    return json.dumps({"hookSpecificOutput": output}) if context else ""


def repository_at(folder: str) -> str:
    """The name in its `origin`, which every clone and worktree shares; else the name of its top folder."""
    place = _git(folder, "remote", "get-url", "origin") or _git(folder, "rev-parse", "--show-toplevel") or folder
    return re.split(r"[/\\:]", place.rstrip("/\\"))[-1].removesuffix(".git") or place


def _git(folder: str, *arguments: str) -> str:
    with suppress(FileNotFoundError):
        return subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True).stdout.strip()
    return ""


def _store(hub: MemoryHub, subject: str, event: Event, scope: Mapping[str, str]) -> None:
    """A resumed session holds its earlier turns. Their keys keep them from being stored again, even once deleted."""
    transcript = Path(event["transcript_path"]).expanduser()
    if not transcript.exists():  # A session with no prompt has none.
        return
    with transcript.open(encoding="utf-8", errors="replace") as lines:
        for turn in turns_in(lines):
            try:
                hub.observe(
                    subject,
                    messages=[{"id": said.id, "role": said.role, "content": said.text} for said in turn],
                    session=event["session_id"],
                    observed_at=turn[0].at.astimezone(),
                    scope=scope,
                    idempotency_key=str(uuid5(NAMESPACE_URL, f"claude-code/{subject}/{turn[0].id}")),
                )
            except ApiError as error:
                # It was stored under the session from which this one was forked, or with an earlier reply.
                if error.status != 409:
                    raise
