"""The mem0 routes against a model of the scoping that mem0 documents for its platform.

There, a memory that is extracted from a user's message has no agent id, and one from an assistant's has no user id.
Only a direct import has both. `*` is any value but null, `ne` admits null, and an id that is left out is free.
"""

import json
from itertools import product

import pytest
from django.core.files.base import ContentFile
from django.db import transaction
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from memories.models import Family
from memoryhub.integrations.imports.uploads import start_import
from tests.support.hub import run_jobs

NAMES = {"user_id": ["alice", "bob"], "agent_id": ["bot", "cook"], "app_id": ["web"], "run_id": ["r1", "r2"]}
# The word by which a memory is known, how it came in, and its user, agent, app and run.
WRITES = [
    ("stamps", "extracted", "alice", None, None, None),
    ("coins", "extracted", "alice", "bot", None, None),
    ("fossils", "extracted", "bob", "bot", None, None),
    ("kites", "extracted", "bob", "cook", "web", "r1"),
    ("maps", "extracted", None, "bot", None, "r1"),
    ("clocks", "direct", "alice", "cook", None, "r2"),
    ("masks", "direct", "bob", "bot", "web", None),
    ("shells", "direct", None, "cook", "web", None),
    ("buttons", "direct", None, None, "web", "r2"),
    ("lamps", "direct", None, None, None, "r1"),
    ("spoons", "dump", "bob", "bot", None, "r2"),
    ("marbles", "dump", None, "bot", "web", None),
    ("posters", "dump", "alice", None, "web", "r1"),
]
SENT = {word: dict(zip(NAMES, ids, strict=True)) for word, _, *ids in WRITES}
RECORDS = {
    word: SENT[word] | ({"agent_id": None} if way == "extracted" and user else {}) for word, way, user, *_ in WRITES
}
OF_BOTH = {word for word, record in RECORDS.items() if record["user_id"] and record["agent_id"]}
OF_USERS = {word for word, record in RECORDS.items() if record["user_id"]}


def admits(filters, record):
    def holds(name, wanted):
        if name in ("AND", "OR", "NOT"):
            verdicts = [admits(part, record) for part in wanted]
            return {"AND": all(verdicts), "OR": any(verdicts), "NOT": not any(verdicts)}[name]
        ((test, operand),) = wanted.items() if isinstance(wanted, dict) else [("eq", wanted)]
        found = record[name] is not None and (
            operand == "*" or record[name] in (operand if test == "in" else [operand])
        )
        return found != (test == "ne")

    return all(holds(name, wanted) for name, wanted in filters.items())


def admitted(filters):
    return {word for word, record in RECORDS.items() if admits(filters, record)}


def comparisons(field):
    name = st.sampled_from([*NAMES[field], "mem0:agent:bot"])
    tests = [st.fixed_dictionaries({test: name}) for test in ("eq", "ne")]
    listed = st.fixed_dictionaries({"in": st.lists(name, min_size=1, max_size=2)})
    return st.tuples(st.just(field), st.one_of(name, st.just("*"), listed, *tests))


def joined(parts):
    return st.dictionaries(st.sampled_from(["AND", "OR", "NOT"]), st.lists(parts, min_size=1, max_size=3), min_size=1)


COMPARISONS = st.lists(st.one_of(*map(comparisons, NAMES)), min_size=1, max_size=2).map(dict)
ANY_FILTER = st.recursive(COMPARISONS, joined, max_leaves=6)
# A filter that names nobody is refused, so most are put beside a name.
FILTERS = ANY_FILTER | st.tuples(COMPARISONS, ANY_FILTER).map(lambda parts: {"AND": list(parts)})


def examples(count):
    return settings(max_examples=count, deadline=None, database=None, suppress_health_check=list(HealthCheck))


def words_in(texts):
    return {word for text, word in product(texts, RECORDS) if word in text}


class Mem0:
    def __init__(self, hub):
        self.hub = hub

    def post(self, path, **body):
        return self.hub.client.post(f"/v3/memories/{path}", body, "application/json")

    def listed(self, filters):
        return words_in(memory["memory"] for memory in self.post("", filters=filters).json()["results"])

    def delete_all(self, **query):
        return self.hub.client.delete("/v1/memories/", query_params=query)

    def held(self):
        return words_in(Family.objects.in_project(self.hub.project).values_list("current_revision__text", flat=True))


