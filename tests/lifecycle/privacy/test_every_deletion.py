"""After each way of deleting, a marker word is in no table, Redis value, stored file or log, though Redis is full."""

from dataclasses import dataclass
from functools import cached_property

import pytest
from django.test import TestCase

from memories.redis import get_redis
from memoryhub.console.roles import OperatorRole
from retrieval.cache import subject_key
from tests.lifecycle.privacy.test_schema import logged  # noqa: F401
from tests.memoryhub.console.operator import Operator
from tests.support.full_redis import redis_at_its_limit
from tests.support.hub import Hub, run_jobs
from tests.support.segments import segment
from tests.support.story import TRIP, export, memory, texts
from tests.support.traces import assert_sound, places_holding

MARKER, OTHER = "Zorblax", "Quillon"


@dataclass
class EntryPoints:
    hub: Hub
    observation: str
    fact: str
    episodes: list[str]

    @cached_property
    def owner(self):
        return Operator(self.hub.project, OperatorRole.OWNER, is_staff=True)

    def mem0(self, path, body=None):
        with TestCase.captureOnCommitCallbacks(execute=True):
            assert self.hub.client.delete(path, body or "", "application/json").status_code == 200

    def admin(self, **form):
        form |= {"project": self.hub.project.pk, "subject": "ada", "confirmation": "ada"}
        with TestCase.captureOnCommitCallbacks(execute=True):
            assert self.owner.client.post("/admin/lifecycle/erasure/add/", form).status_code == 302

    def console_erasure(self, **form):
        self.owner.post("erase", self.hub.subject().pk, confirmation="ada", **form)


# These are complete when they answer.
DELETIONS = {
    "a fact": lambda by: by.hub.call("DELETE", f"/memories/{by.fact}"),
    "episodes": lambda by: [by.hub.call("DELETE", f"/memories/{episode}") for episode in by.episodes],
    "an observation": lambda by: by.hub.call("DELETE", f"/observations/{by.observation}"),
    "a fact in the console": lambda by: by.owner.post("delete", by.fact),
    "an observation in the console": lambda by: by.owner.post("delete_observation", by.observation),
    "mem0's delete": lambda by: by.mem0(f"/v1/memories/{by.fact}/"),
    "mem0's batch_delete": lambda by: by.mem0("/v1/batch/", {"memories": [{"memory_id": by.fact}]}),
    "mem0's delete_all of a run": lambda by: by.mem0("/v1/memories/?user_id=ada&run_id=r1"),
}
ERASURES = {
    "a subject": lambda by: by.hub.post("/erasures", {"subject": "ada"}),
    "a speaker": lambda by: by.hub.post("/erasures", {"subject": "ada", "speaker": "Mel"}),
    "a person": lambda by: by.hub.post("/erasures/everywhere", {"identifier": "Mel"}),
    "a subject in the console": lambda by: by.console_erasure(),
    "a speaker in the console": lambda by: by.console_erasure(speaker="Mel"),
    "a person in the console": lambda by: by.owner.post("erase_everywhere", subject="Mel", confirmation="Mel"),
    "a subject in the admin": lambda by: by.admin(),
    "a speaker in the admin": lambda by: by.admin(speaker="Mel"),
    "mem0's delete_all": lambda by: by.mem0("/v1/memories/?user_id=ada"),
    "mem0's delete_users": lambda by: by.mem0("/v2/entities/user/ada/"),
}


def tell(hub):
    said = [
        {"role": "user", "name": "Mel", "content": f"I own a cat named {MARKER}."},
        {"role": "assistant", "content": f"{MARKER} is a fine name!"},
    ]
    body = {"subject": "ada", "session": "club", "scope": {"run": "r1"}, "metadata": {"pet": MARKER}, "messages": said}
    observation = hub.call("POST", "/observations", body, headers={"Idempotency-Key": MARKER})["id"]
    hub.say(" ".join(TRIP * 3), " ".join(TRIP[::-1] * 3), session="club")
    hub.state(f"I own a dog named {OTHER}", subject="bob")
    episodes = [item["id"] for item in hub.memories(kind="episodic") if MARKER in item["text"]]
    assert MARKER in texts(hub, kind="summary")[0]
    return EntryPoints(hub, observation, memory(hub, MARKER)["id"], episodes)


def ask(hub):
    asked = {"subject": "ada", "query": f"the cat {MARKER}", "scope": {"run": "r1"}}
    assert MARKER in hub.post("/context", asked | {"session": "club"})["context"]
    hub.post("/recall", asked | {"subject": ["ada", "bob"]})


def cached_after(evict, hub):
    """A full Redis may evict the subject's cache itself."""
    evict()
    ask(hub)
    return get_redis().exists(subject_key(hub.subject().pk))


@pytest.mark.parametrize("way", [*DELETIONS, *ERASURES])
def test_no_way_of_deleting_leaves_the_words_anywhere(hub, logged, way):  # noqa: F811
    entry_points = tell(hub)
    ask(hub)
    segment(hub.subject())
    cache = subject_key(hub.subject().pk)
    tables = {f"memories_{name}" for name in ("observation", "candidate", "family", "revision", "evidence")}
    held = {place.split()[0] for place in places_holding(MARKER)}
    assert tables | {"search", "retrieval_loggedrecall"} <= held and "search postings" in places_holding(MARKER)

    # The scan comes after this, since its own reads could make a full Redis evict what it looks for.
    with redis_at_its_limit() as evict:
        assert any(cached_after(evict, hub) for _ in range(20))
        (DELETIONS | ERASURES)[way](entry_points)
        if way in ERASURES:
            run_jobs()

    assert places_holding(MARKER) == set() and not get_redis().exists(cache)
    run_jobs()
    assert places_holding(MARKER) == set()
    assert_sound()
    assert logged() and MARKER.lower() not in logged()
    assert OTHER.encode() in export(hub, "bob")
