import json

import pytest

from lifecycle.consolidation.tool_runs import reports_failure
from tests.support.chat import assistant, user
from tests.support.hub import run_jobs
from tests.support.maintenance import maintain
from tests.support.traces import assert_sound, places_holding

REQUEST = "Publish the docs site"


def commands(day):
    return ["make docs", f"git tag docs-{day}", "rsync -a site/ web:/srv/zorblax"]


def messages_of(day, last_result="ok", request=REQUEST):
    messages = [user(request)]
    for command, result in zip(commands(day), ["Built 14 pages, 0 errors", "ok", last_result], strict=True):
        call = {"function": {"name": "shell", "arguments": json.dumps({"command": command}, indent=day % 2 or None)}}
        messages += [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": result}]
    return [*messages, assistant("The site is published.")]


def publish(hub, day, **options):
    return hub.observe(session=f"day {day}", observed_at=f"2025-03-{day:02}", messages=messages_of(day, **options))


def procedures(hub):
    return hub.facts(type="procedure", status="active")


def text_for(day):
    steps = (f'{number}. shell({{"command": "{command}"}})' for number, command in enumerate(commands(day), 1))
    return "\n".join([REQUEST, *steps])


@pytest.mark.parametrize(
    "result",
    [
        '{"exit_code": 2, "stdout": ""}',
        "Process exited with code 1",
        '{"error": "no route"}',
        '{"success": false}',
        "Traceback (most recent call last):",
        "ValueError: bad tag",
        "3 passed, 1 failed",
        "bash: rsync: command not found",
        "部署失败",
    ],
)
def test_a_failure_is_recognised(result):
    assert reports_failure(result)


@pytest.mark.parametrize(
    "result", ["", '{"exit_code": 0, "error": null, "failed": 0}', "12 passed, 0 failed", "No errors", '{"error": ""}']
)
def test_a_success_is_no_failure(result):
    assert not reports_failure(result)


def test_three_successes_make_a_procedure_with_the_latest_commands(hub):
    publish(hub, 1)
    publish(hub, 2)
    publish(hub, 3, last_result="rsync error: timed out, exit code 30")
    maintain()
    assert procedures(hub) == []

    publish(hub, 4)
    maintain()
    maintain()
    (procedure,) = procedures(hub)
    assert (procedure["text"], procedure["derived"], procedure["revision"]) == (text_for(4), True, 1)
    assert procedure["id"] in [memory["id"] for memory in hub.recall("how do we publish the docs?", limit=5)]

    publish(hub, 5)
    maintain()
    assert [(one["id"], one["text"]) for one in procedures(hub)] == [(procedure["id"], text_for(5))]
    assert_sound()


def test_runs_count_within_one_session_and_across_its_observations(hub):
    for message in (message for day in (1, 2, 3) for message in messages_of(day)):
        hub.send(session="chat", messages=[message])
    run_jobs()
    maintain()
    assert [one["text"] for one in procedures(hub)] == [text_for(3)]


def test_it_follows_the_deletion_and_forgetting_of_its_sources(hub):
    observations = [publish(hub, day) for day in (1, 2, 3)] + [publish(hub, 4, request="Publish the Quillon docs")]
    maintain()

    hub.call("DELETE", f"/observations/{observations[-1]['id']}")
    run_jobs()
    assert [one["text"] for one in procedures(hub)] == [text_for(3)] and places_holding("Quillon") == set()

    (call,) = (episode for episode in hub.memories(kind="episodic") if "docs-2" in episode["text"])
    hub.post(f"/memories/{call['id']}/forget")
    run_jobs()
    assert procedures(hub) == []
    hub.post(f"/memories/{call['id']}/restore")
    run_jobs()
    assert [one["text"] for one in procedures(hub)] == [text_for(3)]


def test_a_deleted_procedure_is_not_derived_from_the_same_runs_again(hub):
    for day in (1, 2, 3):
        publish(hub, day)
    maintain()
    hub.call("DELETE", f"/memories/{procedures(hub)[0]['id']}")
    publish(hub, 4)
    maintain()
    assert procedures(hub) == []
