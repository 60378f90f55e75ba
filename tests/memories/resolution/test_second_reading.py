"""A change that only the words around a statement show, or that was taken for news of the wrong person."""

import pytest

from memories.extraction.local import extractor
from memories.extraction.local.labels import Act, Change, Mark
from memories.resolution.second_reading import ENDS_FROM, RETIRES_FROM
from memories.vocabulary import About, FactType, Topic
from tests.memories.extraction.test_decoding import Scores
from tests.support.chat import JAN, MAY, active

STEP = 0.005
OLD, NEW, MESSAGE = "we cook on coal", "the gas is in", "the gas is in, and the range is scrap"
HOME = {"topic": Topic.HOME}


@pytest.fixture
def say(hub, monkeypatch):
    """`say(message, at, {words: labels})` has the extractor find those statements, with any `mention` and `value`."""
    read = {}
    monkeypatch.setattr(extractor, "tag", lambda text, context: read[text].decode())

    def say(message, at, statements, act=Act.PLAIN):
        scores = read[message] = Scores(message, act)
        for words, labels in statements.items():
            labels = {"topic": Topic.OTHER} | labels
            for mark in (Mark.MENTION, Mark.VALUE):
                if marked := labels.pop(mark.name.lower(), None):
                    scores.mark(marked, mark)
            scores.span(words, **labels)
        hub.say(message, at=at, session=at)

    return say


@pytest.mark.parametrize(("change", "least"), [(Change.CHANGED, RETIRES_FROM), (Change.ENDED, ENDS_FROM)])
@pytest.mark.parametrize(("step", "left"), [(STEP, [NEW]), (-STEP, [NEW, OLD])])
def test_the_words_around_a_statement_retire_a_fact_where_the_classifier_is_sure(
    hub, say, relate, change, least, step, left
):
    relate("coal", "scrap", replaces=least + step)
    say(OLD, JAN, {OLD: {}})
    say(MESSAGE, MAY, {NEW: {"change": change}})
    assert active(hub) == left


@pytest.mark.parametrize(
    ("old", "new", "act"),
    [
        ({}, {}, Act.PLAIN),
        ({}, {"change": Change.CHANGED}, Act.QUOTE),
        ({"type": FactType.SAFETY}, {"change": Change.CHANGED}, Act.PLAIN),
    ],
    ids=["no sign of a change", "beside pasted text", "a safety fact"],
)
def test_what_gets_no_second_reading(hub, say, relate, old, new, act):
    relate("coal", "scrap", replaces=1)
    say(OLD, JAN, {OLD: old})
    say(MESSAGE, MAY, {NEW: new}, act)
    assert (active(hub), hub.get("/reviews")["items"]) == ([NEW, OLD], [])


def test_a_statement_is_not_credited_with_the_words_of_another(hub, say, relate):
    relate("coal", "gas", replaces=1)
    say(OLD, JAN, {OLD: {}})
    say(f"i took up darts, {NEW}", MAY, {"i took up darts": {"change": Change.CHANGED}, NEW: {}})
    assert {fact["text"]: fact["revision"] for fact in hub.facts()} == {"i took up darts": 1, NEW: 2}


def test_the_end_of_one_item_does_not_retire_a_list(hub, say, relate):
    known = "i play tennis, golf and chess"
    relate("chess", "no more", ends=1)
    say(known, JAN, {known: {"value": "tennis, golf and chess"}})
    say("i swim now, no more golf", MAY, {"i swim now": {"change": Change.CHANGED}})
    assert active(hub) == [known, "i swim now"]


def test_two_friends_are_told_apart_by_their_names(hub, say, relate):
    relate("Graz", "Linz", replaces=1)
    old, new, friend = "my friend Ana lives in Graz", "my friend Bob moved to Linz", HOME | {"about": About.FRIEND}
    say(old, JAN, {old: friend | {"mention": "my friend Ana"}})
    say(new, MAY, {new: friend | {"mention": "my friend Bob", "change": Change.CHANGED}})
    assert active(hub) == [old, new]


def test_it_retires_only_the_surest_fact(hub, say, relate):
    relate("coal", "scrap", replaces=1)
    relate("kettle", "scrap", replaces=RETIRES_FROM + STEP)
    say(f"we own a kettle. {OLD}", JAN, {"we own a kettle": {}, OLD: {}})
    say(MESSAGE, MAY, {NEW: {"change": Change.CHANGED}})
    assert active(hub) == [NEW, "we own a kettle."]


@pytest.mark.parametrize(
    ("old", "new", "labels", "retires"),
    [
        ({}, "i have the loft now", {}, True),
        (HOME, "i have the loft now", HOME, False),
        ({}, "my uncle has the loft now", {"about": About.RELATIVE, "mention": "my uncle"}, False),
        (HOME, "Ruta has the loft now", HOME | {"about": About.OTHER, "mention": "Ruta"}, True),
    ],
    ids=["the speaker", "each has a home", "two people", "one whom it names"],
)
def test_news_of_another_person_retires_a_fact_unless_they_are_plainly_two(hub, say, relate, old, new, labels, retires):
    relate("bunk", "loft", replaces=1)
    known = "my brother and Ruta share a bunk"
    say(known, JAN, {known: old | {"about": About.SIBLING, "mention": "my brother"}})
    say(new, MAY, {new: labels | {"change": Change.CHANGED}})
    assert active(hub) == sorted([new] if retires else [new, known])


def test_a_value_that_follows_an_ending_is_not_ended_by_it(hub, say, relate):
    status = {"topic": Topic.RELATIONSHIP_STATUS}
    relate("engaged", "split", ends=0.99)
    relate("single", "split", ends=0.99)
    say("im engaged", JAN, {"im engaged": status})
    say("we split. im single", MAY, {"we split": status | {"change": Change.ENDED}, "im single": status})

    assert active(hub) == ["im single", "we split."]
