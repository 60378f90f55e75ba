"""What only a browser loses: to a second click, an ended session, or a change of theme or language."""

from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.browser.test_console import go, press


@pytest.fixture
def subject():
    return uuid4().hex


@pytest.fixture
def open_fact(page, observe, api, subject):
    observe(subject, facts=[{"text": "I keep two goats.", "type": "profile"}])
    (fact,) = api.get("/memories", params={"subject": subject}).json()["items"]
    page.goto(f"{page.url}memories/{fact['id']}/")
    return f"/memories/{fact['id']}"


def click_twice(page, name):
    """The second click comes while the first is still on its way."""
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).evaluate(
            "one => { one.click(); setTimeout(() => one.click(), 20) }"
        )


def end_session(page):
    page.context.clear_cookies(name="sessionid")


def sign_in(page, live_hub):
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(live_hub.password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("Your session had ended")).to_be_visible()


def test_a_double_click_saves_once_and_erases_once(page, api, open_fact, subject):
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Text").fill("I keep three goats.")
    page.get_by_label("Topic").select_option("Hobby")
    click_twice(page, "Save")
    expect(page.get_by_text("Saved.")).to_have_count(1)
    assert [api.get(open_fact).json()[name] for name in ("revision", "topic")] == [2, "hobby"]

    page.get_by_role("link", name=subject).click()
    page.get_by_role("link", name="Erase").click()
    page.get_by_label("Type the subject's identifier").fill(subject)
    click_twice(page, "Erase for good")
    expect(page.get_by_role("heading", name="Receipt of erasure")).to_be_visible()
    assert len(api.get("/erasures", params={"subject": subject}).json()["items"]) == 1


def test_a_new_keys_secret_outlasts_a_double_click_a_reload_the_theme_and_the_language(page):
    page.goto(f"{page.url}settings/keys/")
    page.get_by_label("Name").fill("clicked twice")
    click_twice(page, "Create")
    secret = page.locator("#secret").inner_text()
    page.reload()
    for choice in ("Dark", "中文"):
        with page.expect_response("**/preferences/"):
            page.get_by_role("button", name=choice).click()
    expect(page.locator("#secret")).to_have_text(secret)
    expect(page.get_by_role("row").filter(has_text="clicked twice")).to_have_count(1)

    page.get_by_role("link", name="Dashboard").click()
    expect(page.locator("html[lang=zh-hans][data-theme=dark]")).to_be_visible()


def test_a_draft_outlasts_the_theme_and_the_language_but_not_cancel(page, open_fact):
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Text").fill("I keep nine goats.")
    with page.expect_response("**/preferences/"):
        page.get_by_role("button", name="Dark").click()
    expect(page.get_by_role("button", name="Dark")).to_have_attribute("aria-pressed", "true")
    with page.expect_navigation():
        page.get_by_role("button", name="中文").click()
    expect(page.locator("html[lang=zh-hans][data-theme=dark] textarea")).to_have_value("I keep nine goats.")

    page.get_by_role("link", name="取消").click()
    page.get_by_role("link", name="编辑").click()
    page.wait_for_url("**/edit/")
    expect(page.locator("textarea")).to_have_value("I keep two goats.")
    assert "nine goats" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_a_draft_outlasts_its_session_and_still_meets_a_colleagues_edit(page, api, open_fact, live_hub):
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Text").fill("I keep nine goats.")
    end_session(page)
    page.get_by_role("button", name="Save").click()
    api.patch(open_fact, json={"text": "I keep four goats."})
    sign_in(page, live_hub)
    expect(page.get_by_label("Text")).to_have_value("I keep nine goats.")

    page.get_by_role("button", name="Save").click()
    expect(page.locator("blockquote")).to_have_text("I keep four goats.")
    page.get_by_role("button", name="Replace it with mine").click()
    expect(page.locator(".statement")).to_have_text("I keep nine goats.")


def test_pin_and_export_return_to_their_page_after_signing_in(page, open_fact, subject, live_hub):
    for action in ("Pin", "Export"):
        before = page.url
        end_session(page)
        page.get_by_role("button", name=action, exact=True).click()
        sign_in(page, live_hub)
        assert page.url == before
        if action == "Pin":
            page.get_by_role("link", name=subject).click()
            expect(page.get_by_role("heading", level=1)).to_have_text(subject)


def test_a_text_that_is_combined_after_an_undone_change_is_the_fact(page, observe, api, subject):
    for town, month in (("Porto", "03"), ("Lyon", "09")):
        fact = {"text": f"I live in {town}.", "key": "home", "type": "safety"}
        observe(subject, facts=[fact], observed_at=f"2025-{month}-01")
    go(page, "Reviews")
    for key in "2u":
        press(page, key)
    page.keyboard.press("5")
    page.keyboard.type("I live in both.")
    press(page, "Control+Enter")
    assert [fact["text"] for fact in api.get("/profile", params={"subject": subject}).json()["safety"]] == [
        "I live in both."
    ]
