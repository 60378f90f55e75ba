"""What the proxy adds, how soon the MCP server answers, and an import's memory."""

import asyncio
import json
import statistics
import subprocess
import sys
import time
import zipfile

import pytest
from mcp import Client, StdioServerParameters

from memories.text.removal.context_tag import CONTEXT_TAG
from tests.memoryhub.integrations.exports import chatgpt, node
from tests.memoryhub.integrations.long_chat import TURNS
from tests.memoryhub.integrations.upstream import ScriptedUpstream
from tests.support.live import MEMORYHUB, running_hub

pytestmark = pytest.mark.benchmark

MEGABYTE = 10**6
# Run between the test and the command, whose own peak would otherwise start at that of the process that forked it.
PEAK = "import resource as r, subprocess, sys; subprocess.run(sys.argv[1:]); print(r.getrusage(r.RUSAGE_CHILDREN)[2])"


def timed(call, *arguments):
    started = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - started, result


# Each route's provider, and the field that holds its messages.
ROUTES = {
    "chat/completions": ("openai", "messages"),
    "responses": ("openai", "input"),
    "messages": ("anthropic", "messages"),
}


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("route", ROUTES)
def test_the_proxy_adds_at_most_one_and_a_half_context_calls_before_the_first_byte(live_hub, route, stream):
    provider, field = ROUTES[route]
    key = live_hub.create_key(f"proxy-latency-{provider}-{field}-{stream}")
    with live_hub.client(key) as client, ScriptedUpstream(live_hub.upstream_port) as upstream:
        for question, answer in TURNS:
            messages = [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
            client.post("/observations", json={"subject": "ada", "messages": messages})

        def first_byte(url, body):
            live_hub.settle(key)
            started = time.perf_counter()
            with client.stream("POST", url, json=body, headers={"X-MemoryHub-Subject": "ada"}) as response:
                chunks = response.raise_for_status().iter_raw()
                next(chunks)
                seconds = time.perf_counter() - started
                list(chunks)
            return seconds

        rounds = []
        for question, _ in TURNS:
            # Two wordings, so that neither call finds the other's query vector in the cache.
            chat = {field: [{"role": "user", "content": f"Well: {question}"}], "stream": stream}
            context = first_byte("/context", {"subject": "ada", "query": f"Now: {question}"})
            direct = first_byte(f"{upstream.url}/{route}", chat)
            rounds.append((context, direct, first_byte(f"{live_hub.url}/{provider}/v1/{route}", chat)))
            assert CONTEXT_TAG in str(upstream.requests[-1].body)

    context, direct, proxied = (statistics.median(times) * 1000 for times in zip(*rounds, strict=True))
    ratio = (proxied - direct) / context
    print(f"\n/{route}, {stream=}:", end=" ")
    print(f"/context {context:.1f} ms, direct {direct:.1f}, proxied {proxied:.1f}: adds {ratio:.2f}x")
    assert ratio <= 1.5


def test_the_mcp_server_starts_in_little_more_than_its_sdk_takes_to_import():
    arguments = [*MEMORYHUB[1:], "mcp", "--subject", "ada"]
    server = StdioServerParameters(command=MEMORYHUB[0], args=arguments, env={"MEMORYHUB_API_KEY": "mh_key"})

    async def first_reply():
        started = time.perf_counter()
        async with Client(server) as client:
            await client.list_tools()
            return time.perf_counter() - started

    sdk = [sys.executable, "-c", "import os, mcp.server.mcpserver; os._exit(0)"]
    floor = statistics.median(timed(subprocess.run, sdk)[0] for _ in range(5))
    start = statistics.median(asyncio.run(first_reply()) for _ in range(5))
    print(f"\nMCP: tools listed after {start:.2f} s; importing the SDK takes {floor:.2f} s ({start / floor:.2f}x)")
    assert start <= 1.5 * floor


def write_export(path, megabytes):
    """On one line, as ChatGPT writes it. As in a real export, most of it is pages that the browser tool read."""
    with path.open("w") as file:
        number = 0
        while file.tell() < megabytes * MEGABYTE:
            conversation = chatgpt(*(line for turn in TURNS[number % 35 :][:5] for line in turn), id=f"c-{number}")
            conversation["mapping"]["page"] = node("page", "m1", "tool", "A page about soil. " * 3000, None)
            conversation["mapping"]["m2"]["parent"] = "page"
            file.write(("," if number else "[") + json.dumps(conversation))
            number += 1
        file.write("]")
    return number * 10


@pytest.fixture(scope="module")
def own_hub():
    """An import leaves a long backlog, which must not slow the other benchmarks."""
    with running_hub() as hub:
        yield hub


def run_import(hub, path):
    command = [*MEMORYHUB, "import", path, "--project", path.stem, "--subject", "ada"]
    result = subprocess.run([sys.executable, "-c", PEAK, *command], env=hub.env, capture_output=True, text=True)
    peak = int(result.stdout.split()[-1]) * (1 if sys.platform == "darwin" else 1024)
    return peak / MEGABYTE, result.stdout + result.stderr


def test_a_zip_past_the_limit_is_refused_as_quickly_as_an_empty_file(own_hub, tmp_path, settings):
    with (
        zipfile.ZipFile(tmp_path / "large.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w") as member,
    ):
        for _ in range(settings.IMPORT_MAX_BYTES // 2**20 + 1):
            member.write(b" " * 2**20)
    (tmp_path / "empty.json").touch()
    floor, _ = timed(run_import, own_hub, tmp_path / "empty.json")
    seconds, (_, output) = timed(run_import, own_hub, tmp_path / "large.zip")
    print(f"\nA zip past the limit is refused in {seconds:.2f} s, an empty file in {floor:.2f} s")
    assert "over the limit" in output
    assert seconds <= 2 * floor


def test_a_200_mb_export_imports_in_the_memory_of_a_small_one_and_holds_up_no_live_write(own_hub, tmp_path):
    def live_write(client, number):
        body = {"subject": "ada", "text": f"Bed {number} was dug over and raked today."}
        observation = client.post("/observations", json=body).json()["id"]
        assert client.get(f"/observations/{observation}", params={"wait": 60}).json()["status"] == "done"

    def median_write(project):
        with own_hub.client(own_hub.create_key(project)) as client:
            return statistics.median(timed(live_write, client, number)[0] for number in range(15))

    idle, peaks = median_write("idle"), {}
    for megabytes in (10, 200):
        path = tmp_path / f"export-{megabytes}.json"
        messages = write_export(path, megabytes)
        seconds, (peaks[megabytes], output) = timed(run_import, own_hub, path)
        assert f"{messages} stored" in output
        print(f"\n{megabytes} MB, {messages} messages: {seconds:.0f} s, {peaks[megabytes]:.0f} MB")
    busy = median_write("export-200")
    print(f"Peak memory {peaks[200] / peaks[10]:.2f}x. A live write: {busy:.2f} s behind the import, {idle:.2f} s idle")
    assert peaks[200] <= 1.2 * peaks[10]
    assert busy <= 10 * idle
