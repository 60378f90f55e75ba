import pytest

from memories.extraction import batches
from memories.extraction.findings import Reason
from memories.extraction.local.extractor import LocalExtractor
from memories.inference.embedder import get_embedder
from memories.jobs import lease
from memories.jobs.runner import run_next
from memories.models import Candidate, Job, QueueName
from memories.text.removal.context_tag import CONTEXT_TAG
from memoryhub.handlers import HANDLERS
from tests.support.hub import run_jobs, skip_back_off


def message(role, content, **fields):
    return {"role": role, "content": content, **fields}


def texts(memories):
    return sorted(memory["text"] for memory in memories)


def rejections(observation):
    return [(c["text"], c["reason"]) for c in observation["candidates"] if c["decision"] == "rejected"]


def test_only_the_statement_becomes_a_fact_and_each_thing_skipped_has_one_reason(hub):
    said = [message("system", "I am a helpful bot."), message("user", "ok thanks"), message("user", "I keep bees")]
    observation = hub.observe(messages=said)
    assert observation["status"] == "done"
    assert texts(hub.facts()) == ["I keep bees"]
    (system, why_system), (filler, why_filler) = rejections(observation)
    assert (system, filler) == ("I am a helpful bot.", "ok thanks")
    assert "system prompt" in why_system
    assert "Filler" in why_filler


def test_our_context_block_and_the_assistant_repeating_it_add_nothing_to_a_fact(hub):
    hub.say("I play the oboe", session="first")
    (before,) = hub.facts()
    block = f"<{CONTEXT_TAG}>\n- I play the oboe.\n</{CONTEXT_TAG}>"
    for turn in range(20):
        echo = message("system", f"{block}\nBe brief.") if turn % 2 else message("user", f"{block}\nWhat next?")
        hub.send(session=f"later-{turn}", messages=[echo, message("assistant", "I play the oboe. You play the oboe.")])
    run_jobs()
    assert hub.facts() == [before]


def test_neither_a_relative_nor_the_assistant_gives_the_user_a_trait(hub):
    said = [message("user", "My cousin Ines is a pilot"), message("assistant", "I like astronomy")]
    observation = hub.observe(messages=said)
    assert [(fact["text"], fact["type"]) for fact in hub.facts()] == [("My cousin Ines is a pilot", "relationship")]
    assert rejections(observation) == [("I like astronomy", Reason.ASSISTANT)]


def test_a_fact_has_its_speaker_time_and_exact_quote(hub):
    content = "Good idea! By the way, I sold my bike yesterday. What now?"
    hub.observe(observed_at="2022-03-01T00:30:00+08:00", messages=[message("user", content, name="Bo", id="m1")])
    (fact,) = hub.facts()
    assert fact["speaker"] == "Bo"
    assert hub.family(fact["id"]).valid_from.isoformat() == "2022-02-27T16:00:00+00:00"
    assert [(row["message_id"], row["quote"]) for row in fact["evidence"]] == [("m1", "I sold my bike yesterday.")]


def test_stated_facts_are_neither_split_nor_gated_nor_sent_to_the_llm(hub, llm):
    stated = [{"text": "Do I like tea? If so, green. I keep bees.", "type": "note"}, {"text": "Allergic to kiwi"}]
    hub.observe(facts=stated)
    assert {fact["text"]: fact["type"] for fact in hub.facts()} == {
        stated[0]["text"]: "note",
        "Allergic to kiwi": "safety",
    }
    assert llm.asked("Facts") == []


def test_a_review_gives_a_scoped_rule_and_no_trait(hub):
    hub.observe(text="I live in Ghent. Never log request bodies.", scope={"repository": "shop"})
    assert [(f["text"], f["type"], f["scope"]) for f in hub.facts()] == [
        ("Never log request bodies.", "rule", {"repository": "shop"})
    ]


THREE = ["I live in Ghent.", "I own a canoe.", "My sister lives in Lyon."]


@pytest.mark.parametrize(
    "body", [{"facts": [{"text": text} for text in THREE]}, {"messages": [message("user", " ".join(THREE))]}]
)
def test_an_embedder_that_fails_on_the_second_fact_leaves_exactly_three_after_the_retry(hub, monkeypatch, body):
    observation = hub.send(**body)
    run_jobs(QueueName.EPISODES)
    embedder = type(get_embedder())
    embed, failures = embedder.embed, [RuntimeError("out of memory")]

    def flaky(self, texts):
        if failures and any("canoe" in text for text in texts):
            raise failures.pop()
        return embed(self, texts)

    monkeypatch.setattr(embedder, "embed", flaky)
    run_jobs(allow_errors=True)
    assert hub.get(f"/observations/{observation}")["status"] == "pending"
    assert texts(hub.facts()) == THREE[:1]

    monkeypatch.setattr(LocalExtractor, "extract", lambda *given: pytest.fail("extraction was repeated"))
    skip_back_off()
    run_jobs()
    assert hub.get(f"/observations/{observation}")["status"] == "done"
    assert [(fact["text"], len(fact["evidence"])) for fact in sorted(hub.facts(), key=lambda f: f["text"])] == [
        (text, 1) for text in THREE
    ]
    assert Candidate.objects.filter(kind="semantic").exclude(decision="rejected").count() == 3


def test_a_long_message_yields_the_worker_and_loses_nothing(hub, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARS", 100)
    content = " ".join(f"{'The rain fell all day long. ' * 4}{text}" for text in THREE)
    hub.send(messages=[message("user", content)])
    run_jobs(QueueName.EPISODES)
    monkeypatch.setattr(lease, "SLICE_SECONDS", 0)
    run_next(QueueName.KNOWLEDGE, HANDLERS)
    assert Job.objects.filter(name="facts").values_list("state", "attempts").get() == ("waiting", 0)
    run_jobs()
    assert sorted(fact["evidence"][0]["quote"] for fact in hub.facts()) == THREE


def test_text_handed_over_stays_material_past_the_first_batch(hub, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARS", 100)
    hub.say(
        f"Translate this letter from my aunt into French: Dear Kit, {'The rain fell all day long. ' * 8}I own a canoe.",
        "I keep bees.",
    )
    assert texts(hub.facts()) == ["I keep bees."]


def test_a_statement_repeated_in_one_message_is_a_duplicate(hub):
    observation = hub.say("I live in Ghent. Where can I swim? Again, I live in Ghent.")
    assert [c["decision"] for c in observation["candidates"] if c["kind"] == "semantic"] == ["new", "duplicate"]


def test_a_reason_is_recorded_once_a_message(hub, llm):
    misquoted = {"message": 0, "text": "I own a yacht.", "type": "profile"}
    llm.say({"facts": [misquoted | {"quote": "my yacht"}, misquoted | {"quote": "a yacht"}]})
    assert rejections(hub.say("How do boats float?")) == [("How do boats float?", Reason.MISQUOTED)]


@pytest.mark.parametrize(
    ("text", "type"),
    [("User is allergic to peanuts", "safety"), ("Takes warfarin", "safety"), ("I love jazz.", "preference")],
)
def test_a_stated_fact_gets_a_type_whatever_its_voice(hub, text, type):
    hub.state(text)
    assert [(fact["text"], fact["type"]) for fact in hub.facts()] == [(text, type)]


def test_a_keyed_value_that_had_ended_before_it_was_said_leaves_the_current_one(hub):
    hub.state("I live in Porto.", key="city")
    hub.state("I lived in Lyon.", key="city", valid_until="2020-01-01")

    assert [(fact["text"], fact["status"]) for fact in hub.facts()] == [("I live in Porto.", "active")]
