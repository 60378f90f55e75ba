"""Chats whose facts and conflicts a scripted LLM finds, for tests of what people then decide."""

import pytest

from tests.support.chat import assistant, block, finds, user


@pytest.fixture
def tell(hub, llm, relate):
    """`tell(message, reply, facts=[quote], against=[earlier words])` returns the id of the first fact."""
    llm.always("Relations", lambda asked: {"relations": ["conflicts"] * len(asked.data["pairs"])})

    def tell(message, *replies, facts=None, against=(), at=None, session=None, **labels):
        facts = [message] if facts is None else facts
        finds(llm, dict.fromkeys(facts, labels))
        for other in against:
            relate(other, facts[0], conflicts=1)
            relate(facts[0], other, conflicts=1)
        messages = [user(message), *map(assistant, replies)]
        formed = hub.observe(messages=messages, observed_at=at, session=session or f"chat of {at}")
        stated = [one["memory_id"] for one in formed["candidates"] if one["kind"] == "semantic" and one["memory_id"]]
        assert len(stated) == len(facts), formed["candidates"]
        return next(iter(stated), None)

    return tell


def shown(hub, query, **options):
    """All the text that an application gets for the query."""
    memories = hub.recall(query, limit=100, **options)
    quotes = [piece["quote"] for memory in memories for piece in memory["evidence"]]
    return " ".join([*(memory["text"] for memory in memories), *quotes, block(hub, query, **options)])


def profile(hub):
    return sorted(fact["text"] for facts in hub.get("/profile", subject="ada").values() for fact in facts)


def episode_with(hub, words):
    (found,) = (one["id"] for one in hub.memories(kind="episodic") if words in one["text"])
    return found


def edit(hub, memory_id, **changes):
    return hub.call("PATCH", f"/memories/{memory_id}", changes)


def decide(hub, action, **body):
    """Decide the one open review. Returns its path."""
    (review,) = hub.get("/reviews")["items"]
    hub.post(f"/reviews/{review['id']}/resolve", {"action": action, **body})
    return f"/reviews/{review['id']}"
