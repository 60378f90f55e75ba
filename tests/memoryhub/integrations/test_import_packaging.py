"""Exports as OpenAI and Anthropic hand them over today."""

import gc
import io
import zipfile

import psutil
import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command

from memories.errors import Invalid
from memories.models import Observation
from memoryhub.integrations.imports import zips
from memoryhub.integrations.imports.readers import chatgpt as chatgpt_reader
from memoryhub.integrations.imports.uploads import start_import
from tests.memoryhub.integrations.exports import chatgpt, claude, document, zipped
from tests.memoryhub.integrations.test_import_formats import LINES, problems, read, texts
from tests.support.hub import run_jobs

CHATGPT = zipped({"conversations-000.json": document([chatgpt(*LINES)]), "user.json": b"{}", "a.png": b"x"})
MEMORY = {
    "account_uuid": "a-1",
    "conversations_memory": "**Work context**\n\nSam is a harbour pilot.\n\n**Personal context**\n\nSam keeps bees.",
    "project_memories": {"p-1": "The tide tables are in Rust."},
    "memory_files": [{"path": "/people/ana.md", "content": "# Ana\n\n- Sam's sister\n", "updated_at": "2025-09-03"}],
}
REMEMBERED = [
    "**Work context**\nSam is a harbour pilot.",
    "**Personal context**\nSam keeps bees.",
    "The tide tables are in Rust.",
    "# Ana\n- Sam's sister",
]
PARTS = {
    "conversations-000.zip": zipped({"conversations.json": document([claude(*LINES)])}),
    "memories-000.zip": zipped({"memories/a-1.json": document(MEMORY)}),
    "light_metadata-000.zip": zipped({"users.json": b'[{"uuid": "a-1"}]'}),
}
MANIFEST = document({"total_files": 3, "data_files": [{"export_url": "…", "filename": name} for name in PARTS]})


def portal(conversations=CHATGPT, method=zipfile.ZIP_DEFLATED):
    members = {
        "User Online Activity/Conversations__7f3a-chatgpt-0001.zip": conversations,
        "User Online Activity/Files__7f3a-files-0001.zip": zipped({"upload.json": b'{"role": "user"}'}),
        "User Profile/profile.json": b"{}",
        "report.html": b"<p>",
    }
    return zipped(members, method)


def imported(path):
    output = io.StringIO()
    call_command("import", path, project="orchard", subject="ada", stdout=output)
    return output.getvalue()


@pytest.mark.parametrize("data", [portal(), portal(method=zipfile.ZIP_STORED), zipped({"9c1e.zip": CHATGPT})])
def test_an_export_inside_another_zip_reads_as_it_does_alone(data):
    assert read(data) == read(CHATGPT)


def test_an_upload_from_the_portal_is_stored_and_leaves_no_copy_open(hub):
    def unnamed_files():
        gc.collect()
        return psutil.Process().num_fds()

    start_import(hub.project, ContentFile(CHATGPT, "warm.zip"), subject_name="ben")
    run_jobs()
    before = unnamed_files()
    start_import(hub.project, ContentFile(portal(), "portal.zip"), subject_name="ada")
    run_jobs()

    assert [memory["text"] for memory in hub.memories(kind="episodic")] == list(LINES)
    assert unnamed_files() <= before


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (portal(CHATGPT[:-30]), "the zip is damaged"),
        (portal(zipped({"conversations.json": b" " * 2**24})), "more than 200 times"),
        (portal(zipped({"conversations.json": b" " * 2**24}, zipfile.ZIP_STORED)), "more than 200 times"),
        (portal(method=zipfile.ZIP_BZIP2), "other than Deflate"),
        (zipped({f"conversations-{number:03}.zip": CHATGPT for number in range(17)}), "too many or too large"),
        (zipped({"outer.zip": portal(zipped({}))}), "not of a kind|holds no"),
    ],
    ids=["cut off", "a bomb inside", "a bomb outside", "bzip2", "too many", "three deep"],
)
def test_a_bad_inner_zip_is_refused_with_its_cause(data, cause):
    with pytest.raises(Invalid, match=cause):
        read(data)


def test_inner_zips_share_one_limit_on_their_files(monkeypatch):
    monkeypatch.setattr(zips, "MAX_INNER_FILES", 5)
    assert read(zipped({"conversations-000.zip": CHATGPT}))

    with pytest.raises(Invalid, match="too many files"):
        read(zipped({"conversations-000.zip": CHATGPT, "conversations-001.zip": CHATGPT}))


