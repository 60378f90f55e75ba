"""LangGraph's `BaseStore` on a hub."""

import asyncio
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any
from uuid import UUID

from langgraph.store.base import BaseStore, GetOp, ListNamespacesOp, Op, PutOp, Result, SearchItem, SearchOp
from langgraph.store.base import Item as StoreItem

from memoryhub_client.chat import AnyHub, blocking, query_of
from memoryhub_client.errors import ApiError, MemoryHubError
from memoryhub_client.langgraph import items
from memoryhub_client.langgraph.items import Memory, Namespace
from memoryhub_client.models import MemoryRecord, ObservationRecord, Recalled

HELD = ("active", "disputed", "archived")
MAX_RESULTS = 100
MAX_EXCLUDED = 1000


class MemoryHubStore(BaseStore):
    """A namespace's first element is the subject. An item is a keyed fact, for which `put` waits `wait` seconds."""

    def __init__(self, hub: AnyHub = None, *, wait: float = 60) -> None:
        self._hub = blocking(hub)
        self._wait = wait

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._run(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _run(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            return next((StoreItem(**self._fields(memory)) for memory in self._find(op.namespace, op.key)), None)
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)
        if op.value is None:
            for memory in self._find(op.namespace, op.key):
                self._hub.delete_memory(memory.id)
        else:
            self._put(op, items.text_of(op.value))
        return None

    def _find(self, namespace: Namespace, key: str) -> list[MemoryRecord]:
        if not namespace:
            return []
        keyed = self._hub.iter_memories(
            subject=namespace[0], key=key, scope={items.SCOPE_KEY: items.path_of(namespace)}
        )
        return [
            memory
            for memory in list(keyed) or self._by_id(namespace, key)
            if memory.status in HELD and (items.namespace_of(memory), items.key_of(memory)) == (tuple(namespace), key)
        ]

    def _by_id(self, namespace: Namespace, key: str) -> list[MemoryRecord]:
        try:
            return [self._hub.get_memory(UUID(key))] if len(namespace) == 1 else []
        except ValueError:
            return []
        except ApiError as error:
            if error.status == 404:
                return []
            raise

    def _put(self, op: PutOp, text: str) -> None:
        for memory in self._by_id(op.namespace, op.key):
            if (memory.subject, items.key_of(memory)) == (op.namespace[0], op.key):
                self._hub.edit_memory(memory.id, text=text)
                return
        formed = self._hub.observe(
            op.namespace[0],
            facts=[{"text": text, "key": op.key, "type": items.ITEM_TYPE}],
            scope={items.SCOPE_KEY: items.path_of(op.namespace)},
            metadata={items.PREFIXES: items.prefixes_of(op.namespace)},
            wait=self._wait,
        )
        if formed.status != "done":
            raise MemoryHubError(f"The hub holds the item, but its observation {formed.id} is {formed.status}")
        for candidate in formed.candidates if isinstance(formed, ObservationRecord) else ():
            if candidate.decision in ("rejected", "contradiction"):
                raise MemoryHubError(f"The item did not take effect ({candidate.decision}): {candidate.reason}")

    def _search(self, op: SearchOp) -> list[SearchItem]:
        prefix, end = op.namespace_prefix, op.offset + op.limit
        found: list[SearchItem] = []
        for subject in self._subjects(prefix):
            memories = self._ranked(subject, prefix, op.query, end) if op.query else self._listed(subject, prefix)
            every = (SearchItem(**self._fields(memory), score=getattr(memory, "score", None)) for memory in memories)
            found += islice((item for item in every if items.admits(op.filter or {}, item.value)), end)
        return sorted(found, key=lambda item: -(item.score or 0))[op.offset : end]

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        named = next((each.path[:1] for each in conditions if each.match_type == "prefix"), ())
        subjects = self._subjects(() if named == ("*",) else named)
        held = {items.namespace_of(memory) for subject in subjects for memory in self._listed(subject, ())}
        found = {namespace[: op.max_depth] for namespace in held if items.matches(namespace, conditions)}
        return sorted(found)[op.offset : op.offset + op.limit]

    def _subjects(self, prefix: Namespace) -> Iterable[str]:
        return prefix[:1] or (record.subject for record in self._hub.iter_subjects())

    def _listed(self, subject: str, prefix: Namespace) -> Iterator[Memory]:
        facts = self._hub.iter_memories(subject=subject, kind="semantic", metadata=_under(prefix))
        return (fact for fact in facts if fact.status in HELD)

    def _ranked(self, subject: str, prefix: Namespace, query: str, wanted: int) -> Iterator[Recalled]:
        """Best first, for as long as the caller's filter asks for more."""
        seen: list[str] = []
        while len(seen) <= MAX_EXCLUDED:
            limit = MAX_RESULTS if seen else min(wanted, MAX_RESULTS)
            found = self._hub.recall(
                subject, query_of(query), limit=limit, kinds=["semantic"], metadata=_under(prefix), exclude=seen
            ).memories
            if not found:
                return
            yield from found
            seen += (memory.id for memory in found)

    def _fields(self, memory: Memory) -> dict[str, Any]:
        text = self._hub.get_memory(memory.id).text if memory.truncated else memory.text
        place = {"namespace": items.namespace_of(memory), "key": items.key_of(memory)}
        return place | {"value": items.value_of(text), "created_at": memory.created_at, "updated_at": memory.updated_at}


def _under(prefix: Namespace) -> dict[str, str] | None:
    return {items.PREFIXES: items.path_of(prefix)} if len(prefix) > 1 else None
