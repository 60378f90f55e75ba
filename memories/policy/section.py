from pydantic import ValidationInfo, field_validator

from memories.inputs import Input


class PolicySection(Input):
    """One part of a policy. A misspelt name is an error, never a silent default."""

    @field_validator("*", mode="before")
    @classmethod
    def _is_no_boolean(cls, value: object, info: ValidationInfo) -> object:
        """Pydantic reads `true` as 1, which as a retention period would be one day."""
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation is not bool:
            raise ValueError("must not be true or false")
        return value
