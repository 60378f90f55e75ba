"""Every route of the console, tried by everyone who must not pass."""

import pytest
from django.contrib.auth.models import Group
from django.test import Client
from django.urls import URLPattern, reverse

from memoryhub.console.models import Membership
from memoryhub.console.roles import OperatorRole
from memoryhub.console.urls import pages, project_pages
from tests.memoryhub.console.operator import Operator

READING = {
    *("dashboard", "subjects", "subject", "memories", "memory", "reviews", "review", "playground", "recalls"),
    *("recall", "replay", "observations", "observation", "decisions", "jobs", "imports", "import", "privacy"),
    *("erasure", "audit", "entity", "hide_first_steps"),
}
EDITING = {
    *("add", "edit", "revert", "pin", "unpin", "merge_targets", "merge", "forget", "forget_selected", "restore"),
    *("resolve", "undo", "unmerge", "judge", "retry", "retry_all", "upload"),
}
EDITING |= {"merge_entity", "split_entity"}
ERASING = {"delete", "delete_observation", "export", "erase", "erase_preview", "look_up"}
ERASING |= {"export_everywhere", "erase_everywhere"}
CONFIGURING = {"keys", "revoke", "policy", "llm", "members", "set_role", "remove_member", "withdraw_invitation"}
CONFIGURING |= {"topics", "webhooks", "webhook"}
CONFIGURING |= {f"{action}_webhook" for action in ("pause", "retry", "rotate", "test", "delete")}
JOINING = {"join", "sign_on", "sign_on_callback", "sign_on_connect", "new_project"}
OPEN_TO = {
    OperatorRole.VIEWER: READING,
    OperatorRole.EDITOR: READING | EDITING,
    OperatorRole.PRIVACY_OFFICER: READING | ERASING,
    OperatorRole.OWNER: READING | EDITING | ERASING | CONFIGURING,
}


def addresses(project, ids):
    return {
        route.name: reverse(f"console:{route.name}", args=[project.pk, *map(ids.get, route.pattern.converters)])
        for route in project_pages
    }


def statuses(client, url):
    return {client.get(url).status_code, client.post(url).status_code}


def test_every_route_is_classified():
    assert {route.name for route in project_pages} == OPEN_TO[OperatorRole.OWNER]
    outside = {route.name for route in pages if isinstance(route, URLPattern)}
    assert outside == {"home", "login", "logout", "password", "password_changed", "preferences"} | JOINING


def test_anonymous_visitors_are_sent_to_sign_in(project, ids):
    own = [reverse(f"console:{name}") for name in ("home", "password", "password_changed", "new_project")]
    for url in [*addresses(project, ids).values(), *own]:
        for response in (Client().get(url), Client().post(url)):
            assert (response.status_code, response.url.partition("?")[0]) == (302, "/login/"), url


def test_another_project_does_not_exist_for_an_outsider_nor_do_its_rows(project, ids, other_hub):
    outsider = Operator(other_hub.project, OperatorRole.OWNER)
    for url in addresses(project, ids).values():
        assert statuses(outsider.client, url) == {404}, url

    through_their_own = addresses(other_hub.project, ids)
    for route in project_pages:
        url = through_their_own[route.name]
        if route.pattern.converters:
            assert statuses(outsider.client, url) - {405} == {404}, url
        else:
            page = outsider.client.get(url).text
            assert not any(word in page for word in ("orchard", "blood", "bees", ">ada<", "TimeoutError")), url


def test_each_role_passes_only_where_it_should(project, ids):
    for role, allowed in OPEN_TO.items():
        member = Operator(project, role, name=role.value)
        for name, url in addresses(project, ids).items():
            if name in allowed:
                assert member.client.get(url, follow=True).status_code in (200, 405), (role, name)
            else:
                assert statuses(member.client, url) == {403}, (role, name)
    assert not project.audit_entries.exists()


def test_no_post_is_taken_without_a_csrf_token(project, ids, owner):
    client = Client(enforce_csrf_checks=True)
    client.force_login(owner.user)
    for url in addresses(project, ids).values():
        assert client.post(url).status_code == 403, url


@pytest.mark.parametrize("value", ["\0", "9" * 400])
def test_nonsense_in_any_field_is_never_a_server_error(project, ids, owner, value):
    names = "q page subject text revision expected_revision into memories memory action query why_not speaker period"
    data = dict.fromkeys(names.split(), value)
    for name, url in addresses(project, ids).items():
        if not name.startswith("delete"):
            assert owner.client.get(url, data).status_code < 500, url
            assert owner.client.post(url, data).status_code < 500, url


def test_roles_add_up_across_a_user_and_their_groups(project):
    member = Operator(project, OperatorRole.EDITOR)
    officers = Group.objects.create(name="officers")
    Membership.objects.create(project=project, group=officers, role=OperatorRole.PRIVACY_OFFICER)
    assert member.get("dashboard").wsgi_request.can == {"view", "edit"}
    member.user.groups.add(officers)
    assert member.get("dashboard").wsgi_request.can == {"view", "edit", "erase"}


def test_a_user_with_no_role_is_told_what_to_do(project):
    assert "No project yet" in Operator(project).client.get("/").text


def test_a_superuser_owns_every_project(project):
    assert "Create a key" in Operator(project, is_superuser=True).reads("keys")


def test_a_page_that_refreshes_itself_reloads_once_its_session_has_ended(owner):
    response = Client().get(owner.url("dashboard"), headers={"HX-Request": "true"})
    assert response.headers["HX-Refresh"] == "true"
