"""mem0's four ids in our terms: the user is the subject, and the agent, the app and the run are scope."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from memories.inputs import Identifier, Input
from memoryhub.integrations.calls import digits_as_text

# In the order in which they stand in for a missing user.
SCOPE_KEYS = {"agent_id": "agent", "app_id": "app", "run_id": "run"}
ID_FIELDS = ("user_id", *SCOPE_KEYS)
WILDCARD = "*"
# Memories with no user belong to a subject such as "mem0:agent:planner".
STAND_IN = "mem0:"


def _one_name(name: str) -> str:
    if name == WILDCARD:
        raise ValueError("must be one name: the wildcard is for the filters of search and get_all")
    return name


Name = Annotated[Identifier, BeforeValidator(digits_as_text), AfterValidator(_one_name)]


class Owner(Input):
    user_id: Name | None = None
    agent_id: Name | None = None
    app_id: Name | None = None
    run_id: Name | None = None

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if not (self.user_id or self.scope):
            raise ValueError("give at least one of user_id, agent_id, app_id and run_id")
        if self.user_id and self.user_id.startswith(STAND_IN):
            raise ValueError(f"user_id must not begin with '{STAND_IN}'")
        return self

    @property
    def scope(self) -> dict[str, str]:
        return {key: name for field, key in SCOPE_KEYS.items() if (name := getattr(self, field))}

    @property
    def subject(self) -> str:
        return self.user_id or STAND_IN + ":".join(next(iter(self.scope.items())))

    @property
    def place(self) -> dict[str, object]:
        """The fields of an observation that say whose it is."""
        return {"subject": self.subject, "scope": self.scope, "session": self.run_id}


def ids_of(subject: str, scope: dict[str, str]) -> dict[str, str | None]:
    user = None if subject.startswith(STAND_IN) else subject
    return {"user_id": user} | {field: scope.get(key) for field, key in SCOPE_KEYS.items()}
