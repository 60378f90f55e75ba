from django.http import HttpResponse
from pydantic import ConfigDict

from memories.inputs import Input
from memories.policy import Policy
from memories.projects.policy_patch import patch_policy
from memoryhub.api import routers
from memoryhub.api.access import CONFIGURE, ApiRequest
from memoryhub.api.replies import reply


class PolicyPatch(Input):
    """Any part of the policy. It is validated once it is merged."""

    model_config = ConfigDict(extra="allow")


@routers.policy.get("/policy", auth=CONFIGURE, response=Policy)
def get_policy(request: ApiRequest) -> HttpResponse:
    """The project's whole policy, defaults included."""
    return reply(request.auth.project.policy)


@routers.policy.patch("/policy", auth=CONFIGURE, response=Policy)
def change_policy(request: ApiRequest, body: PolicyPatch) -> HttpResponse:
    """Merge the body into the policy. A list replaces the old one whole."""
    patch_policy(request.auth.project, body.model_extra or {}, actor=str(request.auth))
    return reply(request.auth.project.policy)
