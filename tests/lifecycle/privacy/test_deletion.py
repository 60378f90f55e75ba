from itertools import product
from unittest.mock import Mock
from uuid import uuid4

import pytest
from django.core.management import call_command
from django.utils import timezone
from redis import RedisError

from lifecycle.maintenance.retention import purge_observations
from lifecycle.privacy.deletion import caches
from lifecycle.privacy.deletion.delete import delete_memory
from memories.models import Evidence, Family, Job, Observation, QueueName, Transition
from memories.repeats.cuts import Cut, RedactedSpans, blanked, closed_up, restates
from memories.repeats.find import occurrences
from memories.search import index
from memories.text.spans import Span
from tests.support.hub import run_jobs
from tests.support.maintenance import maintain
from tests.support.story import INCIDENTS, TRIP, export, memory, texts
from tests.support.traces import assert_sound, cached_fields, everything, places_holding

MARKER = "Zorblax"


def delete(hub, item, of="memories"):
    hub.call("DELETE", f"/{of}/{item if isinstance(item, str) else item['id']}")
    assert_sound()


def test_blanking_keeps_every_offset():
    assert blanked("ab cd ef", [Span(-4, 1), Span(3, 5), Span(7, 99)]) == " b    e "


def test_a_quote_finds_each_span_that_overlaps_it_however_they_nest():
    source, spans = uuid4(), [Span(7, 9), Span(1, 6), Span(2, 3), Span(4, 4), Span(5, 8), Span(11, 12)]
    redacted = RedactedSpans(Cut(source, 0, span.start, span.end) for span in spans)
    for start, length in product(range(14), range(5)):
        quote = Evidence(observation_id=source, part=0, start=start, end=start + length)
        expected = [span.shifted(-start) for span in sorted(spans) if span.overlaps(quote.span)]
        assert redacted.within(quote) == expected
        assert redacted.overlap(Cut(source, 0, start, quote.end)) == bool(expected)


def test_a_quote_is_not_compared_with_every_span_of_a_long_message(monkeypatch):
    source, overlaps = uuid4(), Mock(return_value=True)
    redacted = RedactedSpans(Cut(source, 0, start, start + 9) for start in range(0, 100_000, 10))
    monkeypatch.setattr(Span, "overlaps", overlaps)
    redacted.within(Evidence(observation_id=source, part=0, start=50_000, end=50_030))
    assert overlaps.call_count == 3


def test_closing_a_gap_keeps_indentation_and_drops_a_stranded_comma():
    assert closed_up("      ，我不喝咖啡。") == "我不喝咖啡。"
    assert closed_up("  One.      Two.\n    three()  ") == "One. Two.\n    three()"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I own a cat", True),
        ("I own a grey cat named Miso", True),
        ("I live in Ghent", False),
        ("Miso is ill", False),
    ],
)
def test_a_fact_restates_a_deleted_one_that_it_contains_or_is_part_of(text, expected):
    assert restates(text, ["I own a cat named Miso"]) is expected


@pytest.mark.parametrize(
    ("message", "marker", "rest", "query"),
    [
        (f"I own a cat named {MARKER}. Is the vet open on Monday?", MARKER, "Is the vet open on Monday?", "vet"),
        ("我对榛子过敏。昨天那家店关门了。", "榛子", "昨天那家店关门了。", "那家店关门"),
    ],
)
def test_an_episode_loses_a_deleted_fact_and_keeps_its_other_sentences(hub, message, marker, rest, query):
    observation = hub.say(message)["id"]
    assert hub.recall(marker)
    delete(hub, memory(hub, marker))

    assert places_holding(marker) == set()
    assert texts(hub) == [rest]
    assert [found["text"] for found in hub.recall(query)] == [rest]
    assert Observation.objects.get(pk=observation).part(0).text == rest.rjust(len(message))
    assert {candidate["text"] for candidate in hub.get(f"/observations/{observation}")["candidates"]} == {rest}


def test_an_episode_that_only_stated_the_fact_goes_and_so_do_the_labels_of_its_observation(hub):
    hub.say(f"I own a cat named {MARKER}.", session=f"{MARKER} 1", metadata={"pet": MARKER}, scope={"pet": MARKER})
    delete(hub, memory(hub, MARKER))
    assert texts(hub) == []
    assert places_holding(MARKER) == set()


