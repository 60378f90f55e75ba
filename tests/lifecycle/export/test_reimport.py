"""Importing a file again after some of it was deleted or erased."""

import json
import re
from datetime import timedelta
from io import StringIO

import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command
from django.utils import timezone

from lifecycle.maintenance.retention import purge_observations
from lifecycle.models import Erasure
from lifecycle.privacy import ledger
from memories.models import Observation, Subject
from memoryhub.integrations.imports import load
from memoryhub.integrations.imports.uploads import start_import
from tests.lifecycle.backup.test_backup import command
from tests.memories.history.test_tool_facts import OWN, PLANTED, rule_from, statuses
from tests.support.chat import finds
from tests.support.hub import run_jobs
from tests.support.story import TRIP, export, memory, texts
from tests.support.traces import assert_sound, places_holding

MARKER = "Zorblax"
SECRET = f"I own a cat named {MARKER}."
MESSAGES = [
    {"role": "user", "name": "Mel", "content": SECRET},
    {"role": "assistant", "content": "Cats need their claws trimmed."},
    {"role": "user", "name": "Jon", "content": "I keep bees."},
]


def chat(messages=MESSAGES, **fields):
    return json.dumps({"user_id": "ada", "messages": messages, **fields}).encode()


@pytest.fixture
def run(hub, tmp_path):
    """Returns how many were stored, already there and skipped, and how many of the last as erased."""

    def run(data, *options):
        (tmp_path / "file").write_bytes(data)
        output = StringIO()
        call_command("import", tmp_path / "file", "--project", hub.project.name, *options, stdout=output, stderr=output)
        run_jobs()
        assert_sound()
        counts = re.search(r"(\d+) (?:would be )?stored, (\d+) already there, (\d+) skipped", output.getvalue())
        erased = re.search(r"(\d+) .* erased or deleted .* --include-erased", output.getvalue())
        return (*map(int, counts.groups()), int(erased[1]) if erased else 0)

    return run


@pytest.fixture(params=["undated chat", "dated chat", "export"])
def file(request, other_hub):
    if request.param != "export":
        return chat(created_at="2024-03-01T09:00:00Z") if request.param == "dated chat" else chat()
    for message in MESSAGES:
        other_hub.observe(messages=[message], session="club")
    content = export(other_hub)
    other_hub.post("/erasures", {"subject": "ada"})
    run_jobs()
    return content


def delete(hub, what):
    if what == "observation":
        hub.call("DELETE", f"/observations/{Observation.objects.get(content__icontains=MARKER).pk}")
    elif what == "memory":
        hub.call("DELETE", f"/memories/{memory(hub, MARKER)['id']}")
    else:
        hub.post("/erasures", {"subject": "ada", "speaker": "Mel" if what == "speaker" else None})
    run_jobs()
    assert places_holding(MARKER) == set()


each_deletion = pytest.mark.parametrize("what", ["observation", "memory", "speaker", "subject"])


@each_deletion
def test_what_was_deleted_is_skipped_and_counted_unless_it_is_asked_for(hub, run, file, what):
    total, *_ = run(file)
    whole = sorted(texts(hub))
    delete(hub, what)
    left = texts(hub)

    stored, known, skipped, erased = counts = run(file)

    assert (stored, known + skipped, skipped) == (0, total, erased) and erased
    assert run(file, "--dry-run") == counts
    assert (places_holding(MARKER), texts(hub), Subject.objects.exists()) == (set(), left, what != "subject")

    assert run(file, "--include-erased") == (erased, known, 0, 0)
    assert run(file, "--include-erased") == (0, total, 0, 0)
    assert sorted(texts(hub)) == whole


@pytest.mark.parametrize("file", ["undated chat", "export"], indirect=True)
@pytest.mark.parametrize(
    ("what", "backed_up"),
    [
        *((what, "before the import") for what in ("observation", "memory", "speaker", "subject")),
        ("observation", "before the deletion"),
        ("memory", "after the deletion"),
    ],
)
def test_it_stays_deleted_after_a_restore(hub, run, file, what, backed_up, folder):
    steps = [lambda: run(file), lambda: delete(hub, what)]
    steps.insert(
        ["before the import", "before the deletion", "after the deletion"].index(backed_up),
        lambda: command("backup", folder),
    )
    for step in steps:
        step()
    left = sorted(texts(hub))
    command("restore", folder, "--overwrite")

    assert run(file)[-1]
    assert (places_holding(MARKER), sorted(texts(hub))) == (set(), left)


@each_deletion
def test_an_export_does_not_bring_it_back_under_another_name(hub, run, what):
    hub.observe(messages=[MESSAGES[0] | {"content": f"{SECRET} Is the vet open?"}, *MESSAGES[1:]], session="club")
    content = export(hub)
    delete(hub, what)

    assert run(content, "--subject", "copy")[-1]
    assert (places_holding(MARKER), sorted(texts(hub, "copy"))) == (set(), sorted(texts(hub)))


@pytest.mark.parametrize("what", ["observation", "memory"])
def test_a_ledger_entry_of_the_first_release_keeps_it_out_of_an_export(hub, run, what, monkeypatch):
    hub.observe(messages=MESSAGES)
    content, record = export(hub), ledger.record
    ids = {ledger.seal(pk) for pk in re.findall(r"[0-9a-f-]{36}", content.decode())}

    def record_ids_alone(entry):
        spans = [span for span in entry.spans if span[0] in ids]
        record(entry.model_copy(update={"targets": [t for t in entry.targets if t in ids], "spans": spans}))

    monkeypatch.setattr(ledger, "record", record_ids_alone)
    delete(hub, what)
    assert run(content, "--subject", "copy")[-1]
    assert places_holding(MARKER) == set()


