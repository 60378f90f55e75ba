"""The write path against scripted copies of what real providers do."""

import json
import uuid

import pytest

from memories.errors import JobError
from memories.extraction.findings import Reason
from memories.inference.llm.client import check_llm, get_llm
from memories.models import Job
from memories.resolution.relations.llm_classifier import LlmClassifier
from memories.resolution.relations.relation import FactPair, Label, Relation
from memories.summaries.writing import Sentence, write_summary
from memories.text.sentences import split_sentences
from memories.text.spans import Span
from memories.text.tokens import count_tokens
from memories.vocabulary import Role
from memoryhub.embedded.folder import StartupError
from memoryhub.environment import read_environment
from tests.memories.extraction.test_llm_extractor import fact, reasons, reply
from tests.support.chat import active, assistant, user
from tests.support.hub import run_jobs, skip_back_off
from tests.support.scripted_llm import Response, completion

READY = {"ready": True}
SAID = ["I keep bees.", "I live in Leiden.", "I play the oboe."]


def refusal(message, code=None, status=400):
    return Response({"error": {"message": message, "type": "invalid_request_error", "code": code}}, status)


FILTERS = {
    "Azure": refusal("The response was filtered due to the prompt triggering a policy.", "content_filter"),
    "DashScope": refusal("Input data may contain inappropriate content.", "data_inspection_failed"),
    "DeepSeek": refusal("Content Exists Risk", "invalid_request_error"),
    "in the reply": completion(None, "content_filter"),
}
TOO_MUCH = {
    "cut off": completion('{"facts": [{"message": 0, "quo', "length"),
    "OpenAI": refusal("This model's maximum context length is 2048 tokens.", "context_length_exceeded"),
    "slow": Response(delay=30),
    "gateway": Response(b"<html>Gateway Time-out</html>", 504),
}


@pytest.fixture(autouse=True)
def own_model(llm, settings):
    """What a process has learnt of one model must not reach the next test, which may get the same port."""
    settings.LLM_MODEL = uuid.uuid4().hex


def to_read(asked):
    return [one for one in asked.data["messages"] if one["role"] == "user" and not one.get("earlier")]


def each_line(asked):
    """As a model would, but for every message that it is shown, be it an earlier one."""
    users = (one for one in asked.data["messages"] if one["role"] == "user")
    return reply(*(fact(one["text"], f"Noted: {one['text']}", message=one["number"]) for one in users))


def proposed(observation):
    kept = (c for c in observation["candidates"] if c["kind"] == "semantic" and c["decision"] != "rejected")
    return sorted(candidate["text"] for candidate in kept)


@pytest.mark.parametrize("status", [400, 422])
def test_deepseek_is_asked_for_json_without_a_schema_from_its_first_refusal_on(llm, status):
    llm.say(refusal("This response_format type is unavailable now", status=status), READY, READY)
    check_llm()
    check_llm()
    formats = [asked.body["response_format"]["type"] for asked in llm.requests]
    assert formats == ["json_schema", "json_object", "json_object"]
    assert "JSON" in llm.requests[-1].instructions and '"ready"' in llm.requests[-1].instructions


def test_qwen3_on_dashscope_is_asked_not_to_think(llm):
    llm.say(refusal("parameter.enable_thinking must be set to false for non-streaming calls"), READY)
    check_llm()
    assert [asked.body.get("enable_thinking") for asked in llm.requests] == [None, False]


def test_an_alternative_that_does_not_help_is_tried_once_and_not_kept(llm):
    llm.say(*[refusal("response_format is not supported")] * 2, READY)
    with pytest.raises(JobError, match="JSON mode"):
        check_llm()
    check_llm()
    assert [asked.body["response_format"]["type"] for asked in llm.requests] == [
        "json_schema",
        "json_object",
        "json_schema",
    ]


