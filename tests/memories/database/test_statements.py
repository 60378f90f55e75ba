"""Each statement of a recall, a formation and an erasure names one subject, and so goes to one shard of a cluster.

Without Citus, the statements are written as for a cluster, and PostgreSQL's plans show what they filter on.
"""

import re

import pytest
from django.apps import apps
from django.db import connection

from memories.database.cluster import is_distributed
from memories.database.tables import distribution_columns
from memories.models import Family
from tests.support.hub import run_jobs
from tests.support.plans import explained, parts_with, sent_to_nodes
from tests.support.segments import segment
from tests.support.story import tell_story

COLUMNS = distribution_columns(apps.get_models())
CONDITIONS = ("Filter", "Index Cond", "Recheck Cond")
# The requests that named a subject before it existed lie with other subjects, and so do a person's words in groups.
NAMED_IN_THE_LOG, SPEAKS_ELSEWHERE = r'unknown_subjects"? (OPERATOR.pg_catalog.)?@>', "jsonb_path_query_array"
SHARDS_OF = "SELECT get_shard_id_for_distribution_column(name, %s::bigint) FROM unnest(%s::regclass[]) name"


def is_filtered(plan, subject):
    value = rf"(ANY \()?'?{{?{subject.pk}}}?'?(::[a-z]+(\[])?)?\)?"
    for scan in parts_with("Relation Name", plan):
        if (column := COLUMNS.get(scan["Relation Name"])) and scan["Node Type"] != "ModifyTable":
            conditions = " ".join(scan.get(name, "") for name in CONDITIONS)
            if not re.search(rf"\(({column} = {value}|{value} = {column})\)", conditions):
                return False
    return True


def strays(watched, subject, but=()):
    """The statements that would reach, or did reach, another subject's shard."""
    if isinstance(watched[0], str):
        with connection.cursor() as cursor:
            cursor.execute(SHARDS_OF, [subject.pk, list(COLUMNS)])
            own = {str(shard) for (shard,) in cursor}
        statements = [(sent, set(re.findall(r"[a-z]_(1\d{5})\b", sent)) <= own) for sent in watched]
    else:
        statements = [(plan["Query Text"], is_filtered(plan, subject)) for plan in watched]
    assert any("memories_family" in text for text, _ in statements)
    return sorted(
        {text for text, is_right in statements if not (is_right or any(re.search(known, text) for known in but))}
    )


@pytest.fixture
def watch(db, monkeypatch):
    if is_distributed():
        return sent_to_nodes
    monkeypatch.setattr(connection, "has_citus", True)
    return explained


def test_the_check_sees_a_statement_that_names_no_subject(hub, watch):
    hub.state("I keep bees")
    subject = hub.subject()
    with watch() as plans:
        list(Family.objects.filter(subject=subject).select_related("current_revision"))
        list(Family.objects.filter(kind="episodic"))
    assert {"episodic" in stray for stray in strays(plans, subject)} == {True}


def test_citus_explains_each_statement_of_a_recall_as_one_task(on_a_cluster, hub):
    hub.say("My sister Ana keeps bees.")
    # Citus cannot explain what runs inside the function that logs it. The next test follows that too.
    with explained(nested=False) as plans:
        assert hub.recall("Does my sister keep bees?")
    tasks = [job["Task Count"] for job in parts_with("Task Count", plans)]
    assert len(tasks) >= 4 and set(tasks) == {1}


def test_a_formation_a_recall_and_an_erasure_each_stay_on_one_shard(hub, watch):
    tell_story(hub, "ada", "Zorblax")
    subject = hub.subject()
    chats = (
        ["My sister Ana lives in Lisbon.", "I am allergic to celery.", "I live in Oslo."],
        ["I moved to Bergen last week.", "Sorry, I meant Tromsø."],
        ["Forget that I am allergic to celery.", "I live in Tromsø.", "Always answer briefly."],
    )
    with watch() as forming:
        for number, lines in enumerate(chats * 2):
            messages = [{"role": "user", "content": line} for line in lines]
            body = {"subject": "ada", "session": "home", "messages": messages}
            hub.call("POST", "/observations", body, headers={"Idempotency-Key": f"chat {number % len(chats)}"})
            run_jobs()
        hub.send(facts=[{"text": "I work at Quillon Mills", "key": "employer"}])
        hub.send(text="The harbour closes at six.")
        run_jobs()
    assert strays(forming, subject, but=[NAMED_IN_THE_LOG]) == []

    filtered = {"scope": {"repository": "web"}, "metadata": {"pet": "cat"}, "observed_after": "2020-01-01T00:00:00Z"}
    with watch() as recalling:
        for options in ({}, filtered, {"effort": "thorough"}, {"include_archived": True}):
            hub.recall("Where does my sister live?", **options)
        hub.recall("Where do I work?", as_of="2024-03-01T00:00:00Z")
        hub.post("/context", {"subject": "ada", "query": "What else?", "session": "home"})
        hub.post("/context", {"subject": "ada", "query": "Suggest something", **filtered})
        segment(subject)
        hub.recall("Where does my brother live?", **filtered)
        hub.recall("Where does my sister live now?")
    assert strays(recalling, subject) == []

    with watch() as erasing:
        hub.post("/erasures", {"subject": "ada"})
        run_jobs()
    assert strays(erasing, subject, but=[NAMED_IN_THE_LOG, SPEAKS_ELSEWHERE]) == []
    assert not Family.objects.exists()
