import re
import signal
import socket
import subprocess

import psutil
import pytest

from tests.support.live import LiveHub, running_hub, wait_until


def alive(processes):
    def still_there(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(still_there, processes))


def test_the_printed_curl_pair_stores_and_recalls(live_hub):
    store, recall = re.search(r"^(curl .*\n.*)\nsleep \d\n(curl .*\n.*)", live_hub.output, re.MULTILINE).groups()
    assert subprocess.check_output(store, shell=True, text=True).endswith('"pending"}\n')
    live_hub.settle()
    assert "celery" in subprocess.check_output(recall, shell=True, text=True)


def test_a_second_start_in_the_same_folder_gets_one_line(live_hub):
    result = live_hub.command("up")
    assert result.returncode == 1
    assert re.fullmatch(r"MemoryHub is already running in .*\n", result.stderr)


def test_a_taken_port_gets_one_line_before_anything_starts(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        result = LiveHub(tmp_path, PORT=port).command("up")
    assert result.returncode == 1
    assert re.fullmatch(rf"Cannot listen on port {port} .*MEMORYHUB_PORT\.\n", result.stderr)
    assert not (tmp_path / "postgres").exists()


def test_a_host_that_is_no_address_is_named(tmp_path):
    result = LiveHub(tmp_path, HOST="::1::").command("up")
    assert result.stderr == "Cannot listen on ::1::: set MEMORYHUB_HOST to an address of this machine.\n"


def test_a_start_after_kill_9_keeps_the_data_and_ctrl_c_leaves_no_process():
    with running_hub() as hub:
        with hub.client() as client:
            client.post("/observations", json={"subject": "ada", "event": {"note": "The hive swarmed."}})
        first = hub.process("up").children(recursive=True)
        for process in (hub.process("up"), hub.process("postgres"), hub.process("web")):
            process.kill()
        hub.up.wait_or_kill()

        hub.start()
        wait_until(lambda: not alive(first))
        hub.settle()
        with hub.client() as client:
            assert "The hive swarmed." in client.get("/memories", params={"subject": "ada"}).text
        assert hub.output.count("Password") == 1

        second = hub.process("up").children(recursive=True)
        hub.up.process.send_signal(signal.SIGINT)
        assert hub.up.process.wait(60) == 0
        assert alive(second) == []
        assert "Traceback" not in hub.output


@pytest.mark.parametrize("path", ["/static/admin/css/base.css", "/healthz", "/readyz"])
def test_it_serves_without_a_key(live_hub, path):
    with live_hub.client(key="none") as client:
        assert client.get(live_hub.url + path).status_code == 200
