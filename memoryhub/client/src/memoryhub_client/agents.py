"""Memory for a run of OpenAI's Agents SDK. Needs the extra `agents`."""

import asyncio
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from agents import Agent, AgentHookContext, RunConfig, RunHooks
from agents.run import CallModelData, ModelInputData

from memoryhub_client.chat import AnyHub, ChatMemory, Subjects

Chat = tuple[Subjects, str | None]


class MemoryHooks(RunHooks[Any]):
    """Pass it as a run's `hooks`, which store the turn, along with its `run_config()`, which recalls.

    `subject` and `session` may each be a function of the run's `context`, so that one instance serves every user.
    """

    def __init__(
        self,
        subject: Subjects | Callable[[Any], Subjects],
        hub: AnyHub = None,
        *,
        session: str | Callable[[Any], str] | None = None,
        scope: Mapping[str, str] | None = None,
        max_tokens: int | None = None,
    ) -> None:
        self._memory = ChatMemory(hub, scope, max_tokens)
        self._subject = subject
        self._session = session
        # What the user said to each run under way. A run goes by its `usage`, the one object that all its hooks share.
        self._questions: dict[int, tuple[Chat, list[str]]] = {}

    def run_config(self, **options: Any) -> RunConfig:
        """A hook cannot change what the model is sent. Only this configuration's input filter can."""
        return RunConfig(call_model_input_filter=self.recall, **options)

    async def recall(self, call: CallModelData[Any]) -> ModelInputData:
        """The model's input, with the context block at the head of its instructions."""
        given, (subject, session) = call.model_data, self._chat_of(call.context)
        said = _last_said(given.input) or self._question_in((subject, session))
        block = await asyncio.to_thread(self._memory.recall, subject, said, session)
        return ModelInputData(given.input, "\n\n".join(filter(None, [block, given.instructions])) or None)

    async def on_agent_start(self, context: AgentHookContext[Any], agent: Agent[Any]) -> None:
        """Later input may lack the user's words: a handoff can replace them, or the provider holds the history."""
        if said := _last_said(context.turn_input):
            self._questions[id(context.usage)] = self._chat_of(context.context), said
            # A run that fails has no last hook.
            weakref.finalize(context.usage, self._take_question, id(context.usage))

    async def on_agent_end(self, context: AgentHookContext[Any], agent: Agent[Any], output: Any) -> None:
        subject, session = self._chat_of(context.context)
        at_start = self._take_question(id(context.usage))
        messages = [{"role": "user", "content": text} for text in _last_said(context.turn_input) or at_start]
        if isinstance(output, str):
            messages.append({"role": "assistant", "content": output})
        await asyncio.to_thread(self._memory.store, subject, messages, session)

    def _take_question(self, run: int) -> list[str]:
        held = self._questions.pop(run, None)
        return held[1] if held else []

    def _question_in(self, chat: Chat) -> list[str]:
        """An input filter is not told its run, so it gets the words of the latest in the same chat."""
        return next((said for place, said in reversed(self._questions.copy().values()) if place == chat), [])

    def _chat_of(self, context: Any) -> Chat:
        subject, session = self._subject, self._session
        return subject(context) if callable(subject) else subject, session(context) if callable(session) else session


def _last_said(items: Sequence[Mapping[str, Any]]) -> list[str]:
    """The user's last messages in a row. Tool calls may follow them, and a session's history comes before."""
    said: list[str] = []
    for item in reversed(items):
        if item.get("role") == "user":
            content = item["content"]
            parts = [{"text": content}] if isinstance(content, str) else content
            said.insert(0, "\n".join(part["text"] for part in parts if "text" in part))
        elif said:
            break
    return said
