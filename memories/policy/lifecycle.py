from typing import Annotated

from pydantic import Field

from memories.inputs import Identifier
from memories.policy.section import PolicySection
from memories.vocabulary import FactType

MAX_TYPES = 1000

Days = Annotated[int, Field(ge=1, le=36_500, strict=True)]
Share = Annotated[float, Field(ge=0, le=1)]


class LifecyclePolicy(PolicySection):
    lifetime_days: dict[Identifier, Days] = Field(
        default={FactType.STATE.value: 90, FactType.PLAN.value: 180},
        max_length=MAX_TYPES,
        description="By type, how long a fact with no stated end holds after it was last said.",
    )
    consolidation_occasions: int = Field(default=3, ge=3, description="How many occasions make a pattern.")
    consolidation_similarity: Share = Field(
        default=0.33, description="How alike the experiences of one pattern must be."
    )
    chat_similarity: Share = Field(default=0.5, description="The same for chat with no scope, where much sounds alike.")
    compaction_confidence: Share = Field(
        default=0.6, description="Only facts at or below this confidence are compacted."
    )
    compaction_similarity: Share = Field(default=0.9, description="How alike two facts must be to be compacted.")
    archive_idle_days: Days | None = Field(default=365, description="How long a memory of low value may go unused.")
    archive_confidence: Share = Field(
        default=0.6, description="A fact above this confidence is archived only once expired."
    )


class RetentionPolicy(PolicySection):
    """Days from receipt. Null keeps for ever."""

    observation_days: Days | None = Field(default=None, description="How long raw observations are kept.")
    recall_log_days: Days | None = Field(default=30, description="How long logged recalls are kept.")
    job_days: Days | None = Field(default=7, description="How long finished jobs are kept.")
    change_days: Days | None = Field(default=30, description="How long the change feed is kept.")
