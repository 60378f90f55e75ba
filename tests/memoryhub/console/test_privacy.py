import json
import re

import pytest
from django.contrib.admin import site
from django.contrib.sessions.models import Session
from django.db import connection

from lifecycle.models import Erasure
from memories.models import Project
from memoryhub.console.models import Membership
from memoryhub.console.roles import OperatorRole
from tests.memoryhub.console.operator import Operator, text_of
from tests.support.hub import run_jobs
from tests.support.traces import rows

NAME = "quince@example.org"
FILE_ERASURE = "/admin/lifecycle/erasure/add/"


@pytest.fixture
def subject(hub):
    hub.say("I breed axolotls.", subject=NAME)
    return hub.subject(NAME)


def tables_that_hold(word):
    tables = connection.introspection.table_names()
    return [table for table in tables if any(word.casefold() in row.casefold() for row in rows(table))]


def test_an_export_is_a_download_that_names_its_subject(subject, owner):
    reply = owner.post("export", subject.pk)
    assert reply.headers["Content-Disposition"] == 'attachment; filename="memoryhub-quince@example.org.json"'
    assert "axolotls" in json.dumps(json.loads(reply.getvalue()))
    assert owner.audited == ["export"]


def test_nothing_is_erased_until_the_identifier_is_typed_exactly(subject, owner):
    assert "Observations 1 Memories 2" in owner.reads("erase", subject.pk)
    for typed in ("", NAME.upper(), f"{NAME} "):
        assert "confirmation" in owner.post("erase", subject.pk, confirmation=typed).context["form"].errors
    assert not Erasure.objects.exists()


def test_the_preview_follows_the_speaker(hub, subject, owner):
    hub.observe(NAME, messages=[{"role": "user", "name": "bo", "content": "Is it raining?"}])
    assert "Observations 1 Memories 1" in text_of(owner.post("erase_preview", subject.pk, speaker="bo"))


def test_after_an_erasure_the_console_has_kept_neither_name_nor_words(subject, hub, owner):
    fact = hub.facts(NAME)[0]["id"]
    owner.post("edit", fact, text="I breed blue axolotls.", reason=f"{NAME} said so", expected_revision=1)
    owner.post("playground", subject=NAME, query="Do I breed axolotls?")
    owner.post("memories", q="axolotls")
    assert "Data is held" in owner.post("look_up", subject=NAME).text
    assert tables_that_hold("quince") and tables_that_hold("axolotl")

    page = owner.post("erase", subject.pk, confirmation=NAME, received_on="2025-01-31")
    assert "Erasure in progress" in page.text
    assert not any("quince" in owner.reads(name) for name in ("subjects", "memories", "jobs", "recalls", "playground"))
    run_jobs()

    receipt = owner.reads("erasure", page.context["erasure"].pk)
    assert "Receipt of erasure" in receipt and "Due 2025-02-28" in receipt and "Memories 2 2" in receipt
    assert "Nothing is held" in (answer := owner.post("look_up", subject=NAME).text) and "2025-01-31" in answer
    kept = f"{receipt} {owner.reads('audit')} {owner.client.cookies} {Session.objects.get().get_decoded()}"
    for word in ("quince", "axolotl"):
        assert (tables_that_hold(word), word in kept) == ([], False)


def test_the_admin_files_an_erasure_through_the_same_service(subject, project):
    officer = Operator(project, OperatorRole.PRIVACY_OFFICER, is_staff=True)
    form = {"project": project.pk, "subject": NAME, "confirmation": NAME, "block": "on"}
    assert "Nothing was erased" in officer.client.post(FILE_ERASURE, form | {"confirmation": "quince"}).text
    assert "The erasure was filed" in officer.client.post(FILE_ERASURE, form, follow=True).text
    run_jobs()
    assert (Erasure.objects.get().status, officer.audited, tables_that_hold("quince")) == ("done", ["erase"], [])


