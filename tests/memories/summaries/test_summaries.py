import pytest

from memories.models import Job, Revision
from memories.summaries import summarize
from memories.summaries.working_memory import session_summary
from memories.summaries.writing import Sentence, write_summary
from memories.text.spans import Span
from memories.text.tokens import count_tokens
from memories.vocabulary import Role
from tests.support.hub import run_jobs

PLACES = ["harbour", "museum", "market", "castle", "library", "station", "garden", "bridge", "theatre", "abbey"]


def turns(places):
    for place in places:
        yield {"role": "user", "content": f"How far is the {place} from the hotel on foot?"}
        yield {
            "role": "assistant",
            "content": f"The {place} is a short walk from the hotel, past the old town wall. It opens early on most "
            "days of the week, and the queue tends to be shortest just before noon.",
        }


def chat(hub, *opening, places=PLACES):
    said = [{"role": "user", "content": line} for line in opening]
    return hub.observe(session="trip", messages=[*said, *turns(places)])


def summary(hub):
    return session_summary(hub.subject(), "trip")


def test_a_short_session_has_no_summary(hub):
    chat(hub, "I keep bees.", places=PLACES[:2])
    assert hub.memories(kind="summary") == []


def test_a_long_session_has_a_tenth_of_its_tokens_as_a_summary_with_its_facts_and_evidence(hub):
    chat(hub, "I keep bees.")
    said = ["I keep bees.", *(turn["content"] for turn in turns(PLACES))]
    assert "User: I keep bees." in summary(hub)
    assert 0.05 < count_tokens(summary(hub)) / sum(map(count_tokens, said)) <= 0.11
    (memory,) = hub.memories(kind="summary")
    assert memory["evidence"]
    assert all(any(row["quote"] in text for text in said) for row in memory["evidence"])


def test_the_summary_rolls_only_after_real_growth_and_keeps_one_revision(hub):
    chat(hub)
    (first,) = hub.memories(kind="summary")
    hub.say("I own a canoe.", session="trip")
    assert hub.memories(kind="summary") == [first]

    chat(hub, places=["chapel", "tower", "quay"])
    (second,) = hub.memories(kind="summary")
    assert (second["id"], second["revision"]) == (first["id"], 2)
    assert "canoe" in second["text"]
    assert Revision.objects.filter(family=first["id"]).count() == 1


def test_a_forgotten_fact_leaves_the_summary_at_once_and_returns_when_restored(hub):
    chat(hub, "I keep bees.")
    (fact,) = hub.facts()
    hub.post(f"/memories/{fact['id']}/forget")
    assert summary(hub) == ""
    run_jobs()
    assert summary(hub)
    assert "bees" not in summary(hub)

    hub.post(f"/memories/{fact['id']}/restore")
    run_jobs()
    assert "bees" in summary(hub)


def test_a_fact_forgotten_while_the_summary_is_written_stays_out(hub, monkeypatch):
    def interrupted(*given):
        written = write_summary(*given)
        monkeypatch.undo()
        hub.post(f"/memories/{hub.facts()[0]['id']}/forget")
        return written

    monkeypatch.setattr(summarize, "write_summary", interrupted)
    chat(hub, "I keep bees.")
    assert summary(hub)
    assert "bees" not in summary(hub)


def test_a_deleted_fact_leaves_the_summary(hub):
    chat(hub, "I keep bees.")
    hub.call("DELETE", f"/memories/{hub.facts()[0]['id']}")
    run_jobs()
    assert summary(hub)
    assert "bees" not in summary(hub)


def test_what_is_no_longer_true_leaves_the_summary(hub):
    chat(hub, "I work at Fenwick Dairy.")
    assert "Fenwick" in summary(hub)
    hub.say("I now work at Osprey Print.", session="later")
    assert summary(hub)
    assert "Fenwick" not in summary(hub)


def test_a_summary_is_withdrawn_when_too_little_is_left(hub):
    chat(hub)
    for episode in hub.memories(kind="episodic")[:12]:
        hub.post(f"/memories/{episode['id']}/forget")
    run_jobs()
    assert not hub.subject().families.filter(kind="summary").exists()


def test_an_llm_writes_it_from_the_original_messages_and_never_from_the_last_summary(hub, llm):
    llm.always("Facts", {"facts": []})
    llm.always("Summary", {"summary": "They plan walks in town."})
    chat(hub)
    chat(hub, places=["chapel", "tower", "quay"])
    assert summary(hub) == "They plan walks in town."
    conversation = " ".join(llm.asked("Summary")[1].data["conversation"])
    assert "harbour" in conversation
    assert "chapel" in conversation
    assert "They plan" not in conversation


@pytest.mark.parametrize("bad", [" ", "他们在计划散步。"])
def test_an_empty_or_translated_summary_is_an_error_that_leaves_the_observation_done(hub, llm, bad):
    llm.always("Facts", {"facts": []})
    llm.always("Summary", {"summary": bad})
    observation = hub.send(session="trip", messages=list(turns(PLACES)))
    run_jobs(allow_errors=True)
    assert "LLM's summary" in Job.objects.get(name="summarize").error
    assert hub.get(f"/observations/{observation}")["status"] == "done"
    assert summary(hub) == ""


def test_an_llms_overlong_summary_is_cut_at_a_sentence(hub, llm):
    llm.always("Facts", {"facts": []})
    llm.always("Summary", {"summary": "They plan walks in town. " * 200})
    chat(hub)
    assert summary(hub).endswith("town.")
    assert count_tokens(summary(hub)) < 120


def test_a_chinese_session_has_a_chinese_summary_without_filler():
    said = ["嗯，多谢", "我对核桃过敏。", *(f"第{day}天的行程是参观博物馆和老街。" for day in range(12))]
    sentences = [Sentence(n, Span(0, len(text)), text, Role.USER, states_fact=n == 1) for n, text in enumerate(said)]
    text, cited = write_summary(sentences, None)
    assert text.startswith("用户：我对核桃过敏。")
    assert sentences[0] not in cited
