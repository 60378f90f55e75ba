import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import redis

from memoryhub.embedded import servers
from memoryhub.embedded.child import Child
from memoryhub.embedded.folder import DataFolder
from memoryhub.embedded.supervisor import restart_delay

SLEEP = [sys.executable, "-c", "import time; time.sleep(60)"]


@pytest.fixture
def folder(tmp_path):
    folder = DataFolder(tmp_path)
    folder.create()
    return folder


def test_servers_run_in_a_private_folder_with_a_long_and_odd_path(tmp_path):
    folder = DataFolder(tmp_path / "记忆 100% 'mine'" / ("deep" * 30))
    with servers.running(folder, durable=False), psycopg.connect(folder.database_url) as database:
        assert database.execute("SELECT upper('é'), current_setting('listen_addresses')").fetchone() == ("É", "")
        assert redis.Redis.from_url(folder.redis_url).config_get("port") == {"port": "0"}
    assert not folder.listening(folder.postgres_socket) and not folder.listening(folder.valkey_socket)
    assert folder.path.stat().st_mode & 0o777 == 0o700
    folder.short_path.unlink()


def test_a_process_left_by_a_killed_parent_is_ended(folder):
    orphan = Child("sleeper", SLEEP, folder)
    orphan.start()
    Child("sleeper", SLEEP, folder).end_leftover()
    assert not orphan.running


def test_a_stranger_that_took_over_a_recorded_id_is_left_alone(folder):
    with subprocess.Popen(SLEEP, process_group=0) as stranger:
        child = Child("sleeper", SLEEP, folder)
        child.pid_file.write_text(f"{stranger.pid} 1000.0")
        child.end_leftover()
        assert stranger.poll() is None
        stranger.kill()


def test_processes_that_start_together_agree_on_a_secret(folder):
    with ThreadPoolExecutor(8) as pool:
        (secret,) = set(pool.map(folder.secret, ["key"] * 8))
    assert len(secret) >= 50
    assert (folder.path / "key").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("lifetime", "last", "delay"), [(60, 8, 0), (1, 0, 0.25), (1, 2, 4), (1, 8, 8)])
def test_only_a_child_that_keeps_dying_waits_to_restart(lifetime, last, delay):
    assert restart_delay(lifetime, last) == delay
