"""The faults that only a browser shows, on the pages that run a project."""

import json
import re

from playwright.sync_api import expect

from tests.browser.conftest import PROJECT
from tests.browser.test_console import go
from tests.support.oidc_provider import running_provider


def test_back_and_reload_return_to_a_playground_or_replay_result(page, observe, api):
    observe("returner", facts=[{"text": "I keep three llamas."}])
    api.post("/context", json={"subject": "returner", "query": "Which llamas do I keep?"})
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))

    def leave_and_return():
        page.get_by_role("link", name="I keep three llamas.").click()
        expect(page.get_by_role("heading", name="Revisions")).to_be_visible()
        page.go_back()
        page.reload()
        expect(page.locator("#block")).to_contain_text("I keep three llamas.")

    go(page, "Recall log")
    page.get_by_role("link", name="Which llamas do I keep?").click()
    page.get_by_role("button", name="Replay").click()
    leave_and_return()
    go(page, "Playground")
    page.get_by_label("Subject", exact=True).fill("returner")
    page.get_by_label("Query").fill("How many llamas?")
    page.get_by_role("button", name="Recall", exact=True).click()
    leave_and_return()
    assert len(posts) == 1 and "llamas" not in page.url


def test_a_look_up_and_its_file_name_whom_they_are_about(page, observe):
    observe("艾达/1", facts=[{"text": "I keep newts."}])
    go(page, "Privacy")
    page.get_by_label("Identifier").fill("艾达/1")
    page.get_by_role("button", name="Look up").click()
    expect(page.locator("#holdings")).to_contain_text("Data is held under 艾达/1")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert download.value.suggested_filename == "memoryhub-艾达-1.json"

    page.get_by_label("Identifier").fill("bob")
    expect(page.get_by_role("button", name="Export")).to_have_count(0)


def test_a_refused_upload_keeps_its_file(page):
    chat = json.dumps({"messages": [{"role": "user", "content": "I row on Sundays."}]}).encode()
    go(page, "Imports")
    page.get_by_role("link", name="Import a file").click()
    page.get_by_label("File", exact=True).set_input_files(
        {"name": "chat.jsonl", "mimeType": "text/plain", "buffer": chat}
    )
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("does not say whose it is, so name a subject")).to_be_visible()
    page.get_by_label("Subject", exact=True).fill("rower")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("Done", exact=True)).to_be_visible()
    expect(page.locator("main")).to_contain_text(re.compile(r"Formed\s*1"))


def test_the_jobs_badge_keeps_up_with_the_dashboard(page, observe, live_hub):
    observe("badged", event={"joined": "today"})
    page.clock.install()
    page.reload()
    expect(page.locator("#count-jobs")).to_be_hidden()
    latest = "(SELECT max(j.id) FROM memories_job j JOIN memories_subject s ON s.id = subject_id AND s.name = 'badged')"
    for state, badge in (("failed", "1"), ("done", "")):
        with live_hub.database() as database:
            database.execute(f"UPDATE memories_job SET state = %s WHERE id = {latest}", [state])
        page.clock.run_for(11_000)
        expect(page.locator("#count-jobs")).to_have_text(badge)
        expect(page.get_by_text("1 job failed")).to_have_count(len(badge))


def test_a_word_in_a_retention_period_is_refused_and_a_stale_form_undoes_nothing(page):
    go(page, "Settings")
    page.get_by_role("link", name="Policy").click()
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_label("How long logged recalls are kept.").fill("365")
    other.get_by_role("button", name="Save").click()
    expect(other.get_by_text("The policy was saved.")).to_be_visible()

    page.get_by_label("How long finished jobs are kept.").fill("true")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#not-saved")).to_contain_text("Enter a whole number.")
    page.get_by_label("How long finished jobs are kept.").fill("14")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The policy was saved.")).to_be_visible()
    expect(page.get_by_label("How long logged recalls are kept.")).to_have_value("365")


def test_a_colleague_joins_by_a_link_through_single_sign_on(page, browser, live_hub):
    go(page, "Settings")
    page.get_by_role("link", name="Members").click()
    page.get_by_role("button", name="Make a link").click()
    link = page.locator("#link-1").inner_text()

    with running_provider(live_hub.provider_port) as provider, browser.new_context() as context:
        provider.claims["u-1"] = {"email": "nadia@example.org"}
        colleague = context.new_page()
        colleague.goto(link)
        colleague.get_by_role("link", name="Use single sign-on").click()
        colleague.get_by_label("Account").fill("u-1")
        colleague.get_by_role("button", name="Allow").click()
        expect(colleague.get_by_title("Project")).to_have_text(PROJECT)

    page.reload()
    page.get_by_role("row", name="nadia@example.org").get_by_role("button", name="Remove…").click()
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_text("The role was removed.")).to_be_visible()
