"""The official MCP client, which starts `memoryhub mcp` as a host would."""

import asyncio
import os
import subprocess
import sys

from mcp import Client, StdioServerParameters

from tests.support.live import MEMORYHUB, free_port


def with_server(use, variables=(), arguments=(), **settings):
    env = {"PYTHONPATH": os.pathsep.join(sys.path)} | {f"MEMORYHUB_{name}": value for name, value in settings.items()}
    env.update(variables)

    async def run():
        line = [*MEMORYHUB[1:], "mcp", *arguments]
        async with Client(StdioServerParameters(command=MEMORYHUB[0], args=line, env=env)) as client:
            return await use(client)

    return asyncio.run(run())


def test_a_host_remembers_recalls_corrects_and_forgets_for_its_own_subject_only(live_hub, live_key, api, user):
    api.post("/observations", json={"subject": f"not-{user}", "facts": [{"text": "I play the oboe."}]})

    async def use(client):
        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            return result.structured_content

        async def recalled():
            return [memory["text"] for memory in (await call("recall", query="What am I allergic to?"))["memories"]]

        tools = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
        assert {name for name, only_reads in tools.items() if only_reads} == {"recall", "profile", "contradictions"}
        assert await call("profile") == {}

        remembered = await call("remember", text="I am allergic to peanuts.")
        assert (remembered["decision"], await recalled()) == ("new", ["I am allergic to peanuts."])
        await call("correct", memory_id=remembered["memory_id"], text="I am allergic to walnuts.", reason="")
        assert [fact["text"] for fact in (await call("profile"))["safety"]] == ["I am allergic to walnuts."]
        await call("forget", memory_id=remembered["memory_id"], reason="")
        assert await recalled() == []

        live_hub.settle(live_key)
        (theirs,) = api.get("/memories", params={"subject": f"not-{user}"}).json()["items"]
        for tool, arguments, cause in [
            ("forget", {"memory_id": theirs["id"]}, "No such memory"),
            ("correct", {"memory_id": theirs["id"], "text": "I play the drums."}, "No such memory"),
            ("remember", {"text": " "}, "must not be empty"),
        ]:
            result = await client.call_tool(tool, arguments)
            assert result.is_error
            assert cause in result.content[0].text

    with_server(use, URL=live_hub.url, API_KEY=live_key, SUBJECT=user)


def test_a_key_reaches_only_the_subjects_that_the_command_names(live_hub, live_key, api, user):
    reviews = {}
    for subject in (f"team-{user}", f"not-{user}"):
        first = api.post(
            "/observations?wait=60", json={"subject": subject, "facts": [{"text": "Vim", "key": "editor"}]}
        )
        api.patch(f"/memories/{first.json()['candidates'][0]['memory_id']}", json={"pinned": True})
        api.post("/observations?wait=60", json={"subject": subject, "facts": [{"text": "Zed", "key": "editor"}]})
        reviews[subject] = api.get("/reviews", params={"subject": subject}).json()["items"][0]["id"]

    async def use(client):
        decisions = [{"review_id": review, "action": "changed"} for review in reviews.values()]
        return [(await client.call_tool("resolve", decision)).is_error for decision in decisions]

    named = ["--subject", user, "--subject", f"team-{user}"]
    assert with_server(use, arguments=named, URL=live_hub.url, API_KEY=live_key) == [False, True]


def test_a_named_tools_words_are_recalled_as_a_tools(live_hub, live_key, api, user):
    page = {"role": "tool", "name": "Maren", "content": "The canteen opens at noon."}
    api.post("/observations", json={"subject": user, "messages": [page]})
    live_hub.settle(live_key)

    result = with_server(
        lambda client: client.call_tool("recall", {"query": "When does the canteen open?"}),
        URL=live_hub.url,
        API_KEY=live_key,
        SUBJECT=user,
    )

    assert [(found["speaker"], found["role"]) for found in result.structured_content["memories"]] == [("Maren", "tool")]


def test_the_tools_that_change_or_hide_a_memory_are_marked_destructive():
    url = f"http://127.0.0.1:{free_port()}"
    tools = with_server(lambda client: client.list_tools(), URL=url, API_KEY="mh_key", SUBJECT="ada").tools
    writers = {tool.name: tool.annotations.destructive_hint for tool in tools if not tool.annotations.read_only_hint}
    assert writers == {"remember": False, "resolve": True, "correct": True, "forget": True}


def test_with_no_hub_the_server_starts_and_its_tools_say_what_to_do():
    url = f"http://127.0.0.1:{free_port()}"
    result = with_server(lambda client: client.call_tool("profile"), URL=url, API_KEY="mh_key", SUBJECT="ada")
    assert result.is_error
    assert "start it with `memoryhub up`" in result.content[0].text


def test_the_server_loads_neither_django_nor_a_model_and_names_a_missing_key():
    line = [MEMORYHUB[0], "-X", "importtime", *MEMORYHUB[1:], "mcp"]
    result = subprocess.run(
        line, capture_output=True, text=True, env=os.environ | {"MEMORYHUB_API_KEY": ""}, timeout=60
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "Set MEMORYHUB_API_KEY" in result.stderr
    assert imported & {"mcp", "django", "numpy", "onnxruntime", "torch"} == {"mcp"}