def test_a_fact_from_the_same_sentence_stays(hub, llm):
    sentence = f"My cat {MARKER} and I live in Ghent"
    facts = [{"text": f"I own a cat named {MARKER}"}, {"text": "I live in Ghent"}]
    llm.always(
        "Facts",
        lambda asked: {"facts": [fact | {"message": 0, "type": "profile", "quote": sentence} for fact in facts]},
    )
    hub.say(sentence)
    delete(hub, memory(hub, MARKER))
    assert texts(hub) == ["I live in Ghent"]
    assert places_holding(MARKER) == set()


def test_deleting_an_episode_takes_only_the_facts_that_rested_on_it_alone(hub):
    hub.say(f"I keep bees. I own a cat named {MARKER}.", session="one")
    hub.say("I keep bees.", session="two")
    before = memory(hub, "bees")
    for episode in hub.memories(kind="episodic"):
        if episode["session"] == "one":
            delete(hub, episode)

    after = memory(hub, "bees")
    assert texts(hub, kind="semantic") == ["I keep bees."]
    assert (len(before["evidence"]), len(after["evidence"]), after["session"]) == (2, 1, "two")
    assert (before["confidence"], after["confidence"]) == (0.84, 0.6)
    assert places_holding(MARKER) == set()


def test_a_fact_loses_the_detail_that_only_a_deleted_observation_gave(hub):
    detailed = hub.say(f"I own a cat named {MARKER}.", session="one", at="2024-01-01T00:00:00Z")
    hub.say("I own a cat.", session="two", at="2024-02-01T00:00:00Z")
    assert texts(hub, kind="semantic") == [f"I own a cat named {MARKER}."]
    delete(hub, detailed, of="observations")
    assert texts(hub, kind="semantic") == ["I own a cat."]
    assert places_holding(MARKER) == set()


def test_the_earlier_value_holds_again_when_the_observation_that_replaced_it_goes(hub):
    hub.say("I work at Fenwick Dairy.", at="2024-01-01T00:00:00Z")
    later = hub.say(f"I now work at {MARKER} Labs.", at="2024-06-01T00:00:00Z")
    assert memory(hub, "Fenwick", kind="episodic")["outdated"]
    delete(hub, later, of="observations")

    assert (memory(hub, "Fenwick")["valid_until"], memory(hub, "Fenwick", kind="episodic")["outdated"]) == (None, False)
    assert hub.recall("Where do I work?")[0]["text"] == "I work at Fenwick Dairy."
    assert hub.request("GET", f"/observations/{later['id']}").status_code == 404
    assert places_holding(MARKER) == set()


def test_a_retracted_revision_stays_retracted_when_a_correction_between_goes(hub):
    fact = hub.state("My mailbox is number 52")["memory_id"]
    second = hub.call("PATCH", f"/memories/{fact}", {"text": f"My mailbox is at {MARKER}"})
    hub.call("PATCH", f"/memories/{fact}", {"text": "My mailbox is number 54"})
    delete(hub, second["evidence"][0]["observation_id"], of="observations")
    history = hub.get(f"/memories/{fact}/revisions")["items"]
    assert [(r["text"][-2:], r["retracted"], r["current"]) for r in history] == [
        ("52", True, False),
        ("54", False, True),
    ]


def test_what_was_merged_into_a_memory_goes_with_it(hub):
    first = hub.state(f"I row with the {MARKER} club")["memory_id"]
    second = hub.state("I am out on the river each weekend")["memory_id"]
    hub.post(f"/memories/{first}/merge", {"into": second, "reason": f"both {MARKER}"})
    delete(hub, second)
    assert texts(hub) == []
    assert places_holding(MARKER) == set()
    assert Transition.objects.filter(action="deleted", actor__startswith="key:").count() == 2


def test_deleting_a_merged_memory_leaves_the_other_without_its_quote(hub):
    first = hub.state(f"I row with the {MARKER} club")["memory_id"]
    second = hub.state("I am out on the river each weekend")["memory_id"]
    hub.post(f"/memories/{first}/merge", {"into": second, "reason": f"both {MARKER}"})
    delete(hub, first)
    assert [row["quote"] for row in memory(hub, "river")["evidence"]] == ["I am out on the river each weekend"]
    assert places_holding(MARKER) == set()


def test_deleting_one_side_of_a_review_ends_the_dispute(hub):
    hub.call("PATCH", f"/memories/{hub.state('My mailbox is number 52')['memory_id']}", {"pinned": True})
    rival = hub.state("My mailbox is number 61")["memory_id"]
    assert memory(hub, "52")["status"] == "disputed"
    delete(hub, rival)
    assert (memory(hub, "52")["status"], hub.get("/status")["open_reviews"]) == ("active", 0)


