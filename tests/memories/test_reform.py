from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from memories.models import Candidate, Job
from tests.support.hub import run_jobs

MISSED = "Is the canoe still in the shed?"


def reform(*arguments):
    out = StringIO()
    call_command("reform", *arguments, stdout=out)
    run_jobs()
    return out.getvalue()


@pytest.fixture
def later_llm(request):
    """Call it to configure an LLM that finds the canoe and the bees wherever they are still to be read."""

    def find(asked):
        claims = {MISSED: "I own a canoe.", "I keep bees": "I am a beekeeper."}
        return {
            "facts": [
                {"message": message["number"], "quote": quote, "text": text, "type": "profile"}
                for message in asked.data["messages"]
                for quote, text in claims.items()
                if quote in message["text"]
            ]
        }

    return lambda: request.getfixturevalue("llm").always("Facts", find)


def test_reform_adds_what_the_local_model_missed_and_leaves_the_rest_as_it_was(hub, later_llm):
    observation = hub.say("I keep bees.", MISSED)
    (bees,) = hub.facts()
    episodes = hub.memories(kind="episodic")
    later_llm()
    assert reform().endswith(": 1\n")
    assert [fact["text"] for fact in hub.facts() if fact != bees] == ["I own a canoe."]
    assert bees in hub.facts()
    assert hub.memories(kind="episodic") == episodes
    decisions = [c["decision"] for c in hub.get(f"/observations/{observation['id']}")["candidates"]]
    assert decisions == ["new"] * 4


def test_reforming_again_changes_nothing(hub):
    hub.say("I keep bees. Why is that?", session="one")
    hub.say("I keep bees.", session="two")
    before = hub.memories(), Candidate.objects.count()
    assert reform("--project", "orchard").endswith(": 2\n")
    assert (hub.memories(), Candidate.objects.count()) == before


def test_an_operators_edit_stands(hub, later_llm):
    hub.say("I keep bees.")
    hub.call("PATCH", f"/memories/{hub.facts()[0]['id']}", {"text": "I keep wasps.", "reason": "misheard"})
    before = hub.facts()
    later_llm()
    reform()
    assert hub.facts() == before
    assert hub.get("/reviews")["items"] == []


@pytest.mark.parametrize(("method", "action"), [("DELETE", ""), ("POST", "/forget")])
@pytest.mark.parametrize(("said", "kind"), [("I keep bees.", "semantic"), (MISSED, "episodic")])
def test_what_was_deleted_or_forgotten_does_not_come_back(hub, later_llm, method, action, said, kind):
    hub.say(said, "The rain fell all day.")
    (memory,) = [memory for memory in hub.memories(kind=kind) if memory["text"] == said]
    hub.call(method, f"/memories/{memory['id']}{action}")
    later_llm()
    assert reform().endswith(": 1\n")
    assert hub.facts(status="active") == []


def test_only_formed_free_text_of_the_chosen_subject_and_time_is_taken(hub, other_hub):
    hub.say(MISSED, at="2024-01-01T00:00:00Z")
    hub.say(MISSED, at="2025-01-01T00:00:00Z")
    hub.say(MISSED, subject="bo")
    hub.state("I keep bees.")
    other_hub.say(MISSED)
    hub.send(messages=[{"role": "user", "content": MISSED}])
    out = StringIO()
    call_command("reform", "--project=orchard", "--subject=ada", "--since=2024-06-01", "--dry-run", stdout=out)
    assert out.getvalue().endswith(": 1\n")
    assert not Job.objects.filter(queue="bulk").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--project=nowhere"], "No such project"),
        (["--project=orchard", "--subject=nobody"], "No such subject"),
        (["--subject=ada"], "needs --project"),
        (["--since=yesterday"], "since: must be an ISO 8601 time"),
    ],
)
def test_a_bad_option_is_named(hub, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        reform(*arguments)
