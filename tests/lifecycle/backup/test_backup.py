"""A restore runs here within the test's transaction, so that its new schema is rolled back with the rest."""

import os
import shutil
import subprocess
from io import StringIO
from unittest.mock import Mock
from zipfile import ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from lifecycle.backup import restore as restoring
from lifecycle.models import Erasure
from memories.errors import Outage
from memories.jobs.workers.presence import announce, withdraw
from memories.models import QueueName
from tests.lifecycle.privacy.test_schema import rows_of
from tests.support.backups import use_bucket
from tests.support.hub import run_jobs
from tests.support.live import MEMORYHUB
from tests.support.story import memory, tell_story, texts
from tests.support.traces import assert_sound, everything, places_holding

MARKER = "Zorblax"


def command(*arguments):
    connection.check_constraints()
    call_command(*map(str, arguments), stdout=(output := StringIO()), stderr=StringIO())
    return output.getvalue().strip()


def erase(hub, subject="ada", **options):
    erasure = hub.post("/erasures", {"subject": subject, **options})
    run_jobs()
    return erasure["id"]


def contents():
    return everything() | {"django_migrations": []}


def test_after_backup_erase_and_restore_the_subject_is_still_erased_and_all_else_identical(hub, folder):
    hub.say(f"I own a cat named {MARKER}.", subject="wilhelmina")
    tell_story(hub, "bob", "Quillon")
    command("backup", folder)
    theirs = rows_of(hub.subject("bob"))
    erasure = erase(hub, "wilhelmina", block=True)
    receipt, erased = hub.get(f"/erasures/{erasure}"), contents()
    hub.state("I keep goats", subject="later")

    assert command("restore", folder, "--overwrite").endswith("Subjects: 1. Deletions repeated: 1.")

    assert places_holding(MARKER) == places_holding("wilhelmina") == places_holding("goats") == set()
    assert rows_of(hub.subject("bob")) == theirs
    made_again = {table for table, held in contents().items() if held != erased[table]}
    assert made_again == {"lifecycle_erasure", "memories_block", "memories_job", "memories_pendingchange"}
    restored = hub.get(f"/erasures/{erasure}")
    assert restored | {"actor": receipt["actor"], "finished_at": receipt["finished_at"]} == receipt
    assert hub.request("POST", "/observations", {"subject": "wilhelmina", "text": "Back."}).status_code == 403
    hub.state("I keep bees", subject="bob")
    assert hub.recall("bees", "bob")[0]["text"] == "I keep bees"


def test_deleted_memories_observations_and_speakers_stay_deleted(hub, folder):
    hub.say(f"I own a cat named {MARKER}. Is the vet open on Monday?")
    observation = hub.say(f"We sailed to {MARKER} Bay.")
    hub.observe(messages=[{"role": "user", "name": "Melusine", "content": f"I work at {MARKER} Labs."}])
    hub.send(messages=[{"role": "user", "content": f"I am allergic to {MARKER} nuts. Is the shop open?"}])
    command("backup", folder)
    run_jobs()
    for words in ("cat", "allergic"):
        hub.call("DELETE", f"/memories/{memory(hub, words)['id']}")
    hub.call("DELETE", f"/observations/{observation['id']}")
    erase(hub, speaker="Melusine")

    assert command("restore", folder, "--overwrite").endswith("Deletions repeated: 4.")
    assert places_holding(MARKER) == places_holding("Melusine") == set()
    run_jobs()
    assert_sound()
    assert texts(hub) == ["Is the vet open on Monday?", "Is the shop open?"]


def test_what_was_written_after_a_deletion_survives_its_replay(hub, folder):
    def talk():
        hub.observe(messages=[{"role": "user", "name": "Mel", "content": "I keep bees. It rained all day."}])

    for delete in (lambda: erase(hub), lambda: erase(hub, speaker="Mel")):
        talk()
        delete()
    talk()
    hub.call("DELETE", f"/memories/{memory(hub, 'bees')['id']}")
    talk()
    command("backup", folder)
    before = contents()
    assert command("restore", folder, "--overwrite").endswith("Deletions repeated: 0.")
    assert contents() == before


def test_a_restore_that_is_refused_or_fails_leaves_the_data(hub, folder, storage, monkeypatch):
    hub.state("I keep bees")
    whole = command("backup", folder)
    hub.state("I keep goats", subject="bob")
    before = contents()

    def refused(cause, *arguments):
        with pytest.raises(CommandError, match=cause):
            command("restore", *arguments)
        assert contents() == before

    refused("pass --overwrite", folder)
    refused("there is none", folder / "absent", "--overwrite")
    refused("must be a folder", "ftp://host/backups")
    with ZipFile(whole) as source, ZipFile(folder / "edited.zip", "w") as edited:
        for name in source.namelist():
            edited.writestr(name, b"" if "memories_observation" in name else source.read(name))
    refused("damaged", folder / "edited.zip", "--overwrite")
    (folder / "cut.zip").write_bytes((folder / "edited.zip").read_bytes()[:-200])
    refused("damaged", folder / "cut.zip", "--overwrite")
    monkeypatch.setattr(restoring, "replay", Mock(side_effect=Outage("at the last step")))
    refused("at the last step", whole, "--overwrite")


