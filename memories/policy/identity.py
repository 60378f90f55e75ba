from pydantic import Field

from memories.policy.section import PolicySection


class IdentityPolicy(PolicySection):
    first_confidence: float = Field(default=0.6, gt=0, le=1, description="The confidence of a fact that was said once.")
    ended_safety_days: int = Field(
        default=90, ge=1, le=36_500, description="How long the block says that a medicine or an allergy has ended."
    )
    neighbours: int = Field(
        default=3,
        ge=1,
        le=20,
        description="How many of the closest facts a new one is compared with, besides those on its topic.",
    )
