from typing import Annotated

from pydantic import Field

from memories.policy.section import PolicySection

Weight = Annotated[float, Field(ge=-100, le=100)]


class Weights(PolicySection):
    """What each signal adds to a memory's total at its full value. One point makes a memory e times as likely."""

    similarity: Weight = Field(6.5, description="The text's meaning is close to the query's.")
    bm25: Weight = Field(2.6, description="It has the query's rarer words.")
    keywords: Weight = Field(2, description="The share of the query's words that it, or a turn nearby, holds.")
    link: Weight = Field(1.3, description="It shares rare words with the best match, and has what that one lacks.")
    bearing: Weight = Field(6.5, description="The query is a task or a request, and its answer should respect this.")
    speaker: Weight = Field(2.7, description="The query names who said it.")
    entity: Weight = Field(0.7, description="It tells of somebody whom the query names, or of somebody linked to them.")
    reply: Weight = Field(2.9, description="It answers a question that matches the query.")
    neighbours: Weight = Field(1.5, description="A turn nearby matches the query.")
    session: Weight = Field(2.1, description="Its chat session holds a good match.")
    time_window: Weight = Field(3.3, description="It was said in, or speaks of, the time that the query names.")
    time_meant: Weight = Field(1.3, description="Its own words name that time.")
    answer_form: Weight = Field(1.9, description='It has a date for "when", or a number for "how many".')
    statement: Weight = Field(0.4, description="The speaker states something of themselves.")
    question: Weight = Field(-1.1, description="The share of it that only asks.")
    opening: Weight = Field(1.2, description="It opens a chat session, where people bring their news.")
    assistant: Weight = Field(-3.7, description="The assistant said it, and the query does not ask what it said.")
    fact: Weight = Field(-0.6, description="It is a fact, not an episode.")
    standing: Weight = Field(2.7, description="It is a preference, constraint or rule, and the query asks for advice.")
    recency: Weight = Field(1.1, description="It is recent, and is a passing state or the query is about now.")
    update: Weight = Field(1, description="The points that put it ahead of an earlier statement on its topic.")
    derived: Weight = Field(-2, description="It is a conclusion from other memories, which answer more exactly.")
    confidence: Weight = Field(1, description="How sure we are of it.")
    scope: Weight = Field(1.5, description="Its scope is the one asked for.")
    usefulness: Weight = Field(1, description="Callers used it, or judged it relevant, before.")
    outdated: Weight = Field(-1, description="It states a fact that has been replaced.")
    reranker: Weight = Field(0.3, description="The cross-encoder's log-odds; with thorough effort only.")


class RankingPolicy(PolicySection):
    half_life_days: float = Field(7, gt=0, description="How fast a passing state loses weight.")
    floor: float = Field(0.01, ge=0, le=1, description="A memory that scores less is not returned.")
    rerank_depth: int = Field(24, ge=1, le=100, description="How many candidates the cross-encoder reads.")
    weights: Weights = Weights()