@pytest.fixture
def mem0(hub, settings, tmp_path):
    settings.MEDIA_ROOT, mem0, dump = tmp_path, Mem0(hub), []
    for word, way, *_ in WRITES:
        text, ids = f"I collect {word}.", {field: name for field, name in SENT[word].items() if name}
        if way == "dump":
            dump.append({"id": word, "memory": text, **SENT[word]})
        else:
            messages = [{"role": "user", "content": text}]
            messages += [{"role": "assistant", "content": f"So {word} are your hobby."}] * (way == "extracted")
            mem0.post("add/", messages=messages, infer=way == "extracted", async_mode=True, **ids)
    start_import(hub.project, ContentFile(json.dumps({"results": dump}).encode(), "mem0.json"))
    run_jobs()
    assert mem0.held() == set(RECORDS)
    return mem0


def test_no_filter_returns_a_memory_that_mem0_would_not(mem0):
    answered = []

    @examples(200)
    @given(FILTERS)
    @example({"OR": [{"user_id": "alice"}, {"agent_id": "bot"}]})
    @example({"user_id": "mem0:agent:bot"})
    @example({"user_id": "*", "NOT": [{"agent_id": "bot"}]})
    def check(filters):
        listing, search = mem0.post("", filters=filters), mem0.post("search/", query="collect", filters=filters)
        if listing.status_code == search.status_code == 400:
            return
        listed, found = ([m["memory"] for m in reply.json()["results"]] for reply in (listing, search))
        assert words_in(found) <= admitted(filters)
        assert admitted(filters) - OF_BOTH <= words_in(listed) <= admitted(filters)
        answered.append(bool(found))

    check()
    assert sum(answered) > 20


def test_no_deletion_takes_a_memory_that_mem0_would_not(mem0):
    ids = st.fixed_dictionaries({}, optional={field: st.sampled_from(names) for field, names in NAMES.items()})

    @examples(60)
    @given(ids.filter(bool) | ANY_FILTER)
    @example({"agent_id": "bot"})
    @example({"user_id": "bob", "agent_id": "bot"})
    @example({"agent_id": "bot", "run_id": "r2"})
    @example({"run_id": "r1"})
    def check(filters):
        with transaction.atomic():
            status = mem0.delete_all(filters=repr(filters)).status_code
            run_jobs()
            deleted = set(RECORDS) - mem0.held()
            transaction.set_rollback(True)
        if status == 400:
            assert deleted == set()
        else:
            spared = set() if "user_id" in repr(filters) else OF_BOTH
            assert admitted(filters) - spared <= deleted <= admitted(filters)

    check()


def test_the_agent_alone_reaches_no_memory_of_a_user(mem0):
    bot = {"agent_id": "bot"}
    assert mem0.listed(bot) == {"maps", "marbles"}
    assert mem0.listed({"OR": [{"user_id": "alice"}, bot]}) == {
        "stamps",
        "coins",
        "clocks",
        "posters",
        "maps",
        "marbles",
    }
    assert mem0.listed({"OR": [bot, {"user_id": "bob", "run_id": "r1"}]}) == {"kites", "maps", "marbles"}
    for filters in (
        {"agent_id": "*"},
        bot | {"app_id": "web"},
        {"agent_id": "*", "NOT": [{"agent_id": {"ne": "bot"}}]},
        {"agent_id": "*", "user_id": {"ne": "alice"}},
        {"agent_id": {"in": ["bot", "cook"]}, "NOT": [{"user_id": "alice"}]},
        {"AND": [bot, {"OR": [{"user_id": "alice"}, {"agent_id": "*"}]}]},
    ):
        assert mem0.listed(filters) & OF_USERS == set(), filters

    mem0.delete_all(**bot)
    mem0.hub.client.delete("/v2/entities/agent/cook/")
    run_jobs()
    assert mem0.held() == OF_USERS | {"buttons", "lamps"}


def test_only_a_direct_import_carries_both_ids_and_an_edit_makes_none(mem0):
    everyone = {"OR": [{field: "*"} for field in NAMES]}
    (fossils,) = (m for m in mem0.post("", filters=everyone).json()["results"] if "fossils" in m["memory"])
    mem0.hub.client.put(f"/v1/memories/{fossils['id']}/", {"text": "I collect small fossils."}, "application/json")

    memories = mem0.post("", filters=everyone).json()["results"]
    assert {words_in([m["memory"]]).pop(): {field: m[field] for field in NAMES} for m in memories} == RECORDS
    assert mem0.listed({"AND": [{"user_id": "bob"}, {"agent_id": "bot"}]}) == {"masks", "spoons"}
