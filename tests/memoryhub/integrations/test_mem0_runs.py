"""A run for each chat must not split a user."""

from importlib import import_module

import pytest
from django.db import connection

from memories.models import Family
from tests.memoryhub.integrations.test_mem0_scoping import Mem0
from tests.support.hub import run_jobs

ROME, PARIS, BEES = "I live in Rome.", "I moved to Paris.", "I keep bees."


class Runs(Mem0):
    def add(self, run, *texts):
        messages = [{"role": "user", "content": text} for text in texts]
        assert self.post("add/", messages=messages, user_id="ada", run_id=run, async_mode=True).status_code == 200
        run_jobs()

    def all(self, **filters):
        results = self.post("", filters={"user_id": "ada", **filters}).json()["results"]
        return {memory["memory"]: memory["run_id"] for memory in results}

    def found(self, query, **filters):
        results = self.post("search/", query=query, filters={"user_id": "ada", **filters}).json()["results"]
        return [memory["memory"] for memory in results if memory["memory"] != BEES]


@pytest.fixture
def mem0(hub):
    mem0 = Runs(hub)
    mem0.add("r1", ROME, BEES)
    mem0.add("r2", PARIS)
    return mem0


def test_facts_change_across_runs_and_a_run_keeps_what_was_said_in_it(mem0):
    assert mem0.all() == mem0.all(run_id="*") == {PARIS: "r2", BEES: "r1"}
    assert (mem0.all(run_id="r1"), mem0.all(run_id="r2")) == ({ROME: "r1", BEES: "r1"}, {PARIS: "r2"})
    found = [mem0.found("Where do I live?", **run) for run in ({}, {"run_id": "r1"}, {"run_id": "r2"})]
    assert found == [[PARIS], [ROME], [PARIS]]


def test_a_fact_that_is_said_in_two_runs_is_one_and_in_both(mem0):
    mem0.add("r2", BEES)
    assert mem0.all() == {PARIS: "r2", BEES: "r2"} and BEES in mem0.all(run_id="r1")
    mem0.delete_all(user_id="ada", run_id="r1")
    assert mem0.all() == {PARIS: "r2", BEES: "r2"}


def test_a_change_within_a_run_hides_the_old_value_there(hub):
    Runs(hub).add("r1", ROME, PARIS)
    assert Runs(hub).all(run_id="r1") == {PARIS: "r1"}


def test_deleting_a_run_takes_its_change_and_its_edited_facts(mem0, hub):
    mem0.delete_all(user_id="ada", run_id="r2")
    assert mem0.all() == {ROME: "r1", BEES: "r1"}

    (bees,) = (fact for fact in hub.facts() if fact["text"] == BEES)
    hub.call("PATCH", f"/memories/{bees['id']}", {"text": "I keep wasps."})
    assert mem0.all(run_id="r1") == {ROME: "r1", "I keep wasps.": "r1"}
    mem0.delete_all(run_id="r1")
    assert mem0.all() == {}


def test_the_migration_frees_the_facts_of_earlier_chats_and_no_stated_one(hub):
    mem0 = Runs(hub)
    mem0.add("r1", ROME)
    Family.objects.update(scope={"run": "r1"})
    hub.state(BEES, session="r1", scope={"run": "r1"})
    with connection.cursor() as cursor:
        cursor.execute(import_module("memories.migrations.0009_topics").FREE_FROM_RUNS)

    mem0.add("r2", PARIS)
    assert {fact["text"]: fact["scope"] for fact in hub.facts()} == {PARIS: {}, BEES: {"run": "r1"}}
