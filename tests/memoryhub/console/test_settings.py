import pytest

from tests.hub import Hub


def policy_form(owner, **changes):
    return {field.name: field.value() for field in owner.get("policy").context["form"]} | changes


def stored(owner):
    owner.project.refresh_from_db()
    return owner.project.policy_overrides


def test_only_what_differs_from_the_defaults_is_stored(owner):
    owner.post("policy", **policy_form(owner))
    assert stored(owner) == {}
    owner.post("policy", **policy_form(owner, **{"ranking.half_life_days": "3.5", "retention.job_days": ""}))
    assert stored(owner) == {"ranking": {"half_life_days": 3.5}, "retention": {"job_days": None}}
    owner.post("reset_policy")
    assert stored(owner) == {}


@pytest.mark.parametrize(
    "change",
    [
        {"ranking.half_life_days": "-1"},
        {"ranking.half_life_days": "NaN"},
        {"ranking.half_life_days": ""},
        {"lifecycle.lifetime_days": '{"state": 0}'},
        {"lifecycle.lifetime_days": '{"\\u0000": 1}'},
        {"scope_keys": "[" * 5000},
    ],
)
def test_a_bad_value_is_marked_and_nothing_is_stored(owner, change):
    page = owner.post("policy", **policy_form(owner, **{"retention.job_days": "3"} | change))
    assert (list(page.context["form"].errors), stored(owner)) == (list(change), {})


def test_new_lifetimes_bring_maintenance_back_to_each_subject(hub, owner):
    hub.send(text="The ferry leaves at nine.")
    before = hub.subject().changed_at
    owner.post("policy", **policy_form(owner, **{"lifecycle.lifetime_days": '{"state": 1}'}))
    assert hub.subject().changed_at > before


def test_a_key_is_shown_once_and_works_until_it_is_revoked(project, owner):
    secret = owner.post("keys", name="shop", permissions=["read"]).context["secret"]
    caller = Hub(project, secret)
    assert [caller.request("GET", "/status").status_code, caller.request("POST", "/observations").status_code] == [
        200,
        403,
    ]
    assert secret not in owner.get("keys").text + owner.get("audit").text

    owner.post("revoke", project.keys.get().pk)
    assert caller.request("GET", "/status").status_code == 401
    assert owner.audited == ["create_key", "revoke_key"]


def test_the_llm_test_reports_an_answer_or_the_cause(llm, owner, settings):
    llm.say({"ready": True})
    assert "The LLM answered" in owner.post("llm").text
    assert "418" in owner.post("llm").text
    settings.LLM_BASE_URL = ""
    assert "No LLM is configured" in owner.post("llm").text
