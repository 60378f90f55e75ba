from pydantic import Field

from memories.policy.section import Section


class RankingPolicy(Section):
    half_life_days: float = Field(7, gt=0, description="How fast a passing state loses weight.")
