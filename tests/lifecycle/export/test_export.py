import json
import re
from io import BytesIO

import pytest

from lifecycle.export.load import Loaded, load_export
from lifecycle.export.shapes import FORMAT
from memories.errors import Blocked, Invalid
from memories.models import Family, QueueName
from tests.support.hub import run_jobs
from tests.support.story import export, memory, tell_story, texts
from tests.support.traces import assert_sound, everything, places_holding

MARKER = "Zorblax"
ABSENT = "00000000-0000-4000-8000-000000000000"


def load(hub, document, name=None, **options):
    content = document if isinstance(document, bytes) else json.dumps(document, sort_keys=True).encode()
    return load_export(hub.project, BytesIO(content), name, **options)


def comparable(content):
    """What a load carries over, with each id replaced by the order in which it first appears."""
    document, seen = json.loads(content), {}
    text = json.dumps([document["provided"]["observations"], document["inferred"]], sort_keys=True)
    return json.loads(re.sub(r"[0-9a-f-]{36}", lambda found: str(seen.setdefault(found[0], len(seen))), text))


def test_an_export_comes_back_whole_in_another_project_and_only_once(hub, other_hub):
    tell_story(hub, "ada", MARKER)
    hub.post(f"/reviews/{hub.get('/reviews')['items'][0]['id']}/resolve", {"action": "corrected"})
    hub.observe(text="我对核桃过敏。", metadata={"big": 10**30, "part": 0.1})
    hub.state("I keep bees", subject="bob")
    content = export(hub)
    document = json.loads(content)
    assert list(document) == ["format", "version", "exported_at", "subject", "provided", "inferred"]
    assert (document["format"], b"bees" in content) == (FORMAT, False)
    assert all(document["provided"].values()) and all(document["inferred"].values())
    counts = len(document["provided"]["observations"]), len(document["inferred"]["memories"])

    before = everything()
    assert load(other_hub, content, dry_run=True) == Loaded("ada", *counts, skipped=0)
    assert load(hub, content) == Loaded("ada", 0, 0, skipped=sum(counts))
    assert everything() == before

    assert load(other_hub, document, "用户 7") == Loaded("用户 7", *counts, skipped=0)
    run_jobs()
    assert_sound()
    assert comparable(export(other_hub, "用户 7")) == comparable(content)
    before = everything()
    assert load(other_hub, content, "用户 7").skipped == sum(counts)
    assert everything() == before

    as_of = other_hub.recall("Where do I work?", "用户 7", as_of="2024-03-01T00:00:00Z")
    assert as_of[0]["text"] == f"I work at {MARKER} Mills"
    review = json.loads(export(other_hub, "用户 7"))["inferred"]["reviews"][0]["id"]
    other_hub.post(f"/reviews/{review}/undo")
    assert (other_hub.get("/status")["open_reviews"], hub.get("/status")["open_reviews"]) == (1, 0)


def test_what_was_not_yet_formed_is_formed_after_loading(hub):
    body = {"subject": "ada", "messages": [{"role": "user", "content": "I keep bees."}]}
    hub.call("POST", "/observations", body, headers={"Idempotency-Key": "taken"})
    run_jobs(QueueName.EPISODES)
    hub.send(text="The gate was painted green.")
    load(hub, export(hub), "copy")
    run_jobs()
    assert sorted(texts(hub, "copy")) == sorted(texts(hub)) == ["I keep bees."] * 2 + ["The gate was painted green."]


@pytest.mark.parametrize("of", ["memories", "observations"])
def test_an_old_export_does_not_bring_back_what_was_deleted_since(hub, of):
    observation = hub.say(f"I own a cat named {MARKER}. Is the vet open on Monday?")
    content = export(hub)
    hub.call("DELETE", f"/{of}/{(observation if of == 'observations' else memory(hub, MARKER))['id']}")
    assert load(hub, content) == Loaded("ada", 0, 0, skipped=3)
    assert places_holding(MARKER) == set()


@pytest.mark.parametrize("speaker", [None, "Mel"])
def test_an_export_does_not_get_past_a_block(hub, speaker):
    hub.send(messages=[{"role": "user", "name": "Mel", "content": "It rained all day."}])
    content = export(hub)
    hub.post("/erasures", {"subject": "ada", "speaker": speaker, "block": True})
    hub.post("/erasures", {"subject": "ada"})
    with pytest.raises(Blocked):
        load(hub, content)


def changed(content, path, value):
    document = place = json.loads(content)
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
    for step in steps:
        place = place[step]
    place[last] = value
    return document


def test_a_damaged_file_is_refused_with_the_cause_and_changes_nothing(hub, other_hub):
    hub.say("I keep bees.")
    foreign = other_hub.say("I keep goats.")
    content = export(hub)
    episode, fact = (item["id"] for item in json.loads(content)["inferred"]["memories"])
    circle = changed(content, "inferred.memories.0.merged_into_id", fact)
    circle["inferred"]["memories"][1]["merged_into_id"] = episode
    revision = "inferred.memories.0.revisions.0"
    changes = [
        ("format", "other", "no MemoryHub export"),
        ("version", 2, '"version" is 1'),
        ("inferred", {}, "a list is missing (inferred.memories)"),
        ("subject.name", " ", "subject.name: must not be empty"),
        ("inferred.memories.0", 7, "inferred.memories.0: "),
        ("inferred.memories.1.kind", "dream", "inferred.memories.1.kind"),
        ("inferred.memories.0.subject_id", 1, "inferred.memories.0.subject_id"),
        ("inferred.memories.0.current_revision_id", ABSENT, "not among its revisions"),
        ("inferred.memories.0.merged_into_id", foreign["candidates"][0]["memory_id"], "that the file lacks"),
        ("inferred.candidates.0.observation_id", foreign["id"], "that the file lacks"),
        (f"{revision}.evidence.0.observation_id", foreign["id"], "that the file lacks"),
        (f"{revision}.evidence.0.quote", "I keep wasps", "a quote is not what"),
        (f"{revision}.evidence.0.part", 9, "a quote is not what"),
        (f"{revision}.evidence.0.end", 0, "evidence_has_a_span"),
        (f"{revision}.corrects", 1, "only an earlier one"),
        (f"{revision}.text", "a\0b", "NUL"),
        ("provided.observations.0.content.0.text", "a\0b", "NUL"),
        ("provided.observations.0.content.0.key", "k" * 999, "content.0.key"),
        (f"{revision}.utc_offset", 10**6, "utc_offset"),
        (f"{revision}.valid_from", "9999-12-31T23:59:59Z", "valid_from"),
    ]
    cases = [(changed(content, path, value), cause) for path, value, cause in changes]
    cases += [(circle, "in a circle"), (content[:-40], "cut off"), (b"", "not valid JSON")]
    cases += [(b'{"a": "\xff"}', "not valid JSON"), (b"[" * 10**6, "nested too deeply")]

    before = everything()
    for document, cause in cases:
        with pytest.raises(Invalid, match=re.escape(cause)):
            load(hub, document, "copy")
    assert everything() == before


def test_an_id_of_another_projects_memory_names_a_new_memory(hub, other_hub):
    own, foreign = hub.state("I keep bees")["memory_id"], other_hub.state("I keep goats")["memory_id"]
    load(hub, export(hub).replace(own.encode(), foreign.encode()), "copy")
    assert (texts(hub, "copy"), texts(other_hub), Family.objects.count()) == (["I keep bees"], ["I keep goats"], 3)
