"""The manual's examples, run in order against a real hub. Blocks marked `sh` are for the reader alone."""

import asyncio
import doctest
import json
import os
import re
import shlex
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.memoryhub.integrations.upstream import ScriptedUpstream
from tests.support.live import MEMORYHUB, ROOT


class Reader:
    """Follows a page, in a project and a folder of their own."""

    def __init__(self, hub, folder, project, python=None):
        """With a `python` of another environment, the reader has none of this one's packages."""
        self.hub, self.folder, self.project, self.key = hub, folder, project, hub.create_key(project)
        self.interpreter = str(python or sys.executable)
        self.env = hub.env | {"MEMORYHUB_API_KEY": self.key, "MEM0_DIR": str(folder), "no_proxy": "127.0.0.1"}
        self.env |= {"PYTHONPATH": ""} if python else {}

    def examples(self, page):
        text = (ROOT / "docs" / page).read_text().replace("http://127.0.0.1:8000", self.hub.url)
        text = text.replace("mh_...", self.key).replace("--project demo", f"--project {self.project}")
        return re.findall(r"^```(bash|python|json|text)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)

    def run(self, language, code):
        output = getattr(self, language)(code)
        self.hub.settle(self.key)
        return output

    def bash(self, code):
        commands = {"memoryhub": MEMORYHUB, "python": [self.interpreter]}
        functions = "".join(f'{name}() {{ {shlex.join(line)} "$@"; }}\n' for name, line in commands.items())
        return self._output_of("bash", "-ec", functions + code)

    def python(self, code):
        return self._output_of(self.interpreter, "-c", code)

    def json(self, code):
        server = json.loads(code)["mcpServers"]["memoryhub"]
        server |= {"command": MEMORYHUB[0], "args": [*MEMORYHUB[1:], *server["args"]]}
        server["env"]["PYTHONPATH"] = os.pathsep.join(sys.path)

        async def ask():
            async with Client(StdioServerParameters(**server)) as client:
                return (await client.call_tool("recall", {"query": "What pet do I have?"})).content[0].text

        return asyncio.run(ask())

    def _output_of(self, *command):
        result = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout


@pytest.fixture
def reader(live_hub, tmp_path, request):
    return Reader(live_hub, tmp_path, re.sub(r"[\W_]+", "-", request.node.name)[:30])


def test_the_tutorial_prints_what_it_shows(reader):
    follow_tutorial(reader)


def follow_tutorial(reader):
    (_, script), *steps = reader.examples("tutorial.md")
    (reader.folder / "chat.py").write_text(script)

    outputs = [reader.run(*command).strip() for command in steps[::2]]

    assert outputs
    for (_, shown), printed in zip(steps[1::2], outputs, strict=True):
        assert doctest.OutputChecker().check_output(shown.strip(), printed, doctest.ELLIPSIS), "\n".join(outputs)


def test_each_way_of_adding_memory_works(reader):
    expected = ['"pending"', "ragdoll", "Noted.", "ragdoll", "1 stored"]

    with ScriptedUpstream(reader.hub.upstream_port) as upstream:
        for example, wanted in zip(reader.examples("howto/add-memory.md"), expected, strict=True):
            assert wanted in reader.run(*example), example

    assert "ragdoll" in upstream.prompt[0]["content"]


def test_a_token_is_made(reader):
    (example,) = reader.examples("howto/tokens.md")
    assert json.loads(reader.run(*example)).keys() == {"id", "token", "expires_at"}


def test_moving_from_mem0_works(reader):
    expected = ["1 stored", "I am allergic to celery."]

    for example, wanted in zip(reader.examples("howto/move-from-mem0.md"), expected, strict=True):
        assert wanted in reader.run(*example), example
