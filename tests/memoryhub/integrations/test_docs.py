"""The examples of docs/integrations.md, run in order against a real hub."""

import asyncio
import json
import re
import shlex
import subprocess
from pathlib import Path

from mcp import Client, StdioServerParameters

from tests.live import MEMORYHUB

PAGE = Path(__file__).parents[3] / "docs" / "integrations.md"


def test_each_example_runs_and_does_what_the_page_says(live_hub, upstream, tmp_path, monkeypatch, capsys):
    key = live_hub.create_key("demo")
    monkeypatch.setenv("MEMORYHUB_API_KEY", key)
    page = PAGE.read_text().replace("http://127.0.0.1:8000", live_hub.url).replace("mh_...", key)

    def bash(code):
        script = f'set -e; memoryhub() {{ {shlex.join(MEMORYHUB)} "$@"; }}\n{code}'
        env = live_hub.env | {"MEMORYHUB_API_KEY": key, "no_proxy": "127.0.0.1"}
        return subprocess.run(["bash", "-c", script], env=env, cwd=tmp_path, capture_output=True, text=True).stdout

    def python(code):
        exec(code, {})
        return capsys.readouterr().out

    async def host(server):
        server |= {"command": MEMORYHUB[0], "args": [*MEMORYHUB[1:], *server["args"]]}
        async with Client(StdioServerParameters(**server)) as client:
            return (await client.call_tool("recall", {"query": "What pet do I have?"})).content[0].text

    runners = {
        "bash": bash,
        "python": python,
        "json": lambda code: asyncio.run(host(json.loads(code)["mcpServers"]["memoryhub"])),
    }
    expected = ['"pending"', "ragdoll", "Noted.", "ragdoll", "I am allergic to peanuts.", "1 stored"]
    examples = re.findall(r"^```(bash|python|json)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    for (language, code), wanted in zip(examples, expected, strict=True):
        assert wanted in runners[language](code), code
        live_hub.settle(key)
    assert "ragdoll" in upstream.prompt[0]["content"]