@pytest.mark.parametrize(
    ("data", "chats"),
    [
        (document(MEMORY), ()),
        (document([MEMORY]), ()),
        (PARTS["memories-000.zip"], ()),
        (zipped(PARTS | {"manifest-1.json": MANIFEST}), LINES),
        (zipped({"conversations.json": document([claude(*LINES)]), "memories.json": document([MEMORY])}), LINES),
    ],
    ids=["alone", "in a list", "its own zip", "all parts in one zip", "the single zip"],
)
def test_claudes_memory_is_read_however_it_is_packed(data, chats):
    items = read(data)

    assert (texts(items), problems(items)) == ([*chats, *REMEMBERED], [])


def test_a_bad_note_in_claudes_memory_is_named_and_the_rest_is_read():
    items = read(document(MEMORY | {"memory_files": [{"content": 7}, "note"]}))

    assert (texts(items), len(problems(items))) == (REMEMBERED[:3], 2)


def test_a_manifest_brings_in_the_zips_beside_it_once_and_claudes_memory_states_no_fact(hub, tmp_path):
    for name, data in (PARTS | {"manifest-1.json": MANIFEST}).items():
        (tmp_path / name).write_bytes(data)

    assert imported(tmp_path / "manifest-1.json").count(" stored, 0 already there") == 2
    run_jobs()
    found = hub.recall("Who is a harbour pilot?")[0]
    assert (found["role"], "harbour pilot" in found["text"]) == ("assistant", True)
    assert not any("Sam" in fact["text"] for fact in hub.facts())

    later = MEMORY | {"conversations_memory": "Sam rows.\n\n**Personal context**\n\nSam keeps bees."}
    (tmp_path / "memories-000.zip").write_bytes(zipped({"memories/a-1.json": document(later)}))
    assert "1 stored, 3 already there" in imported(tmp_path / "manifest-1.json")
    (tmp_path / "memories-000.zip").write_bytes(zipped({"memories/a-1.json": b'{"conversations_memory": ""}'}))
    assert "no messages and no memories" in imported(tmp_path / "manifest-1.json")


def test_a_manifest_alone_says_what_to_download(hub, tmp_path):
    (tmp_path / "manifest-1.json").write_bytes(MANIFEST)
    (tmp_path / "conversations-000.zip").write_bytes(PARTS["conversations-000.zip"])

    with pytest.raises(CommandError, match=r"download memories-000\.zip from"):
        imported(tmp_path / "manifest-1.json")
    with pytest.raises(Invalid, match="manifest of a Claude export"):
        start_import(hub.project, ContentFile(MANIFEST, "manifest-1.json"), subject_name="ada")
    assert not Observation.objects.exists()


def mark(kind, *arguments):
    return "\ue202".join([f"\ue200{kind}", *arguments]) + "\ue201"


@pytest.mark.parametrize(
    ("marked", "shown"),
    [
        (mark("entity", '["city", "Lisbon", "capital of Portugal"]'), "Lisbon"),
        (mark("entity", '["place","晴空塔",0]'), "晴空塔"),
        (mark("entity", r'["book", "The \"Wasp\" Factory"]'), 'The "Wasp" Factory'),
        (mark("entity", "Lisbon"), "Lisbon"),
        (mark("entity", '["city", "Lis'), ""),
        (mark("entity", r'["city", "\u0000"]'), ""),
        (mark("product", '["turn0product1", "Kettle 2"]'), "Kettle 2"),
        (mark("url", "the map", "https://example.com/map"), "the map (https://example.com/map)"),
        (mark("url", "the map", "turn0search0"), "the map"),
        (mark("image_group", '{"layout": "grid"}'), ""),
        ("\ue203Lisbon\ue204" + mark("cite", "turn0search0"), "Lisbon"),
        ("a font's own \ue200 sign", "a font's own \ue200 sign"),
    ],
)
def test_a_mark_becomes_what_the_page_showed(marked, shown):
    assert texts(read(document([chatgpt("Where to?", f"See {marked}!")])))[1] == f"See {shown}!"


def test_a_message_that_was_stored_with_its_marks_is_neither_doubled_nor_brought_back(hub, tmp_path, monkeypatch):
    lisbon = mark("entity", '["city", "Lisbon"]')
    path = tmp_path / "conversations.json"
    path.write_bytes(document([chatgpt("Where to?", f"See {lisbon}.", "And then?", f"Leave {lisbon}.")]))
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(chatgpt_reader, "as_shown", str)
        imported(path)
    hub.call("DELETE", f"/observations/{Observation.objects.latest('observed_at').pk}")

    assert "0 stored, 3 already there, 1 skipped" in imported(path)
