"""Builds the context block for a request, and logs the memories that it holds."""

import time
from dataclasses import dataclass, replace
from functools import partial
from uuid import UUID

from memories.models import Project
from memories.summaries.working_memory import session_summary
from memories.text.script import Language, language_of
from memories.text.tokens import count_tokens
from memories.vocabulary import Kind
from retrieval.after_reply import after_reply
from retrieval.context.background import background
from retrieval.context.block import BlockInput, compose
from retrieval.context.wording import WORDINGS
from retrieval.recall import search
from retrieval.results.explain import explain_block
from retrieval.types import Recall, RecallRequest, Route, RouteOptions
from retrieval.usage.log import Cost, log_recall

DEFAULT_MAX_TOKENS = 800
LANGUAGE_SAMPLE_CHARS = 200


@dataclass(frozen=True)
class Context:
    """`recall.memories` are those in the block. With nothing to say, `text` is empty."""

    recall: Recall
    text: str
    # Where the block is split: the part that depends on the query, which `text` then lacks.
    varying: str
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
    route: Route = Route.CONTEXT,
    log: bool = True,
    split: bool = False,
    language: Language | None = None,
) -> Context:
    """Recall and format a block. Up to `profile_facts` of the latest facts follow the ranked memories."""
    started = time.perf_counter()
    found = search(project, request, standing=True)
    ranked = {memory.id: memory for memory in found.memories}
    content = BlockInput(
        standing=[ranked.get(fact.id, fact) for fact in found.stable.standing],
        profile=[(attribute, ranked.get(fact.id, fact)) for attribute, fact in found.stable.profile],
        rules=[ranked.get(rule.id, rule) for rule in found.stable.rules],
        ranked=[*found.memories, *background(found, request, profile_facts)],
        summaries=_summaries(found, request),
        as_of=request.as_of,
        shared=len(found.subjects) > 1,
    )
    block = compose(content, WORDINGS[language or _language(found, request)], max_tokens, split=split)

    delivered, tokens = replace(found, memories=block.memories), count_tokens(block.text) + count_tokens(block.varying)
    cost = Cost((time.perf_counter() - started) * 1000, found.trace.cache_hits, found.trace.cache_lookups, tokens)
    unranked = {memory.id for memory in block.memories} - ranked.keys()
    explain_block(found.trace, [memory.id for memory in block.memories])
    if log:
        options = RouteOptions(route, max_tokens, profile_facts, split=split, language=language)
        after_reply(
            partial(log_recall, project, request, delivered, cost, options, playground=playground, unranked=unranked)
        )
    return Context(delivered, block.text, block.varying, tokens, [fact.id for fact in block.omitted])


def _language(found: Recall, request: RecallRequest) -> Language:
    """The query's. An "ok" or a number is in no language, and must not change the words of the stable part."""
    if found.trace.reading.needs_memory and any(map(str.isalpha, request.query)):
        return language_of(request.query)
    facts = (*found.stable.standing, *found.stable.rules, *(fact for _, fact in found.stable.profile))
    return language_of(" ".join(fact.text[:LANGUAGE_SAMPLE_CHARS] for fact in facts) or request.query)


def _summaries(found: Recall, request: RecallRequest) -> list[str]:
    # A summary describes the whole session up to now, which `as_of` and the criteria must not see.
    is_narrowed = request.as_of or request.criteria or (request.kinds and Kind.SUMMARY not in request.kinds)
    if not request.session or is_narrowed:
        return []
    return [summary for subject in found.subjects if (summary := session_summary(subject, request.session))]
