"""Uploads: what is refused, and what an import's pages say."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memories.jobs.runner import run_next
from memories.models import Job, QueueName, Subject
from memoryhub.handlers import HANDLERS
from memoryhub.integrations.imports import formats, load, uploads
from memoryhub.integrations.models import Import, ImportedObservation
from tests.memoryhub.console.operator import text_of
from tests.memoryhub.integrations.exports import chat, chatgpt, claude, document, jsonl, mem0, zipped
from tests.support.hub import run_jobs

TELEGRAM = {"name": "Ann", "type": "personal_chat", "id": 7, "messages": [{"id": 1, "from": "Ann", "text": "Hello"}]}
OTHER_KIND, NOT_JSON = "not of a kind that can be imported", "not a JSON file"
REFUSED = {
    "Telegram": (document(TELEGRAM), OTHER_KIND),
    "users": (b'[{"id":1,"name":"Ann","role":"admin"}]', OTHER_KIND),
    "more users": (document([{"id": n, "role": "user"} for n in range(150)]), OTHER_KIND),
    "a mapping": (b'{"name":"x","mapping":{"a":"b"}}', OTHER_KIND),
    "servers": (b'[{"id":"vm1","cpu":2,"memory":"512Mi"}]', OTHER_KIND),
    "dated servers": (b'[{"id":"vm1","cpu":2,"memory":"512Mi","created_at":"2024-03-01"}]', OTHER_KIND),
    "PNG": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), NOT_JSON),
    "CSV": (b"name,age\nAda,36\n", NOT_JSON),
    "quoted CSV": (b'"name","age"\n"Ada",36\n', NOT_JSON),
    "a zip of pictures": (zipped({"a.png": b"x"}), "holds no conversations.json"),
    "no messages": (document([claude()]), "holds no messages"),
    "cut off": (document([chatgpt("Hello there.")])[:150], "it is cut off"),
    "bad times": (jsonl(chat("Hello there.", timestamp="03/04/2024")), "line 1: timestamp: is incomplete"),
}


def upload(owner, data, subject="ada", **options):
    return owner.post("upload", file=SimpleUploadedFile("export.json", data), subject=subject, **options)


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_of_another_kind_is_refused_at_the_form_in_either_language(owner, name):
    data, cause = REFUSED[name]
    assert cause in upload(owner, data).context["form"].errors["file"][0]
    assert re.match(r"[\u4e00-\u9fff]", upload(owner.in_chinese(), data).context["form"].errors["file"][0])
    assert not (Subject.objects.exists() or Import.objects.exists() or owner.audited)


def test_a_server_among_memories_is_skipped(owner):
    upload(owner, document([mem0("Likes tea"), {"id": "vm1", "cpu": 2, "memory": "512Mi"}]))
    run_next(QueueName.BULK, HANDLERS)
    assert Import.objects.values_list("stored", "skipped").get() == (1, 1)


def test_a_file_that_proves_empty_later_fails_and_leaves_no_subject(owner, monkeypatch):
    monkeypatch.setattr(formats, "RECORDS_TO_RECOGNISE", 2)
    run = upload(owner, document([claude()] * 3)).context["run"]
    run_jobs()
    assert re.search("Nothing in the file could be imported.* Failed", owner.reads("import", run.pk))
    assert not Subject.objects.exists()


def test_a_dry_run_makes_no_subject_and_claims_nothing_stored(owner):
    run = upload(owner, jsonl(chat("I keep bees.", "How many?")), "wilhelmina", dry_run="on").context["run"]
    assert not Subject.objects.exists()
    run_jobs()
    assert "Would be stored 2" in owner.reads("import", run.pk)
    assert "Dry run 0 0 Done" in owner.reads("imports")
    assert not Subject.objects.exists() and "wilhelmina" not in str(Import.objects.values().get())


@pytest.mark.parametrize(
    "data",
    [jsonl(*(chat(f"Line {n}.") for n in range(150))), jsonl(chat(*(f"Line {n}." for n in range(150))))],
    ids=["many records", "one record"],
)
def test_the_bar_is_as_long_as_the_share_that_was_read(owner, monkeypatch, data):
    monkeypatch.setattr(uploads, "SLICE_SECONDS", 0)
    monkeypatch.setattr(load, "BATCH_SIZE", 14)
    run = upload(owner, data, dry_run="on").context["run"]
    while run.stored < 14:
        run_next(QueueName.BULK, HANDLERS)
        run.refresh_from_db()
    assert run.stored < 100 and run.percent == pytest.approx(run.stored / 1.5, abs=1)
    assert f'value="{run.percent}"' in owner.get("import", run.pk).text


def test_an_import_is_done_only_when_its_own_observations_are_formed(owner, settings):
    def failing(lease):
        raise TimeoutError

    def status():
        page = owner.get("import", run.pk)
        assert page.context["progress"].status == owner.get("imports").context["rows"][-1].status
        return text_of(page)

    settings.JOB_MAX_ATTEMPTS = 1
    run = upload(owner, jsonl(chat("I keep bees.", "How many hives?"))).context["run"]
    run_next(QueueName.BULK, HANDLERS)
    assert re.search("Forming memories .* Formed 0 Pending 2 Failed 0", status())
    while run_next(QueueName.BULK, {"episodes": failing}):
        pass
    assert re.search("TimeoutError Retry now .* Failed Records read.* Formed 0 Pending 0 Failed 2", status())

    owner.post("retry", Job.objects.failed().first().pk)
    run_jobs()
    assert re.search("Partly failed .* Formed 1 Pending 0 Failed 1", status())
    owner.post("retry_all")
    run_jobs()
    upload(owner, jsonl(chat("I row on Sundays.")))
    run_next(QueueName.BULK, HANDLERS)
    assert re.search("Done .* Formed 2 Pending 0 Failed 0", status())


def test_our_own_export_is_done_once_it_is_indexed(hub, other_hub, owner):
    other_hub.state("I keep bees.")
    run = upload(owner, other_hub.request("GET", "/export", subject="ada").getvalue(), "").context["run"]
    run_next(QueueName.BULK, HANDLERS)
    assert "Forming memories" in owner.reads("import", run.pk)
    run_jobs()
    assert "Done" in owner.reads("import", run.pk) and hub.recall("Do I keep bees?")


def test_an_erasure_takes_the_links_to_what_was_uploaded(hub, owner):
    upload(owner, jsonl(chat("I keep bees.", user="ada")), "")
    run_jobs()
    assert ImportedObservation.objects.count() == 1
    hub.post("/erasures", {"subject": "ada"})
    run_jobs()
    assert not ImportedObservation.objects.exists()
