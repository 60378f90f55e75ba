"""Both distributions, built and installed as a user would."""

import os
import shutil
import subprocess
import sys
import venv
from zipfile import ZipFile

import pytest

from tests.docs.test_examples import Reader, follow_tutorial
from tests.support.live import ROOT

CLIENT = ROOT / "memoryhub" / "client"
MODULES = {str(path.relative_to(CLIENT / "src")) for path in (CLIENT / "src").rglob("*.py*") if path.suffix != ".pyc"}
# A quiet pip lists nothing.
ALONE = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PIP_QUIET")}


def output_of(*command, cwd=None):
    result = subprocess.run(command, env=ALONE, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wheel_of(project, folder):
    output_of(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, project)
    (wheel,) = folder.glob("*.whl")
    return wheel


def git_url(folder):
    """Of a repository with the client where it lies in ours, as it is in the working tree."""
    shutil.copytree(CLIENT, folder / "memoryhub" / "client", ignore=shutil.ignore_patterns("node_modules", "*.pyc"))
    git = ["git", "-c", "user.name=Tests", "-c", "user.email=tests@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "The client"]):
        output_of(*git, *arguments, cwd=folder)
    return f"git+{folder.as_uri()}#subdirectory=memoryhub/client"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_client_installs_without_django_or_torch_and_runs_the_tutorial(live_hub, tmp_path, source):
    venv.create(tmp_path / "venv")
    python = tmp_path / "venv" / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    wanted = wheel_of(CLIENT, tmp_path) if source == "wheel" else git_url(tmp_path / "repository")

    output_of(*pip, "install", "--constraint", ROOT / "constraints.txt", wanted)

    installed = {line.partition("==")[0].lower() for line in output_of(*pip, "list", "--format=freeze").split()}
    of_httpx = {"httpx", "httpcore", "h11", "anyio", "sniffio", "certifi", "idna", "typing_extensions"}
    assert installed - of_httpx == {"memoryhub-client"}
    follow_tutorial(Reader(live_hub, tmp_path, f"from-{source}", python=python))
    command = subprocess.run([python.with_name("memoryhub-client"), "mcp"], env=ALONE, capture_output=True, text=True)
    assert "[mcp]" in command.stderr


def test_the_servers_wheel_holds_its_data_and_the_client_once(tmp_path):
    with ZipFile(wheel_of(ROOT, tmp_path)) as wheel:
        names = wheel.namelist()

    assert sorted(name for name in names if "memoryhub_client/" in name) == sorted(
        {*MODULES, "memoryhub_client/py.typed"}
    )
    assert [name for name in names if name.startswith("memoryhub/client/")] == []
    # The build leaves out whatever .gitignore matches, and does not say so.
    packages = ("memoryhub", "lifecycle", "retrieval", "memories", "templates")
    files = (path for package in packages for path in (ROOT / package).rglob("[!.]*") if path.is_file())
    held = (str(path.relative_to(ROOT)) for path in files if path.parent.name != "__pycache__")
    needed = {name for name in held if not name.startswith(("memoryhub/client/", "memories/training/"))}
    assert {f"memoryhub/{name}" if name.startswith("templates/") else name for name in needed} - set(names) == set()
    assert [name for name in names if name.startswith("memories/training/")] == []