def test_the_extra_body_adds_and_removes_fields(llm, settings, monkeypatch):
    monkeypatch.setenv("MEMORYHUB_LLM_EXTRA_BODY", '{"enable_thinking": false, "response_format": null}')
    settings.LLM_EXTRA_BODY = read_environment().LLM_EXTRA_BODY
    llm.say(READY)
    check_llm()
    assert llm.requests[0].body.keys() == {"model", "messages", "enable_thinking"}
    for bad in ("{enable_thinking: false}", "[]"):
        monkeypatch.setenv("MEMORYHUB_LLM_EXTRA_BODY", bad)
        with pytest.raises(StartupError, match="MEMORYHUB_LLM_EXTRA_BODY must be a JSON object"):
            read_environment()


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_an_azure_deployment_keeps_its_query_and_gets_its_key_header(llm, settings, ending):
    settings.LLM_BASE_URL = f"{llm.url}/deployments/facts{ending}?api-version=2024-10-21"
    llm.say(READY)
    check_llm()
    assert llm.requests[0].path == "/v1/deployments/facts/chat/completions?api-version=2024-10-21"
    assert llm.requests[0].headers["api-key"] == "scripted-key"


def prompt_tokens(asked):
    return sum(count_tokens(message["content"]) for message in asked.body["messages"])


def test_no_request_outgrows_ollamas_default_context_and_every_sentence_is_read(hub, llm, settings):
    llm.always("Facts", reply())
    text = "".join(f"第{number}个蜂箱放在果园东边的老梨树下面。" for number in range(150))
    hub.observe(messages=[assistant("蜂箱都放在哪里？" * 50), user(text)])
    assert max(map(prompt_tokens, llm.requests)) < 4096 - 1000
    assert "".join(one["text"] for asked in llm.requests for one in to_read(asked)) == text

    llm.requests.clear()
    settings.LLM_CONTEXT_TOKENS = 32_000
    hub.say(text, subject="bo")
    assert len(llm.requests) == 1


def test_a_summary_fits_ollamas_default_context(llm):
    text = "".join(f"第{number}个蜂箱放在果园东边的老梨树下面。" for number in range(400))
    sentences = [Sentence(0, span, span.of(text), Role.USER) for span in split_sentences(text)]
    llm.say({"summary": "蜂箱都在果园里。"})
    summary, cited = write_summary(sentences, get_llm())
    (asked,) = llm.requests
    assert summary == "蜂箱都在果园里。" and prompt_tokens(asked) < 4096 - 1000
    assert asked.data["conversation"] == [sentence.line for sentence in cited]


def test_a_summary_that_the_provider_declines_is_made_of_key_sentences(llm):
    lines = [f"Hive {number} stands under the old pear tree." for number in range(30)]
    llm.always("Summary", FILTERS["Azure"])
    sentences = [Sentence(0, Span(0, len(line)), line, Role.USER) for line in lines]
    assert write_summary(sentences, get_llm()) == write_summary(sentences, None)


@pytest.mark.parametrize("failure", TOO_MUCH.values(), ids=TOO_MUCH)
def test_a_batch_that_is_too_much_is_split_and_each_fact_is_found_once(hub, llm, relate, settings, failure):
    settings.LLM_TIMEOUT = 1
    llm.always("Facts", lambda asked: failure if len(to_read(asked)) > 2 else each_line(asked))
    observation = hub.say(*SAID)
    assert proposed(observation) == [f"Noted: {line}" for line in SAID]
    assert Job.objects.get(name="facts").attempts == 1


def test_a_stretch_of_a_long_message_quotes_its_own_place(hub, llm, relate):
    text = f"I keep bees. {'The weather has been mild. ' * 12}I keep bees."
    llm.say(TOO_MUCH["cut off"], reply(), reply(fact("I keep bees.", "I keep bees.")))
    hub.say(text)
    assert hub.subject().families.get(kind="semantic").current_revision.evidence.get().end == len(text)


def test_a_model_that_never_answers_in_time_fails_the_job_and_the_local_facts_stand(hub, llm, relate, settings):
    settings.LLM_TIMEOUT, settings.JOB_MAX_ATTEMPTS = 0.1, 2
    llm.always("Facts", Response(delay=30))
    path = f"/observations/{hub.send(messages=[user('I live in Leiden.'), *[user('Hm, well.')] * 15])}"
    for _ in range(2):
        run_jobs(allow_errors=True)
        skip_back_off()
    assert (hub.get(path)["status"], hub.get(path)["error"]) == ("failed", "The LLM did not answer within 0.1 s.")
    assert [len(to_read(asked)) for asked in llm.requests] == [16, 8, 4] * 2
    assert active(hub) == ["I live in Leiden."]


