"""The kinds of Redis that REDIS_URL may name, and those that are refused."""

import signal

import pytest
import trustme

from lifecycle.privacy.deletion.caches import clear_or_wait
from memories.errors import Outage
from memories.redis import get_redis
from memories.redis_url import read_sentinel_url
from memoryhub.embedded import binaries
from memoryhub.ops import redis_server
from memoryhub.ops.diagnosis import CHECKS, Fault
from retrieval.cache import subject_key
from tests.support.live import LiveHub, free_port, wait_until
from tests.support.redis_servers import DATABASE, SENTINEL_PASSWORD, running_redis, running_sentinels


@pytest.fixture(scope="module")
def watched():
    with running_sentinels() as watched:
        yield watched


@pytest.fixture
def check(settings):
    """What `doctor` finds at a URL, or its fault with the remedy."""

    def check(url):
        settings.REDIS_URL, settings.EMBEDDED_REDIS = url, False
        try:
            return CHECKS["redis"][0]()
        except Fault as fault:
            return f"FAILED {fault} {fault.remedy}"

    return check


def test_a_sentinel_url_is_read_whole():
    url = read_sentinel_url(
        "rediss+sentinel://ada:p%40s%2Cs@one,two:7,[::1]:8/my%20hub/2?sentinel_password=s%26t&ssl_ca_certs=/ca.pem"
    )
    tls = {"ssl": True, "ssl_ca_certs": "/ca.pem"}
    assert (url.sentinels, url.name) == ([("one", 26379), ("two", 7), ("::1", 8)], "my hub")
    assert url.primary_options == {"username": "ada", "password": "p@s,s", "db": 2, **tls}
    assert url.sentinel_options == {"username": None, "password": "s&t", **tls}


def test_the_primary_is_found_past_a_sentinel_that_is_down(watched, check):
    found = check(watched.url.replace("@", f"@127.0.0.1:{free_port()},"))
    assert found.startswith("Valkey ") and found.endswith("found through Sentinel; connected replicas: 1")
    get_redis().set("pebble", "here")
    assert watched.primary.client(DATABASE).get("pebble") == b"here"


def test_sentinels_and_their_primary_are_reached_over_tls(check, tmp_path):
    authority, ca, pem = trustme.CA(), tmp_path / "ca.pem", tmp_path / "server.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    tls = [f"tls-cert-file {pem}", f"tls-key-file {pem}", f"tls-ca-cert-file {ca}", "tls-auth-clients no"]
    primary, sentinel = free_port(), free_port()
    watch = [f"tls-port {sentinel}", "tls-replication yes", f"sentinel monitor hub 127.0.0.1 {primary} 1"]
    with (
        running_redis(*tls, f"tls-port {primary}"),
        running_redis(*tls, *watch, program=binaries.program("valkey-sentinel")),
    ):
        url = f"rediss+sentinel://127.0.0.1:{sentinel}/hub"
        assert check(f"{url}?ssl_ca_certs={ca}").startswith("Valkey ")
        assert "certificate verify failed" in check(url)


def test_a_wrong_name_or_password_is_reported_without_the_passwords(watched, check):
    assert "No master found for 'other'" in check(watched.url.replace("/memoryhub/", "/other/"))
    refusal = check(watched.url.replace(SENTINEL_PASSWORD, "hunter2"))
    assert refusal.startswith("FAILED") and "AuthenticationError" in refusal and "hunter2" not in refusal


def test_a_sentinel_or_a_replica_is_not_taken_for_the_primary(watched, check):
    assert "names a Sentinel as if it held the data" in check(f"{watched.sentinels[0].url}/1")
    assert check(watched.replica.url).startswith("FAILED it is a replica")


def test_a_cache_is_not_cleared_until_the_replica_has_dropped_it_too(watched, settings):
    settings.REDIS_URL, replica = watched.url, watched.replica
    get_redis().hset(subject_key(7), "memory", "I grow quillwort.")
    wait_until(lambda: replica.client(DATABASE).exists(subject_key(7)))
    replica.child.process.send_signal(signal.SIGSTOP)
    try:
        for _ in range(2):  # The second try finds nothing to delete on the primary.
            with pytest.raises(Outage):
                clear_or_wait(7)
    finally:
        replica.child.process.send_signal(signal.SIGCONT)
    replica.client().ping()
    clear_or_wait(7)
    assert not replica.client(DATABASE).exists(subject_key(7))


def test_a_cluster_is_refused_at_start_up_with_the_reason(check, tmp_path):
    with running_redis("cluster-enabled yes", f"cluster-port {free_port()}") as cluster:
        assert check(cluster.url).startswith("FAILED Redis Cluster is not supported")
        for command in ("up", "worker"):
            result = LiveHub(tmp_path).command(command, REDIS_URL=f"{cluster.url}/2")
            assert (result.returncode, result.stderr.count("\n")) == (1, 1)
            assert "several keys in one transaction" in result.stderr and "redis+sentinel://" in result.stderr


def test_an_old_redis_is_refused_with_the_version_that_would_do(check, monkeypatch):
    """Valkey calls itself Redis 7.2. Without HELLO it speaks only the old protocol, as Redis 5 does."""
    monkeypatch.setattr(redis_server, "OLDEST_REDIS", (7, 10))
    with running_redis('rename-command HELLO ""') as old:
        refusal = check(old.url)
    assert refusal.startswith("FAILED Redis 7.2.") and "too old Use Redis 7.10 or later" in refusal
