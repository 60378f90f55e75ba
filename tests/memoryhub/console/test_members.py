"""Members, invitations and new projects."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, User
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from lifecycle.privacy import access, ledger
from memories.models import Project
from memoryhub.console.models import Invitation, Membership
from memoryhub.console.roles import OperatorRole
from tests.memoryhub.console.operator import Operator, text_of

NEWCOMER = {"username": "nadia", "password1": "quince-ferry-41", "password2": "quince-ferry-41"}


def link_from(owner, role="editor"):
    return re.search(r'<pre id="link-1">http://testserver(.*?)<', owner.post("members", role=role, note="Nadia").text)[
        1
    ]


def roles(project):
    return sorted(project.memberships.values_list("user__username", "role"))


def test_a_link_makes_one_member_and_the_audit_trail_says_so(project, owner):
    link, newcomer = link_from(owner), Client()
    assert "olive invites you to the project orchard , as: Editor" in text_of(newcomer.get(link))
    assert newcomer.post(link, NEWCOMER | dict.fromkeys(("password1", "password2"), "123")).context["form"].errors
    assert newcomer.post(link, NEWCOMER, follow=True).wsgi_request.can == {"view", "edit"}

    assert Client().post(link, NEWCOMER | {"username": "second"}).status_code == 403
    assert roles(project) == [("nadia", "editor"), ("olive", "owner")]
    assert "Granted a role user:nadia · Editor user:olive" in owner.reads("audit")
    assert link.split("/")[2] not in owner.get("audit").text


def test_a_signed_in_user_joins_only_by_pressing_the_button(project, other_hub, owner):
    link, guest = link_from(owner, "viewer"), Operator(other_hub.project, OperatorRole.OWNER, name="gus")
    assert "Join as gus" in guest.client.get(link).text and len(roles(project)) == 1
    guest.client.post(link)
    assert ("gus", "viewer") in roles(project)


@pytest.mark.parametrize("since", ["withdrawn", "expired", "mistyped", "maker demoted", "maker deactivated"])
def test_a_link_that_no_longer_holds_makes_no_user(owner, since):
    link = link_from(owner)
    if since == "withdrawn":
        owner.post("withdraw_invitation", Invitation.objects.get().pk)
    elif since == "expired":
        Invitation.objects.update(created_at=timezone.now() - timedelta(days=7))
    elif since == "mistyped":
        link = f"{link[:-2]}/"
    elif since == "maker demoted":
        Membership.objects.update(role="editor")
    else:
        User.objects.update(is_active=False)
    assert "Ask for a new link" in Client().post(link, NEWCOMER).text
    assert User.objects.count() == 1


def test_a_restore_does_not_bring_a_used_link_back(owner):
    link, backed_up_at = link_from(owner), timezone.now()
    backup = Invitation.objects.get()
    Client().post(link, NEWCOMER)
    Invitation.objects.bulk_create([backup])
    access.withdraw_again(list(ledger.changes_since(backed_up_at)))
    assert not Invitation.objects.exists()


def test_a_role_is_changed_and_removed_but_the_last_owner_stays(project, owner):
    own = Membership.objects.get()
    for name, data in (("set_role", {"role": "viewer"}), ("remove_member", {})):
        assert "A project needs an owner" in owner.post(name, own.pk, **data).text
    carl = Operator(project, OperatorRole.VIEWER, name="carl")
    owner.post("set_role", project.memberships.get(user=carl.user).pk, role="owner")
    assert "No project yet" in owner.post("remove_member", own.pk).text
    assert roles(project) == [("carl", "owner")]
    assert re.search(
        "Removed a role user:olive · Owner.*Granted a role user:carl · Owner.*user:carl · Viewer", carl.reads("audit")
    )


def test_an_owner_makes_a_project_and_an_editor_cannot(project, owner):
    url = reverse("console:new_project")
    assert "exists already" in owner.client.post(url, {"name": "orchard"}).text
    assert "Send your first observation" in owner.client.post(url, {"name": "meadow"}, follow=True).text
    assert roles(Project.objects.get(name="meadow")) == [("olive", "owner")]

    editor = Operator(project, OperatorRole.EDITOR, name="eddy")
    assert url not in editor.get("dashboard").text
    assert editor.client.post(url, {"name": "marsh"}).status_code == 403


def test_roles_that_the_admin_gives_or_removes_are_audited_also_through_a_group(project):
    admin = Operator(project, is_superuser=True, is_staff=True)
    nadia, officers = User.objects.create(username="nadia"), Group.objects.create(name="officers")
    nadia.groups.add(officers)
    rows = {"TOTAL_FORMS": 1, "INITIAL_FORMS": 0, "0-group": officers.pk, "0-role": "privacy_officer"}
    data = {"name": "orchard"} | {f"memberships-{name}": value for name, value in rows.items()}
    admin.client.post(reverse("admin:memories_project_change", args=[project.pk]), data)
    admin.client.post(reverse("admin:auth_user_delete", args=[nadia.pk]), {"post": "yes"})
    assert [(entry.action, entry.details["member"]) for entry in project.audit_entries.order_by("pk")] == [
        ("grant_role", "group:officers"),
        ("grant_role", "user:nadia (group:officers)"),
        ("remove_role", "user:nadia (group:officers)"),
    ]
