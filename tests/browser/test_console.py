import json

from playwright.sync_api import expect

from tests.browser.conftest import watch

SCRIPT = "<script>alert('script')</script><img src=x onerror=alert('image')>"


def go(page, name):
    page.get_by_role("navigation", name="Menu").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    page.wait_for_load_state()


def press(page, key):
    """Press a key that leads to another page."""
    with page.expect_navigation():
        page.keyboard.press(key)


def test_an_operator_finds_and_edits_a_memory(page, observe, api):
    observe("finder", facts=[{"text": "我养了两只山羊。"}, {"text": "I play chess."}])
    go(page, "Memories")
    page.keyboard.press("/")
    page.keyboard.insert_text("山羊")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert page.url.endswith("/memories/")

    page.get_by_role("link", name="我养了两只山羊。").click()
    expect(page.get_by_role("heading", name="Revisions")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("山羊")
    expect(page.locator("tbody tr")).to_have_count(1)

    page.get_by_role("link", name="我养了两只山羊。").click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Text").fill("我养了三只山羊。")
    page.get_by_label("Reason").fill("One was born.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("del")).to_have_text("两")
    expect(page.locator("ins")).to_have_text("三")
    assert "我养了三只山羊。" in api.get("/memories", params={"subject": "finder"}).text


def test_a_search_can_be_paged_and_its_page_forgotten(page, observe, api):
    observe("pager", messages=[{"role": "assistant", "content": f"Crate {n} holds quinces."} for n in range(52)])
    go(page, "Memories")
    page.get_by_role("searchbox").fill("holds quinces")
    expect(page.get_by_text("1–50 of 52")).to_be_visible()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("51–52 of 52")).to_be_visible()
    page.get_by_label("Select all on this page").check()
    page.get_by_role("button", name="Forget selected").click()
    expect(page.get_by_text("2 memories were forgotten.")).to_be_visible()


def test_a_review_is_settled_and_undone_by_keyboard(page, observe, api):
    for kind in "AB":
        observe("reviewed", facts=[{"text": f"My blood type is {kind}.", "key": "blood", "type": "safety"}])
    go(page, "Reviews")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("1")
    page.keyboard.press("Escape")

    press(page, "3")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    expect(page.get_by_text("The old one was wrong")).to_be_visible()
    press(page, "u")
    expect(page.get_by_text("1 of 1")).to_be_visible()

    page.keyboard.press("5")
    page.keyboard.type("1u? ")
    # In a Chinese IME, digits choose among the characters on offer.
    ime = page.context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "xue", "selectionStart": 3, "selectionEnd": 3})
    ime.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "2", "windowsVirtualKeyCode": 229})
    ime.send("Input.insertText", {"text": "血型"})
    page.locator("body").dispatch_event("keydown", {"key": "2", "isComposing": True})
    expect(page.get_by_label("Combine them")).to_have_value("1u? 血型")
    assert api.get("/status").json()["open_reviews"] == 1

    page.get_by_label("Combine them").fill("My blood type is AB.")
    press(page, "Control+Enter")
    assert "My blood type is AB." in api.get("/profile", params={"subject": "reviewed"}).text


def test_a_recall_is_debugged_from_the_log(page, observe, api):
    observe("asker", facts=[{"text": "I keep two goats."}, {"text": "My passport expires in June."}])
    api.post("/recall", json={"subject": "asker", "query": "How many goats do I keep?", "limit": 1})
    go(page, "Recall log")
    page.get_by_role("link", name="How many goats do I keep?").click()
    page.get_by_role("button", name="Replay").click()
    expect(page.locator("#recalled .legend li").first).to_be_visible()
    expect(page.locator("#stages")).to_contain_text("Rank")
    expect(page.locator("#recalled")).to_contain_text("I keep two goats.")

    page.get_by_label("Why not this memory?").fill("passport")
    page.get_by_role("button", name="Recall", exact=True).click()
    expect(page.locator("#why-not")).to_contain_text("Fell out at")
    page.get_by_title("Relevant", exact=True).click()
    expect(page.get_by_title("Relevant", exact=True)).to_have_attribute("aria-pressed", "true")


