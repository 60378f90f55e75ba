"""Nodes for a graph whose state has `messages`. The subject is the run's `user_id`, and the session its thread."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.runtime import get_runtime

from memoryhub_client.chat import AnyHub, ChatMemory, Subjects

BLOCK_ID = "memoryhub-context"


class Node(Protocol):
    def __call__(self, state: Any, config: RunnableConfig) -> dict[str, Any]: ...


def recall_node(
    hub: AnyHub = None,
    *,
    scope: Mapping[str, str] | None = None,
    max_tokens: int | None = None,
    output_key: str | None = None,
) -> Node:
    """A node named "recall", which puts the context block first among the messages, or into the field `output_key`."""
    memory = ChatMemory(hub, scope, max_tokens)

    def recall(state: Any, config: RunnableConfig) -> dict[str, Any]:
        everything = _messages(state)
        messages = [message for message in everything if message.id != BLOCK_ID]
        said = [message.text for message in _last_turn(messages) if isinstance(message, HumanMessage)]
        block = memory.recall(_subjects(config), said, _session(config))
        if output_key:
            return {output_key: block}
        if not block:
            return _without_block(everything)
        # Some providers take a system message only at the start. As plain mappings, these are not streamed to the user.
        system = {"role": "system", "content": block, "id": BLOCK_ID}
        return {"messages": [_removal(REMOVE_ALL_MESSAGES), system, *messages]}

    return recall


def remember_node(hub: AnyHub = None, *, scope: Mapping[str, str] | None = None) -> Node:
    """A node named "remember", which stores the last turn, and takes the context block out of the messages again."""
    memory = ChatMemory(hub, scope)

    def remember(state: Any, config: RunnableConfig) -> dict[str, Any]:
        messages = _messages(state)
        spoken = [_spoken(message) for message in _last_turn(messages) if isinstance(message, HumanMessage | AIMessage)]
        memory.store(_subjects(config), spoken, _session(config))
        return _without_block(messages)

    return remember


def _field(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _messages(state: Any) -> list[BaseMessage]:
    return convert_to_messages(_field(state, "messages") or [])


def _subjects(config: RunnableConfig) -> Subjects:
    given = config.get("configurable", {}).get("user_id") or _field(get_runtime().context, "user_id")
    if not given:
        raise ValueError('Say whose memory it is: give "user_id" in the run\'s `configurable` or its `context`')
    return list(map(str, given)) if isinstance(given, list | tuple) else str(given)


def _session(config: RunnableConfig) -> str | None:
    thread = config.get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread)


def _last_turn(messages: Sequence[BaseMessage]) -> Sequence[BaseMessage]:
    """The user's last messages in a row, and what followed them."""
    human = [False, *(isinstance(message, HumanMessage) for message in messages)]
    starts = [place for place in range(len(messages)) if human[place + 1] and not human[place]]
    return messages[starts[-1] :] if starts else messages[-1:]


def _spoken(message: HumanMessage | AIMessage) -> dict[str, str]:
    is_human = isinstance(message, HumanMessage)
    labels = {"id": message.id, "name": message.name if is_human else None}
    given = {name: value for name, value in labels.items() if value}
    return {"role": "user" if is_human else "assistant", "content": message.text, **given}


def _without_block(messages: Sequence[BaseMessage]) -> dict[str, Any]:
    return {"messages": [_removal(BLOCK_ID)]} if any(message.id == BLOCK_ID for message in messages) else {}


def _removal(message_id: str) -> dict[str, str]:
    return {"role": "remove", "content": "", "id": message_id}