@pytest.mark.parametrize("what", ["speaker", "subject"])
def test_what_was_said_before_an_erasure_is_skipped_in_any_file_and_what_came_after_is_stored(
    hub, run, what, monkeypatch
):
    monkeypatch.setattr(load, "BATCH_SIZE", 1)
    hub.observe(messages=MESSAGES[:1])
    delete(hub, what)
    Erasure.objects.update(accepted_at=timezone.now() - timedelta(days=2))
    later = chat([MESSAGES[0] | {"content": "It rained."}], created_at=(timezone.now() - timedelta(days=1)).isoformat())
    skipped = 2 if what == "speaker" else 3

    assert run(chat(created_at="2024-03-01T09:00:00Z") + b"\n" + later) == (4 - skipped, 0, skipped, skipped)
    assert places_holding(MARKER) == places_holding("claws") == set()


def test_a_message_that_is_dated_ahead_does_not_outlast_an_erasure(hub, run):
    ahead = chat(created_at=(timezone.now() + timedelta(hours=8)).isoformat())
    run(ahead)
    delete(hub, "subject")
    assert run(ahead) == (0, 0, 3, 3)


def test_an_erasure_that_found_nothing_keeps_nothing_out(hub, run):
    hub.post("/erasures", {"subject": "ada"})
    assert run(chat()) == (3, 0, 0, 0)


def test_a_block_holds_even_where_erased_data_is_asked_for(hub, run):
    run(chat())
    hub.post("/erasures", {"subject": "ada", "block": True})
    with pytest.raises(CommandError, match="Nothing in the file could be imported"):
        run(chat(), "--include-erased")


def test_an_upload_skips_and_counts_it_too(hub, run, file):
    total, *_ = run(file)
    delete(hub, "subject")
    upload = start_import(hub.project, ContentFile(file))
    run_jobs()
    upload.refresh_from_db()
    assert (upload.status, upload.stored, upload.erased, places_holding(MARKER)) == ("done", 0, total, set())


@pytest.mark.parametrize("what", ["memory", "speaker"])
def test_a_summary_that_held_the_words_is_made_again_from_the_rest_and_not_doubled(hub, run, what):
    long = [{"role": "user", "name": "Jon", "content": " ".join(lines * 3)} for lines in (TRIP, TRIP[::-1])]
    hub.observe(messages=[*MESSAGES, *long], session="club")
    content = export(hub)
    assert MARKER in texts(hub, kind="summary")[0]
    delete(hub, what)

    run(content, "--subject", "copy")
    assert (places_holding(MARKER), texts(hub, "copy", kind="summary")) == (set(), texts(hub, kind="summary"))
    run(content, "--include-erased")
    assert (len(texts(hub, kind="summary")), SECRET in texts(hub)) == (1, True)


def test_a_memory_that_a_restore_lacks_does_not_bring_back_its_deleted_source(hub, run, folder):
    hub.send(messages=MESSAGES[:1])
    command("backup", folder)
    hub.observe(messages=MESSAGES[2:])
    content = export(hub)
    delete(hub, "observation")
    command("restore", folder, "--overwrite")

    assert run(content) == (3, 0, 3, 3)
    assert (places_holding(MARKER), texts(hub)) == (set(), ["I keep bees."] * 2)


def test_a_rule_that_an_old_export_drew_from_a_tool_is_loaded_as_forgotten(hub, run):
    rule_from(hub, PLANTED, tool=True)
    rule_from(hub, OWN, tool=False)
    run(export(hub), "--subject", "copy")
    assert statuses(hub, "copy") == {PLANTED: "forgotten", OWN: "active"}


@pytest.mark.parametrize("past_retention", [False, True])
@pytest.mark.parametrize("what", ["memory", "speaker"])
def test_it_is_skipped_where_the_file_has_it_under_other_ids(hub, other_hub, run, what, past_retention):
    other_hub.send(messages=MESSAGES)
    run(export(other_hub))
    formed_elsewhere = export(other_hub)
    other_hub.post("/erasures", {"subject": "ada"})
    if past_retention:
        purge_observations(hub.project, timezone.now())
    delete(hub, what)

    assert run(formed_elsewhere)[-1]
    assert places_holding(MARKER) == set() and "I keep bees." in texts(hub)


def test_an_erased_speakers_lines_in_a_group_chat_are_skipped(hub, run, llm, relate):
    finds(llm, {SECRET: {"speaker": "Mel"}, "I keep bees.": {"speaker": "Jon"}})
    hub.say(f"Jon: I keep bees.\nMel: {SECRET}")
    content = export(hub)
    delete(hub, "speaker")

    run(content, "--subject", "copy")
    assert (places_holding(MARKER), sorted(texts(hub, "copy"))) == (set(), sorted(texts(hub)))


@pytest.mark.parametrize("exported", ["before", "after"])
def test_a_fact_from_the_deleted_ones_sentence_is_loaded(hub, run, llm, relate, exported):
    said = f"I keep bees and a cat named {MARKER}."
    facts = [{"quote": said, "text": text, "type": "profile"} for text in (SECRET, "I keep bees.")]
    llm.always("Facts", lambda asked: {"facts": [f | {"message": asked.data["messages"][0]["number"]} for f in facts]})
    hub.say(said)
    before = export(hub)
    delete(hub, "memory")

    run(before if exported == "before" else export(hub), "--subject", "copy")
    assert (places_holding(MARKER), texts(hub, "copy", kind="semantic")) == (set(), ["I keep bees."])
