import re
from datetime import timedelta

import pytest
from django.utils import timezone

from memories.errors import Invalid
from memories.models import Job, Observation
from memories.projects.policy_change import set_policy
from memoryhub.console.roles import OperatorRole
from retrieval.models import LoggedRecall
from tests.memoryhub.console.operator import Operator, text_of
from tests.support.hub import run_jobs

LOG_DAYS, FLOOR, STATE = "retention.recall_log_days", "ranking.floor", "lifecycle.lifetime_days.state"


def values_on(page):
    return {field.name: "" if field.value() is None else field.value() for field in page.context["form"]}


def save(owner, changes=None, page=None):
    return owner.post("policy", **values_on(page or owner.get("policy")) | (changes or {}))


def stored(owner):
    owner.project.refresh_from_db()
    return owner.project.policy_overrides


def test_only_what_differs_from_the_defaults_is_stored(owner):
    save(owner)
    assert (stored(owner), owner.audited) == ({}, [])
    save(owner, {"ranking.half_life_days": "3.5", "retention.job_days": "", "scope_keys": " team \r\n\r\nsite"})
    assert stored(owner) == {
        "ranking": {"half_life_days": 3.5},
        "retention": {"job_days": None},
        "scope_keys": ["team", "site"],
    }

    defaults = owner.get("policy", defaults=1)
    assert stored(owner)
    save(owner, page=defaults)
    assert stored(owner) == {}


def test_the_common_sections_come_first_and_the_rest_are_closed(owner):
    sections = re.findall(r'<details class="card section" (open)?>\s*<summary><h2>(.*?)<', owner.get("policy").text)
    assert sections[:3] == [("open", "Retention"), ("open", "Lifetimes"), ("open", "Scope")]
    assert {is_open for is_open, _ in sections[3:]} == {""}


def test_every_bad_value_is_named_at_the_top_in_the_pages_language(owner):
    bad = {
        LOG_DAYS: "true",
        "retention.job_days": "1.5",
        "retention.observation_days": "36501",
        STATE: "0",
        "new_type": "\0",
        "scope_keys": '["team"]',
        "ranking.half_life_days": "0",
        FLOOR: "NaN",
        "ranking.rerank_depth": "",
        "ranking.weights.bm25": "101",
        "identity.neighbours": '{"stat": 5}',
    }
    page = save(owner.in_chinese(), bad | {"identity.first_confidence": "0.5"})
    errors = page.context["form"].errors
    assert (errors.keys(), stored(owner)) == (bad.keys(), {})
    assert all(re.search(r"[\u4e00-\u9fff]", error) for (error,) in errors.values())
    banner = re.search(r'id="not-saved".*?</div>', page.text, re.S)[0]
    assert set(re.findall(r'href="#id_(.*?)"', banner)) == bad.keys()


@pytest.mark.parametrize(
    "values",
    [{"retention": {"job_days": True}}, {"ranking": {"floor": True}}, {"lifecycle": {"lifetime_days": {"a": True}}}],
)
def test_true_is_no_number_for_the_service_either(project, values):
    with pytest.raises(Invalid):
        set_policy(project, values)


def test_a_lifetime_is_changed_alone_and_brings_maintenance_back(hub, owner):
    hub.send(text="The ferry leaves at nine.")
    before = hub.subject().changed_at
    assert list(save(owner, {"new_type": "v1.订单"}).context["form"].errors) == ["new_days"]
    save(owner, {"new_type": "v1.订单", "new_days": "5"})
    assert stored(owner) == {"lifecycle": {"lifetime_days": {"state": 90, "plan": 180, "v1.订单": 5}}}
    save(owner, {STATE: ""})
    assert stored(owner) == {"lifecycle": {"lifetime_days": {"plan": 180, "v1.订单": 5}}}
    assert hub.subject().changed_at > before


def test_a_stale_form_keeps_a_colleagues_changes_and_asks_before_it_replaces_one(project, owner):
    stale = owner.get("policy")
    save(Operator(project, OperatorRole.OWNER, name="carl"), {LOG_DAYS: "365", "new_type": "order", "new_days": "5"})
    theirs = stored(owner)
    save(owner, {FLOOR: "0.2"}, stale)
    assert stored(owner) == theirs | {"ranking": {"floor": 0.2}}

    refused = save(owner, {LOG_DAYS: "60", "identity.neighbours": "4"}, stale)
    assert "Somebody else has changed this to 365." in refused.text
    assert stored(owner) == theirs | {"ranking": {"floor": 0.2}}
    save(owner, page=refused)
    assert (stored(owner)["retention"], stored(owner)["identity"]) == ({"recall_log_days": 60}, {"neighbours": 4})


def test_a_shorter_retention_says_what_it_deletes_before_it_is_saved(hub, other_hub, owner):
    for sender in (hub, hub, other_hub):
        sender.observe(event={"ferry": "late"})
        sender.recall("Was the ferry late?")
    old = timezone.now() - timedelta(days=5)
    Observation.objects.update(received_at=old)
    LoggedRecall.objects.update(created_at=old)
    jobs = hub.project.jobs.update(finished_at=old)
    hub.recall("Was the ferry late?")

    asked = save(owner, {LOG_DAYS: "3", "retention.observation_days": "3", "retention.job_days": "3"})
    assert f"The content of 2 observations 2 logged recalls {jobs} finished jobs" in text_of(asked)
    asked = save(owner, {LOG_DAYS: "2"}, asked)
    assert "Not saved yet" in asked.text and stored(owner) == {}
    assert "The policy was saved" in save(owner, page=asked).text

    Job.objects.create(name="retain", queue="bulk", project=hub.project)
    run_jobs()
    assert (Observation.objects.exclude(purged_at=None).count(), LoggedRecall.objects.count()) == (2, 2)


def test_the_audit_trail_names_each_setting_with_its_values(owner):
    save(owner, {LOG_DAYS: "", FLOOR: "0.2", "scope_keys": "team"})
    trail = owner.reads("audit")
    for change in (f"{LOG_DAYS} 30 → for ever", f"{FLOOR} 0.01 → 0.2", "repository, component, environment → team"):
        assert change in trail
    assert owner.audited == ["policy"]
