from io import StringIO

import pytest
from django.core.management import call_command

from tests.support.hub import Hub

SEATS = {"name": "seat", "description": "", "examples": ["I like the aisle."], "single_valued": True}


def patch(hub, body):
    return hub.call("PATCH", "/policy", body)


def test_a_key_has_the_permission_only_where_it_is_asked_for(project):
    def status(*options):
        call_command("createkey", "--project", project.name, *options, stdout=(output := StringIO()))
        return Hub(project, output.getvalue().strip()).request("GET", "/policy").status_code

    assert (status(), status("--permissions", "read,write,erase,configure")) == (403, 200)


def test_a_patch_is_merged(hub, other_hub):
    defaults = hub.get("/policy")
    patch(hub, {"topics": [SEATS], "ranking": {"weights": {"bm25": 2}}, "lifecycle": {"lifetime_days": {"trip": 9}}})
    policy = patch(hub, {"instructions": "Be brief.", "ranking": {"floor": 0.2}})

    assert policy == hub.get("/policy")
    assert (policy["topics"], policy["instructions"]) == ([SEATS], "Be brief.")
    assert policy["ranking"] == defaults["ranking"] | {
        "floor": 0.2,
        "weights": defaults["ranking"]["weights"] | {"bm25": 2},
    }
    assert policy["lifecycle"]["lifetime_days"] == {"state": 90, "plan": 180, "trip": 9}
    assert patch(hub, policy) == policy
    assert patch(hub, {"topics": [SEATS | {"name": "berth"}]})["topics"] == [SEATS | {"name": "berth"}]
    assert other_hub.get("/policy") == defaults
    assert hub.project.audit_entries.filter(action="policy", actor__startswith="key:").count() == 3


def test_null_restores_a_default_unless_it_is_a_value(hub):
    patch(hub, {"topics": [SEATS]})
    policy = patch(
        hub, {"topics": None, "retention": {"job_days": None}, "lifecycle": {"lifetime_days": {"plan": None}}}
    )
    assert (policy["topics"], policy["retention"]["job_days"]) == ([], None)
    assert policy["lifecycle"]["lifetime_days"] == {"state": 90}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"topic": []}, "topic"),
        ({"topic": None}, "topic"),
        ({"ranking": {"flor": 1}}, "ranking.flor"),
        ({"ranking": 3}, "ranking"),
        ({"topics": [{"description": "x"}]}, "topics.0.name"),
        ({"topics": [SEATS, SEATS]}, "the same name"),
        ({"topics": [SEATS | {"examples": [" "]}]}, "topics.0.examples.0"),
        ({"excluded_topics": [SEATS | {"name": str(number)} for number in range(33)]}, "excluded_topics"),
        ({"instructions": "x" * 4001}, "instructions"),
        ({"instructions": "\0"}, "NUL"),
    ],
)
def test_a_bad_patch_names_its_fault_and_changes_nothing(hub, body, named):
    before = hub.get("/policy")
    response = hub.request("PATCH", "/policy", {"scope_keys": ["team"]} | body)
    assert response.status_code == 422 and named in response.json()["detail"]
    assert hub.get("/policy") == before
