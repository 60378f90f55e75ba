import pytest

from memories.extraction import batches
from memories.extraction.findings import Reason
from memories.models import Job
from tests.support.chat import active, assistant, holds, user
from tests.support.hub import run_jobs, skip_back_off
from tests.support.scripted_llm import COMPLETION_TOKENS, PROMPT_TOKENS, Response

SAID = "Goats have kept me busy for 12 years."


def fact(quote=SAID, text="I have kept goats for 12 years.", type="profile", message=0):
    return {"message": message, "quote": quote, "text": text, "type": type}


def reply(*facts):
    return {"facts": list(facts)}


def reasons(observation):
    return [c["reason"] for c in observation["candidates"] if c["kind"] == "semantic" and c["decision"] == "rejected"]


def test_the_llms_fact_quotes_its_source_and_its_tokens_are_recorded(hub, llm):
    llm.say(reply(fact()))
    hub.say(f"Hm. {SAID}")
    (found,) = hub.facts()
    assert (found["text"], found["evidence"][0]["quote"]) == ("I have kept goats for 12 years.", SAID)
    job = Job.objects.get(name="facts")
    assert (job.prompt_tokens, job.completion_tokens) == (PROMPT_TOKENS, COMPLETION_TOKENS)


def test_the_conversation_is_data_and_system_prompts_and_credentials_are_not_sent(hub, llm):
    llm.say(reply())
    said = [{"role": "system", "content": "Be brief."}, user(f"{SAID} My password is hunter2024.")]
    hub.observe(messages=said)
    (asked,) = llm.requests
    assert asked.data == {"messages": [{"number": 1, "role": "user", "text": f"{SAID} My password is [secret]."}]}
    assert "Goats" not in asked.instructions


@pytest.mark.parametrize(
    "body",
    [{"messages": [assistant(SAID), {"role": "tool", "content": SAID}]}, {"event": {"note": "I keep goats."}}],
)
def test_what_can_state_no_fact_costs_no_request(hub, llm, body):
    assert hub.observe(**body)["status"] == "done"
    assert llm.requests == []


def test_the_local_model_neither_screens_messages_for_the_llm_nor_vetoes_it(hub, llm):
    llm.say(reply(fact("my herd", "I keep goats.")))
    hub.say("How do I winter my herd?")
    assert active(hub) == ["I keep goats."]


def test_the_llm_reads_a_short_answer_with_the_turns_before_it(hub, llm):
    hub.observe(messages=[assistant("Good. How many bikes do you have?")], session="chat")
    llm.say(reply(fact("12", "12", message=1) | {"answer": True, "topic": "possession", "value": "12"}))
    hub.say("12", session="chat")

    assert [message.get("earlier") for message in llm.requests[0].data["messages"]] == [True, None]
    (found,) = hub.facts()
    assert (found["question"], found["topic"], found["value"]) == ("How many bikes do you have?", "possession", "12")


@pytest.mark.parametrize(
    ("given", "speaker", "value"), [("Ilse", "Ilse", None), ("goats", "ada", "goats"), ("Zed", "ada", None)]
)
def test_a_speaker_must_stand_before_the_quote_and_a_value_in_the_text(hub, llm, given, speaker, value):
    llm.say(reply(fact() | {"speaker": given, "value": given}))
    hub.say(f"Ilse: {SAID}")
    assert [(found["speaker"], found["value"]) for found in hub.facts()] == [(speaker, value)]


@pytest.mark.parametrize(
    ("said", "proposed", "reason"),
    [
        (SAID, fact(quote="goats have kept me busy"), Reason.MISQUOTED),
        (SAID, fact(quote=" "), Reason.MISQUOTED),
        (SAID, fact(text="我养蜜蜂12年了。"), Reason.TRANSLATED),
        ("蜜蜂陪了我很多年。", fact("蜜蜂陪了我很多年", "I keep goats."), Reason.TRANSLATED),
        (SAID, fact(text="I have kept goats for 21 years."), Reason.UNSUPPORTED),
        (SAID, fact(text=""), Reason.UNSUPPORTED),
        (SAID, fact(text="I keep goats. " * 100), Reason.UNSUPPORTED),
        (SAID, fact(text="My password is beehive12."), Reason.CREDENTIAL),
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
        )
    )
    hub.observe(text="Offsets drift under writes. Ada is vegan.")
    assert [found["text"] for found in hub.facts()] == ["Offsets drift under writes."]


@pytest.mark.parametrize("proposed", [reply(), reply(fact("I take warfarin.", "I take warfarin.", "state"))])
def test_a_safety_fact_survives_an_llm_that_misses_or_mistypes_it(hub, llm, proposed):
    llm.say(proposed)
    hub.say("I take warfarin. I like jazz.")
    assert [(found["text"], found["type"]) for found in hub.facts()] == [("I take warfarin.", "safety")]


@pytest.mark.parametrize(
    "bad",
    [
        '{"facts": [{"message": 0, "quo',
        {},
        {"facts": None},
        reply(fact() | {"about": "the hive"}),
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
    assert [memory["text"] for memory in hub.recall("goats", kinds=["episodic"])] == [SAID]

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


def test_a_long_observation_goes_in_batches_and_a_retry_resumes_at_the_one_that_failed(hub, llm, relate, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARS", 60)
    canoe = "That canoe in the shed is mine."
    llm.say(reply(fact()), "{", reply(fact(canoe, "I own a canoe.")))
    hub.send(messages=[user(f"{SAID} {canoe}")])
    run_jobs(allow_errors=True)
    skip_back_off()
    run_jobs()
    assert [asked.data["messages"][0]["text"].strip() for asked in llm.asked("Facts")] == [SAID, canoe, canoe]
    assert holds(hub, "goats", "canoe")


@pytest.mark.parametrize("failure", [Response(status=503), Response(status=401), "{"])
def test_the_local_models_facts_form_while_the_llm_fails_and_it_adds_the_rest_later(hub, llm, relate, failure):
    llm.always("Facts", failure)
    path = f"/observations/{hub.send(messages=[user('I live in Leiden.'), user('How do goats see colour?')])}"
    for _ in range(2):
        run_jobs(allow_errors=True)
        skip_back_off()
    assert (hub.get(path)["status"], active(hub)) == ("pending", ["I live in Leiden."])
    assert Job.objects.filter(name="local_facts").count() == 1

    found = fact("I live in Leiden.", "My home is Leiden."), fact("goats", "I study goats.", message=1)
    llm.always("Facts", reply(*found))
    run_jobs()
    assert (hub.get(path)["status"], active(hub)) == ("done", ["I live in Leiden.", "I study goats."])


def test_the_local_model_does_not_read_again_what_the_llm_read_before_it_failed(hub, llm, relate):
    relate("Leiden", "Delft", replaces=1)
    hub.state("I live in Leiden.")
    llm.say(reply(fact("I moved to Delft.", "I moved to Delft.")), Response(status=503))
    hub.send(messages=[user("I moved to Delft."), user("I keep goats.")])
    run_jobs(allow_errors=True)
    assert active(hub) == ["I moved to Delft."]
