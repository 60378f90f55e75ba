"""What each released version stored must open whole. A restore builds that version's schema and migrates it."""

import json
from io import BytesIO
from pathlib import Path

import pytest

from lifecycle.backup.restore import restore
from lifecycle.export.load import load_export
from memories.projects.keys import create_key
from memories.vocabulary import Permission
from tests.lifecycle.export.test_export import comparable
from tests.support.hub import Hub, run_jobs
from tests.support.story import export, texts
from tests.support.traces import assert_sound, places_holding

RELEASES = Path(__file__).parent / "releases"
LEDGER_KEY, SUBJECT = "the key of the recorded ledgers", "ada"
BACKUP_KEY = "the passphrase of the recorded backups"

each_release = pytest.mark.parametrize("release", sorted(RELEASES.glob("*")), ids=lambda folder: folder.name)


def replies(hub):
    memories = hub.memories(SUBJECT, limit=100)
    return {
        "memories": memories,
        "revisions": [hub.get(f"/memories/{memory['id']}/revisions")["items"] for memory in memories],
        "reviews": hub.get("/reviews", subject=SUBJECT)["items"],
        "profile": hub.get("/profile", subject=SUBJECT),
        "entities": hub.get("/entities", subject=SUBJECT)["items"],
        "attributes": hub.get("/attributes", subject=SUBJECT),
        "topics": hub.get("/policy")["topics"],
        "webhooks": [webhook["url"] for webhook in hub.get("/webhooks")["items"]],
    }


def as_then(now, then):
    """`now`, without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_then(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return now


def assert_recalls(hub):
    assert hub.recall("Where do I work?")[0]["text"] == "I work at Quillon Labs"
    assert hub.recall("Where do I work?", as_of="2024-03-01T00:00:00Z")[0]["text"] == "I work at Quillon Mills"
    assert "花生" in hub.recall("我对什么过敏？")[0]["text"]


@each_release
def test_a_released_backup_opens_whole_and_its_ledger_is_replayed(release, project, settings, tmp_path):
    settings.MEDIA_ROOT, settings.LEDGER_KEY, settings.BACKUP_KEY = tmp_path, LEDGER_KEY, BACKUP_KEY
    (backup,), has_changes = release.glob("backup.*"), (release / "ledger" / "changes").exists()

    restored = restore(str(backup), ledger_at=str(release))

    key, secret = create_key(project.name, Permission)
    hub, then = Hub(key.project, secret), json.loads((release / "replies.json").read_text())
    exported = json.loads((release / "export.json").read_text()) | {"exported_at": None}
    assert all(then.values()) and as_then(replies(hub), then) == then
    assert as_then(json.loads(export(hub)) | {"exported_at": None}, exported) == exported
    assert restored.deletions_repeated == 1 and places_holding("Zorblax") == set()
    assert restored.withdrawals_repeated == bool(restored.forgetting_repeated) == has_changes
    assert hub.request("POST", "/observations", {"subject": "blocked", "text": "Back."}).status_code == 403
    run_jobs()
    assert texts(hub, "waiting") == ["The gate was painted green."]
    assert_sound()
    assert_recalls(hub)


@each_release
def test_a_released_export_loads_whole(release, hub):
    content = (release / "export.json").read_bytes()

    load_export(hub.project, BytesIO(content), None)
    run_jobs()

    assert as_then(comparable(export(hub)), comparable(content)) == comparable(content)
    assert_sound()
    assert_recalls(hub)
