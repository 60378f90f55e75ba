"""Recalls and writes on one node, against those of an earlier commit: `--before COMMIT`."""

import random
import subprocess
from contextlib import ExitStack

import psycopg
import pytest

from tests.benchmarks.sites import Site, in_turns, ratios
from tests.support.live import ROOT

pytestmark = pytest.mark.benchmark


def test_recalls_and_writes_are_no_slower_than_before(pytestconfig, settings, tmp_path):
    if not (commit := pytestconfig.getoption("before")):
        pytest.skip("needs --before")
    archive = subprocess.run(["git", "archive", "--prefix=code/", commit], cwd=ROOT, check=True, capture_output=True)
    subprocess.run(["tar", "--extract"], input=archive.stdout, cwd=tmp_path, check=True)
    with ExitStack() as stack:
        sites = []
        for number, (name, root) in enumerate({"earlier": tmp_path / "code", "today": ROOT}.items(), 1):
            with psycopg.connect(settings.DATABASE_URL, autocommit=True) as server:
                server.execute(f"CREATE DATABASE {name}")
            url = f"{settings.DATABASE_URL.rpartition('/')[0]}/{name}"
            sites.append(Site(stack, tmp_path / name, url, f"{settings.REDIS_URL}?db={number}", root))
            with psycopg.connect(url, autocommit=True) as database:
                database.execute("VACUUM ANALYZE")
            sites[-1].start("web")
        slowed = ratios(in_turns(sites, random.Random(0)), commit, "today")
    assert max(slowed.values()) <= 1.05
