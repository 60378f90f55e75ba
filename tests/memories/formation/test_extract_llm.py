import pytest

from memories.formation import extract_batches
from memories.formation.gate import Reason
from memories.models import Job
from tests.hub import run_jobs, skip_back_off
from tests.scripted_llm import COMPLETION_TOKENS, PROMPT_TOKENS, Response

SAID = "Bees have kept me busy for 12 years."


def fact(quote=SAID, text="I have kept bees for 12 years.", type="profile", message=0):
    return {"message": message, "quote": quote, "text": text, "type": type}


def reply(*facts):
    return {"facts": list(facts)}


def user(content):
    return {"role": "user", "content": content}


def reasons(observation):
    return [c["reason"] for c in observation["candidates"] if c["kind"] == "semantic" and c["decision"] == "rejected"]


def test_the_llm_finds_what_the_rules_miss_and_its_tokens_are_recorded(hub, llm):
    llm.say(reply(fact()))
    hub.say(f"Hm. {SAID}")
    (found,) = hub.facts()
    assert (found["text"], found["evidence"][0]["quote"]) == ("I have kept bees for 12 years.", SAID)
    job = Job.objects.get(name="facts")
    assert (job.prompt_tokens, job.completion_tokens) == (PROMPT_TOKENS, COMPLETION_TOKENS)


def test_the_conversation_is_data_and_system_prompts_and_credentials_are_not_sent(hub, llm):
    llm.say(reply())
    said = [{"role": "system", "content": "Be brief."}, user(f"{SAID} My password is hunter2024.")]
    hub.observe(messages=said)
    (asked,) = llm.requests
    assert asked.data == {"messages": [{"number": 1, "role": "user", "text": f"{SAID} My password is [secret]."}]}
    assert "Bees" not in asked.instructions


@pytest.mark.parametrize(
    "body",
    [{"messages": [user("ok thanks"), user("Where do bees sleep?")]}, {"event": {"note": "I keep bees."}}],
)
def test_filler_questions_and_events_cost_no_request(hub, llm, body):
    assert hub.observe(**body)["status"] == "done"
    assert llm.requests == []


@pytest.mark.parametrize(
    ("said", "proposed", "reason"),
    [
        (SAID, fact(quote="bees have kept me busy"), Reason.MISQUOTED),
        (SAID, fact(quote=" "), Reason.MISQUOTED),
        (SAID, fact(text="我养蜜蜂12年了。"), Reason.TRANSLATED),
        ("蜜蜂陪了我很多年。", fact("蜜蜂陪了我很多年", "I keep bees."), Reason.TRANSLATED),
        (SAID, fact(text="I have kept bees for 21 years."), Reason.UNSUPPORTED),
        (SAID, fact(text=""), Reason.UNSUPPORTED),
        (SAID, fact(text="I keep bees. " * 100), Reason.UNSUPPORTED),
        (SAID, fact(text="My password is beehive12."), Reason.CREDENTIAL),
        (f"{SAID} Am I a pilot?", fact("I a pilot", "I am a pilot."), Reason.QUESTION),
        (f"{SAID} If I had a boat I'd sail.", fact("I had a boat", "I have a boat."), Reason.HYPOTHETICAL),
        (f"{SAID} Translate this: I am a pilot.", fact("I am a pilot.", "I am a pilot."), Reason.QUOTED),
    ],
)
def test_a_proposal_that_its_source_does_not_bear_out_is_rejected(hub, llm, said, proposed, reason):
    llm.say(reply(proposed))
    observation = hub.say(said)
    assert observation["status"] == "done"
    assert reason in reasons(observation)
    assert hub.facts() == []


def test_the_llm_cannot_make_a_fact_of_the_assistants_words(hub, llm):
    llm.say(reply(fact("I like astronomy", "I like astronomy.", message=1)))
    observation = hub.observe(messages=[user(SAID), {"role": "assistant", "content": "I like astronomy"}])
    assert Reason.ASSISTANT in reasons(observation)
    assert hub.facts() == []


def test_the_llm_takes_only_rules_from_a_document(hub, llm):
    llm.say(
        reply(
            fact("Offsets drift", "Offsets drift under writes.", "rule"),
            fact("Ada is vegan", "Ada is vegan.", "constraint"),
            fact("is vegan", "I am vegan.", "rule"),
        )
    )
    hub.observe(text="Offsets drift under writes. Ada is vegan.")
    assert [found["text"] for found in hub.facts()] == ["Offsets drift under writes."]


@pytest.mark.parametrize("proposed", [reply(), reply(fact("I take warfarin.", "I take warfarin.", "state"))])
def test_a_safety_fact_survives_an_llm_that_misses_or_mistypes_it(hub, llm, proposed):
    llm.say(proposed)
    hub.say("I take warfarin. I like jazz.")
    assert [(found["text"], found["type"]) for found in hub.facts()] == [("I take warfarin.", "safety")]


@pytest.mark.parametrize("embellished", ["I now work at Fiat.", "I switched to Fiat."])
def test_the_llm_cannot_add_a_change_that_the_speaker_did_not_state(hub, llm, embellished):
    llm.say(reply(fact("I work at Fiat.", embellished)))
    hub.say("I work at Fiat.")
    assert [found["text"] for found in hub.facts()] == ["I work at Fiat."]


@pytest.mark.parametrize(
    "bad",
    [
        '{"facts": [{"message": 0, "quo',
        {},
        {"facts": None},
        reply(fact(type="hobby")),
        reply(fact(message=7)),
        reply(fact(message=-1)),
        reply({"text": "x"}),
    ],
)
def test_a_bad_reply_is_retried_then_shown_as_failed_while_episodes_are_recallable(hub, llm, settings, bad):
    settings.JOB_MAX_ATTEMPTS = 2
    llm.always("Facts", bad)
    path = f"/observations/{hub.send(messages=[user(SAID)])}"
    run_jobs(allow_errors=True)
    assert hub.get(path)["status"] == "pending"
    assert [memory["text"] for memory in hub.recall("bees")] == [SAID]

    skip_back_off()
    run_jobs(allow_errors=True)
    assert hub.get(path)["status"] == "failed"
    assert "LLM's reply" in hub.get(path)["error"]
    assert hub.get("/status")["failed_jobs"] == 1
    assert Job.objects.get(name="facts").prompt_tokens == 2 * PROMPT_TOKENS


def test_an_outage_is_waited_out_at_the_cost_of_no_attempt(hub, llm, settings):
    settings.JOB_MAX_ATTEMPTS = 1
    llm.say(Response(status=429), Response(status=503), Response(hang_up=True), reply(fact()))
    path = f"/observations/{hub.send(messages=[user(SAID)])}"
    for _ in range(3):
        run_jobs(allow_errors=True)
        assert hub.get(path)["status"] == "pending"
        skip_back_off()
    run_jobs()
    assert hub.get(path)["status"] == "done"
    assert len(hub.facts()) == 1


def test_a_long_observation_goes_in_batches_and_a_retry_resumes_at_the_one_that_failed(hub, llm, monkeypatch):
    monkeypatch.setattr(extract_batches, "BATCH_CHARS", 60)
    canoe = "That canoe in the shed is mine."
    llm.say(reply(fact()), "{", reply(fact(canoe, "I own a canoe.")))
    hub.send(messages=[user(f"{SAID} {canoe}")])
    run_jobs(allow_errors=True)
    skip_back_off()
    run_jobs()
    assert [asked.data["messages"][0]["text"].strip() for asked in llm.asked("Facts")] == [SAID, canoe, canoe]
    assert sorted(found["evidence"][0]["quote"] for found in hub.facts()) == [SAID, canoe]
