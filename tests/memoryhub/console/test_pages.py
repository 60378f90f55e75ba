"""What must hold on every page."""

import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from lifecycle.privacy.erasure.request import request_erasure
from memories.history.manual.editing import edit_memory
from memories.models import Review
from memories.projects.keys import create_key
from memoryhub.console.audit import Action, record
from tests.memoryhub.console.test_access import addresses

MARKUP = '<img src=x onerror="alert(1)">'


def readable(owner, ids):
    """Each page that answers a GET, with the queries that it took."""
    pages = {}
    for name, url in addresses(owner.project, ids).items():
        with CaptureQueriesContext(connection) as queries:
            response = owner.client.get(url)
        if response.status_code == 200:
            pages[name] = (response.text, len(queries))
    return pages


def test_query_counts_do_not_grow_with_rows(hub, ids, owner):
    def add_rows(numbers):
        for number in numbers:
            family = hub.family(ids["memory_id"])
            edit_memory(family, text=f"My blood type is A, test {number}.", pinned=number % 2 == 0, actor="test")
            hub.observe(f"neighbour {number}", event={"step": number})
            hub.state(f"My locker is {number}.", key=f"locker {number}")
            hub.recall("What is my blood type?")
            create_key(hub.project.name)
            record(hub.project, "test", Action.EDIT, family)
            request_erasure(hub.project, f"stranger {number}", actor="test")

    add_rows([1])
    few = {name: queries for name, (_, queries) in readable(owner, ids).items()}
    add_rows([2, 3, 4])
    assert {name: queries for name, (_, queries) in readable(owner, ids).items()} == few
    assert len(few) == 33


def test_remembered_text_stays_text(hub, ids, owner):
    labels = {"subject": MARKUP, "session": MARKUP, "scope": {MARKUP: MARKUP, "items": MARKUP}}
    hub.state(f"My badge says {MARKUP}", key=MARKUP, type=MARKUP, **labels)
    said = hub.observe(messages=[{"role": "user", "content": MARKUP, "name": MARKUP}], metadata={"a": MARKUP}, **labels)
    fact = hub.family(hub.facts(MARKUP)[0]["id"])
    edit_memory(fact, text=f"My card says {MARKUP}", pinned=True, actor=MARKUP, reason=MARKUP)
    hub.state(f"My card never said {MARKUP}", key=MARKUP, type=MARKUP, **labels)
    create_key(hub.project.name, name=MARKUP)
    ids |= {
        "subject_id": fact.subject_id,
        "memory_id": fact.pk,
        "observation_id": said["id"],
        "review_id": Review.objects.get(existing=fact).pk,
        "recall_id": hub.post("/recall", {"subject": MARKUP, "query": f"card {MARKUP}"})["recall_id"],
    }
    pages = {name: text for name, (text, _) in readable(owner, ids).items()}
    pages["replay"] = owner.post("replay", ids["recall_id"]).text

    assert sum("&lt;img" in page for page in pages.values()) >= 15
    for name, page in pages.items():
        assert "<img src=x" not in page, name
        assert not re.search(r"<style|<script(?! src)|\s(style|on\w+)=\"", page), name
        # Browsers keep addresses and titles, which no erasure reaches.
        assert not any("img" in kept for kept in re.findall(r'(?:href|action)="[^"]*"|<title>.*?<', page)), name


def test_an_empty_list_says_what_to_do_next(owner):
    for name in ("subjects", "memories", "reviews", "recalls", "observations", "decisions", "jobs", "imports", "audit"):
        assert re.search(r'class="empty">.*<h2>\w.*<p>\w', owner.get(name).text, re.S), name
