"""Reading runs of tool calls from a chat: what the assistant did between two messages of a person. Pure."""

import json
import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from uuid import UUID

from memories.parts import Part
from memories.vocabulary import Role

MIN_CALLS, MAX_CALLS = 2, 20
MAX_CALL_CHARS = 400
# A result says how it went at its start or its end.
RESULT_END_CHARS = 1000

# As ingest writes a call.
_CALL = re.compile(r"^([\w.-]+)\((\{.*?\})?\)$", re.MULTILINE | re.DOTALL)
_DIGITS = re.compile(r"\d+")
_FAILURE = re.compile(
    r"""(?:exit(?:ed)?|return)[ _]?(?:with\ )?(?:code|status)["':= ]*-?[1-9]
    | (?:success|ok)["']?\s*[:=]\s*false | is_?error["']?\s*[:=]\s*true
    | "error"\s*:\s*(?:true|"[^"]|[{\[]\s*["{]) | "status"\s*:\s*"error
    | (?:^|\\n|":\s")\W*(?:\w*error|\w*exception|fatal|traceback|panic|npm\ err)\b(?!["'])
    | \b[1-9]\d*\ (?:errors?|failed|failures?)\b
    | (?<!\b0\ )(?<!\bno\ )\bfail(?:ed|ure)?\b(?!["']?\s*[:=]\s*(?:0|false|\[\]))
    | command\ not\ found | no\ such\ file | permission\ denied | timed\ out | (?<![0无])(?<!0\ 个)(?<!0个)失败""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Message:
    observation_id: UUID
    number: int
    part: Part


@dataclass(frozen=True)
class ToolRun:
    request: Message | None
    # The assistant's messages that hold the calls.
    callers: tuple[Message, ...]
    calls: tuple[str, ...]

    @property
    def signature(self) -> Hashable:
        """Two runs are the same though a version, a date or a ticket's number differs."""
        return tuple(_DIGITS.sub("0", call) for call in self.calls)


def successful_runs(chat: Iterable[Message]) -> Iterator[ToolRun]:
    """The runs in which each call has a result, and no result reports a failure."""
    request = None
    for by_person, group in groupby(chat, key=lambda message: message.part.role is Role.USER):
        messages = list(group)
        if by_person:
            request = messages[-1]
            continue
        made = {
            one: found for one in messages if one.part.role is Role.ASSISTANT and (found := calls_in(one.part.text))
        }
        calls = [call for found in made.values() for call in found]
        results = [one.part.text for one in messages if one.part.role is Role.TOOL]
        is_short = MIN_CALLS <= len(calls) <= MAX_CALLS and all(len(call) <= MAX_CALL_CHARS for call in calls)
        if is_short and len(results) == len(calls) and not any(map(reports_failure, results)):
            yield ToolRun(request, tuple(made), tuple(calls))


def calls_in(text: str) -> list[str]:
    """Each on one line, however its arguments were laid out."""
    calls = []
    for name, arguments in _CALL.findall(text[-2 * MAX_CALLS * MAX_CALL_CHARS :]):
        with suppress(ValueError, RecursionError):
            arguments = json.dumps(json.loads(arguments), ensure_ascii=False, sort_keys=True)
        calls.append(f"{name}({' '.join(arguments.splitlines())})")
    return calls


def reports_failure(result: str) -> bool:
    return any(_FAILURE.search(end) for end in (result[:RESULT_END_CHARS], result[-RESULT_END_CHARS:]))
