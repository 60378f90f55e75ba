"""The memory of everything that `memoryhub up` starts, with shared pages counted once (PSS)."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from tests.benchmarks.chatter import Caller, conversation, question
from tests.benchmarks.test_stories import stories
from tests.support.live import running_hub

pytestmark = pytest.mark.benchmark

MIB = 2**20
CLIENTS = 8
# More than PostgreSQL's shared buffers, which a large database would fill.
BALLAST = """
    CREATE UNLOGGED TABLE ballast (page text STORAGE PLAIN);
    INSERT INTO ballast SELECT repeat('x', 8000) FROM generate_series(1, 70000)
"""


def processes(hub):
    return [hub.process("up"), *hub.process("up").children(recursive=True)]


def footprint(hub, when):
    sizes = Counter()
    for process in processes(hub):
        with suppress(psutil.NoSuchProcess):
            name = process.name() if "python" not in process.name() else " ".join(process.cmdline()[2:5])
            sizes[name] += process.memory_full_info().pss / MIB
    print(f"\n{when}: {sizes.total():.0f} MiB;", ", ".join(f"{name} {size:.0f}" for name, size in sizes.items()))
    return sizes.total()


def has_mapped(hub, word):
    return any(word in mapped.path for process in processes(hub) for mapped in process.memory_maps())


def recall(hub, times, **options):
    def client(seed):
        caller, dice = Caller(hub.settings["PORT"], hub.key), random.Random(seed)
        for _ in range(times):
            caller.post("/api/v1/observations", {"subject": "reader", "messages": conversation(dice, 1)})
            assert caller.post("/api/v1/recall", {"subject": "ada", "query": question(dice), **options})["memories"]

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))


def tell(hub, story, messages):
    caller = Caller(hub.settings["PORT"], hub.key)
    for one in story["messages"][:messages]:
        said = {"session": one["session"], "messages": [{"role": one["role"], "content": one["text"]}]}
        caller.post("/api/v1/observations", {"subject": "ada", "observed_at": one["at"], **said})
    hub.settle()


def test_the_hub_fits_in_2_gib_and_a_further_web_process_in_250_mib():
    with running_hub(WEB_WORKERS=2, RATE_LIMIT=10**9) as hub:
        first, *others = stories("development")
        tell(hub, first, 30)
        recall(hub, 1)
        assert has_mapped(hub, "relation-large") and not has_mapped(hub, "rerank-")
        warm = footprint(hub, "warm")

        for story in others:
            tell(hub, story, 20)
        recall(hub, 10)
        recall(hub, 1, effort="thorough")
        hub.settle()
        with hub.database() as database:
            database.execute(BALLAST)
            # The buffers count only while a process that has touched them lives.
            loaded = footprint(hub, "after a load, with the reranker and full buffers in PostgreSQL")
        assert has_mapped(hub, "rerank-") and not has_mapped(hub, "libtorch")

        # What a process shares with the others is there without it too.
        private = [worker.memory_full_info().uss / MIB for worker in hub.process("web").children()]
        print(f"a web process holds {max(private):.0f} MiB of its own")
        assert max(warm, loaded) <= 2048 and max(private) <= 250
