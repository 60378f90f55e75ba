"""Two web servers side by side, each on a database of its own, and timed in turns."""

import os
import subprocess
import sys
from collections import defaultdict
from statistics import median

from memoryhub.embedded.child import Child
from memoryhub.embedded.folder import DataFolder
from tests.benchmarks.chatter import Caller, conversation, question
from tests.support.live import ROOT, free_port, wait_until

RECALL, OBSERVATIONS = "/api/v1/recall", "/api/v1/observations"
ROUNDS, WARM_UP = 330, 30
SEED = """
from memories.projects.keys import create_key
from tests.benchmarks.seeding import seed_subject
key, secret = create_key("default")
seed_subject(key.project, "ada", 1000)
seed_subject(key.project, "user", 200, distinct=200)
print(secret)
"""


class Site:
    """It starts with "ada", who has 1,000 memories, and "user", who has 200. `root` is the code that it runs."""

    def __init__(self, stack, path, database_url, redis_url, root=ROOT):
        self.stack, self.folder, self.root, self.port = stack, DataFolder(path), root, free_port()
        self.folder.create()
        settings = {"PORT": str(self.port), "WEB_WORKERS": "1", "RATE_LIMIT": "1000000"}
        self.env = os.environ | {f"MEMORYHUB_{name}": value for name, value in settings.items()}
        self.env |= {"DATABASE_URL": database_url, "REDIS_URL": redis_url, "PYTHONPATH": str(root)}
        self.run("migrate")
        self.key = self.run("shell", "--no-imports", "--command", SEED)

    def run(self, *arguments):
        line = [sys.executable, "manage.py", *arguments]
        return subprocess.run(line, cwd=self.root, env=self.env, check=True, stdout=subprocess.PIPE, text=True).stdout

    def start(self, *arguments):
        line, log = [sys.executable, "manage.py", *arguments], self.folder.logs / f"{arguments[0]}.log"
        child = Child(arguments[0], line, self.folder, cwd=self.root, env=self.env, log=log)
        self.stack.callback(child.stop)
        child.start()
        return child

    def caller(self):
        def connect():
            try:
                (caller := Caller(self.port, self.key.strip())).post(RECALL, {"subject": "ada", "query": "Hello there"})
            except ConnectionError:
                return None
            caller.connection.close()  # or the server would, while another site starts
            return caller

        return wait_until(connect)


def in_turns(sites, dice):
    """For each kind of request, each site's median milliseconds. The sites take turns to go first."""
    callers = {site: site.caller() for site in sites}
    times = defaultdict(lambda: defaultdict(list))
    for number in range(ROUNDS):
        recall = {"subject": "ada", "query": question(dice)}
        writes = [{"subject": f"writer {number % 10}", "messages": conversation(dice, 2)} for _ in range(2)]
        for site in sites if number % 2 else sites[::-1]:
            caller = callers[site]
            times["recall"][site].append(caller.timed(RECALL, recall))
            caller.wait_for_the_log()
            times["write"][site].append(caller.timed(OBSERVATIONS, writes[0]))
            caller.headers["Idempotency-Key"] = f"write {number}"
            times["write with a key"][site].append(caller.timed(OBSERVATIONS, writes[1]))
            del caller.headers["Idempotency-Key"]
    for caller in callers.values():
        assert len(caller.post(RECALL, {"subject": "ada", "query": question(dice)})["memories"]) == 10
    return {kind: [median(by_site[site][WARM_UP:]) for site in sites] for kind, by_site in times.items()}


def ratios(medians, first, second):
    """Print them, and return the second site's times as multiples of the first's."""
    for kind, (one, other) in medians.items():
        print(f"\n{kind}: {first} {one:.2f} ms, {second} {other:.2f} ms: {other / one:.2f}x", end="")
    return {kind: other / one for kind, (one, other) in medians.items()}
