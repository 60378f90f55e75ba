"""The official MCP client against /mcp, configured as the manual says."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.memoryhub.integrations.test_mcp import with_server
from tests.support.live import ROOT

(CONFIGURATION,) = re.findall(r"```json\n(.*?)```", (ROOT / "docs/reference/mcp.md").read_text(), re.DOTALL)
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@pytest.fixture
def token_for(api):
    def make(*subjects, permissions=("read", "write")):
        return api.post("/tokens", json={"subjects": subjects, "permissions": permissions}).json()

    return make


@pytest.fixture
def connected(live_hub):
    def connected(token, use, **options):
        given = CONFIGURATION.replace("http://127.0.0.1:8000", live_hub.url).replace("mh_token_...", token["token"])
        server = json.loads(given)["mcpServers"]["memoryhub"]

        async def run():
            async with (
                httpx2.AsyncClient(headers=server["headers"], timeout=60, trust_env=False) as http,
                Client(streamable_http_client(server["url"], http_client=http), **options) as client,
            ):
                return await use(client)

        return asyncio.run(run())

    return connected


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_token_binds_the_tools_to_a_person_and_their_team(connected, token_for, api, user, mode):
    team, other = f"team-{user}", f"not-{user}"
    stated = api.post("/observations?wait=60", json={"subject": other, "facts": [{"text": "We deploy on Fridays."}]})
    theirs = stated.json()["candidates"][0]["memory_id"]

    async def use(client):
        await call(client, "remember", text="I deploy from my laptop.")
        await call(client, "remember", text="We deploy on Tuesdays.", subject=team)

        async def found(**options):
            memories = (await call(client, "recall", query="How do we deploy?", **options))["memories"]
            return {memory["subject"]: memory["text"] for memory in memories}

        assert await found() == {user: "I deploy from my laptop.", team: "We deploy on Tuesdays."}
        assert list(await found(subject=team)) == [team]
        assert {fact["subject"] for facts in (await call(client, "profile")).values() for fact in facts} == {user, team}
        assert "must be one of" in await refusal(client, "recall", query="deploy", subject=other)
        assert "must be one of" in await refusal(client, "remember", text="I like tea.", subject=other)
        assert "No such memory" in await refusal(client, "forget", memory_id=theirs)

    connected(token_for(user, team), use, mode=mode)


def test_a_key_holds_one_value_and_a_contradiction_is_settled(connected, token_for, api, user):
    async def use(client):
        await call(client, "remember", text="Vim", key="editor")
        changed = await call(client, "remember", text="Helix", key="editor")
        assert changed["decision"] == "supersession"
        api.patch(f"/memories/{changed['memory_id']}", json={"pinned": True})

        (pair,) = (await call(client, "remember", text="Zed", key="editor"))["contradictions"]
        assert (pair["existing"]["text"], pair["new"]["text"]) == ("Helix", "Zed")
        assert await call(client, "contradictions") == {"contradictions": [pair]}
        assert "merge needs the text" in await refusal(client, "resolve", review_id=pair["review_id"], action="merge")
        assert "no argument slot" in await refusal(client, "remember", text="Nano", slot="editor")
        return {"review_id": pair["review_id"], "action": "changed"}

    decision = connected(token := token_for(user), use)

    assert "No such open" in connected(token_for(f"not-{user}"), lambda client: refusal(client, "resolve", **decision))
    assert connected(token, lambda client: call(client, "resolve", **decision))["existing"]["text"] == "Zed"
    held = api.get("/memories", params={"subject": user, "status": "active"}).json()["items"]
    assert [(memory["key"], memory["text"]) for memory in held] == [("editor", "Zed")]


def test_the_tools_are_the_stdio_servers_and_a_reader_gets_only_those_that_read(connected, token_for, live_hub):
    def tools(*subjects, **options):
        return connected(token_for(*subjects, **options), lambda client: client.list_tools()).tools

    on_stdio = with_server(lambda client: client.list_tools(), URL=live_hub.url, API_KEY="mh_key", SUBJECT="ada").tools

    assert tools("ada") == on_stdio
    assert not any("subject" in tool.input_schema["properties"] for tool in on_stdio)
    reading = {tool.name: tool.input_schema["properties"] for tool in tools("ada", "team", permissions=["read"])}
    assert reading.keys() == {"recall", "profile", "contradictions"}
    assert reading["recall"]["subject"]["enum"] == ["ada", "team"]


def test_simultaneous_callers_each_get_their_own_memories(connected, token_for, user):
    def session(number):
        async def use(client):
            await call(client, "remember", text=f"Locker {number}", key="locker")
            return [fact["text"] for facts in (await call(client, "profile")).values() for fact in facts]

        return connected(tokens[number], use)

    tokens = [token_for(f"{user}-{number}") for number in range(6)]
    with ThreadPoolExecutor(len(tokens)) as pool:
        assert list(pool.map(session, range(6))) == [[f"Locker {number}"] for number in range(6)]


def test_a_request_that_is_not_admitted_is_told_why(live_hub, live_key, api, token_for):
    def send(secret, method="POST", path="/mcp", content=None, **headers):
        headers |= {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {secret}"} if secret else {}
        body = content or json.dumps(LIST)
        return httpx.request(method, live_hub.url + path, content=body, headers=headers, trust_env=False, timeout=60)

    token, revoked = token_for("ada")["token"], token_for("ada")
    api.delete(f"/tokens/{revoked['id']}")

    for response, status, cause in [
        (send(token, Origin="https://app.example.com"), 200, "remember"),
        (send(""), 401, "Authorization"),
        (send(revoked["token"]), 401, "revoked"),
        (send(live_key), 403, "subject token"),
        (send(token_for("ada", permissions=["write"])["token"]), 403, "'read'"),
        (send(token, Origin="https://elsewhere.example"), 403, "MEMORYHUB_CORS_ORIGINS"),
        (send(token, "GET"), 405, "Not Allowed"),
        (send(token, path="/mcp/sse"), 404, "No such route"),
        (send(token, content="{"), 400, "error"),
    ]:
        assert (response.status_code, cause in response.text) == (status, True), response.text
