"""Filters on metadata and dates, which a recall, a block and a list must read alike."""

import json

import pytest

from retrieval.models import LoggedRecall
from retrieval.replay import logged_call, replay
from tests.retrieval.test_filters import archive
from tests.support.episodes import chat, texts

JAN, MAR, JUN = (f"2025-{month:02}-01T00:00:00Z" for month in (1, 3, 6))
ODD_KEY = 'a"b\\c %s $v0 ) || (\n键😀'
TICKETS = {
    1: {"channel": "email", "priority": 1, "tag": "billing", "open": True, "due": "2025-02-01"},
    2: {"channel": "chat", "priority": 3, "tag": ["legal", "billing"], "open": False, "due": "2025-11-20"},
    3: {"channel": "email", "priority": 4.5, "customer": {"tier": "gold"}, "scores": [1, 9]},
    4: {"priority": "3", "customer.tier": "gold", ODD_KEY: "'; --", "tag": None},
    5: {},
}
MATCHES = [
    ({}, [1, 2, 3, 4, 5]),
    ({"channel": "email"}, [1, 3]),
    ({"channel": "email", "priority": {"gte": 3}}, [3]),
    ({"priority": 3}, [2]),
    ({"priority": 3.0}, [2]),
    ({"priority": "3"}, [4]),
    ({"priority": True}, []),
    ({"priority": {"gt": 1, "lte": 4.5}}, [2, 3]),
    ({"priority": {"gt": -1e300, "lt": 3}}, [1]),
    ({"priority": {"in": [1, "3"]}}, [1, 4]),
    ({"priority": {"ne": 3}}, [1, 3, 4, 5]),
    ({"open": False}, [2]),
    ({"due": {"gte": "2025-03"}}, [2]),
    ({"tag": "billing"}, [1, 2]),
    ({"tag": {"in": ["legal", "other"]}}, [2]),
    ({"tag": {"nin": ["legal", "other"], "exists": True}}, [1, 4]),
    ({"scores": {"gt": 2, "lt": 8}}, []),
    ({"channel": {"exists": False}}, [4, 5]),
    ({"customer.tier": "gold"}, [3, 4]),
    ({"customer": "gold"}, []),
    ({ODD_KEY: "'; --"}, [4]),
]


def numbers(memories):
    return sorted(int(text.split()[1]) for text in texts(memories))


def test_recalls_blocks_lists_and_the_archive_agree_on_metadata(hub):
    for number, metadata in TICKETS.items():
        chat(hub, f"Ticket {number} is about a refund.", metadata=metadata)

    for wanted, expected in MATCHES:
        asked = {"subject": "ada", "query": "refund ticket", "metadata": wanted}
        assert numbers(hub.post("/recall", asked)["memories"]) == expected, wanted
        assert numbers(hub.post("/context", asked)["memories"]) == expected, wanted
        assert numbers(hub.memories(metadata=json.dumps(wanted))) == expected, wanted
    archive(hub)
    assert numbers(hub.recall("refund ticket", include_archived=True, metadata={"channel": "email"})) == [1, 3]


def test_a_period_holds_its_start_and_not_its_end(hub):
    for number, at in enumerate((JAN, MAR, JUN)):
        chat(hub, f"Ticket {number} is about a refund from 2019.", at=at)

    for period, expected in [
        ({"observed_after": MAR}, [1, 2]),
        ({"observed_before": MAR}, [0]),
        ({"observed_after": "2025-03-01T08:00:00+08:00", "observed_before": "2025-06-01"}, [1]),
        ({"observed_after": MAR, "observed_before": MAR}, []),
    ]:
        assert numbers(hub.recall("refund ticket", **period)) == expected, period
        assert numbers(hub.memories(**period)) == expected, period


def test_a_fact_that_was_said_twice_is_found_at_both_times_and_not_between(hub):
    for at in (JAN, JUN):
        hub.state("My locker is number 52.", key="locker", at=at)

    def found(**period):
        return [len(hub.recall("locker", **period)), len(hub.facts(**period))]

    assert found(observed_before=MAR) == found(observed_after=MAR) == [1, 1]
    assert found(observed_after="2025-02-01", observed_before="2025-04-01") == [0, 0]


def test_a_rare_match_is_not_starved_by_better_ones(hub):
    chat(hub, *(f"Invoice {number} was paid by bank transfer." for number in range(150)), at=JUN)
    chat(hub, "The bank lost an invoice once.", metadata={"channel": "letter"}, at=JAN)
    query, rare = "Which invoice was paid by bank transfer?", ["The bank lost an invoice once."]

    assert rare[0] not in texts(hub.recall(query, limit=50))
    assert texts(hub.recall(query, limit=1, metadata={"channel": "letter"})) == rare
    assert texts(hub.recall(query, limit=1, observed_before=MAR)) == rare


