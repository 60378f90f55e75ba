"""The commands of docker-compose.yml, as separate processes that share only PostgreSQL, Redis and the models."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import psycopg
import pytest
import yaml

from memoryhub.embedded.child import Child
from memoryhub.embedded.folder import DataFolder
from tests.live import MEMORYHUB, ROOT, free_port, is_ready, wait_until

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


@pytest.fixture
def env(settings):
    with psycopg.connect(settings.DATABASE_URL, autocommit=True) as server:
        server.execute("CREATE DATABASE composed")
        yield os.environ | {
            "DATABASE_URL": f"{settings.DATABASE_URL.rpartition('/')[0]}/composed",
            "REDIS_URL": f"{settings.REDIS_URL}?db=9",
            "MEMORYHUB_SECRET_KEY": "s" * 50,
            "MEMORYHUB_LEDGER_KEY": "l" * 50,
            "MEMORYHUB_PORT": str(free_port()),
            "MEMORYHUB_WEB_WORKERS": "1",
            "HF_HUB_OFFLINE": "1",
        }
        server.execute("DROP DATABASE composed WITH (FORCE)")


def run(env, *arguments):
    return subprocess.run([*MEMORYHUB, *arguments], env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def start(stack, env, name, path):
    folder = DataFolder(path)
    folder.create()
    child = Child(name, [*MEMORYHUB, *SERVICES[name]["command"]], folder, env=env | {"MEMORYHUB_DATA_DIR": str(path)})
    stack.callback(child.stop)
    child.start()
    return child


def test_the_services_do_the_main_job_and_drain_on_sigterm(env, tmp_path):
    url = f"http://127.0.0.1:{env['MEMORYHUB_PORT']}"
    run(env, *SERVICES["migrate"]["command"])
    run(env, *SERVICES["models"]["command"])
    headers = {"Authorization": f"Bearer {run(env, 'createkey', '--project', 'shop').strip()}"}
    with ExitStack() as stack, httpx.Client(base_url=f"{url}/api/v1", headers=headers, timeout=60) as client:
        web, *others = (start(stack, env, n, tmp_path / n) for n in ("web", "episodes", "knowledge", "scheduler"))
        wait_until(lambda: is_ready(url))
        write = {"subject": "ada", "text": "The ferry leaves from the north pier."}
        first = client.post("/observations", json=write).json()["id"]
        assert client.get(f"/observations/{first}", params={"wait": 30}).json()["status"] == "done"
        assert "north pier" in client.post("/recall", json={"subject": "ada", "query": "Where is the ferry?"}).text

        for child in others:
            child.ask_to_stop()
        assert [child.process.wait(60) for child in others] == [0, 0, 0]

        second = client.post("/observations", json=write).json()["id"]
        waiting = stack.enter_context(ThreadPoolExecutor()).submit(client.get, f"/observations/{second}?wait=2")
        with pytest.raises(TimeoutError):
            waiting.result(timeout=0.5)
        web.ask_to_stop()
        assert waiting.result().json()["status"] == "pending"
        assert web.process.wait(60) == 0
