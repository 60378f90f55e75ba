"""Callers that keep writing, recalling and erasing, and that retry as a careful client would."""

import random
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count

import httpx

from tests.support.live import wait_until

SUBJECTS = ("ana", "bo", "用户 7")
ERASED_WORD = "quillwort"
PAUSE_SECONDS = 0.4


class Traffic:
    def __init__(self, hub, seed):
        self.hub, self.random = hub, random.Random(seed)
        self.stopping = threading.Event()
        self.accepted = {}
        self.erasures = []
        self.recalls = 0

    @contextmanager
    def flowing(self):
        with ThreadPoolExecutor() as pool:
            callers = [pool.submit(self.repeat, step) for step in (self.write, self.recall, self.write_then_erase)]
            try:
                yield
            finally:
                self.stopping.set()
        for caller in callers:
            caller.result()

    def repeat(self, step):
        with self.hub.client() as client:
            for number in count():
                if self.stopping.wait(PAUSE_SECONDS):
                    return
                step(client, number)

    def write(self, client, number):
        subject = self.random.choice(SUBJECTS)
        mark = f"{subject} #{number}."
        body, episodes, facts = [
            ({"messages": [said(f"The parcel came late for {mark}"), said(f"包裹已经寄出 {mark}")]}, 2, None),
            ({"event": {"deployed": mark}}, 1, 0),
            ({"facts": [{"text": f"The desk is that of {mark}", "key": "desk"}]}, 0, 1),
            ({"messages": [said(f"I keep bees, as is known to {mark}")]}, 1, None),
        ][number % 4]
        reply = send(client, "/observations", {"subject": subject, **body})
        assert reply.status_code == 202, reply.text
        self.accepted[reply.json()["id"]] = (episodes, facts)

    def recall(self, client, number):
        subject = SUBJECTS[number % len(SUBJECTS)]
        reply = send(client, "/recall", {"subject": subject, "query": "When did the parcel come?"})
        assert reply.status_code == 200, reply.text
        assert all(subject in memory["text"] for memory in reply.json()["memories"] if memory["kind"] == "episodic")
        self.recalls += 1

    def write_then_erase(self, client, number):
        subject = f"{ERASED_WORD}-{number}"
        question = {"subject": subject, "query": f"Who grows {ERASED_WORD}?"}
        reply = send(client, "/observations", {"subject": subject, "messages": [said(f"I grow {ERASED_WORD}.")]})
        assert reply.status_code == 202, reply.text
        time.sleep(self.random.uniform(0, 1))  # so that erasures meet every stage of formation
        send(client, "/recall", question)
        reply = send(client, "/erasures", {"subject": subject})
        assert reply.status_code in (202, 404), reply.text  # 404: a first try was accepted, and its reply lost
        if reply.status_code == 202:
            self.erasures.append(reply.json()["id"])
        assert send(client, "/recall", question).json()["memories"] == []


def said(text):
    return {"role": "user", "content": text}


def send(client, path, body):
    """Retry, under one idempotency key, while the hub is unreachable or answers 503."""
    headers = {"Idempotency-Key": str(uuid.uuid4())}

    def attempt():
        with suppress(httpx.TransportError):
            reply = client.post(path, json=body, headers=headers)
            return reply if reply.status_code != 503 else None

    return wait_until(attempt)
