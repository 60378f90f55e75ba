import html

import pytest

from retrieval.models import LoggedRecall, MemoryUse
from retrieval.usage.metrics import recall_metrics
from retrieval.usage.rollups import Window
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
    recall_id = owner.post("playground", subject="ada", query=QUERY).context["logged"].pk
    assert not MemoryUse.objects.exists()
    owner.post("judge", recall_id, memory=goats, relevant="true")
    owner.post("judge", recall_id, memory=goats, relevant="false")
    total = recall_metrics(project, Window.DAY).total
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
    hub.state("My goats are kept in the old barn.", key="barn", type="profile", at="2025-01-01")
    page = owner.post("replay", logged.pk)
    assert text_of(page).count("Not returned then") == 1
    assert LoggedRecall.objects.get() == logged
    assert page.context["form"]["scope"].value() == '{"farm": "north"}'


def sent_again(owner, page, **changes):
    """Press "Recall" on a result page."""
    values = {field.name: field.value() for field in page.context["form"]}
    return owner.post("playground", **{name: value for name, value in values.items() if value} | changes)


@pytest.fixture
def herd(hub):
    told = ("I keep two goats in the old barn by the river.", "My goats eat hay.", "The goats are milked at six.")
    more = ("My goats are called Pip and Dot.", "I bought the goats in May.")
    return [hub.state(text, key=f"goats {n}", type="profile")["memory_id"] for n, text in enumerate((*told, *more))]


@pytest.mark.parametrize("case", ["budget", "exclude", "limit"])
def test_a_replay_repeats_the_request_and_why_not_answers_for_what_the_application_got(herd, hub, owner, case):
    hub.call("PATCH", f"/memories/{herd[1]}", {"pinned": case == "limit"})
    path, options, stage = {
        "budget": ("/context", {"max_tokens": 60}, "Context block"),
        "exclude": ("/context", {"exclude": herd[:2]}, "Narrow"),
        "limit": ("/recall", {"limit": 1}, "Limit"),
    }[case]
    reply = hub.post(path, {"subject": "ada", "query": QUERY, **options})
    got = [memory["id"] for memory in reply["memories"]]
    missed = next(memory for memory in herd[1:] if memory not in got)

    page = owner.get("replay", reply["recall_id"])
    assert [str(memory.id) for memory in page.context["found"].memories] == got
    answer = text_of(sent_again(owner, page, why_not=missed))
    assert "The application did not get it" in answer and f"Fell out at: {stage}" in answer
    assert "It was returned" not in answer
    assert "It was returned" in text_of(sent_again(owner, page, why_not=got[0]))

    logged = hub.get(f"/recalls/{reply['recall_id']}")
    assert (logged["route"], logged["request"]) == (
        path[1:],
        {"query": QUERY, "max_tokens": 800} | options if case == "exclude" else {"query": QUERY} | options,
    )
    assert [delivery["memory_id"] for delivery in logged["returned"]] == got
    assert LoggedRecall.objects.count() == 1


def test_a_memory_that_came_later_was_not_returned_then(goats, hub, owner):
    recall_id = hub.post("/recall", {"subject": "ada", "query": QUERY})["recall_id"]
    later = hub.state("My goats are kept in the old barn.", key="barn", type="profile", at="2025-01-01")["memory_id"]
    answer = owner.reads("replay", recall_id, why_not=later)
    assert "did not get it" in answer and "had not been formed by then. The same request would return it now" in answer


def test_a_fact_that_has_changed_since_was_not_returned_in_todays_words(goats, hub, owner):
    recall_id = hub.post("/recall", {"subject": "ada", "query": QUERY})["recall_id"]
    hub.call("PATCH", f"/memories/{goats}", {"text": "I keep nine goats."})
    answer = owner.reads("replay", recall_id, why_not=goats)
    assert "did not get it I keep nine goats. It got another revision of this memory: I keep two goats." in answer
    assert "Not returned then" in answer and "would return it now" in answer and "It was returned" not in answer

    owner.post("revert", goats, revision=1)
    answer = owner.reads("replay", recall_id, why_not=goats)
    assert "It was returned" in answer and "Not returned then" not in answer and "missing now" not in answer


def test_the_playground_answers_a_query_that_the_log_must_not_keep(goats, owner, monkeypatch):
    monkeypatch.setattr("retrieval.usage.log.may_be_on", lambda topics, query: True)
    page = owner.post("playground", subject="ada", query=QUERY, why_not=goats)
    assert page.context["form"]["query"].value() == QUERY
    assert "It was returned" in page.text and "Time by stage" in page.text
    logged = LoggedRecall.objects.get()
    assert logged.request is None and "a topic that is never kept" in owner.reads("recall", logged.pk)