def test_a_filtered_block_keeps_safety_facts_and_narrows_the_profile_and_the_rules(hub):
    for channel, at in (("email", JAN), ("chat", JUN)):
        facts = [{"text": f"Sign each {channel} reply.", "type": "rule", "key": f"{channel}_rule"}]
        facts.append({"text": f"The {channel} desk is upstairs.", "key": f"{channel}_desk", "type": "attribute"})
        hub.observe(facts=facts, metadata={"channel": channel}, observed_at=at)
    hub.state("I am allergic to celery.", type="safety", at=JUN)

    def block(**filters):
        return hub.post("/context", {"subject": "ada", "query": "thanks", **filters})["context"]

    assert all(words in block() for words in ("each chat", "chat desk"))
    for narrowed in (block(metadata={"channel": "email"}), block(observed_before=MAR)):
        assert all(words in narrowed for words in ("celery", "each email", "email desk"))
        assert "chat" not in narrowed


def test_a_list_narrows_by_scope_key_topic_and_session(hub):
    hub.state("The build runs nightly.", key="build", scope={"repository": "shop", "component": "cart"})
    hub.state("I live in Ghent.", session="monday")

    assert (
        texts(hub.facts(scope='{"repository": "shop"}')) == texts(hub.facts(key="build")) == ["The build runs nightly."]
    )
    assert texts(hub.facts(topic="home")) == texts(hub.facts(session="monday")) == ["I live in Ghent."]
    assert hub.facts(scope='{"repository": "blog"}') == hub.facts(key="build", topic="home") == []


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"metadata": {"tag": ["a"]}}, 'metadata.tag: to match any of several values, write {"in"'),
        ({"metadata": {"tag": None}}, "metadata.tag: to match a missing key"),
        ({"metadata": {"tag": {}}}, "metadata.tag: give one of eq"),
        ({"metadata": {"tag": {"like": "a"}}}, "metadata.tag.like: Extra inputs"),
        ({"metadata": {"tag": {"any_of": ["a"]}}}, "metadata.tag.any_of: Extra inputs"),
        ({"metadata": {"tag": {"in": []}}}, "metadata.tag.in: "),
        ({"metadata": {"tag": {"in": [{}]}}}, "metadata.tag.in.0: must be a string, a number or a boolean"),
        ({"metadata": {"tag": {"gt": True}}}, "metadata.tag.gt: must be a string or a number"),
        ({"metadata": {"tag": "a\0"}}, "metadata: must not contain the NUL"),
        ({"metadata": {"tag": "a" * 20_000}}, "metadata: must not exceed"),
        ({"metadata": dict.fromkeys(map(str, range(33)), 1)}, "at most 32"),
        ({"metadata": ["tag"]}, "metadata: "),
        ({"observed_after": "last week"}, "observed_after: must be an ISO 8601"),
        ({"observed_after": JUN, "observed_before": JAN}, "observed_before must not come before"),
    ],
)
def test_a_bad_filter_is_refused_with_its_cause(hub, filters, cause):
    in_query = {name: json.dumps(value) if name == "metadata" else value for name, value in filters.items()}
    recalled = hub.request("POST", "/recall", {"subject": "ada", "query": "tags", **filters})

    for response in (recalled, hub.request("GET", "/memories", **in_query)):
        assert (response.status_code, cause in response.json()["detail"]) == (422, True), response.json()


@pytest.mark.parametrize("text", ["channel=email", '{"a": NaN}', "[" * 3000, "null"])
@pytest.mark.parametrize("name", ["metadata", "scope"])
def test_a_list_refuses_what_is_not_a_json_object(hub, name, text):
    response = hub.request("GET", "/memories", **{name: text})

    assert (response.status_code, response.json()["detail"].startswith(name)) == (422, True)


def test_why_not_names_the_filter(hub):
    chat(hub, "Ticket 1 is about a refund.", at=JAN)
    asked = {"subject": "ada", "query": "refund", "why_not": hub.memories()[0]["id"]}

    for filters, reason in [({"metadata": {"a": 1}}, "Its metadata"), ({"observed_after": MAR}, "It was not observed")]:
        assert hub.post("/recall", asked | filters)["trace"]["why_not"]["reason"].startswith(reason)


def test_a_logged_filter_is_replayed_has_no_secret_and_goes_with_the_words_that_it_names(hub):
    for number in (1, 2):
        chat(hub, f"Ticket {number} is about a refund.", metadata=TICKETS[number])
    chat(hub, "Quillwort grows here.")
    hub.recall("refund", metadata={"tag": {"in": ["legal", "quillwort"]}, "password": {"ne": "tq81-vv"}})
    logged = LoggedRecall.objects.get()

    assert numbers(map(vars, replay(hub.project, logged_call(logged))[0].memories)) == [2]
    assert "tq81" not in str(logged.request)
    hub.call("DELETE", f"/memories/{hub.memories()[-1]['id']}")
    assert LoggedRecall.objects.get().request is None