def test_staff_file_and_read_erasures_only_where_they_may_erase(subject, hub, other_hub):
    hub.post("/erasures", {"subject": "someone"})
    form = {"project": hub.project.pk, "subject": NAME, "confirmation": NAME}
    assert Operator(hub.project, OperatorRole.EDITOR, is_staff=True).client.post(FILE_ERASURE, form).status_code == 403
    elsewhere = Operator(other_hub.project, OperatorRole.PRIVACY_OFFICER, name="pat", is_staff=True).client
    assert "project" in elsewhere.post(FILE_ERASURE, form).context["form"].errors
    assert str(Erasure.objects.get().pk) not in elsewhere.get("/admin/lifecycle/erasure/").text


def test_nothing_in_the_admin_bypasses_revisions_or_erasure(subject, hub, project):
    registered = {model._meta.label for model in site._registry if model._meta.app_label not in ("auth", "axes")}
    assert registered == {"memories.Project", "lifecycle.Erasure"}

    admin = Operator(project, is_staff=True, is_superuser=True).client
    erasure = hub.post("/erasures", {"subject": "someone"})["id"]
    for path in (
        f"memories/project/{project.pk}/delete",
        *(f"lifecycle/erasure/{erasure}/{verb}" for verb in ("change", "delete")),
    ):
        assert admin.post(f"/admin/{path}/", {"post": "yes"}).status_code == 403, path
    admin.post("/admin/memories/project/", {"action": "delete_selected", "_selected_action": project.pk, "post": "yes"})
    assert len(hub.memories(NAME)) == 2


def test_a_project_can_be_deleted_once_its_subjects_are_erased(subject, hub, project):
    hub.post("/erasures", {"subject": NAME})
    run_jobs()
    admin = Operator(project, is_staff=True, is_superuser=True).client
    admin.post(f"/admin/memories/project/{project.pk}/delete/", {"post": "yes"})
    assert not Project.objects.exists()


@pytest.fixture
def shared(hub):
    """Two subjects in which the same person speaks."""
    for name in ("choir", "garden"):
        said = [(NAME, f"I bring axolotls to the {name}."), ("Jon", "I keep bees.")]
        hub.observe(name, messages=[{"role": "user", "name": speaker, "content": text} for speaker, text in said])
    return hub.subject("choir"), hub.subject("garden")


def press(client, page, label, number=0):
    """Submit the form of a button on the page, with its hidden fields."""
    forms = re.findall(r"<form([^>]*)>(.*?)</form>", page.text, re.S)
    tag, form = [found for found in forms if f">{label}</button>" in found[1]][number]
    fields = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))
    fields |= dict.fromkeys(re.findall(r'<button[^>]* name="(\w+)"', form), "")
    action = re.search(r' action="([^"]*)"', tag)
    return client.post(action[1] if action else page.request["PATH_INFO"], fields)


def test_a_look_up_lists_where_an_identifier_speaks_and_offers_both_rights_for_each(shared, hub, owner):
    found = owner.post("look_up", subject=NAME)
    assert "Nothing is held" not in found.text
    assert re.findall(r"speaks in: (\w+)", text_of(found)) == ["choir", "garden"]

    exported = press(owner.client, found, "Export", 1).getvalue()
    assert (b"axolotls to the garden" in exported, b"choir" in exported, b"bees" in exported) == (True, False, False)

    page = press(owner.client, found, "Erase…")
    assert (page.context["form"]["speaker"].value(), page.context["form"].errors) == (NAME, {})
    assert "Observations 1" in text_of(page) and not Erasure.objects.exists()
    receipt = owner.post("erase", shared[0].pk, speaker=NAME, confirmation="choir")
    assert "Still speaks in garden" in text_of(receipt)
    run_jobs()
    later = owner.post("look_up", subject=NAME)
    assert re.findall(r"speaks in: (\w+)", text_of(later)) == ["garden"]
    assert str(Erasure.objects.get().pk) in later.text


