import os
import stat
import tracemalloc
from pathlib import Path
from unittest.mock import Mock
from zipfile import is_zipfile

import boto3
import pytest
from django.core.management import CommandError

from lifecycle.backup import file as backup_file
from lifecycle.backup.encryption import decrypted, encrypting
from tests.lifecycle.backup.test_backup import command, contents
from tests.support.story import texts

PASSPHRASE = "sieben Äpfel im Schnee"


def test_an_encrypted_backup_opens_with_its_passphrase_alone(hub, folder, settings):
    hub.state("I keep bees")
    command("backup", folder)
    hub.state("I play the oboe")
    settings.BACKUP_KEY = PASSPHRASE
    file = Path(command("backup", folder))
    assert not is_zipfile(file) and b"memories_observation" not in file.read_bytes()
    hub.state("I keep goats", subject="bob")
    before = contents()

    for settings.BACKUP_KEY, cause in (("", "set MEMORYHUB_BACKUP_KEY"), ("another", "is not its passphrase")):
        with pytest.raises(CommandError, match=cause):
            command("restore", folder, "--overwrite")
    assert contents() == before
    settings.BACKUP_KEY = PASSPHRASE.replace("Ä", "A\u0308")
    command("restore", folder, "--overwrite")
    assert (texts(hub), texts(hub, "bob")) == (["I keep bees", "I play the oboe"], [])


def test_a_backup_that_is_not_encrypted_restores_whatever_the_passphrase(hub, folder, settings):
    hub.state("I keep bees")
    file = command("backup", folder)
    settings.BACKUP_KEY = PASSPHRASE
    assert "Subjects: 1." in command("restore", file, "--overwrite")


def test_an_encrypted_backup_that_was_changed_or_cut_is_refused(hub, folder, settings):
    settings.BACKUP_KEY = PASSPHRASE
    file = Path(command("backup", folder))
    whole = file.read_bytes()
    for damaged in (whole[:-1], whole[:40], whole + b"\0", whole[:-50] + bytes([whole[-50] ^ 1]) + whole[-49:]):
        file.write_bytes(damaged)
        with pytest.raises(CommandError, match="damaged"):
            command("restore", file, "--overwrite")


def test_nothing_goes_to_a_bucket_in_the_clear(hub, bucket, settings):
    s3 = boto3.Session().client("s3")
    with pytest.raises(CommandError, match="MEMORYHUB_BACKUP_KEY"):
        command("backup", f"s3://{bucket}/clear")
    assert s3.list_objects_v2(Bucket=bucket, Prefix="clear")["KeyCount"] == 0

    settings.BACKUP_KEY = PASSPHRASE
    key = command("backup", f"s3://{bucket}/sealed").removeprefix(f"s3://{bucket}/")
    assert b"manifest.json" not in s3.get_object(Bucket=bucket, Key=key)["Body"].read()


def test_a_local_backup_is_its_owners_alone_from_its_first_byte(hub, folder, monkeypatch):
    def modes():
        return {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()}

    folder.mkdir(0o755)
    meanwhile = set()
    monkeypatch.setattr(backup_file, "_write_table", lambda *arguments: meanwhile.update(modes()))
    mask = os.umask(0)
    try:
        command("backup", folder)
    finally:
        os.umask(mask)
    assert meanwhile == modes() == {0o600}


def test_a_backup_that_fails_leaves_no_file(hub, folder, monkeypatch):
    monkeypatch.setattr(backup_file, "_write_table", Mock(side_effect=OSError("No space left on device")))
    with pytest.raises(CommandError, match="No space left"):
        command("backup", folder)
    assert list(folder.iterdir()) == []


def test_encrypting_and_decrypting_hold_little_of_the_file_in_memory(tmp_path, settings):
    settings.BACKUP_KEY, block = PASSPHRASE, os.urandom(1024**2)
    tracemalloc.start()
    try:
        with (tmp_path / "sealed").open("w+b") as file:
            with encrypting(file) as plain:
                for _ in range(64):
                    plain.write(block)
            file.seek(0)
            with decrypted(file) as plain:
                assert [chunk == block for chunk in iter(lambda: plain.read(len(block)), b"")] == [True] * 64
        assert tracemalloc.get_traced_memory()[1] < 8 * len(block)
    finally:
        tracemalloc.stop()
