"""mem0's four ids in our terms: the user is the subject, and the agent, the app and the run are scope.

As on mem0's platform, what is extracted from a user's messages has no agent id, whichever agent heard it. Only a fact
that was stated directly has both, and even that is not reached by the agent's name without the user's.
"""

from typing import Annotated, Self

from django.db.models import Exists, OuterRef, Q
from pydantic import AfterValidator, BeforeValidator, model_validator

from memories.inputs import Identifier, Input, ScopeValue
from memories.models import Evidence
from memories.models.observation import RUN
from memories.vocabulary import Form
from memoryhub.integrations.calls import digits_as_text

# In the order in which they stand in for a missing user.
SCOPE_KEYS = {"agent_id": "agent", "app_id": "app", "run_id": RUN}
ID_FIELDS = ("user_id", *SCOPE_KEYS)
WILDCARD = "*"
# Memories with no user belong to a subject such as "mem0:agent:planner".
STAND_IN = "mem0:"

# Of a memory or an observation.
HAS_NO_USER = Q(subject__name__startswith=STAND_IN)
# Whether the agent in the scope is also the `agent_id`: of an observation, and of a memory.
OBSERVATION_HAS_AGENT_ID = HAS_NO_USER | Q(form=Form.FACTS)
MEMORY_HAS_AGENT_ID = HAS_NO_USER | Q(
    Exists(
        Evidence.objects.filter(
            revision__family=OuterRef("pk"),
            observation__form=Form.FACTS,
            observation__scope__has_key=SCOPE_KEYS["agent_id"],
        )
    )
)


def _one_name(name: str) -> str:
    if name == WILDCARD:
        raise ValueError("must be one name: the wildcard is for the filters of search and get_all")
    return name


Name = Annotated[Identifier, BeforeValidator(digits_as_text), AfterValidator(_one_name)]
ScopeName = Annotated[ScopeValue, BeforeValidator(digits_as_text), AfterValidator(_one_name)]


class Owner(Input):
    user_id: Name | None = None
    agent_id: ScopeName | None = None
    app_id: ScopeName | None = None
    run_id: ScopeName | None = None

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


def ids_of(subject: str, scope: dict[str, str], *, has_agent_id: bool) -> dict[str, str | None]:
    ids = {field: scope.get(key) for field, key in SCOPE_KEYS.items()}
    user = None if subject.startswith(STAND_IN) else subject
    return {"user_id": user} | ids | ({} if has_agent_id else {"agent_id": None})
