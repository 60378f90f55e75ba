"""Two people, or two clicks, lose nothing. Each form is sent with the fields that its page had."""

from datetime import timedelta
from html.parser import HTMLParser
from unittest.mock import Mock

import pytest
from django.test import Client
from django.utils import timezone

from lifecycle.models import Erasure
from lifecycle.privacy import ledger
from memories.models import Observation, Review
from memoryhub.console.roles import OperatorRole
from tests.memoryhub.console.operator import Operator, text_of
from tests.support.deciding import edit, episode_with, profile
from tests.support.hub import run_jobs

A, B, AB, MINE = (f"My blood type is {kind}." for kind in ("A", "B", "AB", "O"))


class HiddenFields(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.values = {}
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if attributes.get("type") == "hidden" and attributes["name"] != "action":
            self.values[attributes["name"]] = attributes.get("value") or ""


def hidden(page):
    return HiddenFields(page).values


@pytest.fixture
def pat(project):
    return Operator(project, OperatorRole.EDITOR, name="pat")


@pytest.fixture
def fact(hub):
    return hub.state(A, type="profile")["memory_id"]


def test_the_second_to_combine_a_pair_keeps_their_text_and_may_still_save_it(hub, review, owner, pat):
    fields = hidden(pat.get("reviews"))
    owner.post("resolve", review.pk, action="merge", text=AB)

    page = pat.post("resolve", review.pk, action="merge", text=MINE, **fields)
    assert f"already decided. The fact now says: {AB}" in text_of(page) and f"{MINE}</textarea>" in page.text
    assert profile(hub) == [AB]
    pat.post("edit", review.existing_id, text=MINE, **hidden(page))
    assert profile(hub) == [MINE]


@pytest.mark.parametrize("side", ["existing_id", "rival_id"])
@pytest.mark.parametrize("choice", [{"action": "corrected"}, {"action": "merge", "text": MINE}])
def test_a_review_on_a_stale_page_shows_the_colleagues_edit_first(hub, review, owner, side, choice):
    fields = hidden(owner.get("reviews"))
    edit(hub, getattr(review, side), text=AB)

    page = owner.post("resolve", review.pk, **choice, **fields)
    assert "Not decided" in page.text and AB in page.text and f">{choice.get('text', '')}</textarea>" in page.text
    assert (AB in profile(hub), owner.audited) == (True, [])
    owner.post("resolve", review.pk, **choice, **hidden(page))
    assert Review.objects.get().action == choice["action"]


def test_undo_on_a_stale_page_leaves_a_colleagues_decision(review, owner, pat):
    pat.post("resolve", review.pk, action="keep_existing")
    assert "Somebody else has decided" in owner.post("undo", review.pk).text
    assert Review.objects.get().action == "keep_existing"


def test_revert_on_a_stale_page_shows_the_colleagues_edit_first(hub, fact, owner):
    edit(hub, fact, text=B)
    fields = hidden(owner.get("memory", fact))
    edit(hub, fact, text=AB)

    page = owner.post("revert", fact, revision=1, **fields)
    assert f"It now says: {AB}" in text_of(page) and f"{A}</textarea>" in page.text
    assert profile(hub) == [AB]


def test_a_merge_on_a_stale_page_is_refused(hub, fact, owner):
    other, fields = hub.state("I keep bees.")["memory_id"], hidden(owner.get("merge_targets", fact))
    edit(hub, fact, text=AB)
    assert "Not merged" in owner.post("merge", fact, into=other, **fields).text
    assert AB in profile(hub)


def test_an_edit_of_a_memory_that_was_merged_meanwhile_keeps_its_text(hub, fact, owner):
    fields = hidden(owner.get("edit", fact))
    hub.post(f"/memories/{fact}/merge", {"into": hub.state("I keep bees.")["memory_id"]})
    page = owner.post("edit", fact, text=MINE, **fields)
    assert "It now says: I keep bees." in text_of(page) and f"{MINE}</textarea>" in page.text


def test_a_type_that_a_colleague_changed_is_kept_unless_both_chose_one(hub, fact, owner):
    fields = hidden(owner.get("edit", fact))
    edit(hub, fact, type="safety")

    refused = owner.post("edit", fact, text=A, type="rule", **fields)
    assert "Not saved" in refused.text and '<option value="rule" selected>' in refused.text
    owner.post("edit", fact, text=A, type="profile", topic="age", **fields)
    assert (hub.facts()[0]["type"], hub.facts()[0]["topic"]) == ("safety", "age")
    assert "are now: Rule · Age" in owner.post("edit", fact, text=A, type="rule", **hidden(refused)).text


@pytest.mark.parametrize(
    ("page", "action", "given", "notice"),
    [
        ("edit", "edit", {"text": AB}, "Saved."),
        ("memory", "revert", {"revision": 1}, "Reverted"),
        ("memory", "pin", {}, "Pinned."),
        ("memory", "forget", {}, "Forgotten."),
        ("memory", "delete", {}, "The memory was deleted."),
    ],
)
def test_a_second_click_ends_as_the_first_did_and_is_audited_once(hub, fact, owner, page, action, given, notice):
    edit(hub, fact, text=B)
    fields = hidden(owner.get(page, fact))
    for _ in range(2):
        reply = owner.post(action, fact, **given, **fields)
        assert notice in reply.text and 'class="notice error"' not in reply.text
    assert owner.audited == [action]


@pytest.mark.parametrize("choice", [{"action": "changed"}, {"action": "merge", "text": AB}])
def test_a_second_click_on_a_decision_or_its_undo_is_no_error(review, owner, choice):
    fields = hidden(owner.get("reviews"))
    pages = [owner.post("resolve", review.pk, **choice, **fields) for _ in range(2)]
    assert all("Nothing to review" in page.text for page in pages)
    pages += [owner.post("undo", review.pk) for _ in range(2)]
    assert not any('class="notice error"' in page.text for page in pages)
    assert owner.audited == ["resolve", "undo"]


def test_a_second_click_adds_no_second_fact(project, owner):
    for fields in [hidden(owner.get("add"))] * 2:
        owner.post("add", subject="ada", text=A, **fields)
    assert (Observation.objects.count(), owner.audited) == (1, ["add"])
    owner.post("add", subject="ada", text=A, **hidden(owner.get("add")))
    assert Observation.objects.count() == 2


def test_a_form_makes_one_key_and_shows_its_secret_only_briefly(project, owner):
    given = {"name": "shop", "permissions": ["read"], **hidden(owner.get("keys"))}
    first, second = (owner.post("keys", **given) for _ in range(2))
    assert first.context["secret"] == second.context["secret"] and project.keys.count() == 1

    project.keys.update(created_at=timezone.now() - timedelta(minutes=3))
    later = owner.post("keys", **given)
    assert "created already" in later.text and first.context["secret"] not in later.text
    assert owner.post("keys", **given | hidden(second)).context["secret"] != first.context["secret"]
    assert owner.audited == ["create_key", "create_key"]


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize("speaker", ["", "Ilse"])
def test_a_second_click_on_erase_ends_on_the_same_receipt(hub, owner, speaker, finished):
    hub.observe(messages=[{"role": "user", "name": "Ilse", "content": "The ferry was late."}])
    subject, receipts = hub.subject().pk, []
    for _ in range(2):
        receipts.append(owner.post("erase", subject, confirmation="ada", speaker=speaker).context["erasure"])
        if finished:
            run_jobs()
    assert (receipts, owner.audited) == ([Erasure.objects.get()] * 2, ["erase"])


@pytest.mark.parametrize("speaker", ["", "Ilse"])
def test_what_arrived_after_an_erasure_is_erased_by_the_next(hub, owner, speaker):
    for _ in range(2):
        hub.observe(messages=[{"role": "user", "name": "Ilse", "content": "The ferry was late."}])
        owner.post("erase", hub.subject().pk, confirmation="ada", speaker=speaker)
    assert Erasure.objects.filter(found=True).count() == 2


def test_a_second_click_erases_nobody_twice_everywhere_or_in_the_admin(hub, project):
    officer = Operator(project, OperatorRole.PRIVACY_OFFICER, is_staff=True)
    for name in ("ada", "bo"):
        hub.state(A, subject=name)
    for _ in range(2):
        assert "filed for each place" in officer.post("erase_everywhere", subject="ada", confirmation="ada").text
        filed = {"project": project.pk, "subject": "bo", "confirmation": "bo"}
        receipt = officer.client.post("/admin/lifecycle/erasure/add/", filed, follow=True)
        assert "Records Held Removed Observations 1 0" in text_of(receipt) and "&quot;" not in receipt.text
    assert Erasure.objects.count() == 2


@pytest.mark.parametrize("referred", [False, True])
def test_signing_in_again_leads_to_a_page_and_never_to_an_action(hub, fact, owner, referred):
    subject = hub.subject().pk
    for action, page in (("pin", "memory"), ("edit", "edit"), ("export", "subject")):
        target = subject if page == "subject" else fact
        headers = {"Referer": f"http://testserver{owner.url(page, target)}"} if referred else {}
        assert (
            Client().post(owner.url(action, target), headers=headers).url == f"/login/?next={owner.url(page, target)}"
        )
    opened = owner.client.get(owner.url("pin", fact), headers={"Accept": "text/html"})
    assert (opened.url, hub.facts()[0]["pinned"]) == (owner.url("memory", fact), False)


def test_restore_after_forget_selected_brings_back_the_message_too(hub, owner, tell):
    fact = tell("I keep bees. The ferry was late.", "Bees are fine company.", facts=["I keep bees."])
    before = hub.memories()
    assert "3 memories were forgotten" in owner.post("forget_selected", memories=[one["id"] for one in before]).text
    owner.post("restore", fact)
    assert [(one["text"], one["status"]) for one in hub.memories()] == [(one["text"], "active") for one in before]


def test_forgetting_an_episode_says_what_became_of_its_facts(hub, owner, tell):
    tell("I keep bees.", at="2025-01-01")
    tell("I keep bees. I play the oboe.", facts=["I keep bees.", "I play the oboe."])
    page = text_of(owner.post("forget", episode_with(hub, "oboe")))
    assert "1 fact that rested on nothing else was forgotten too." in page and "is still recalled" in page
    assert profile(hub) == ["I keep bees."]


def test_a_save_that_recall_will_not_show_says_so(hub, fact, owner):
    owner.post("forget", fact)
    assert "Its status is: Forgotten" in owner.post("edit", fact, text=B, expected_revision=1).text


def test_the_merge_list_shows_status_and_scope_and_a_merge_can_be_undone(hub, fact, owner):
    hub.state("The shop is shut.", key="shop", at="2025-01-01", valid_until="2025-02-01")
    hub.state("We use tabs.", scope={"repository": "billing"})
    other = hub.state("I keep bees.")["memory_id"]
    page = owner.get("merge_targets", fact)
    assert "We use tabs. repository: billing Active" in text_of(page) and "shut. Expired" in text_of(page)
    assert page.text.count("Merge into this") == 1

    assert owner.url("unmerge", fact) in owner.post("merge", fact, into=other).text
    assert "The merge was undone." in owner.post("unmerge", fact).text
    assert A in profile(hub)


def test_the_admin_names_an_unwritable_ledger_in_either_language(project, monkeypatch):
    admin = Operator(project, is_staff=True, is_superuser=True)
    colleague = Operator(project, OperatorRole.EDITOR, name="pat").user
    monkeypatch.setattr(ledger, "save_durably", Mock(side_effect=PermissionError))
    for language, cause in (("en", "ledger cannot be written (PermissionError)"), ("zh-hans", "无法写入删除台账")):
        path = f"/admin/auth/user/{colleague.pk}/delete/"
        reply = admin.client.post(path, {"post": "yes"}, headers={"Accept-Language": language})
        assert reply.status_code == 503 and cause in reply.text
    colleague.refresh_from_db()


def test_a_second_click_on_deleting_an_observation_ends_as_the_first_did(hub, owner):
    observation = hub.say("The ferry was late.")["id"]
    assert all("observation was deleted" in owner.post("delete_observation", observation).text for _ in range(2))
    assert owner.audited == ["delete_observation"]


def test_acting_on_a_role_or_an_invitation_that_is_gone_says_so(project, owner, pat):
    owner.post("members", role="viewer")
    role, invitation = project.memberships.get(user=pat.user).pk, project.invitations.get().pk
    owner.post("remove_member", role)
    owner.post("withdraw_invitation", invitation)
    for action, target in (("remove_member", role), ("set_role", role), ("withdraw_invitation", invitation)):
        assert "changed or removed already" in owner.post(action, target, role="owner").text
    assert owner.audited == ["invite", "remove_role", "withdraw_invitation"]


def test_stale_instructions_show_the_colleagues_first(hub, owner):
    theirs = "Keep sizes.\nSkip prices."
    fields = hidden(owner.get("topics"))
    hub.call("PATCH", "/policy", {"instructions": theirs})

    page = owner.post("topics", action="instruct", instructions="Keep colours.", **fields)
    assert "Skip prices." in text_of(page) and "Keep colours.</textarea>" in page.text
    assert hub.get("/policy")["instructions"] == theirs
    owner.post("topics", action="instruct", instructions="Keep colours.", **hidden(page))
    assert hub.get("/policy")["instructions"] == "Keep colours."


@pytest.mark.parametrize("theirs", [[], [{"name": "size", "description": "Of hats"}]])
def test_a_stale_topic_can_still_be_saved(hub, owner, theirs):
    hub.call("PATCH", "/policy", {"topics": [{"name": "size"}]})
    fields = hidden(owner.get("topics", topic=owner.get("topics").context["topics"][0].version))
    hub.call("PATCH", "/policy", {"topics": theirs})

    mine = {"action": "save", "name": "size", "description": "Of shoes"}
    page = owner.post("topics", **mine, **fields)
    assert ("changed this to “Of hats”" in text_of(page)) == bool(theirs)
    assert len(hub.get("/policy")["topics"]) == len(theirs)
    owner.post("topics", **mine, **hidden(page))
    assert [topic["description"] for topic in hub.get("/policy")["topics"]] == ["Of shoes"]