def test_elsewhere_a_restore_needs_the_ledger_and_its_key_or_a_flag(hub, folder, storage, settings, tmp_path):
    hub.state(f"I own a cat named {MARKER}")
    command("backup", folder)
    erase(hub)
    key, moved = settings.LEDGER_KEY, shutil.move(storage, tmp_path / "moved")
    settings.MEDIA_ROOT, settings.LEDGER_KEY = tmp_path / "new", "another key"

    with pytest.raises(CommandError, match="ledger of this backup is not at"):
        command("restore", folder, "--overwrite")
    with pytest.raises(CommandError, match="another key"):
        command("restore", folder, "--overwrite", "--ledger", moved)
    assert places_holding(MARKER) == set()
    command("restore", folder, "--overwrite", "--without-ledger")
    assert len(texts(hub)) == 1

    settings.LEDGER_KEY = key
    command("restore", folder, "--overwrite")
    assert places_holding(MARKER) == set()

    (entry,) = (settings.MEDIA_ROOT / "ledger/deletions").iterdir()
    entry.write_text("{")
    with pytest.raises(CommandError, match=f"{entry.name} is damaged"):
        command("restore", folder, "--overwrite")


def test_a_backup_of_an_earlier_schema_is_migrated(hub, folder):
    hub.state("I keep bees")
    command("migrate", "lifecycle", "zero")
    command("backup", folder)
    command("restore", folder, "--overwrite")
    assert (texts(hub), Erasure.objects.count()) == (["I keep bees"], 0)


@pytest.mark.django_db(transaction=True)
def test_backups_and_the_ledger_can_lie_in_a_bucket(hub, bucket, settings):
    use_bucket(settings, bucket)
    settings.BACKUP_KEY = "a passphrase for the bucket"
    command("backup", f"s3://{bucket}/nightly")
    hub.state(f"I own a cat named {MARKER}")
    hub.state("I keep bees", subject="bob")
    command("backup", f"s3://{bucket}/nightly")
    hub.post("/erasures", {"subject": "ada"})
    run_jobs(QueueName.KNOWLEDGE)

    assert command("restore", f"s3://{bucket}/nightly/", "--overwrite").endswith("Deletions repeated: 1.")
    assert (texts(hub, "bob"), places_holding(MARKER)) == (["I keep bees"], set())
    with pytest.raises(CommandError, match="NoSuchBucket"):
        command("backup", "s3://absent")


def test_the_command_restores_into_a_new_data_folder(hub, folder, settings, tmp_path):
    hub.state(f"I own a cat named {MARKER}")
    hub.state("I keep bees", subject="bob")
    command("backup", folder)
    erase(hub)
    env = os.environ | {"MEMORYHUB_DATA_DIR": str(tmp_path / "new"), "MEMORYHUB_LEDGER_KEY": settings.LEDGER_KEY}
    result = subprocess.run([*MEMORYHUB, "restore", folder], env=env, capture_output=True, text=True, timeout=180)
    assert result.stdout.endswith("Subjects: 1. Deletions repeated: 1.\n"), result.stderr
    assert list((tmp_path / "new/storage/ledger/deletions").iterdir())


def test_a_new_data_folder_takes_over_the_old_ledger_key_unless_its_own_is_in_use(hub, folder, tmp_path, settings):
    def move_to(name, key):
        settings.DATA_DIR, settings.MEDIA_ROOT, settings.LEDGER_KEY = tmp_path / name, tmp_path / name / "storage", key
        settings.DATA_DIR.mkdir()
        (settings.DATA_DIR / "ledger-key").write_text(key)

    def refused():
        with pytest.raises(CommandError, match="another key"):
            command("restore", folder, "--overwrite")
        assert (settings.DATA_DIR / "ledger-key").read_text() != "old key"

    move_to("old", "old key")
    hub.state(f"I own a cat named {MARKER}")
    command("backup", folder)
    erase(hub, block=True)

    move_to("used", "used key")
    erase(hub, "bob")
    refused()
    move_to("new", "new key")
    announce("worker", QueueName)
    refused()
    withdraw("worker", QueueName)

    assert "now has the ledger key" in command("restore", folder, "--overwrite")
    assert ((settings.DATA_DIR / "ledger-key").read_text(), places_holding(MARKER)) == ("old key", set())
    assert hub.request("POST", "/observations", {"subject": "ada", "text": "Back."}).status_code == 403


def test_a_backup_that_remembers_a_deleted_request_needs_its_ledger_key(hub, folder, storage, settings):
    sent = hub.call("POST", "/observations", {"subject": "ada", "text": "Bees."}, headers={"Idempotency-Key": "1"})
    hub.call("DELETE", f"/observations/{sent['id']}")
    (entry,) = (storage / "ledger/deletions").iterdir()
    entry.rename(entry.with_name(f"2001{entry.name[4:]}"))
    command("backup", folder)
    settings.LEDGER_KEY = "another key"
    with pytest.raises(CommandError, match="another key"):
        command("restore", folder, "--overwrite")


def test_a_restore_gives_no_new_subject_the_id_of_an_erased_one_and_refuses_a_later_cursor(hub, folder):
    hub.state("I keep goats", subject="gone")
    erase(hub, "gone")
    earlier = hub.get("/changes")["next"]
    command("backup", folder)
    hub.state("I keep geese", subject="lost")
    later = hub.get("/changes")["next"]
    command("restore", folder, "--overwrite")
    hub.state("I keep hens", subject="new")

    assert hub.get("/changes", subject="new")["items"] == hub.get("/changes", cursor=earlier)["items"] != []
    assert hub.request("GET", "/changes", cursor=later).status_code == 409
