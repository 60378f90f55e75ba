"""mem0's CLI and its npm client against a hub of real processes, with their telemetry off."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def run(live_hub, tmp_path, user):
    """Runs a program in a project and a home folder of its own."""
    settings = {"MEM0_TELEMETRY": "false", "MEM0_BASE_URL": live_hub.url, "MEM0_API_KEY": live_hub.create_key(user)}
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), **settings}

    def run(*command):
        result = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, input="", timeout=120)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


def test_the_cli_adds_searches_lists_updates_and_deletes(run):
    def mem0(*arguments):
        return json.loads(run(sys.executable, "-m", "mem0_cli", "--json", *arguments))["data"]

    (added,) = mem0("add", "I am allergic to peanuts.", "--user-id", "ada", "--expires", "2099-01-31")
    (found,) = mem0("search", "What am I allergic to?", "--user-id", "ada", "--top-k", "500")
    assert (found["id"], found["memory"]) == (added["id"], "I am allergic to peanuts.")

    mem0("update", added["id"], "I am allergic to walnuts.")
    (listed,) = mem0("list", "--user-id", "ada")
    assert (listed["memory"], listed["expiration_date"]) == ("I am allergic to walnuts.", "2099-01-31")

    (event,) = mem0("event", "list")
    assert (event["event_type"], event["status"]) == ("ADD", "SUCCEEDED")
    assert [entity["name"] for entity in mem0("entity", "list", "users")] == ["ada"]
    mem0("delete", "--all", "--user-id", "ada", "--force")
    assert mem0("list", "--user-id", "ada") == []


def test_the_npm_client_works(run, tmp_path):
    shutil.copytree(Path(__file__).with_name("mem0_npm"), tmp_path, dirs_exist_ok=True)
    # Its peers are the databases and providers of mem0's own server, which its client does not load.
    install = ["npm", "install", "--legacy-peer-deps", "--ignore-scripts", "--no-audit", "--no-fund"]
    installed = subprocess.run(install, cwd=tmp_path, capture_output=True, text=True)
    assert installed.returncode == 0, installed.stderr

    run("node", "use.js")
