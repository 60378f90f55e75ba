"""A restore gives back no access that was withdrawn, and no memory that was forgotten, since its backup."""

from unittest.mock import Mock

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.core.management import CommandError

from lifecycle.privacy import ledger
from memories.history.manual.reviews import resolve_review, undo_review
from memories.models import Candidate, QueueName, Review
from memories.projects.keys import create_key, find_key
from memories.reform import reform, reformable
from memoryhub.console.access import grants_of
from memoryhub.console.models import Membership
from memoryhub.console.roles import Ability, OperatorRole
from tests.lifecycle.backup.test_backup import command, contents
from tests.memoryhub.console.operator import Operator, text_of
from tests.support.hub import run_jobs
from tests.support.story import memory, texts
from tests.support.traces import assert_sound

BEES = "I keep bees."


@pytest.fixture
def back_up(tmp_path):
    return lambda: command("backup", tmp_path / "backups")


@pytest.fixture
def restore(tmp_path):
    return lambda: command("restore", tmp_path / "backups", "--overwrite")


def recalled(hub):
    return [found["text"] for found in hub.recall("Who keeps bees?")]


def test_a_revoked_key_stays_revoked_and_the_others_work(hub, back_up, restore):
    key, secret = create_key(hub.project.name)
    owner = Operator(hub.project, OperatorRole.OWNER)
    back_up()
    owner.post("revoke", key.pk)
    assert "Withdrawals of access repeated: 1." in restore()
    assert find_key(secret) is None
    assert find_key(hub.secret)


def test_the_keys_of_a_deleted_project_stay_revoked(other_hub, back_up, restore):
    back_up()
    other_hub.project.delete()
    restore()
    assert other_hub.request("GET", "/memories", subject="ada").status_code == 401


def changed(row, **fields):
    for name, value in fields.items():
        setattr(row, name, value)
    row.save()


def may_erase(name):
    user = User.objects.filter(username=name, is_active=True).first()
    return bool(user) and any(Ability.ERASE in can for can in grants_of(user).values())


def by_role(project, user):
    return Membership.objects.create(project=project, user=user, role=OperatorRole.OWNER)


def by_group(project, user):
    group = Group.objects.create(name=f"officers with {user.username}")
    Membership.objects.create(project=project, group=group, role=OperatorRole.PRIVACY_OFFICER)
    user.groups.add(group)
    return group


def as_superuser(project, user):
    changed(user, is_superuser=True)


WITHDRAWALS = {
    "membership deleted": (by_role, lambda user, held: held.delete()),
    "role lowered": (by_role, lambda user, held: changed(held, role=OperatorRole.VIEWER)),
    "role handed over": (by_role, lambda user, held: changed(held, user=User.objects.create(username="heir"))),
    "user deactivated": (by_role, lambda user, held: changed(user, is_active=False)),
    "user deleted": (as_superuser, lambda user, held: user.delete()),
    "superuser no more": (as_superuser, lambda user, held: changed(user, is_superuser=False)),
    "group left": (by_group, lambda user, held: user.groups.set([])),
    "group emptied": (by_group, lambda user, held: held.user_set.clear()),
    "group deleted": (by_group, lambda user, held: held.delete()),
}


def test_access_stays_withdrawn_however_it_was_withdrawn(project, back_up, restore, storage):
    users = {name: User.objects.create(username=name) for name in WITHDRAWALS}
    held = {name: give(project, users[name]) for name, (give, _) in WITHDRAWALS.items()}
    for give in (by_role, by_group, as_superuser):
        give(project, User.objects.create(username=give.__name__))
    back_up()
    assert all(map(may_erase, WITHDRAWALS))
    for name, (_, withdraw) in WITHDRAWALS.items():
        withdraw(users[name], held[name])
    restore()
    assert list(filter(may_erase, WITHDRAWALS)) == []
    assert all(map(may_erase, ["by_role", "by_group", "as_superuser"]))
    assert not any(b"group left" in file.read_bytes() for file in storage.rglob("*.json"))


def test_rights_in_the_admin_stay_withdrawn(project, back_up, restore):
    user, group = User.objects.create(username="sam", is_staff=True), Group.objects.create(name="helpers")
    user.groups.add(group)
    user.user_permissions.add(Permission.objects.get(codename="change_user"))
    group.permissions.set(Permission.objects.filter(codename__in=["add_user", "view_user"]))
    back_up()
    user.user_permissions.clear()
    group.permissions.remove(Permission.objects.get(codename="add_user"))
    changed(user, is_staff=False)
    restore()
    user = User.objects.get()
    assert (user.is_staff, user.get_all_permissions()) == (False, {"auth.view_user"})


