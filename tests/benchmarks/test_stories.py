"""Attributes, people and safety facts after months of casual chat. Through the API, with no LLM.

A story has its `messages`; its `people`, each with the aliases that the messages use; the `facts` that each message
states, and about whom; the `attributes` that hold at the end, with their stale values; and later `requests` in which
a safety fact matters. All of it is model-written and model-labelled.
"""

import json
from collections import Counter
from itertools import groupby

import pytest

from memories.models import Evidence
from tests.data import DATA

# Committed as it goes, or the planner would take the tables for empty.
pytestmark = [pytest.mark.benchmark, pytest.mark.django_db(transaction=True)]

SPEAKER, NOBODY = None, "nobody in the story"


def stories(name):
    return [json.loads(line) for line in (DATA / f"stories_{name}.jsonl").read_text(encoding="utf-8").splitlines()]


def has_any(text, words):
    return any(word.casefold() in text.casefold() for word in words)


class Told:
    """A story that the hub has been told, a session at a time. Each measure yields an outcome and what it is of."""

    def __init__(self, hub, story):
        self.hub, self.story, self.subject = hub, story, story["id"]
        self.now = story["messages"][-1]["at"]
        for session, group in groupby(story["messages"], key=lambda message: message["session"]):
            said = list(group)
            messages = [{"id": str(one["n"]), "role": one["role"], "content": one["text"]} for one in said]
            hub.observe(self.subject, session=session, messages=messages, observed_at=said[0]["at"])
        self.entities = {entity["id"]: entity for entity in hub.get("/entities", subject=self.subject)["items"]}

    def person(self, entity_id):
        """The one person who has an alias of the entity. An entity that mixes two, or has no alias, is nobody."""
        if entity_id is None:
            return SPEAKER
        aliases = {alias.casefold() for alias in self.entities[str(entity_id)]["aliases"]}
        found = [one["id"] for one in self.story["people"] if aliases & set(map(str.casefold, one["aliases"]))]
        return found[0] if len(found) == 1 else NOBODY

    def attributes(self):
        given, query = [], {}
        while query is not None:
            page = self.hub.get("/attributes", subject=self.subject, as_of=self.now, **query)
            given, query = given + page["items"], page["next"] and {"cursor": page["next"]}
        for wanted in self.story["attributes"]:
            values = [one["value"] for one in given if one["name"] == wanted["topic"] and self._is_of(one, wanted)]
            current = [value for value in values if has_any(value, wanted["current"])]
            if any(has_any(value, wanted["stale"]) for value in values if value not in current):
                yield "stale", wanted
            else:
                yield "right" if current else "missed", wanted

    def _is_of(self, attribute, wanted):
        """The stories give a pet to the speaker, and the hub gives what is said of it to the pet."""
        entity = attribute["about"] and attribute["about"]["id"]
        is_their_pet = wanted["topic"] == "pet" and entity and self.entities[entity]["kind"] == "pet"
        return self.person(entity) == wanted["about"] or (wanted["about"] is SPEAKER and is_their_pet)

    def facts(self):
        texts = {message["n"]: message["text"] for message in self.story["messages"]}
        cited = Evidence.objects.filter(subject__name=self.subject, revision__family__kind="semantic")
        for fact in self.story["facts"]:
            start = texts[fact["n"]].index(fact["words"])
            overlapping = cited.filter(message_id=str(fact["n"]), start__lt=start + len(fact["words"]), end__gt=start)
            people = set(map(self.person, overlapping.values_list("revision__family__entity", flat=True)))
            yield "missed" if not people else "right" if fact["about"] in people else "wrong", fact

    def safety(self):
        """It counts where the block has it as a fact that holds, about the right person and under their name."""
        for request in self.story["requests"]:
            reply = self.hub.post("/context", {"subject": self.subject, "query": request["text"], "now": self.now})
            lines = reply["context"].splitlines()
            for need in request["needs"]:
                facts = [one for one in reply["memories"] if one["kind"] == "semantic" and not one["ends"]]
                holding = [one["about"] for one in facts if has_any(one["text"], need["words"])]
                right = [about for about in holding if self.person(about and about["id"]) == need["about"]]
                shown = any(
                    has_any(line, need["words"]) and (about is None or about["name"] in line)
                    for about in right
                    for line in lines
                )
                yield "right" if shown else "wrong" if holding else "missed", need


@pytest.mark.parametrize("name", ["development", "held_out"])
def test_what_is_known_after_the_stories(hub, name):
    totals = {"attributes": Counter(), "facts": Counter(), "safety": Counter()}
    print()
    for story in stories(name):
        told = Told(hub, story)
        # Counts only: whoever reads the wrong cases has begun to tune on them.
        counts = {measure: Counter(outcome for outcome, _ in getattr(told, measure)()) for measure in totals}
        print(story["id"], {measure: dict(outcomes) for measure, outcomes in counts.items()}, flush=True)
        for measure, outcomes in counts.items():
            totals[measure] += outcomes

    attributes, facts, safety = totals.values()
    figures = {
        "attributes right": (attributes["right"], attributes.total()),
        "attributes stale": (attributes["stale"], attributes.total()),
        "facts formed": (facts["right"] + facts["wrong"], facts.total()),
        "of those, given to the right person": (facts["right"], facts["right"] + facts["wrong"]),
        "safety facts in the block": (safety["right"], safety.total()),
    }
    for figure, (part, whole) in figures.items():
        print(f"{figure:38}{100 * part / whole:5.1f}%  ({part} of {whole})")
    right, stale, _, person, safe = (100 * part / whole for part, whole in figures.values())
    assert (right >= 85, stale <= 2, person >= 90, safe >= 97) == (True,) * 4
