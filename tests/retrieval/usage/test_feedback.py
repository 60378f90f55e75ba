import uuid

import pytest

from retrieval.models import MemoryUse
from retrieval.usage.inferred_use import used_in
from retrieval.usage.metrics import Ratio, recall_metrics
from retrieval.usage.rollups import Window
from tests.support.logged import episodes, log


@pytest.fixture
def pair(hub):
    return episodes(hub, "I have a ragdoll cat.", "My oboe needs new reeds.")


def send(hub, recall_id, **body):
    return hub.post(f"/recalls/{recall_id}/feedback", body)


def totals(hub):
    return recall_metrics(hub.project, Window.DAY).total


def usefulness():
    return dict(MemoryUse.objects.values_list("memory", "usefulness"))


def test_repeated_feedback_counts_once(hub, pair):
    cat, oboe = (str(family.pk) for family in pair)
    recall_id = log(hub.project, pair)
    for _ in range(3):
        reply = send(hub, recall_id, used=[cat, cat], relevant={cat: True, oboe: False})
    assert reply == {"recall_id": str(recall_id), "used": [cat], "relevant": {cat: True, oboe: False}}
    figures = totals(hub)
    assert (figures.utilization, figures.judged_relevance, figures.coverage) == (Ratio(1, 2), Ratio(1, 2), Ratio(1, 1))
    assert usefulness() == {pair[0].pk: pytest.approx(1 / 3), pair[1].pk: pytest.approx(-1 / 3)}


def test_later_feedback_replaces_the_earlier(hub, pair):
    cat, oboe = (str(family.pk) for family in pair)
    recall_id = log(hub.project, pair)
    send(hub, recall_id, used=[cat], relevant={oboe: False})
    send(hub, recall_id, used=[], relevant={oboe: True})
    assert (totals(hub).utilization, totals(hub).judged_relevance) == (Ratio(0, 2), Ratio(1, 1))
    assert usefulness() == {pair[0].pk: 0, pair[1].pk: pytest.approx(1 / 3)}


def test_use_is_inferred_from_an_answer_until_the_caller_states_it(hub, pair):
    cat, oboe = (str(family.pk) for family in pair)
    recall_id = log(hub.project, pair, query="Why does my cat shed?")
    assert send(hub, recall_id, answer="Ragdolls shed in spring.")["used"] == [cat]
    send(hub, recall_id, used=[oboe])
    assert send(hub, recall_id, answer="Ragdolls shed in spring.")["used"] == [oboe]


def test_a_thumb_in_the_playground_is_a_judgement_but_no_use(hub, pair):
    cat, oboe = (str(family.pk) for family in pair)
    send(hub, log(hub.project, pair, playground=True), used=[oboe], relevant={cat: True})
    figures = totals(hub)
    assert (figures.judged_relevance, figures.recalls, figures.utilization.value) == (Ratio(1, 1), 0, None)
    assert list(MemoryUse.objects.values_list("memory", "last_used_at")) == [(pair[0].pk, None)]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "at least one"),
        ({"used": [str(uuid.UUID(int=1))]}, "was not returned"),
        ({"used": [], "relevant": {str(uuid.UUID(int=1)): True}}, "was not returned"),
        ({"used": ["seven"]}, "used"),
        ({"relevant": {str(uuid.UUID(int=1)): "yes"}}, "relevant"),
        ({"answer": "a\0b"}, "NUL"),
        ({"answer": "a" * 200_001}, "200000"),
    ],
)
def test_bad_feedback_is_refused_by_name_and_changes_nothing(hub, pair, body, named):
    response = hub.request("POST", f"/recalls/{log(hub.project, pair)}/feedback", body)
    assert response.status_code == 422
    assert named in response.text
    assert totals(hub).coverage == Ratio(0, 1)


def test_another_projects_recall_is_not_found(hub, other_hub):
    assert other_hub.request("POST", f"/recalls/{log(hub.project)}/feedback", {"used": []}).status_code == 404


@pytest.mark.parametrize(
    ("memory", "query", "answer", "used"),
    [
        ("I am allergic to peanuts.", "A dinner idea?", "Since you have a peanut allergy, try pasta.", True),
        ("I have a ragdoll cat.", "Why does my cat shed?", "Cats shed in spring.", False),
        ("I keep bees.", "Do I keep bees?", "Yes, you keep bees.", True),
        ("We drove north along the coast road and ate fresh fish.", "A dinner idea?", "Use fresh basil.", False),
        ("我对核桃过敏", "推荐一个晚饭", "你对核桃过敏，所以推荐番茄炒蛋。", True),
        ("我养了一只布偶猫", "我家猫掉毛怎么办", "布偶猫毛长，需要每天梳。", True),
        ("我养了一只布偶猫", "我家猫掉毛怎么办", "养猫要每天梳毛，一只也一样。", False),
    ],
)
def test_an_answer_uses_a_memory_by_repeating_what_the_query_did_not_say(memory, query, answer, used):
    assert bool(used_in(answer, {uuid.uuid4(): memory}, query)) is used