def test_the_playground_drops_space_around_a_subject(goats, owner):
    assert "I keep two goats." in owner.post("playground", subject="ada ", query=QUERY).text


def test_a_changed_replay_is_a_new_question(goats, hub, owner):
    page = owner.get("replay", hub.post("/recall", {"subject": "ada", "query": QUERY})["recall_id"])
    assert sent_again(owner, page, limit=2).context["logged"].playground


def test_the_apis_why_not_knows_the_budget(goats, hub):
    reply = hub.post("/context", {"subject": "ada", "query": QUERY, "max_tokens": 1, "why_not": goats})
    assert (reply["memories"], reply["trace"]["why_not"]["stage"]) == ([], "block")


def test_a_budget_with_no_room_is_named_as_the_cause(goats, owner):
    assert "the token budget had no room" in owner.post("playground", subject="ada", query=QUERY, max_tokens=1).text


def test_a_mem0_search_is_logged_and_replayed_with_its_filter_and_threshold(herd, hub, owner):
    def search(**options):
        body = {"query": QUERY, "filters": {"user_id": "ada"}, **options}
        return hub.client.post("/v3/memories/search/", body, "application/json").json()["results"]

    got = [memory["id"] for memory in search(threshold=search()[1]["score"])]
    logged = LoggedRecall.objects.latest("created_at")
    page = owner.get("replay", logged.pk)
    assert (logged.route, logged.returned, len(logged.request["within"])) == ("mem0", len(got), len(herd))
    assert [str(memory.id) for memory in page.context["found"].memories] == got and len(got) < len(herd)


def test_a_recall_with_no_logged_route_is_replayed_with_a_warning(goats, hub, owner):
    recall_id = hub.post("/recall", {"subject": "ada", "query": QUERY})["recall_id"]
    LoggedRecall.objects.update(route="")
    assert "may return more than it did" in owner.reads("replay", recall_id)


def test_thumbs_count_once_however_often_the_question_is_repeated(goats, hub, owner):
    recall_id = hub.post("/recall", {"subject": "ada", "query": QUERY})["recall_id"]
    asked = [owner.post("playground", subject="ada", query=QUERY).context["logged"].pk for _ in range(2)]
    for each in (recall_id, recall_id, *asked):
        assert owner.url("judge", each) in owner.get("replay", each).text
        owner.post("judge", each, memory=goats, relevant="true")
    assert recall_metrics(hub.project, Window.DAY).total.judged_relevance.whole == MemoryUse.objects.get().helpful == 1
    assert owner.get("replay", asked[1]).context["results"][0][2].relevant is True


def test_a_recall_that_also_named_an_unknown_subject_is_held_and_replayed(goats, hub, owner):
    recall_id = hub.post("/recall", {"subject": ["ada", "nobody"], "query": QUERY})["recall_id"]
    assert QUERY in owner.reads("recalls")
    assert "also named 1 subject that did not exist" in owner.reads("recall", recall_id)
    assert "I keep two goats." in owner.reads("replay", recall_id)


def test_the_log_is_searched_by_recall_id(goats, hub, owner):
    first, _second = (hub.post("/recall", {"subject": "ada", "query": QUERY})["recall_id"] for _ in range(2))
    for typed in (first, f' "{first.upper()}" '):
        assert [str(recall.pk) for recall in owner.post("recalls", q=typed).context["page"]] == [first]


def test_the_log_is_searched_by_query(goats, hub, owner):
    for query in (QUERY, "我养了几只山羊？"):
        hub.recall(query)
    assert [recall.query for recall in owner.post("recalls", q="山羊").context["page"]] == ["我养了几只山羊？"]


def test_a_fact_that_is_always_in_the_block_shows_no_score(goats, hub, owner):
    allergy = hub.state("I am allergic to sesame.", type="safety")["memory_id"]
    recall_id = hub.post("/context", {"subject": "ada", "query": QUERY, "limit": 1})["recall_id"]
    for page in (owner.get("recall", recall_id), owner.get("memory", allergy)):
        assert "always in the block" in page.text and ">0.00<" not in page.text


def test_a_budget_too_small_for_any_memory_is_named_as_the_cause(hub, owner):
    hub.state("I keep two goats.", type="profile")
    page = owner.post("playground", subject="ada", query="How many goats do I keep?", max_tokens=1).text
    assert "the token budget had no room" in page and "Nothing was relevant" not in page