def test_an_operators_edit_of_the_episode_loses_the_words_too(hub):
    hub.say(f"I own a cat named {MARKER}. Is the vet open on Monday?")
    edit = {"text": f"I own a cat named {MARKER}. Is the vet open on Friday?"}
    hub.call("PATCH", f"/memories/{memory(hub, 'vet', kind='episodic')['id']}", edit)
    delete(hub, memory(hub, MARKER))
    assert texts(hub) == ["Is the vet open on Friday?"]
    assert places_holding(MARKER) == set()


def test_quotes_go_when_the_raw_observation_is_past_retention(hub):
    hub.say(f"I own a cat named {MARKER}. Is the vet open on Monday?")
    assert purge_observations(hub.project, timezone.now()) == 1
    delete(hub, memory(hub, MARKER))
    assert texts(hub) == ["Is the vet open on Monday?"]
    assert places_holding(MARKER) == set()


def test_a_deleted_fact_does_not_come_back_through_a_waiting_job_a_reform_or_a_retried_write(hub):
    body = {"subject": "ada", "messages": [{"role": "user", "content": f"I own a cat named {MARKER}."}]}
    hub.call("POST", "/observations", body, headers={"Idempotency-Key": "first"})
    run_jobs()
    hub.send(messages=[{"role": "user", "content": f"It rained all day. I own a cat named {MARKER}!"}])
    hub.send(facts=[{"text": f"I own a cat named {MARKER}"}])
    delete(hub, memory(hub, MARKER))

    hub.call("POST", "/observations", body, headers={"Idempotency-Key": "first"})
    run_jobs()
    call_command("reform", "--project", hub.project.name)
    run_jobs()
    assert texts(hub) == ["It rained all day."]
    assert places_holding(MARKER) == set()


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("I keep bees.", "By the way, i  keep BEES! And I keep bees too.", ["i  keep BEES!", "I keep bees"]),
        ("I like tea", "I like teal. I like. Tea is next.", []),
        ("Blue", "The door is blue. Blue.", ["Blue."]),
        ("我对核桃过敏", "你说过：我对核桃过敏。好的", ["我对核桃过敏。"]),
        ("吃素", "他不吃素。", []),
    ],
)
def test_a_repeat_is_the_same_words_in_a_row(phrase, text, found):
    assert [span.of(text) for span in occurrences(phrase, text)] == found


@pytest.mark.parametrize("past_retention", [False, True])
def test_a_deleted_fact_goes_wherever_it_is_repeated_word_for_word(hub, past_retention):
    said = f"I keep {MARKER} bees"
    hub.say(f"{said}.")
    hub.observe(messages=[{"role": "assistant", "content": f"The ferry was late. You wrote: {said}."}])
    hub.observe(event={"component": "inbox", "note": f"Forwarded, {said} in town"})
    if past_retention:
        purge_observations(hub.project, timezone.now())
    hub.send(messages=[{"role": "user", "content": f"By the way, {said}."}])
    delete(hub, memory(hub, MARKER))
    run_jobs()
    assert places_holding(MARKER) == set()
    assert "The ferry was late." in texts(hub)


def test_the_same_words_stay_as_another_speakers_or_another_scopes_fact(hub):
    hub.observe(messages=[{"role": "user", "name": "Jon", "content": "I deploy on Tuesdays."}])
    hub.state("I deploy on Tuesdays.", scope={"repository": "shop"})
    before = hub.memories()
    delete(hub, hub.state("I deploy on Tuesdays.")["memory_id"])
    assert hub.memories() == before


def test_a_summary_is_written_again_without_the_deleted_words(hub):
    hub.say(f"I own a cat named {MARKER}.", " ".join(TRIP * 2), " ".join(TRIP[::-1] * 2), session="trip")
    assert MARKER in texts(hub, kind="summary")[0]
    delete(hub, memory(hub, MARKER))
    assert places_holding(MARKER) == set()
    run_jobs()
    assert len(texts(hub, kind="summary")) == 1
    assert places_holding(MARKER) == set()


def report_incidents(hub, *extra):
    notes = [incident.format("orders") for incident in INCIDENTS] + list(extra)
    observations = [hub.observe(event={"repository": "shop", "note": note})["id"] for note in notes]
    maintain()
    return observations


