import uuid

import pytest

from tests.support.episodes import chat, explained


def test_the_shares_add_up_and_each_stage_is_timed(hub):
    chat(hub, "I keep bees.", "The bees swarmed in May.")
    reply = explained(hub, "When did the bees swarm?")
    trace = reply["trace"]
    assert [scoring["id"] for scoring in trace["scores"]] == [memory["id"] for memory in reply["memories"]] != []
    for scoring in trace["scores"]:
        assert sum(scoring["shares"].values()) == pytest.approx(scoring["total"], abs=0.01)
    assert {"understand", "embed", "narrow", "candidates", "rank", "diversify", "load"} <= trace["milliseconds"].keys()
    assert (trace["reading"]["terms"], trace["reading"]["intents"]) == (["bee", "swarm"], ["when"])
    assert "trace" not in hub.post("/recall", {"subject": "ada", "query": "bees"})


def test_the_trace_says_where_a_memory_fell_out(hub, other_hub):
    chat(hub, "The hive is full.", scope={"agent": "a"}, session="earlier")
    chat(hub, "The hive is full.", "The second hive is empty.", "Tax is due in April.", scope={"agent": "a"})
    chat(other_hub, "The hive is mine.")
    repeat, full, empty, tax = (memory["id"] for memory in hub.memories())

    def stage(memory, query="Is the hive full?", **options):
        return explained(hub, query, why_not=memory, **options)["trace"]["why_not"]["stage"]

    assert stage(full) is None
    assert stage(full, "thank you") == "understand"
    assert stage(full, scope={"agent": "b"}) == "narrow"
    assert stage(repeat) == "diversify"
    assert stage(tax) == "floor"
    assert stage(empty, limit=1) == "limit"
    chat(hub, *(f"Hive {number} is full." for number in range(45)))
    assert stage(tax, limit=1) == "candidates"

    strangers = (other_hub.memories()[0]["id"], str(uuid.uuid4()))
    assert len({explained(hub, "hive", why_not=pk)["trace"]["why_not"]["reason"] for pk in strangers}) == 1
