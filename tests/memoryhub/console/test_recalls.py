import html

import pytest

from retrieval.figures import recall_figures
from retrieval.models import LoggedRecall, MemoryUse
from retrieval.tallies import Window
from tests.memoryhub.console.operator import text_of

QUERY = "How many goats do I keep?"


@pytest.fixture
def goats(hub):
    return hub.state("I keep two goats.")["memory_id"]


def test_the_playground_shows_the_exact_block_and_the_shares_of_each_score(goats, hub, owner):
    page = owner.post("playground", subject="ada", query=QUERY)
    assert html.escape(hub.post("/context", {"subject": "ada", "query": QUERY})["context"]) in page.text

    ((memory, breakdown),) = page.context["explanation"].results
    assert sum(box.width for box in breakdown.boxes) == pytest.approx(memory.score * 100, abs=0.1)
    for share in breakdown.shares:
        assert f"{share.value:+.2f}" in page.text
    assert "Time by stage" in page.text


def test_the_playground_is_no_use_but_its_thumbs_are_judgements(goats, project, owner):
    recall_id = owner.post("playground", subject="ada", query=QUERY).context["context"].recall.recall_id
    assert not MemoryUse.objects.exists()
    owner.post("judge", recall_id, memory=goats, relevant="true")
    owner.post("judge", recall_id, memory=goats, relevant="false")
    total = recall_figures(project, Window.DAY).total
    assert (total.recalls, total.utilization.whole) == (0, 0)
    assert (total.judged_relevance.part, total.judged_relevance.whole) == (0, 1)


def test_why_not_takes_an_id_or_words(goats, hub, owner):
    hub.post(f"/memories/{goats}/forget")
    for wanted in (goats, "two GOATS"):
        assert "Fell out at: Narrow" in owner.post("playground", subject="ada", query=QUERY, why_not=wanted).text
    assert "No memory of this subject" in owner.post("playground", subject="ada", query=QUERY, why_not="llama").text


@pytest.mark.parametrize("option", [{"as_of": "soon"}, {"scope": '{"a": 1}'}, {"types": "7"}, {"limit": 500}])
def test_a_bad_option_is_marked_at_its_field(owner, option):
    assert list(owner.post("playground", subject="ada", query=QUERY, **option).context["form"].errors) == list(option)


def test_an_unknown_subject_is_named_as_the_cause(owner):
    assert "No subject has this identifier" in owner.post("playground", subject="ada", query=QUERY).text


def test_a_replay_asks_the_same_and_marks_what_is_new(goats, hub, owner):
    hub.recall(QUERY, limit=3, kinds=["semantic"], scope={"farm": "north"})
    logged = LoggedRecall.objects.get()
    hub.state("My goats are kept in the old barn.", at="2025-01-01")
    page = owner.post("replay", logged.pk)
    assert text_of(page).count("Not returned then") == 1
    assert LoggedRecall.objects.get(playground=True).request.items() >= logged.request.items()
    assert page.context["form"]["scope"].value() == '{"farm": "north"}'


def test_the_log_is_searched_by_query(goats, hub, owner):
    for query in (QUERY, "我养了几只山羊？"):
        hub.recall(query)
    assert [recall.query for recall in owner.post("recalls", q="山羊").context["page"]] == ["我养了几只山羊？"]


def test_a_fact_that_is_always_in_the_block_shows_no_score(goats, hub, owner):
    allergy = hub.state("I am allergic to sesame.", type="safety")["memory_id"]
    recall_id = hub.post("/context", {"subject": "ada", "query": QUERY, "limit": 1})["recall_id"]
    for page in (owner.get("recall", recall_id), owner.get("memory", allergy)):
        assert "always in the block" in page.text and ">0.00<" not in page.text
