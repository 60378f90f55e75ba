from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """One part of a policy. A misspelt name is an error, never a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
