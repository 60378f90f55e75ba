import pytest

from tests.support.hub import run_jobs

ADA = {"user_id": "ada"}


@pytest.fixture
def post(hub):
    return lambda path, **body: hub.client.post(f"/v3/memories/{path}", body, "application/json")


@pytest.fixture
def add(post):
    def add(*texts, **options):
        messages = [{"role": "user", "content": text} for text in texts]
        assert post("add/", messages=messages, async_mode=True, **options).status_code == 200
        run_jobs()

    return add


def texts(response):
    assert response.status_code == 200, response.content
    return [memory["memory"] for memory in response.json()["results"]]


def test_filters_select_what_they_say(add, post):
    add("tea", **ADA, infer=False, timestamp="2024-03-01T09:30:00Z", metadata={"rank": 1, "tags": ["a"], "x__gt": 0})
    add("canoe", **ADA, infer=False, timestamp="2024-03-02T09:30:00Z", agent_id="guide", metadata={"rank": 2})
    add("oboe", user_id="ben", infer=False, agent_id="guide", run_id="r1", metadata={"categories": ["music"]})
    add("French", infer=False, agent_id="tutor", app_id="school")
    cases = [
        (ADA, "tea canoe"),
        ({"user_id": "Ada"}, ""),
        ({"user_id": "*"}, "tea canoe oboe"),
        ({"user_id": {"in": ["ben", "cy"]}}, "oboe"),
        ({"agent_id": "*"}, "French"),
        ({"app_id": "school"}, "French"),
        ({"AND": [ADA, {"agent_id": "guide"}]}, "canoe"),
        ({"OR": [{"run_id": "r1"}, {"agent_id": "tutor"}]}, "oboe French"),
        (ADA | {"agent_id": {"ne": "guide"}}, "tea"),
        ({"user_id": "*", "NOT": [{"run_id": "*"}, {"metadata": {"rank": 2}}]}, "tea"),
        (ADA | {"metadata": {"rank": {"in": [2, 3]}}}, "canoe"),
        (ADA | {"metadata": {"tags": {"contains": "a"}}}, "tea"),
        (ADA | {"metadata": {"x__gt": 0}}, "tea"),
        (ADA | {"metadata": {"rank": {"gte": 2}}}, "canoe"),
        (ADA | {"metadata": {"rank": {"gt": 0.5, "lt": 2}}}, "tea"),
        (ADA | {"metadata": {"rank": {"lte": "9"}}}, ""),
        ({"user_id": "*", "NOT": [{"metadata": {"rank": {"gte": 2}}}]}, "tea oboe"),
        ({"user_id": "*", "categories": {"contains": "music"}}, "oboe"),
        (ADA | {"keywords": {"icontains": "CAN"}}, "canoe"),
        (ADA | {"created_at": {"lte": "2024-03-01"}}, "tea"),
        (ADA | {"created_at": {"gt": "2024-03-01T09:30:00Z", "lt": "2024-04-01"}}, "canoe"),
    ]
    assert [(filters, " ".join(texts(post("", filters=filters)))) for filters, _ in cases] == cases

    page = post("?page=2&page_size=1", filters={"user_id": "*"})
    assert (texts(page), page.json()["count"]) == (["canoe"], 3)
    assert page.json()["next"].endswith("/v3/memories/?page=3&page_size=1")


def test_a_search_is_filtered_before_it_is_ranked(add, post):
    add(*(f"The green tea from shop {number} was served hot." for number in range(120)), **ADA)
    add("A pot of tea went cold during the long meeting.", **ADA, metadata={"place": "office"})
    found = post("search/", query="green tea served hot", filters=ADA | {"metadata": {"place": "office"}})
    assert texts(found) == ["A pot of tea went cold during the long meeting."]


def test_an_expired_memory_is_listed_only_when_asked_for(add, post):
    add("A parking permit", **ADA, infer=False, timestamp="2024-03-01", expiration_date="2024-04-01")
    assert texts(post("", filters=ADA)) == []
    assert texts(post("", filters=ADA, show_expired=True)) == ["A parking permit"]


@pytest.mark.parametrize(
    "filters",
    [
        None,
        {},
        "ada",
        {"AND": []},
        {"OR": [ADA, {}]},
        {"OR": [ADA, {"metadata": {"rank": 1}}]},
        {"NOT": [ADA]},
        {"user_id": None},
        {"user_id": ""},
        {"user_id": {}},
        {"user_id": {"in": []}},
        {"user_id": {"ne": "ada"}},
        {"user_id": {"regex": "a.*"}},
        {"user_id": "a\0"},
        {"memory_ids": ["7"]},
        ADA | {"colour": "red"},
        ADA | {"metadata": {"rank": {"gt": True}}},
        ADA | {"metadata": {"rank": {"gt": None}}},
        ADA | {"metadata": {"rank": {"between": [1, 2]}}},
        ADA | {"metadata": "rank"},
        ADA | {"created_at": {"gte": "last week"}},
    ],
    ids=str,
)
def test_a_filter_that_is_not_understood_or_names_nobody_is_a_400(post, filters):
    for response in (post("", filters=filters), post("search/", query="tea", filters=filters)):
        assert (response.status_code, response.json()["detail"][:7]) == (400, "filters")
