"""Records what this version stores, through the real pipeline: `pytest tests/compatibility/record.py`."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

from lifecycle.backup.file import back_up
from memories.projects.keys import create_key, revoke_key
from tests.compatibility.test_upgrade import BACKUP_KEY, LEDGER_KEY, RELEASES, SUBJECT, replies
from tests.support.hub import run_jobs
from tests.support.story import export, tell_story

SHOE_SIZE = {"name": "shoe_size", "description": "The size of shoe that the user wears.", "examples": ["I wear a 9."]}


def test_record_this_version(hub, settings, receiver, tmp_path, monkeypatch):
    folder = RELEASES / version("memoryhub")
    assert not folder.exists(), "a recorded version is never recorded again"
    monkeypatch.chdir(tmp_path)
    settings.MEDIA_ROOT, settings.LEDGER_KEY, settings.BACKUP_KEY = Path("storage"), LEDGER_KEY, BACKUP_KEY

    tell_story(hub, SUBJECT, "Quillon")
    hub.say("我吃花生会过敏。昨天去了青石图书馆。", at="2024-05-02T00:30:00+08:00", scope={"agent": "厨房"})
    hub.call("PATCH", "/policy", {"topics": [SHOE_SIZE]})
    hub.say("My sister Ana is a nurse.", "I live in Graz.", "My shoe size is 42.", session="family")
    hub.post("/tokens", {"subjects": [SUBJECT], "permissions": ["read"]})
    hub.post("/webhooks", {"url": receiver.url})
    revoked, _ = create_key(hub.project.name)
    forgotten = hub.state("I collect maps", subject="forgets later")["memory_id"]
    hub.post("/erasures", {"subject": hub.say("I keep goats.", subject="blocked")["subject"], "block": True})
    hub.say("I keep Zorblax bees.", subject="erased later")
    run_jobs()
    hub.send("waiting", text="The gate was painted green.")
    backup = back_up("backups")

    folder.mkdir(parents=True)
    shutil.copy(f"backups/{backup}", folder / "backup.zip.enc")
    (folder / "export.json").write_bytes(export(hub))
    (folder / "replies.json").write_text(json.dumps(replies(hub), ensure_ascii=False, separators=(",", ":")) + "\n")
    (folder / "openapi.json").write_text(json.dumps(hub.get("/openapi.json"), separators=(",", ":")) + "\n")
    hub.post("/erasures", {"subject": "erased later"})
    hub.post(f"/memories/{forgotten}/forget", {})
    revoke_key(revoked)
    shutil.copytree("storage/ledger", folder / "ledger")
