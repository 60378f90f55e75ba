"""A project's policy: every number that an operator may change, and its own topics.

Start with `Policy`.
"""

from pydantic import Field

from memories.inputs import MAX_SCOPE_KEYS, Identifier
from memories.policy.identity import IdentityPolicy
from memories.policy.lifecycle import LifecyclePolicy, RetentionPolicy
from memories.policy.ranking import RankingPolicy
from memories.policy.section import PolicySection
from memories.policy.topics import Instructions, Topics


class Policy(PolicySection):
    scope_keys: tuple[Identifier, ...] = Field(
        ("repository", "component", "environment"),
        max_length=MAX_SCOPE_KEYS,
        description="The fields of an event that join its scope.",
    )
    topics: Topics = Field((), description="The project's own topics.")
    excluded_topics: Topics = Field((), description="Topics that are never kept.")
    instructions: Instructions = Field("", description="What the LLM is told about this project, where one is set.")
    ranking: RankingPolicy = RankingPolicy()
    identity: IdentityPolicy = IdentityPolicy()
    lifecycle: LifecyclePolicy = LifecyclePolicy()
    retention: RetentionPolicy = RetentionPolicy()
