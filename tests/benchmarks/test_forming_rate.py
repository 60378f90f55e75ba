"""Fully forming chat, facts included, against release 0.1.0. Each runs as a whole hub, one after the other."""

import subprocess
import sys
import time
from itertools import groupby

import pytest

from tests.benchmarks.chatter import Caller
from tests.benchmarks.test_stories import stories
from tests.support.live import ROOT, running_hub

pytestmark = pytest.mark.benchmark

RELEASE = "50b844c"
MESSAGES_A_STORY = 60
WARMING = ("I live in Ghent.", "I moved to Leeds.")


def two_message_writes():
    for story in stories("development"):
        for session, group in groupby(story["messages"][:MESSAGES_A_STORY], key=lambda message: message["session"]):
            said = list(group)
            for start in range(0, len(said), 2):
                messages = [{"role": one["role"], "content": one["text"]} for one in said[start : start + 2]]
                yield {"subject": story["id"], "session": session, "observed_at": said[0]["at"], "messages": messages}


def messages_a_second(source):
    with running_hub(source=source, RATE_LIMIT=10**9) as hub:
        caller, writes = Caller(hub.settings["PORT"], hub.key), list(two_message_writes())
        for text in WARMING:
            caller.post("/api/v1/observations", {"subject": "ada", "messages": [{"role": "user", "content": text}]})
            hub.settle()
        start = time.perf_counter()
        for write in writes:
            caller.post("/api/v1/observations", write)
        with hub.database() as database:
            while database.execute("SELECT 1 FROM memories_observation WHERE status = 'pending'").fetchone():
                time.sleep(0.2)
            seconds = time.perf_counter() - start
            assert not database.execute("SELECT 1 FROM memories_observation WHERE status <> 'done'").fetchone()
            (facts,) = database.execute("SELECT count(*) FROM memories_family WHERE kind = 'semantic'").fetchone()
    return sum(len(write["messages"]) for write in writes) / seconds, facts


def test_chat_is_fully_formed_twice_as_fast_as_by_the_first_release(tmp_path):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout lacks the release's commit")
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive.stdout, check=True)
    subprocess.run([sys.executable, "manage.py", "prepare"], cwd=tmp_path, check=True)

    (ours, our_facts), (theirs, their_facts) = messages_a_second(ROOT), messages_a_second(tmp_path)
    print(f"\nfully formed: {ours:.1f} messages/s with {our_facts} facts; 0.1.0: {theirs:.1f} with {their_facts}")
    print(f"{ours / theirs:.2f}x")
    assert ours / theirs >= 2
