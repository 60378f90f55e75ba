"""project.get and project.update: custom categories are the policy's topics, custom instructions its instructions."""

from memories.errors import NotFound
from memories.projects.policy_patch import patch_policy
from memoryhub.api.access import ApiRequest
from memoryhub.integrations.calls import body_of
from memoryhub.integrations.mem0.shapes import ProjectUpdate, read


def get(request: ApiRequest, org_id: str, project_id: str) -> object:
    _check_own(request, project_id)
    project = request.auth.project
    settings = {
        "name": project.name,
        "custom_instructions": project.policy.instructions or None,
        "custom_categories": [{topic.name: topic.description} for topic in project.policy.topics] or None,
    }
    wanted = request.GET.getlist("fields")
    return {name: value for name, value in settings.items() if name in wanted or not wanted}


def update(request: ApiRequest, org_id: str, project_id: str) -> object:
    _check_own(request, project_id)
    project = request.auth.project
    patch_policy(project, read(ProjectUpdate, body_of(request)).guidance(project.policy), actor=str(request.auth))
    return {"message": "Project updated successfully"}


def _check_own(request: ApiRequest, project_id: str) -> None:
    if project_id != str(request.auth.project_id):
        raise NotFound("No such project")
