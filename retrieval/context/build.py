"""From a request to its block, logged as what the block really holds."""

import time
from dataclasses import dataclass, replace
from uuid import UUID

from memories.language.script import language_of
from memories.language.tokens import count_tokens
from memories.models import Project
from memories.vocabulary import Kind
from memories.working import session_summary
from retrieval.context.background import background
from retrieval.context.block import Material, compose
from retrieval.context.wording import WORDINGS
from retrieval.log import Cost, log_recall
from retrieval.recall import search
from retrieval.types import Recall, RecallRequest

DEFAULT_MAX_TOKENS = 800


@dataclass(frozen=True)
class Context:
    """`recall.memories` are those in the block. With nothing to say, `text` is empty."""

    recall: Recall
    text: str
    tokens: int
    # Safety and pinned facts for which `max_tokens` had no room.
    omitted: list[UUID]


def build_context(
    project: Project,
    request: RecallRequest,
    max_tokens: int = DEFAULT_MAX_TOKENS,
    *,
    playground: bool = False,
    profile_facts: int = 0,
) -> Context:
    """Up to `profile_facts` of the latest facts follow the ranked memories, whatever the query."""
    started = time.perf_counter()
    found = search(project, request, standing=True)
    ranked = {memory.id: memory for memory in found.memories}
    material = Material(
        standing=[ranked.get(fact.id, fact) for fact in found.standing],
        ranked=[*found.memories, *background(found, request, profile_facts)],
        summaries=_summaries(found, request),
        as_of=request.as_of,
        shared=len(found.subjects) > 1,
    )
    block = compose(material, WORDINGS[language_of(request.query)], max_tokens)

    delivered, tokens = replace(found, memories=block.memories), count_tokens(block.text)
    cost = Cost((time.perf_counter() - started) * 1000, found.trace.cache_hits, found.trace.cache_lookups, tokens)
    unranked = {memory.id for memory in block.memories} - ranked.keys()
    log_recall(project, request, delivered, cost, playground=playground, unranked=unranked)
    return Context(delivered, block.text, tokens, [fact.id for fact in block.omitted])


def _summaries(found: Recall, request: RecallRequest) -> list[str]:
    # A summary tells the session as it stands now, which `as_of` must not see.
    if not request.session or request.as_of or (request.kinds and Kind.SUMMARY not in request.kinds):
        return []
    return [summary for subject in found.subjects if (summary := session_summary(subject, request.session))]
