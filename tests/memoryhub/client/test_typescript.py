"""The TypeScript client, packed and installed as the manual says, then type-checked and run under Node."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.live import ROOT

NODE_MODULES = 'declare module "node:*";'


def output_of(folder, *command, **env):
    result = subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Compiles a program in an application that has installed the package, and runs it."""
    if not shutil.which("npm"):
        pytest.skip("npm is not on PATH, so the TypeScript client was not tested: install Node 20 or later")
    package, application = tmp_path_factory.mktemp("package"), tmp_path_factory.mktemp("application")
    built = shutil.ignore_patterns("node_modules", "dist", "*.tgz")
    shutil.copytree(ROOT / "memoryhub/client/typescript", package, ignore=built, dirs_exist_ok=True)
    output_of(package, "npm", "install", "--no-audit", "--no-fund")
    output_of(package, "npm", "pack")
    (application / "package.json").write_text("{}")
    (application / "node.d.ts").write_text(NODE_MODULES)
    output_of(application, "npm", "install", "--no-audit", "--no-fund", *package.glob("*.tgz"))

    def run(code, **env):
        (application / "main.mts").write_text(code)
        options = ["--strict", "--module", "nodenext", "--target", "es2022"]
        output_of(application, package / "node_modules/.bin/tsc", *options, "main.mts", "node.d.ts")
        return output_of(application, "node", "--test-reporter=tap", "main.mjs", **env)

    return run


def test_the_manuals_example_runs(run, live_hub):
    (example,) = re.findall(r"```ts\n(.*?)```", (ROOT / "docs/howto/typescript.md").read_text(), re.DOTALL)
    example = example.replace("http://127.0.0.1:8000", live_hub.url).replace("mh_...", live_hub.create_key("ts-manual"))

    assert run(example).endswith("</memoryhub_context>\nsafety I am allergic to celery.\n")


def test_it_retries_pages_and_waits(run, live_hub):
    code = Path(__file__).with_name("client.test.mts").read_text()
    count = code.count("\ntest(")

    assert f"# pass {count}\n" in run(code, MEMORYHUB_URL=live_hub.url, MEMORYHUB_API_KEY=live_hub.create_key("ts"))
