import json

import pytest
from django.contrib.admin import site
from django.contrib.sessions.models import Session
from django.db import connection

from lifecycle.models import Erasure
from memories.models import Project
from memoryhub.console.roles import Role
from tests.hub import run_jobs
from tests.memoryhub.console.operator import Operator, text_of

NAME = "quince@example.org"
FILE_ERASURE = "/admin/lifecycle/erasure/add/"


@pytest.fixture
def subject(hub):
    hub.say("I breed axolotls.", subject=NAME)
    return hub.subject(NAME)


def tables_that_hold(word):
    def holds(table):
        cursor.execute(f'SELECT EXISTS (SELECT FROM "{table}" AS row WHERE row::text ILIKE %s)', [f"%{word}%"])
        return cursor.fetchone()[0]

    with connection.cursor() as cursor:
        return list(filter(holds, connection.introspection.table_names()))


def test_an_export_is_a_download_that_does_not_name_the_subject(subject, owner):
    reply = owner.post("export", subject.pk)
    assert reply.headers["Content-Disposition"] == f'attachment; filename="subject-{subject.pk}.json"'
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
    officer = Operator(project, Role.PRIVACY_OFFICER, is_staff=True)
    form = {"project": project.pk, "subject": NAME, "confirmation": NAME, "block": "on"}
    assert "Nothing was erased" in officer.client.post(FILE_ERASURE, form | {"confirmation": "quince"}).text
    assert "The erasure was filed" in officer.client.post(FILE_ERASURE, form, follow=True).text
    run_jobs()
    assert (Erasure.objects.get().status, officer.audited, tables_that_hold("quince")) == ("done", ["erase"], [])


def test_staff_file_and_read_erasures_only_where_they_may_erase(subject, hub, other_hub):
    hub.post("/erasures", {"subject": "someone"})
    form = {"project": hub.project.pk, "subject": NAME, "confirmation": NAME}
    assert Operator(hub.project, Role.EDITOR, is_staff=True).client.post(FILE_ERASURE, form).status_code == 403
    elsewhere = Operator(other_hub.project, Role.PRIVACY_OFFICER, name="pat", is_staff=True).client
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
