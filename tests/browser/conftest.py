"""Real Chromium against a whole running MemoryHub."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PROJECT = "browser"
PATIENCE_MS = 60_000


@pytest.fixture(scope="package")
def browser():
    """Stopped after this package: while Playwright's event loop runs, Django refuses queries in this thread."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("Chromium is not on PATH, so the browser tests did not run: `apt-get install chromium`")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as chromium:
        yield chromium


@pytest.fixture(scope="package")
def key(browser, live_hub):
    return live_hub.create_key(PROJECT)


@pytest.fixture
def api(live_hub, key):
    with live_hub.client(key) as client:
        yield client


@pytest.fixture
def observe(api):
    def formed(subject, **body):
        observation = api.post("/observations", json={"subject": subject, **body}).json()
        assert api.get(f"/observations/{observation['id']}", params={"wait": 55}).json()["status"] == "done"

    return formed


@pytest.fixture(scope="package")
def signed_in(browser, live_hub, key):
    """The cookies of a session, and the address of the project's dashboard."""
    with browser.new_context() as context:
        page = context.new_page()
        problems = watch(page)
        page.goto(live_hub.url)
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(live_hub.password)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_title("Project").click()
        page.get_by_role("link", name=PROJECT, exact=True).click()
        expect(page.get_by_title("Project")).to_have_text(PROJECT)
        assert problems == []
        return context.storage_state(), page.url


@pytest.fixture
def page(browser, signed_in):
    """On the dashboard. Any console error, CSP violation, script error or alert fails the test."""
    state, dashboard = signed_in
    with browser.new_context(storage_state=state) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        problems = watch(page)
        page.goto(dashboard)
        yield page
        assert problems == []


def watch(page):
    """Chromium reports a CSP violation as a console error."""
    problems = []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    return problems