def test_a_person_is_exported_and_erased_everywhere_at_once(subject, shared, hub, owner):
    found = owner.post("look_up", subject=NAME)
    assert len(json.loads(press(owner.client, found, "Export all").getvalue())["exports"]) == 3
    assert "subject quince@example.org One speaker choir One" in text_of(press(owner.client, found, "Erase all…"))
    assert owner.post("erase_everywhere", subject=NAME, confirmation="quince").context["form"].errors
    assert not Erasure.objects.exists()

    owner.post("erase_everywhere", subject=NAME, confirmation=NAME)
    run_jobs()

    assert (tables_that_hold("quince"), tables_that_hold("axolotl"), len(hub.memories("choir"))) == ([], [], 2)
    assert owner.audited == ["export"] * 3 + ["erase"] * 3
    later = text_of(owner.post("look_up", subject=NAME))
    assert "Nothing is held" in later and later.count("Erasure requested") == 3


def test_a_look_up_that_misses_offers_near_matches_of_this_project(shared, other_hub, owner):
    other_hub.send("jon", text="The gate is green.")
    missed = owner.post("look_up", subject="JON ")
    assert text_of(missed).endswith("Similar identifiers: Jon") and "notice good" not in missed.text
    assert "speaks in: choir" in text_of(press(owner.client, missed, "Jon"))
    assert "notice good" in owner.post("look_up", subject="Wilhelmina").text


def test_the_console_says_that_nothing_is_held_before_a_request_is_filed(shared, owner):
    form = {"speaker": "jon", "confirmation": "choir"}
    assert "Nothing is held" in owner.post("erase_preview", shared[0].pk, **form).text
    page = owner.post("erase", shared[0].pk, **form)
    assert "the request was not filed" in page.text and 'name="anyway"' in page.text and not Erasure.objects.exists()
    assert press(owner.client, page, "Jon").context["form"]["speaker"].value() == "Jon"

    receipt = owner.post("erase", shared[0].pk, anyway="on", **form).text
    assert "Nothing was held" in receipt and "The data was removed" not in receipt


def test_the_admin_says_that_nothing_is_held_and_offers_near_matches_where_staff_may_erase(subject, hub, other_hub):
    officer = Operator(other_hub.project, OperatorRole.PRIVACY_OFFICER, is_staff=True)
    form = {"project": other_hub.project.pk, "subject": NAME, "confirmation": NAME, "block": "on"}
    assert "orchard" not in officer.client.post(FILE_ERASURE, form).text

    Membership.objects.create(project=hub.project, user=officer.user, role=OperatorRole.PRIVACY_OFFICER)
    page = officer.client.post(FILE_ERASURE, form)
    assert "Nothing is held" in page.text and not Erasure.objects.exists()
    picked = press(officer.client, page, f"orchard \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} {NAME}")
    values = [picked.context["form"][name].value() for name in ("project", "subject", "block", "confirmation")]
    assert values == [str(hub.project.pk), NAME, True, None]

    assert "Nothing was held" in officer.client.post(FILE_ERASURE, form | {"anyway": "on"}, follow=True).text
    assert (Erasure.objects.get().found, len(hub.memories(NAME))) == (False, 2)


def test_a_ledger_that_cannot_be_written_is_named_and_nothing_is_deleted(subject, hub, project, settings, tmp_path):
    officer = Operator(project, OperatorRole.PRIVACY_OFFICER, is_staff=True)
    settings.MEDIA_ROOT = tmp_path / "a file"
    settings.MEDIA_ROOT.touch()
    for page in (
        officer.post("delete", hub.facts(NAME)[0]["id"]),
        officer.post("erase", subject.pk, confirmation=NAME),
        officer.client.post(FILE_ERASURE, {"project": project.pk, "subject": NAME, "confirmation": NAME}),
    ):
        assert "ledger cannot be written" in page.text
    assert (len(hub.memories(NAME)), officer.audited) == (2, [])


def test_the_admin_spells_the_audit_entries_that_go_with_a_project(project):
    admin = Operator(project, is_staff=True, is_superuser=True)
    admin.post("keys", name="shop", permissions=["read"])
    assert "Audit entries: 1" in text_of(admin.client.get(f"/admin/memories/project/{project.pk}/delete/"))
