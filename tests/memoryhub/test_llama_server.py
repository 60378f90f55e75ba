"""A real server behind the LLM path and behind the proxy."""

import anthropic
import openai
import pytest
from pydantic import BaseModel

from memories.inference.llm.client import check_llm, get_llm
from memories.inference.llm.failures import TooLong
from memories.models import Job, Observation
from memories.projects.keys import create_key
from memories.resolution.relations.llm_classifier import INSTRUCTIONS, Opinion, Relations
from tests.support.llama import CONTEXT_TOKENS, llama_server


@pytest.fixture(scope="module")
def server():
    with llama_server() as url:
        yield url


@pytest.fixture(autouse=True)
def configured(server, settings):
    settings.LLM_BASE_URL = settings.UPSTREAM_BASE_URL = f"{server}/v1"
    settings.ANTHROPIC_BASE_URL = server
    settings.LLM_MODEL, settings.LLM_TIMEOUT, settings.LLM_EXTRA_BODY = "small", 300, {"max_tokens": 400}


class Story(BaseModel):
    story: str


def test_the_server_holds_its_reply_to_our_schemas(hub):
    check_llm()
    pairs = {"pairs": [{"earlier": "I live in Leiden.", "later": "I moved to Delft."}]}
    (opinion,) = get_llm().ask(INSTRUCTIONS, pairs, Relations, range(1, 2)).relations
    assert isinstance(opinion, Opinion)

    # Left to itself, this model repeats its first fact for ever.
    assert hub.say("I am allergic to celery.")["status"] == "done"
    assert ("I am allergic to celery.", "safety") in [(fact["text"], fact["type"]) for fact in hub.facts()]
    job = Job.objects.get(name="facts")
    assert job.prompt_tokens > 500 and job.completion_tokens > 0


def test_a_reply_that_is_cut_off_and_a_prompt_past_the_context_are_known_as_too_long(settings):
    settings.LLM_EXTRA_BODY, settings.LLM_CONTEXT_TOKENS = {"max_tokens": 2}, 100_000
    with pytest.raises(TooLong, match="cut off"):
        get_llm().ask("Tell a story.", {}, Story)
    with pytest.raises(TooLong, match="context"):
        get_llm().ask("Tell a story.", "bees " * CONTEXT_TOKENS, Story)


@pytest.mark.parametrize("stream", [False, True])
def test_the_proxy_stores_what_the_server_answers_on_each_api(live_server, stream):
    key, asked = create_key("orchard")[1], [{"role": "user", "content": "Name a fruit."}]
    gpt = openai.OpenAI(base_url=f"{live_server.url}/openai/v1", api_key=key, max_retries=0)
    claude = anthropic.Anthropic(base_url=f"{live_server.url}/anthropic", api_key=key, max_retries=0)
    both = {"model": "small", "stream": stream}
    chat = gpt.chat.completions.create(messages=asked, max_tokens=6, user="chat", **both)
    chat = [chunk.choices[0].delta.content or "" for chunk in chat] if stream else [chat.choices[0].message.content]
    response = gpt.responses.create(input=asked, max_output_tokens=6, user="response", **both)
    response = [getattr(event, "delta", "") for event in response] if stream else [response.output_text]
    message = claude.messages.create(messages=asked, max_tokens=6, metadata={"user_id": "message"}, **both)
    message = (
        [e.delta.text for e in message if e.type == "content_block_delta"] if stream else [message.content[0].text]
    )

    for subject, pieces in {"chat": chat, "response": response, "message": message}.items():
        stored = Observation.objects.get(subject__name=subject).parts
        assert [part.text for part in stored] == ["Name a fruit.", "".join(pieces).strip()] and stored[1].text