def test_what_was_given_again_before_the_backup_is_restored_unchanged(hub, back_up, restore):
    user = User.objects.create(username="sam")
    by_role(hub.project, user).delete()
    by_role(hub.project, user)
    by_role(hub.project, user).delete()
    group = by_group(hub.project, user)
    user.groups.clear()
    group.user_set.add(user)
    for active in (False, True):
        changed(user, is_active=active, date_joined=user.date_joined.replace(microsecond=0))
    kept, gone = (hub.state(text)["memory_id"] for text in (BEES, "I play the oboe."))
    for path in (f"{kept}/forget", f"{kept}/restore", f"{gone}/forget"):
        hub.post(f"/memories/{path}", {})
    back_up()
    before = contents()
    assert restore().endswith("Deletions repeated: 0.")
    assert contents() == before


def test_a_forgotten_fact_stays_forgotten_and_can_still_be_restored(hub, back_up, restore):
    hub.say(BEES)
    fact = memory(hub, "bees")["id"]
    back_up()
    hub.post(f"/memories/{fact}/forget", {"reason": "Asked to."})
    assert "Memories forgotten or restored again: 1." in restore()
    assert (recalled(hub), hub.get(f"/memories/{fact}")["status"]) == ([], "forgotten")
    hub.post(f"/memories/{fact}/restore", {})
    assert recalled(hub) == [BEES]


@pytest.mark.parametrize("steps", [["restore"], ["restore", "forget"], ["restore", "forget", "restore"]], ids=str)
def test_the_last_word_on_a_memory_holds(hub, back_up, restore, steps):
    fact = hub.state(BEES)["memory_id"]
    hub.post(f"/memories/{fact}/forget", {})
    back_up()
    for step in steps:
        hub.post(f"/memories/{fact}/{step}", {})
    restore()
    assert recalled(hub) == ([BEES] if steps[-1] == "restore" else [])


def test_a_fact_that_got_a_new_id_after_the_backup_stays_forgotten(hub, back_up, restore):
    hub.say(BEES)
    earlier, other = memory(hub, "bees")["id"], hub.state("I play the oboe.")["memory_id"]
    back_up()
    Candidate.objects.filter(family=earlier).delete()
    hub.family(earlier).delete()
    reform(reformable(hub.project))
    run_jobs()
    hub.post(f"/memories/{memory(hub, 'bees')['id']}/forget", {})
    restore()
    assert [hub.get(f"/memories/{fact}")["status"] for fact in (earlier, other)] == ["forgotten", "active"]
    assert recalled(hub) == []


@pytest.mark.parametrize("formed", [[], [QueueName.EPISODES]], ids=["nothing formed", "episodes formed"])
def test_a_fact_that_was_formed_after_the_backup_and_forgotten_is_not_formed_again(hub, back_up, restore, formed):
    hub.send(messages=[{"role": "user", "content": f"{BEES} Is the shop open?"}])
    for queue in formed:
        run_jobs(queue)
    back_up()
    run_jobs()
    hub.post(f"/memories/{memory(hub, 'bees')['id']}/forget", {})
    restore()
    run_jobs()
    assert_sound()
    assert texts(hub) == ["Is the shop open?"]


def test_a_fact_that_was_merged_into_a_forgotten_one_is_forgotten_too(hub, back_up, restore):
    old = hub.state(BEES)["memory_id"]
    back_up()
    new = hub.state("My hives stand in the orchard.")["memory_id"]
    hub.post(f"/memories/{old}/merge", {"into": new})
    hub.post(f"/memories/{new}/forget", {})
    restore()
    assert hub.get(f"/memories/{old}")["status"] == "forgotten"


@pytest.mark.parametrize("undone", [False, True])
def test_a_claim_that_a_review_turned_down_stays_forgotten(hub, back_up, restore, undone):
    for kind, day in (("A", "2025-01-10"), ("B", "2025-02-10")):
        hub.state(f"My blood type is {kind}.", key="blood", type="safety", at=day)
    review = Review.objects.get()
    back_up()
    resolve_review(review, "keep_existing", actor="test")
    if undone:
        undo_review(review, actor="test")
    restore()
    statuses = [hub.get(f"/memories/{pk}")["status"] for pk in (review.existing_id, review.rival_id)]
    assert statuses == (["disputed", "disputed"] if undone else ["active", "forgotten"])


def test_what_the_ledger_cannot_record_is_refused_with_the_cause(hub, monkeypatch):
    fact, owner = hub.state(BEES)["memory_id"], Operator(hub.project, OperatorRole.OWNER)
    monkeypatch.setattr(ledger, "save_durably", Mock(side_effect=OSError))
    assert hub.request("POST", f"/memories/{fact}/forget", {}).status_code == 503
    assert "ledger cannot be written" in text_of(owner.post("revoke", hub.project.keys.get().pk))
    assert recalled(hub) == [BEES]


def test_a_revocation_under_another_ledger_key_stops_the_restore(other_hub, back_up, restore, settings):
    back_up()
    other_hub.project.delete()
    settings.LEDGER_KEY = "another key"
    with pytest.raises(CommandError, match="another key"):
        restore()
