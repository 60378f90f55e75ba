"""The commands of docker-compose.yml, as separate processes that share only PostgreSQL, Redis and the models."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from configparser import ConfigParser
from contextlib import ExitStack

import httpx
import psycopg
import pytest
import yaml

from memoryhub.embedded.child import Child
from memoryhub.embedded.folder import DataFolder
from tests.support.cluster import CITUS_SETTINGS
from tests.support.live import MEMORYHUB, ROOT, free_port, is_ready, wait_until
from tests.support.pooler import CONFIGS

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
ALLOWED_HOSTS = SERVICES["web"]["environment"]["MEMORYHUB_ALLOWED_HOSTS"]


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
            "MEMORYHUB_ALLOWED_HOSTS": ALLOWED_HOSTS.replace("${MEMORYHUB_ALLOWED_HOSTS:-}", ""),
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


def test_all_that_a_container_downloads_or_writes_lies_in_a_volume():
    folders = dict(re.findall(r"(HF_HOME|MEMORYHUB_\w+_DIR)=(\S+)", (ROOT / "Dockerfile").read_text()))
    volumes = tuple(f"{volume.partition(':')[2]}/" for volume in SERVICES["models"]["volumes"])
    assert "HF_HOME" in folders and all(f"{folder}/".startswith(volumes) for folder in folders.values())


def test_the_documented_address_of_an_llm_on_the_host_is_known_to_the_workers():
    (host,) = re.findall(r"MEMORYHUB_LLM_BASE_URL=http://([\w.]+)", (ROOT / "docs/howto/deploy.md").read_text())
    assert f"{host}:host-gateway" in SERVICES["knowledge"]["extra_hosts"]


def test_the_pooler_of_the_manual_has_the_settings_that_are_tested():
    (written,) = re.findall(r"```ini\n(.*?)```", (ROOT / "docs/howto/grow.md").read_text(), re.DOTALL)
    manual, composed = ConfigParser(), ConfigParser()
    manual.read_string(written)
    composed.read_string(CONFIGS["pgbouncer"]["content"])
    differing = {name for name, value in manual["pgbouncer"].items() if composed["pgbouncer"].get(name) != value}
    assert differing == {"listen_port", "auth_file"}


def test_the_cluster_of_the_manual_and_of_the_profile_has_the_settings_that_are_tested():
    manual = (ROOT / "docs/howto/grow.md").read_text()
    for name, value in CITUS_SETTINGS.items():
        assert f"{name} = {value}\n" in manual and f"-c {name}={value}" in SERVICES["coordinator"]["command"]


def test_the_services_do_the_main_job_and_drain_on_sigterm(env, tmp_path):
    url = f"http://127.0.0.1:{env['MEMORYHUB_PORT']}"
    run(env, *SERVICES["migrate"]["command"])
    run(env, *SERVICES["models"]["command"])
    headers = {"Authorization": f"Bearer {run(env, 'createkey', '--project', 'shop').strip()}", "Host": "web:8000"}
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
