"""Records what this version stores, through the real pipeline: `pytest tests/compatibility/record.py`."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

from lifecycle.backup.archive import back_up
from tests.compatibility.test_upgrade import LEDGER_KEY, RELEASES, SUBJECT, replies
from tests.hub import run_jobs
from tests.lifecycle.privacy.story import export, tell_story


def test_record_this_version(hub, settings, tmp_path, monkeypatch):
    folder = RELEASES / version("memoryhub")
    assert not folder.exists(), "a recorded version is never recorded again"
    monkeypatch.chdir(tmp_path)
    settings.MEDIA_ROOT, settings.LEDGER_KEY = Path("storage"), LEDGER_KEY

    tell_story(hub, SUBJECT, "Quillon")
    hub.say("我对花生过敏。昨天去了青石图书馆。", at="2024-05-02T00:30:00+08:00", scope={"agent": "厨房"})
    hub.post("/erasures", {"subject": hub.say("I keep goats.", subject="blocked")["subject"], "block": True})
    hub.say("I keep Zorblax bees.", subject="erased later")
    run_jobs()
    hub.send("waiting", text="The gate was painted green.")
    backup = back_up("backups")

    folder.mkdir(parents=True)
    shutil.copy(f"backups/{backup}", folder / "backup.zip")
    (folder / "export.json").write_bytes(export(hub))
    (folder / "replies.json").write_text(json.dumps(replies(hub), ensure_ascii=False, separators=(",", ":")) + "\n")
    hub.post("/erasures", {"subject": "erased later"})
    shutil.copytree("storage/ledger", folder / "ledger")