@pytest.mark.parametrize(("headers", "sizes"), [({}, [16, 8, 4]), ({"Retry-After": "30"}, [16])])
def test_a_gateway_that_lets_nothing_through_is_waited_out(hub, llm, relate, settings, headers, sizes):
    settings.JOB_MAX_ATTEMPTS = 1
    llm.always("Facts", Response(status=504, headers=headers))
    path = f"/observations/{hub.send(messages=[user('I live in Leiden.'), *[user('Hm, well.')] * 15])}"
    run_jobs(allow_errors=True)
    assert hub.get(path)["status"] == "pending"
    assert [len(to_read(asked)) for asked in llm.requests] == sizes


@pytest.mark.parametrize("declined", FILTERS.values(), ids=FILTERS)
def test_a_filtered_message_goes_to_the_local_model_and_costs_no_other(hub, llm, relate, declined):
    llm.always("Facts", lambda asked: declined if "Leiden" in json.dumps(asked.data) else each_line(asked))
    observation = hub.say(*SAID)
    assert proposed(observation) == ["I live in Leiden.", "Noted: I keep bees.", "Noted: I play the oboe."]
    assert (observation["status"], reasons(observation)) == ("done", [Reason.DECLINED])


@pytest.mark.parametrize(
    ("given", "type", "topic"),
    [
        ({"type": "hobby"}, "preference", "hobby"),
        ({"type": "health", "topic": "allergy"}, "safety", "allergy"),
        ({"type": "background"}, "profile", None),
        ({"type": "Rule", "mention": None, "about": None}, "rule", None),
    ],
)
def test_a_fact_with_a_type_of_the_models_own_is_kept(hub, llm, given, type, topic):
    llm.say(reply(fact("I keep bees.", "I keep bees.") | given))
    hub.say("I keep bees.")
    assert [(found["type"], found["topic"]) for found in hub.facts()] == [(type, topic)]


@pytest.mark.parametrize("bad", [{"message": 1, "quote": 7}, fact(message=9), "Leiden", None], ids=range(4))
def test_a_malformed_item_costs_no_other_and_the_local_model_stands_in(hub, llm, relate, bad):
    llm.say(reply(bad, fact("I keep bees.", "Bees are what I keep.")))
    observation = hub.say("I keep bees.", "I live in Leiden.")
    assert proposed(observation) == ["Bees are what I keep.", "I live in Leiden."]
    assert set(reasons(observation)) == {Reason.MALFORMED}


def test_the_schema_bounds_the_list_by_the_text_and_a_repeated_item_counts_once(hub, llm):
    llm.say(reply(*[fact("I like tea", "I like tea.")] * 9))
    assert proposed(hub.say("I like tea, jam, figs and rye.")) == ["I like tea."]
    assert llm.requests[0].body["response_format"]["json_schema"]["schema"]["properties"]["facts"]["maxItems"] == 5


class Unsure:
    def classify(self, pairs):
        return [Relation({Label.BOTH: 0.5, Label.REPLACES: 0.5}) for _ in pairs]


def test_a_pair_that_is_filtered_misjudged_or_too_long_keeps_its_local_relation(llm):
    def opinions(asked):
        later = [pair["later"] for pair in asked.data["pairs"]]
        return FILTERS["Azure"] if "filtered" in later else {"relations": later}

    llm.always("Relations", opinions)
    pairs = [FactPair("I row.", later) for later in ("replaces", "filtered", "maybe", "词" * 5000, "same")]
    relations = LlmClassifier(get_llm(), Unsure()).classify(pairs)
    assert [relation.by_llm for relation in relations] == [True, False, False, False, True]
    assert relations[0].chance_of(Label.REPLACES) == relations[4].chance_of(Label.SAME) == 1


@pytest.mark.parametrize(
    "empty",
    [
        refusal("You exceeded your current quota.", "insufficient_quota", 429),
        refusal("Insufficient Balance", None, 402),
    ],
    ids=["OpenAI", "DeepSeek"],
)
def test_an_empty_account_is_named_and_the_work_goes_on_once_it_is_paid(hub, llm, settings, empty):
    settings.JOB_MAX_ATTEMPTS = 1
    llm.say(empty, reply())
    path = f"/observations/{hub.send(messages=[user('How do bees see colour?')])}"
    run_jobs(allow_errors=True)
    assert "quota or credit is used up" in Job.objects.get(name="facts").error
    skip_back_off()
    run_jobs()
    assert hub.get(path)["status"] == "done"
