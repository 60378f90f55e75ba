"""The write path against its floors, with a real gunicorn and a real RQ worker."""

import json
import random
import sys
import time
from statistics import median

import pytest
from django.core.management import call_command
from django.db.models import Max, Min

from memories.inference.embedder import get_embedder
from memories.jobs.recovery import run_recovery
from memories.jobs.workers.presence import live_queues
from memories.models import Job, Observation, QueueName, Revision, Subject
from tests.benchmarks.chatter import Caller, conversation, line, question
from tests.support.live import MEMORYHUB, free_port, wait_until

pytestmark = pytest.mark.benchmark

OBSERVATIONS = "/api/v1/observations"
WORKER = [*MEMORYHUB, "worker", "--lanes", "episodes"]
KNOWLEDGE_WORKER = [*MEMORYHUB, "worker", "--lanes", "knowledge,bulk", "--nice", "10"]


@pytest.fixture
def dice():
    return random.Random(0)


@pytest.fixture
def caller(spawn, hub):
    port = free_port()
    spawn("web", [sys.executable, "-m", "tests.benchmarks.bare_site", "web"], PORT=port, WEB_WORKERS=1)

    def connect():
        try:
            (caller := Caller(port, hub.secret)).post("/api/nothing", {})
        except ConnectionError:
            return None
        return caller

    return wait_until(connect)


def seconds_to_embed(texts):
    start = time.perf_counter()
    get_embedder().embed(texts)
    return time.perf_counter() - start


def test_a_write_costs_at_most_one_and_a_half_bare_requests(caller, project, dice):
    subject = Subject.objects.create(project=project, name="ada")
    ours, bare = [], []
    for _ in range(600):
        messages = conversation(dice, 2)
        ours.append(caller.timed(OBSERVATIONS, {"subject": "ada", "messages": messages}))
        bare.append(caller.timed("/api/bare-write", {"subject_id": subject.pk, "messages": messages}))
    ours, bare = median(ours[100:]), median(bare[100:])
    print(f"\nPOST /observations p50 {ours:.2f} ms, two inserts and an enqueue {bare:.2f} ms: {ours / bare:.2f}x")
    assert ours / bare <= 1.5


def formation_share(spawn, hub, dice, *, observations, messages):
    """The rate at which one worker forms a backlog, as a share of the rate at which its texts are embedded."""
    hub.observe(event={"note": "The first write settles the embedding model."})
    for number in range(observations):
        hub.send(f"subject {number % 10}", messages=conversation(dice, messages))
    jobs = Job.objects.filter(queue=QueueName.EPISODES).exclude(subject__name="ada")
    spawn("worker", WORKER)
    wait_until(lambda: not jobs.pending().exists(), pause=1)
    span = jobs.aggregate(start=Min("started_at"), end=Max("finished_at"))
    get_embedder().embed_query("warm")
    texts = list(Revision.objects.exclude(subject__name="ada").values_list("text", flat=True))
    assert len(texts) >= observations * messages
    formed, embedded = len(texts) / (span["end"] - span["start"]).total_seconds(), len(texts) / seconds_to_embed(texts)
    print(
        f"\n{messages} messages a write: {formed:.0f} episodes/s, embedder {embedded:.0f}/s: {formed / embedded:.2f}x"
    )
    return formed / embedded


@pytest.mark.parametrize(("messages", "least"), [(20, 1 / 3), (2, 0.6)])
def test_episodes_form_at_a_good_share_of_the_embedders_rate(spawn, hub, dice, messages, least):
    assert formation_share(spawn, hub, dice, observations=1000 // messages, messages=messages) >= least


def test_a_one_line_write_is_recallable_within_ten_floors(spawn, caller, dice):
    """From sending the write to the end of the first recall that returns it."""
    spawn("episodes", WORKER)
    spawn("knowledge", KNOWLEDGE_WORKER)
    wait_until(lambda: live_queues() == set(QueueName))
    delays, floors = [], []
    for _ in range(40):
        text = f"{line(dice)} ({dice.randrange(10**6)})"
        start = time.perf_counter()
        caller.post(OBSERVATIONS, {"subject": "ada", "messages": [{"role": "user", "content": text}]})
        recall = {"subject": "ada", "query": text}
        while not any(
            cited["quote"] in text and text[-7:] in cited["quote"]
            for memory in caller.post("/api/v1/recall", recall)["memories"]
            for cited in memory["evidence"]
        ):
            assert time.perf_counter() - start < 30
        delays.append((time.perf_counter() - start) * 1000)
        wait_until(lambda: not Job.objects.pending().exists())
        floors += [seconds_to_embed([question(dice)]) * 1000 + caller.timed("/api/nothing", {}) for _ in range(5)]
    delay, floor = median(delays), median(floors)
    print(f"\nrecallable after {delay:.0f} ms, one embedding and an empty request {floor:.1f} ms: {delay / floor:.1f}x")
    assert delay / floor <= 10


def test_a_backlog_of_facts_does_not_hold_up_new_episodes(spawn, caller, dice):
    def median_delay(subject):
        formed = Observation.objects.filter(subject__name=subject, form="messages", recallable_at__isnull=False)
        for number in range(1, 31):
            caller.post(OBSERVATIONS, {"subject": subject, "messages": conversation(dice, 1)})
            wait_until(lambda number=number: formed.count() == number)
        return median((row.recallable_at - row.received_at).total_seconds() * 1000 for row in formed)

    spawn("episodes", WORKER)
    spawn("knowledge", KNOWLEDGE_WORKER)
    wait_until(lambda: live_queues() == set(QueueName))
    idle = median_delay("idle")
    for _ in range(200):
        caller.post(OBSERVATIONS, {"subject": "busy", "facts": [{"text": line(dice)} for _ in range(10)]})
    busy = median_delay("busy")
    assert Job.objects.pending().filter(queue=QueueName.KNOWLEDGE).count() > 100
    print(f"\nepisodes stored after {busy:.0f} ms behind a backlog of facts, {idle:.0f} ms without: {busy / idle:.2f}x")
    assert busy / idle <= 2


def test_an_import_keeps_a_tenth_of_its_rate_beside_another_projects_live_backlog(spawn, hub, dice, tmp_path):
    chats = [{"id": f"chat {number}", "messages": conversation(dice, 4)} for number in range(15)]
    (path := tmp_path / "chats.jsonl").write_text("\n".join(map(json.dumps, chats)))

    def seconds_to_import(project):
        call_command("import", path, project=project, subject="ada")
        jobs = Job.objects.filter(project__name=project)
        wait_until(lambda: run_recovery() or not jobs.pending().exists(), pause=1)
        assert Observation.objects.filter(project__name=project, status="done").count() == 4 * len(chats)
        span = jobs.aggregate(start=Min("started_at"), end=Max("finished_at"))
        return (span["end"] - span["start"]).total_seconds()

    spawn("episodes", WORKER)
    spawn("knowledge", KNOWLEDGE_WORKER)
    hub.send(messages=[{"role": "user", "content": text} for text in ("I live in Ghent.", "I moved to Leeds.")])
    wait_until(lambda: run_recovery() or not Job.objects.pending().exists())
    idle = seconds_to_import("idle")
    for number in range(100):
        hub.send(f"subject {number % 10}", facts=[{"text": line(dice)} for _ in range(10)])
    busy = seconds_to_import("busy")
    assert Job.objects.pending().filter(project=hub.project, queue=QueueName.KNOWLEDGE).exists()
    print(f"\nan import takes {idle:.1f} s, and {busy:.1f} s beside a live backlog: {idle / busy:.2f} of its rate")
    assert idle / busy >= 0.1
