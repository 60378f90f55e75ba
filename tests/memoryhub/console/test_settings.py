from tests.support.hub import Hub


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
