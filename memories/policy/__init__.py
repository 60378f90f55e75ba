"""A project's policy: every number that an operator may change."""

from pydantic import Field

from memories.inputs import MAX_SCOPE_KEYS, Identifier
from memories.policy.identity import IdentityPolicy
from memories.policy.lifecycle import LifecyclePolicy, RetentionPolicy
from memories.policy.ranking import RankingPolicy
from memories.policy.section import Section


class Policy(Section):
    scope_keys: tuple[Identifier, ...] = Field(
        ("repository", "component", "environment"),
        max_length=MAX_SCOPE_KEYS,
        description="The fields of an event that join its scope.",
    )
    ranking: RankingPolicy = RankingPolicy()
    identity: IdentityPolicy = IdentityPolicy()
    lifecycle: LifecyclePolicy = LifecyclePolicy()
    retention: RetentionPolicy = RetentionPolicy()