def test_a_derived_memory_is_redone_or_withdrawn_when_a_source_goes(hub):
    observations = report_incidents(
        hub, f"Pagination of the orders list repeated rows because {MARKER} changed the sort"
    )
    delete(hub, observations[3], of="observations")
    assert places_holding(MARKER) == set()
    run_jobs()
    assert [len(fact["evidence"]) for fact in hub.facts()] == [3]

    delete(hub, observations[0], of="observations")
    maintain()
    assert hub.facts() == []
    assert places_holding("unstable") == set()


def test_a_deleted_derived_memory_leaves_its_sources_and_is_not_derived_again(hub):
    report_incidents(hub)
    hub.call("PATCH", f"/memories/{hub.facts()[0]['id']}", {"text": f"Ask {MARKER} about pagination"})
    delete(hub, hub.facts()[0])
    hub.observe(event={"repository": "shop", "note": "Pagination of the orders list repeated rows after a new sort"})
    maintain()
    assert (hub.facts(), len(hub.memories())) == ([], 4)
    assert places_holding(MARKER) == set()


def test_a_warm_cache_gives_a_deleted_memory_to_no_entry_point(hub):
    hub.say(f"I am allergic to {MARKER} nuts.", session="chat")
    fact, ask = memory(hub, MARKER)["id"], {"subject": "ada", "query": "What am I allergic to?", "session": "chat"}

    def entry_points():
        replies = [hub.request("POST", path, ask) for path in ("/recall", "/context")]
        replies += [hub.request("GET", path, subject="ada") for path in ("/memories", "/profile")]
        replies += [hub.request("GET", f"/memories/{fact}{path}") for path in ("", "/revisions")]
        return [MARKER in text.decode() for text in (*(reply.content for reply in replies), export(hub))]

    assert all(entry_points())
    assert cached_fields()
    delete(hub, fact)
    assert not any(entry_points())
    assert places_holding(MARKER) == set()


def test_a_job_clears_redis_where_it_was_down_during_the_deletion(hub, monkeypatch):
    fact = hub.state(f"I own a cat named {MARKER}")["memory_id"]
    hub.recall("cat")
    with monkeypatch.context() as outage:
        outage.setattr(caches, "clear_subject", Mock(side_effect=RedisError))
        delete(hub, fact)
    assert cached_fields() and hub.recall("cat") == []

    Job.objects.update(due_at=timezone.now())
    run_jobs()
    assert cached_fields() == set()


def test_a_worker_that_read_its_sources_before_a_deletion_writes_none_of_the_words(hub, monkeypatch):
    hub.send(messages=[{"role": "user", "content": f"I own a cat named {MARKER}."}])
    run_jobs(QueueName.EPISODES)
    prepare = index.prepare

    def delete_meanwhile(texts):
        monkeypatch.undo()
        delete_memory(Family.objects.get(), actor="test")
        return prepare(texts)

    monkeypatch.setattr(index, "prepare", delete_meanwhile)
    run_jobs()
    assert Transition.objects.filter(action="deleted").exists()
    assert (texts(hub), places_holding(MARKER), hub.get("/status")["pending_jobs"]) == ([], set(), 0)


def test_nothing_is_deleted_where_the_ledger_cannot_be_written(hub, storage):
    fact = hub.state("I keep bees")["memory_id"]
    storage.write_text("a file, where the folder should be")
    before = everything()
    for response in (hub.request("DELETE", f"/memories/{fact}"), hub.request("POST", "/erasures", {"subject": "ada"})):
        assert (response.status_code, "ledger" in response.json()["detail"]) == (503, True)
    assert everything() == before


def test_another_projects_rows_and_deleted_ones_are_not_found(hub, other_hub):
    observation = hub.say("I keep bees.")
    paths = [f"/memories/{memory(hub, 'bees')['id']}", f"/observations/{observation['id']}"]
    assert [other_hub.request("DELETE", path).status_code for path in paths] == [404, 404]
    assert [hub.request("DELETE", path).status_code for path in paths * 2] == [200, 200, 404, 404]


@pytest.mark.parametrize("past_retention", [False, True])
def test_a_bare_correction_keeps_no_word_of_the_deleted_statement_that_it_corrected(hub, past_retention):
    first = hub.say(f"I have four {MARKER} parrots.", session="chat", at="2025-03-01T10:00:00Z")
    hub.say("Sorry, I meant five.", session="chat", at="2025-03-01T10:01:00Z")
    assert [fact["text"] for fact in hub.facts()] == [f"I have five {MARKER} parrots."]
    if past_retention:
        purge_observations(hub.project, timezone.now())

    delete(hub, first, of="observations")

    assert not places_holding(MARKER)
    assert_sound()