def test_a_subject_is_exported_then_erased(page, observe, api):
    observe("用户 7", messages=[{"role": "user", "content": "I breed axolotls."}])
    go(page, "Privacy")
    page.get_by_label("Identifier").fill("用户 7")
    page.get_by_role("button", name="Look up").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert "axolotls" in str(json.loads(download.value.path().read_bytes()))

    page.get_by_role("link", name="Erase").click()
    expect(page.locator("#counts")).to_contain_text("Observations1")
    page.get_by_label("Type the subject's identifier").fill("用户 7")
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_role("heading", name="Receipt of erasure")).to_be_visible()
    assert "用户" not in api.get("/subjects").text

    page.emulate_media(media="print")
    expect(page.get_by_role("navigation", name="Menu")).to_be_hidden()
    expect(page.get_by_role("article")).to_be_visible()


def test_a_script_in_a_memory_is_inert_and_the_memory_can_be_deleted(page, observe, api):
    observe("scripted", facts=[{"text": SCRIPT}])
    go(page, "Memories")
    page.get_by_role("searchbox").fill("onerror")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name=SCRIPT).click()
    expect(page.locator(".statement")).to_have_text(SCRIPT)
    expect(page.locator("main script, main img")).to_have_count(0)

    page.get_by_role("button", name="Delete…").click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text("The memory was deleted.")).to_be_visible()


def test_the_browser_refuses_an_inline_script_and_the_watch_notices(page):
    other = page.context.new_page()
    other.goto(page.url)
    problems = watch(other)
    with other.expect_console_message():
        other.evaluate("document.head.append(Object.assign(document.createElement('script'), {text: 'ran = true'}))")
    assert other.evaluate("window.ran") is None
    assert "Content Security Policy" in problems[0]


def test_the_dashboard_refreshes_itself(page, observe):
    page.clock.install()
    page.reload()
    before = page.locator("#growth .value").inner_text()
    observe("newcomer", event={"joined": "today"})
    page.clock.run_for(11_000)
    expect(page.locator("#growth .value")).not_to_have_text(before)


def test_every_section_fits_a_phone_in_chinese_and_in_the_dark(page, observe):
    observe("a-long-identifier-" * 12, facts=[{"text": "unbroken" * 60}])
    page.set_viewport_size({"width": 375, "height": 720})
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_role("button", name="Menu").click()
    with page.expect_response("**/preferences/"):
        page.get_by_role("button", name="Dark").click()
    with page.expect_navigation():
        page.get_by_role("button", name="中文").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("仪表盘")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light

    sections = page.locator("#side nav a").evaluate_all("links => links.map(link => link.href)")
    assert len(sections) == 13
    for section in sections:
        page.goto(section)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, section


def test_the_admin_works_under_the_same_policy(page, live_hub):
    for path in ("", "memories/project/add/", "auth/user/1/change/", "lifecycle/erasure/add/"):
        assert page.goto(f"{live_hub.url}/admin/{path}").ok


def test_a_speaker_is_found_by_a_near_match_and_erased_everywhere(page, observe, api):
    for subject in ("altos", "sopranos"):
        observe(subject, messages=[{"role": "user", "name": "ottilie", "content": "I breed newts."}])
    go(page, "Privacy")
    page.get_by_label("Identifier").fill("Ottilie")
    page.get_by_role("button", name="Look up").click()
    page.get_by_role("button", name="ottilie", exact=True).click()
    expect(page.locator("#holdings")).to_contain_text("sopranos")

    page.get_by_role("button", name="Erase…").first.click()
    page.get_by_label("Speaker").fill("otilie")
    expect(page.locator("#counts")).to_contain_text("Nothing is held")
    page.get_by_role("button", name="ottilie", exact=True).click()
    expect(page.get_by_label("Speaker")).to_have_value("ottilie")

    go(page, "Privacy")
    page.get_by_label("Identifier").fill("ottilie")
    page.get_by_role("button", name="Look up").click()
    page.get_by_role("button", name="Erase all").click()
    page.get_by_label("Type the identifier").fill("ottilie")
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("An erasure was filed for each place.")).to_be_visible()
    assert api.get("/speakers", params={"name": "ottilie"}).json()["items"] == []
