import io
import json
from datetime import UTC, datetime

import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command

from lifecycle.privacy.erasure.request import request_erasure
from memories.errors import Invalid
from memories.jobs.runner import run_next
from memories.models import Job, Observation, Project, QueueName, Subject
from memoryhub.handlers import HANDLERS
from memoryhub.integrations.imports import load, uploads
from memoryhub.integrations.imports.uploads import start_import
from memoryhub.integrations.models import Import
from tests.memoryhub.integrations.exports import chat, chatgpt, claude, document, jsonl, mem0, zipped
from tests.support.hub import run_jobs, skip_back_off

LINES = ("I keep bees.", "How many hives?", "Three, behind the shed.", "That is a good start.")


@pytest.fixture
def run(project, tmp_path):
    def run(data, *options, project="orchard"):
        (tmp_path / "export").write_bytes(data)
        output = io.StringIO()
        call_command("import", tmp_path / "export", "--project", project, *options, stdout=output, stderr=output)
        return output.getvalue()

    return run


@pytest.fixture
def kept_files(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "storage"
    return lambda: [path for path in (tmp_path / "storage" / "uploads").rglob("*") if path.is_file()]


def stored(subject="ada"):
    observations = Observation.objects.filter(subject__name=subject, subject__erasing=False).order_by("observed_at")
    return [part.text for observation in observations for part in observation.parts]


def test_an_imported_conversation_is_recalled_with_its_own_time(run, hub):
    assert "Read 1 chatgpt records: 4 stored" in run(document([chatgpt(*LINES)]), "--subject", "ada")
    run_jobs()
    evidence = hub.recall("Do I keep bees?")[0]["evidence"][0]
    assert (evidence["quote"], evidence["message_id"]) == ("I keep bees.", "m1")
    assert datetime.fromisoformat(evidence["observed_at"]) == datetime(2024, 3, 1, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize("export", [chatgpt, claude, chat])
def test_a_later_export_adds_only_what_is_new(run, export):
    run(jsonl(export(*LINES[:3])), "--subject", "ada")
    assert "0 stored, 3 already there" in run(jsonl(export(*LINES[:3])), "--subject", "ada")
    assert "1 stored, 3 already there" in run(jsonl(export(*LINES)), "--subject", "ada")
    assert stored() == list(LINES)
    assert Observation.objects.values("session").distinct().count() == 1


def test_one_export_can_go_to_two_subjects(run):
    for subject in ("ada", "ben"):
        run(document([chatgpt(*LINES)]), "--subject", subject)
    assert stored("ada") == stored("ben") == list(LINES)


def test_a_memory_that_changed_between_two_mem0_dumps_replaces_the_old_one(run, hub):
    run(document([mem0("Lives in Ghent")]))
    run(document([mem0("Lives in Lyon", updated_at="2024-06-01T00:00:00Z")]))
    run_jobs()
    assert [(fact["text"], fact["revision"]) for fact in hub.facts()] == [("Lives in Lyon", 2)]


def test_a_conversation_of_more_than_a_thousand_messages_is_read_whole(run):
    assert "1100 would be stored" in run(jsonl(chat(*(f"Line {n}" for n in range(1100)), user="ada")), "--dry-run")


def test_a_dry_run_stores_nothing_not_even_the_project(run):
    assert "4 would be stored" in run(document([claude(*LINES)]), "--subject", "ada", "--dry-run", project="new")
    assert not Subject.objects.exists()
    assert not Project.objects.filter(name="new").exists()


def test_the_command_names_a_bad_record_and_stores_the_rest(run):
    output = run(jsonl(chat("One.", user="ada"), chat("Whose?"), chat("Two.", user="ada")))
    assert "Skipped line 2: subject:" in output
    assert stored() == ["One.", "Two."]


def test_a_file_that_is_cut_off_fails_after_storing_its_whole_records(run):
    with pytest.raises(CommandError, match="it is cut off"):
        run(json.dumps([chatgpt("One."), chatgpt("Two.", id="c-2")]).encode()[:-40], "--subject", "ada")
    assert stored() == ["One."]


def test_a_missing_file_is_named(project):
    with pytest.raises(CommandError, match=r"nowhere\.json: No such file"):
        call_command("import", "nowhere.json", "--project", "orchard")


def test_a_live_write_is_formed_while_an_import_still_waits(run, hub):
    run(document([chatgpt(*LINES)]), "--subject", "ada")
    live = hub.send(text="The gate is painted green.")
    run_jobs(QueueName.EPISODES, QueueName.KNOWLEDGE)
    assert hub.get(f"/observations/{live}")["status"] == "done"
    assert Job.objects.due().filter(queue=QueueName.BULK).count() == len(LINES)


def test_our_own_export_comes_back_with_its_history(run, hub, other_hub):
    fact = hub.state("My mailbox is number 52.", at="2024-03-01T09:30:00+08:00")["memory_id"]
    hub.call("PATCH", f"/memories/{fact}", {"text": "My mailbox is number 25."})
    export = zipped({"ada.json": b"\xef\xbb\xbf" + hub.request("GET", "/export", subject="ada").getvalue()})
    run(export, project="vineyard")
    assert " 0 stored" in run(export, project="vineyard")

    def history(caller):
        (fact,) = caller.facts()
        revisions = caller.get(f"/memories/{fact['id']}/revisions")["items"]
        return [(each["text"], each["valid_from"], each["recorded_at"], each["retracted"]) for each in revisions]

    assert history(other_hub) == history(hub)
    assert len(history(hub)) == 2


def test_an_upload_is_imported_by_a_job_and_then_removed(project, kept_files):
    data = zipped({"conversations.json": document([chatgpt(*LINES), {"mapping": 3}])})
    upload = start_import(project, ContentFile(data, "ada's export.zip"), subject_name="ada")
    assert (upload.status, upload.percent, len(kept_files())) == ("waiting", 0, 1)
    run_next(QueueName.BULK, HANDLERS)
    upload.refresh_from_db()
    assert (upload.status, upload.percent, upload.stored, upload.skipped) == ("done", 100, 4, 1)
    assert upload.problems == [{"position": "record 2", "cause": "mapping: must be an object"}]
    assert (stored(), kept_files()) == (list(LINES), [])


def test_an_upload_takes_turns_and_goes_on_where_it_stopped(project, kept_files, monkeypatch):
    monkeypatch.setattr(load, "BATCH_SIZE", 3)
    monkeypatch.setattr(uploads, "SLICE_SECONDS", 0)
    upload = start_import(project, ContentFile(jsonl(chat(*LINES), chat("Last."))), subject_name="ada")
    run_next(QueueName.BULK, HANDLERS)
    upload.refresh_from_db()
    assert (upload.status, upload.stored) == ("running", 3)
    while not upload.finished_at:
        assert run_next(QueueName.BULK, HANDLERS)
        upload.refresh_from_db()
    assert (upload.records, upload.stored, upload.known, stored()) == (2, 5, 0, [*LINES, "Last."])


def test_an_upload_that_cannot_be_imported_is_refused_and_not_kept(project, kept_files):
    with pytest.raises(Invalid, match="name a subject"):
        start_import(project, ContentFile(document([chatgpt(*LINES)])))
    assert (kept_files(), Import.objects.count()) == ([], 0)


def test_an_upload_whose_job_keeps_failing_is_removed(project, kept_files, monkeypatch, settings):
    monkeypatch.setattr(load, "observe", None)
    upload = start_import(project, ContentFile(jsonl(chat(*LINES))), subject_name="ada")
    for _ in range(settings.JOB_MAX_ATTEMPTS):
        assert kept_files()
        run_next(QueueName.BULK, HANDLERS)
        skip_back_off()
    upload.refresh_from_db()
    assert (upload.status, kept_files()) == ("failed", [])


def test_erasing_a_subject_takes_its_waiting_upload(project, kept_files):
    start_import(project, ContentFile(document([chatgpt(*LINES)])), subject_name="ada")
    request_erasure(project, "ada", actor="test")
    run_jobs()
    assert (kept_files(), Import.objects.count(), Subject.objects.count()) == ([], 0, 0)


def test_an_upload_does_not_bring_back_someone_erased_while_it_waited(project, kept_files):
    start_import(project, ContentFile(jsonl(chat("I keep bees.", user="ada"), chat("I row.", user="ben"))))
    request_erasure(project, "ada", actor="test")
    run_jobs()
    assert list(Subject.objects.values_list("name", flat=True)) == ["ben"]
    row = Import.objects.values().get()
    assert row["problems"] == [
        {"position": "line 1, message 1", "cause": "subject: it was erased after this import began"}
    ]
