from pydantic import Field

from memories.policy.section import Section


class IdentityPolicy(Section):
    first_confidence: float = Field(default=0.6, gt=0, le=1, description="The confidence of a fact that was said once.")
    neighbours: int = Field(
        default=3, ge=1, le=20, description="How many of the closest facts a new one is compared with."
    )
