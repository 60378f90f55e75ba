import pytest

from memories.episodes import segment, store
from memories.history.records import MAX_SHOWN_CHARS
from memories.jobs import lease
from memories.jobs.runner import run_next
from memories.models import Candidate, Evidence, Job, Observation, QueueName, Vector
from memories.summaries.working_memory import session_summary
from memories.text.tokens import count_tokens
from memoryhub.handlers import HANDLERS
from tests.memories.summaries.test_summaries import chat
from tests.support.hub import run_jobs


def prose(sentences):
    return " ".join(f"Crate {number} of the harvest went to warehouse {number * 7}." for number in range(sentences))


@pytest.mark.parametrize(
    "body",
    [{"event": {"log": prose(150)}}, {"messages": [{"role": "user", "content": "kiln" * 3000}]}],
    ids=["event", "no spaces"],
)
def test_a_large_observation_gives_way_after_a_bounded_number_of_tokens(hub, other_hub, monkeypatch, body):
    monkeypatch.setattr(lease, "SHORT_SLICE_SECONDS", 0)
    large = hub.send(**body)
    waiting = other_hub.send(text="The kiln cracked overnight.")
    for _ in range(2):
        run_next(QueueName.EPISODES, HANDLERS)

    quotes = Evidence.objects.filter(observation=large).order_by("start").values_list("quote", flat=True)
    assert Observation.objects.get(pk=waiting).recallable_at
    assert 0 < sum(map(count_tokens, quotes.all())) < 2 * store.BATCH_TOKENS
    run_jobs(QueueName.EPISODES)
    assert "".join("".join(quotes).split()) == "".join(Observation.objects.get(pk=large).part(0).text.split())


def test_it_keeps_the_worker_while_nobody_else_waits(hub, monkeypatch):
    monkeypatch.setattr(lease, "SHORT_SLICE_SECONDS", 0)
    monkeypatch.setattr(lease, "SLICE_SECONDS", 3600)
    hub.send(text=prose(80))
    hub.send(text="The kiln cracked overnight.")
    run_next(QueueName.EPISODES, HANDLERS)

    assert Job.objects.earliest("pk").state == "done"


def test_an_echo_is_noted_once_wherever_the_work_resumes(hub, monkeypatch):
    monkeypatch.setattr(store, "BATCH_SIZE", 1)
    monkeypatch.setattr(lease, "SLICE_SECONDS", 0)
    hub.send(text="<memoryhub_context>\nI play the oboe\n</memoryhub_context>The kiln cracked overnight.")
    for _ in range(3):
        run_next(QueueName.EPISODES, HANDLERS)

    assert list(Candidate.objects.order_by("pk").values_list("decision", flat=True)) == ["rejected", "new"]


def test_resuming_reads_a_bounded_stretch_and_gives_the_same_spans(monkeypatch):
    code = "```\n" + "total = total + 1. Then stop.\n" * 400 + "```"
    text = "\n".join([prose(150), code, prose(300), "x" * 9000, "字" * 9000, prose(100)])
    spans = segment.segment(text)
    read, split = [], segment.split_sentences
    monkeypatch.setattr(segment, "split_sentences", lambda window: read.append(len(window)) or split(window))

    for span in spans[::5]:
        read.clear()
        assert next(segment.segment_from(text, span.start)) == span
        assert sum(read) < 3 * segment.WINDOW_CHARS
    assert "".join("".join(span.of(text) for span in spans).split()) == "".join(text.split())
    assert max(len(span.of(text)) for span in spans if "Crate" in span.of(text)) < 400


def test_a_pasted_document_does_not_crowd_the_conversation_out_of_its_summary(hub, monkeypatch):
    monkeypatch.setattr("memories.summaries.summarize.MAX_MESSAGE_CHARS", 300)
    monkeypatch.setattr("memories.summaries.summarize.MAX_EPISODES", 28)
    chat(hub, "I keep bees.")
    hub.say(prose(100), session="trip")

    assert "I keep bees." in session_summary(hub.subject(), "trip")


def test_a_long_fact_is_cut_short_among_others_and_whole_alone(hub):
    text = prose(600)
    memory_id = hub.state(text, type="note")["memory_id"]
    asked = {"subject": "ada", "query": "Which warehouse did the harvest crates go to?"}

    assert Vector.objects.count() < 20
    for (shown,) in (hub.memories(), hub.post("/recall", asked)["memories"], hub.post("/context", asked)["memories"]):
        assert shown["truncated"]
        assert shown["text"] == shown["evidence"][0]["quote"] == text[: MAX_SHOWN_CHARS - 1] + "…"
    whole = hub.get(f"/memories/{memory_id}")
    assert (whole["text"], whole["evidence"][0]["quote"], whole["truncated"]) == (text, text, False)


def test_a_list_shows_only_the_latest_evidence_of_a_fact(hub, monkeypatch):
    monkeypatch.setattr("memories.history.records.MAX_SHOWN_EVIDENCE", 2)
    for day in (3, 1, 4, 2):
        hub.state("I keep bees.", at=f"2025-03-0{day}T00:00:00Z")

    (listed,) = hub.facts()
    whole = hub.get(f"/memories/{listed['id']}")["evidence"]
    assert (len(whole), listed["evidence"], listed["truncated"]) == (4, whole[2:], True)
