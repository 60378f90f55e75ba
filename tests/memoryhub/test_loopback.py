"""With a proxy in the environment, no call to this machine goes through it. Both servers are this test's own."""

import os
import subprocess
import sys
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from memoryhub.loopback import bypass_proxies_for_loopback
from tests.memoryhub.integrations.test_mcp import with_server
from tests.support.live import ROOT

PROXY_VARIABLES = [case(f"{name}_proxy") for name in ("http", "https", "all", "no") for case in (str.lower, str.upper)]
# Each client of a Django process, which may make what it likes of the empty answer.
CALLS = """
import contextlib, django
django.setup()
from django.core.files.storage import default_storage
from lifecycle.storage import storage_at
from memories.inference.llm.client import check_llm
from memoryhub.integrations.proxy.upstream import _connections
import asyncio, django.conf

def upstream():
    loop, client = _connections()
    asyncio.run_coroutine_threadsafe(client.get(django.conf.settings.UPSTREAM_BASE_URL), loop).result()

for call in (check_llm, upstream, lambda: default_storage.exists("a"), lambda: storage_at("s3://backups").exists("a")):
    with contextlib.suppress(Exception):
        call()
"""


class Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.paths.append(self.path)
        self.send_response(200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    do_POST = do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def target():
    yield from serving()


@pytest.fixture
def proxy(monkeypatch):
    for name in PROXY_VARIABLES:
        # Set first, so that the variable is put back even where the code under test adds it.
        monkeypatch.setenv(name, "")
        monkeypatch.delenv(name)
    for server in serving():
        monkeypatch.setenv("HTTP_PROXY", server.url)
        yield server


def test_the_mcp_server_sends_its_key_to_no_proxy(target, proxy):
    given = {"URL": target.url, "API_KEY": "mh_key", "SUBJECT": "ada"}
    with_server(lambda client: client.call_tool("profile"), {"HTTP_PROXY": proxy.url}, **given)
    assert (proxy.paths, target.paths) == ([], ["/api/v1/profile?subject=ada"])


def test_a_local_llm_upstream_and_bucket_are_called_directly(target, proxy):
    given = {"LLM_BASE_URL": f"{target.url}/llm", "LLM_MODEL": "any", "UPSTREAM_BASE_URL": f"{target.url}/upstream"}
    aws = {"ENDPOINT_URL": target.url, "ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test"}
    aws |= {"DEFAULT_REGION": "us-east-1", "EC2_METADATA_DISABLED": "true"}
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "memoryhub.settings", "MEMORYHUB_S3_BUCKET": "ledger"}
    env |= {f"MEMORYHUB_{name}": value for name, value in given.items()}
    env |= {f"AWS_{name}": value for name, value in aws.items()}
    subprocess.run([sys.executable, "-c", CALLS], env=env, cwd=ROOT, check=True, timeout=120)
    assert proxy.paths == []
    assert {path.split("/")[1] for path in target.paths} == {"llm", "upstream", "ledger", "backups"}


def test_the_containers_health_check_asks_no_proxy(target, proxy):
    *_, code = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["web"]["healthcheck"]["test"]
    assert "http://localhost:8000" in code
    subprocess.run([sys.executable, "-c", code.replace("http://localhost:8000", target.url)], check=True, timeout=60)
    assert (proxy.paths, target.paths) == ([], ["/readyz"])


def test_other_hosts_keep_the_proxy_and_the_operators_exceptions_stay(proxy, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "inside.example")
    bypass_proxies_for_loopback(["http://127.0.0.2:1/v1", "https://llm.example/v1", "http://models.localhost", ""])
    hosts = ["localhost", "127.0.0.1", "127.0.0.2", "models.localhost", "inside.example", "llm.example"]
    assert [host for host in hosts if not urllib.request.proxy_bypass(host)] == ["llm.example"]
    assert urllib.request.getproxies()["http"] == proxy.url
