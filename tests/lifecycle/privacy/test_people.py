"""A person may be a subject, and speak in other subjects."""

import json
from importlib import import_module
from io import BytesIO

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from lifecycle.export.load import load_export
from lifecycle.maintenance.retention import purge_observations
from lifecycle.models import Erasure
from memories.database.cluster import has_citus
from memories.models import Family, Observation, QueueName
from tests.lifecycle.privacy.test_erasure import erase, write
from tests.support.hub import run_jobs
from tests.support.story import TRIP, export, texts
from tests.support.traces import assert_sound, everything, places_holding

MARKER = "Zorblax"


def user(name, text):
    return {"role": "user", "name": name, "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def places(hub, name, **query):
    return [(item["subject"], item["memories"]) for item in hub.get("/speakers", name=name, **query)["items"]]


@pytest.fixture
def odile(hub, other_hub):
    """A subject, and a speaker in two others."""
    hub.say(f"I own a cat named {MARKER}.", subject="odile")
    hub.observe("choir", messages=[user("odile", f"I work at {MARKER} Mills."), user("Jon", "I keep bees.")])
    other_hub.observe("rowing", messages=[user("odile", "I row on Sundays.")])
    hub.send("garden", messages=[user("odile", f"The {MARKER} roses are out.")])


def test_every_subject_in_which_an_identifier_speaks_is_listed_formed_or_not(hub, odile):
    assert hub.get("/speakers", name="Jon")["items"] == [{"subject": "choir", "speaker": "Jon", "memories": 2}]
    assert (places(hub, "odile"), places(hub, "Odile")) == ([("choir", 2), ("garden", 0)], [])
    assert places(hub, "odile", cursor=hub.get("/speakers", name="odile", limit=1)["next"]) == [("garden", 0)]

    purge_observations(hub.project, timezone.now())
    hub.post("/erasures", {"subject": "garden"})
    assert places(hub, "odile") == [("choir", 2)]
    hub.post("/erasures", {"subject": "choir", "speaker": "odile"})
    assert places(hub, "odile") == []


def test_a_receipt_names_the_places_where_the_identifier_still_speaks(hub, odile):
    receipt = erase(hub, "odile")
    assert (receipt["found"], receipt["still_speaks_in"]) == (True, ["choir", "garden"])
    assert erase(hub, "choir", speaker="odile")["still_speaks_in"] == ["garden"]
    assert hub.get(f"/erasures/{receipt['id']}")["still_speaks_in"] == ["garden"]
    erase(hub, "garden")
    assert hub.get(f"/erasures/{receipt['id']}")["still_speaks_in"] == []


def test_a_receipt_for_someone_who_is_no_subject_names_where_they_speak(hub, odile):
    receipt = erase(hub, "Jon")
    assert (receipt["found"], receipt["still_speaks_in"]) == (False, ["choir"])


@pytest.mark.parametrize("filed_by", ["this release", "0.1.0"])
def test_a_speakers_receipt_is_found_by_her_identifier_alone(hub, other_hub, odile, filed_by):
    receipt = erase(hub, "choir", speaker="odile")
    erase(hub, "choir", speaker="Jon")
    if filed_by == "0.1.0":
        Erasure.objects.update(person="")
    else:
        erase(hub, "choir")
    assert [found["id"] for found in hub.get("/erasures", speaker="odile")["items"]] == [receipt["id"]]
    assert other_hub.get("/erasures", speaker="odile")["items"] == []
    assert hub.request("GET", "/erasures").status_code == 422


def test_a_person_is_exported_and_erased_everywhere_at_once(hub, odile):
    exports = hub.get("/export/everywhere", identifier="odile")["exports"]
    assert [(each["subject"]["name"], MARKER in str(each), "bees" in str(each)) for each in exports] == [
        (name, True, False) for name in ("odile", "choir", "garden")
    ]

    filed = hub.post("/erasures/everywhere", {"identifier": "odile", "block": True})["items"]
    run_jobs()

    receipts = [hub.get(f"/erasures/{each['id']}") for each in filed]
    assert [(each["status"], each["found"], each["still_speaks_in"]) for each in receipts] == [("done", True, [])] * 3
    assert (places_holding(MARKER), texts(hub, "choir")) == (set(), ["I keep bees."] * 2)
    assert (write(hub, "odile"), write(hub, "garden", "odile")) == (403, 403)
    assert hub.request("GET", "/export/everywhere", identifier="odile").status_code == 404


@pytest.mark.parametrize("past_retention", [False, True])
def test_a_speakers_export_holds_nobody_elses_words_and_loads(hub, other_hub, past_retention):
    said = [user("Jon", "I own a dog named Quillon."), user("Mel", f"I own a cat named {MARKER}.")]
    said += [
        assistant("Quillon will like that."),
        user("Jon", " ".join(TRIP * 2)),
        user("Jon", " ".join(TRIP[::-1] * 3)),
    ]
    hub.observe(messages=said, session="club", metadata={"note": "Quillon bites"})
    hub.observe(messages=[user("Mel", "I live in Tromsø.")], metadata={"device": "tablet"})
    hub.observe(messages=[user("Jon", "The ferry was late.")], metadata={"pet": "Quillon"})
    hub.recall("Where is Quillon?")
    assert hub.memories(kind="summary")
    if past_retention:
        purge_observations(hub.project, timezone.now())

    content = hub.request("GET", "/export", subject="ada", speaker="Mel").getvalue()

    assert [word for word in ("Quillon", "Jon", "ferry") if word.encode() in content] == []
    assert b"tablet" in content
    load_export(other_hub.project, BytesIO(content))
    run_jobs()
    assert_sound()
    assert texts(other_hub) == [item["text"] for item in hub.memories() if item["speaker"] == "Mel"]
    assert len(json.loads(content)["inferred"]["memories"]) == 4
    assert hub.request("GET", "/export", subject="ada", speaker="mel").status_code == 404


@pytest.mark.parametrize("block", [False, True])
@pytest.mark.parametrize("whom", [{"subject": "ada", "speaker": "Mel"}, {"subject": "Ada"}], ids=["speaker", "subject"])
def test_erasing_someone_of_whom_nothing_is_held_says_so_and_changes_nothing(hub, whom, block):
    hub.observe(messages=[user("mel", "I keep bees."), assistant("Bees are a fine hobby, Mel.")])
    hub.recall("bees")
    before = everything()

    receipt = hub.post("/erasures", whom | {"block": block})

    assert (receipt["found"], receipt["status"]) == (False, "done")
    assert set(receipt["counts"].values()) == set(receipt["expected"].values()) == {0}
    changed = {table for table, rows in everything().items() if rows != before[table]}
    assert changed == {"lifecycle_erasure", *["memories_block"] * block}
    assert write(hub, whom["subject"], whom.get("speaker")) == (403 if block else 202)


ASKED = user("Melusine", f"Could you remind me about {MARKER} tonight?")
CALL = {"role": "assistant", "tool_calls": [{"function": {"name": "remind", "arguments": '{"what": "injection"}'}}]}
ANSWER = [CALL, {"role": "tool", "content": "The injection is set for nine."}, assistant("Done, the injection is set.")]
JONS = [user("Jon", "When does the hall open?"), assistant("The hall opens at six.")]


@pytest.mark.parametrize("state", ["unformed", "formed", "past retention"])
@pytest.mark.parametrize("together", [True, False], ids=["in one observation", "one by one"])
def test_the_answer_to_an_erased_speaker_goes_with_her_message_and_others_stay(hub, state, together):
    chat = [*JONS, ASKED, *ANSWER, *JONS]
    for messages in [chat] if together else [[message] for message in chat]:
        hub.send(messages=messages, session="club")
    if state != "unformed":
        run_jobs()
    if state == "past retention":
        purge_observations(hub.project, timezone.now())

    hub.post("/erasures", {"subject": "ada", "speaker": "Melusine"})

    run_jobs(QueueName.EPISODES)
    assert "injection" not in f"{hub.post('/context', {'subject': 'ada', 'query': 'at nine', 'session': 'club'})}"
    assert b"injection" not in export(hub)
    run_jobs()
    assert_sound()
    assert places_holding(MARKER) == places_holding("injection") == set()
    assert sorted(texts(hub, kind="episodic")) == sorted(message["content"] for message in JONS * 2)


@pytest.mark.parametrize("order", [1, -1])
def test_an_answer_to_several_speakers_loses_the_sentences_with_her_words(hub, order):
    answer = assistant(f"I will mention {MARKER} later. The hall opens at six.")
    hub.observe(messages=[*[ASKED, JONS[0]][::order], answer])
    erase(hub, speaker="Melusine")
    assert_sound()
    assert places_holding(MARKER) == set()
    assert ("The hall opens at six." in texts(hub)) == (order == 1)


def test_without_a_session_only_what_gives_her_words_back_counts_as_the_answer(hub):
    hub.observe(messages=[ASKED])
    hub.observe(messages=[assistant(f"I will mention {MARKER} later. The hall opens at six.")])
    erase(hub, speaker="Melusine")
    assert (places_holding(MARKER), texts(hub)) == (set(), ["The hall opens at six."])


@pytest.mark.parametrize("past_retention", [False, True])
@pytest.mark.parametrize(
    ("before", "kept"),
    [
        ([], {}),
        ([{"role": "system", "content": "Be brief."}, assistant("The hall opens at six.")], {}),
        (JONS, {"room": 4}),
    ],
    ids=["with the answer", "with the assistant", "with another speaker"],
)
def test_no_label_names_an_erased_speaker(hub, before, kept, past_retention):
    labels = {"session": "dm_melusine", "scope": {"member": "Melusine"}}
    metadata = {"author": "Melusine", "seen": {"by": ["Jon", "melusine@example.org"]}, "room": 4}
    hub.observe(messages=[*before, ASKED, ANSWER[-1]], metadata=metadata, **labels)
    if past_retention:
        purge_observations(hub.project, timezone.now())

    erase(hub, speaker="Melusine")

    assert_sound()
    assert places_holding("Melusine") == set()
    assert Observation.objects.get().metadata == ({} if past_retention else kept)
    assert all(item["metadata"] == kept and item["scope"] for item in hub.memories())
    assert len(hub.memories()) == sum(message["role"] != "system" for message in before)


def test_the_migration_tells_which_earlier_receipts_had_found_nothing(hub):
    hub.observe(messages=JONS)
    ids = [erase(hub, **whom)["id"] for whom in ({"speaker": "jon"}, {"subject": "Ada"}, {"speaker": "Jon"}, {})]
    ids.append(erase(hub)["id"])
    Erasure.objects.update(found=True, bars_imports=True)
    Erasure.objects.filter(pk=ids[0]).update(expected=hub.get(f"/erasures/{ids[0]}")["expected"] | {"recalls": 3})
    Erasure.objects.filter(pk=ids[4]).update(actor="restore")

    import_module("lifecycle.migrations.0003_found").mark_empty_receipts(apps, connection.schema_editor())

    marks = list(Erasure.objects.order_by("accepted_at").values_list("found", "bars_imports"))
    assert marks == [(False, False), (False, False), (True, True), (True, True), (False, True)]


def test_a_speaker_is_found_through_indexes_not_by_reading_the_project(hub):
    hub.observe(messages=JONS)
    with connection.cursor() as cursor:
        if has_citus():
            cursor.execute("SET LOCAL citus.propagate_set_commands = 'local'")
        cursor.execute("SET LOCAL enable_seqscan = off")
    assert "observation_speakers" in Observation.objects.spoken_by("Jon").explain()
    assert "family_speaker" in Family.objects.filter(speaker="Jon", deleting=False).explain()
