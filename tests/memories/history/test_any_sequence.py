"""After any sequence of decisions, the last saved text is current, and recall agrees."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass

from django.db import transaction
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from memories.history.manual.editing import revert_memory
from memories.history.manual.reviews import existing_holds_again_from
from memories.models import Family, Review
from memories.models.review import ReviewAction
from tests.support.deciding import profile
from tests.support.traces import assert_sound

# The last arrives late.
SAID = {"Porto": "2025-03-01", "Lyon": "2025-09-01", "Graz": "2020-05-01"}
# Shorter and longer than those, and the same as one.
WRITTEN = st.sampled_from(["I live in Ur.", "I live in Faro.", "I live in Santiago de Compostela.", "I live in Lyon."])
CHOICE = st.integers(0, 5)


@dataclass
class Expected:
    text: str
    pinned: bool = False
    forgotten: bool = False
    merged_into: str | None = None

    @property
    def is_live(self):
        return not (self.forgotten or self.merged_into)


def pick(options, choice):
    options = list(options)
    return options[choice % len(options)]


class Decisions(RuleBasedStateMachine):
    def __init__(self, hub, texts, done):
        super().__init__()
        self.hub, self.done = hub, done
        self.facts = {pk: Expected(text) for pk, text in texts.items()}
        # Each with the text that the existing fact had before.
        self.decided = []
        self.exits = ExitStack()
        self.exits.enter_context(transaction.atomic())

    def teardown(self):
        with self.exits:
            assert_sound()
            transaction.set_rollback(True)

    def sent(self, name, method, path, body=None):
        """A refusal must leave everything as it was, which the invariants then check."""
        status = self.hub.request(method, path, body or {}).status_code
        assert status in (200, 409)
        self.done[name] += status == 200
        return status == 200

    def unmerged(self):
        return [pk for pk, fact in self.facts.items() if not fact.merged_into]

    def open_reviews(self):
        return Review.objects.open().order_by("existing__created_at", "rival__created_at")

    @precondition(lambda self: self.open_reviews().exists())
    @rule(choice=CHOICE, action=st.sampled_from(ReviewAction), text=WRITTEN, then_undo=st.booleans())
    def decide(self, choice, action, text, then_undo):
        review = pick(self.open_reviews(), choice)
        existing, rival = self.facts[str(review.existing_id)], self.facts[str(review.rival_id)]
        is_history = existing_holds_again_from(review) is not None
        body = {"action": action} | ({"text": text} if action == "merge" else {})
        assert self.sent(action.value, "POST", f"/reviews/{review.pk}/resolve", body)

        self.decided.append((review, action, existing.text))
        if action == "keep_existing":
            rival.forgotten = True
        elif action != "keep_both":
            winner = existing if action == "changed" and is_history else rival
            existing.text = text if action == "merge" else winner.text
            existing.pinned |= rival.pinned
            rival.merged_into = str(review.existing_id)
        if then_undo:
            self.recall_agrees()
            self.undo(-1)

    @precondition(lambda self: self.decided)
    @rule(choice=CHOICE)
    def undo(self, choice):
        review, action, text = self.decided.pop(choice % len(self.decided))
        if not self.sent("undo", "POST", f"/reviews/{review.pk}/undo"):
            assert choice >= 0, "a decision can be undone at once"
            return
        existing, rival = self.facts[str(review.existing_id)], self.facts[str(review.rival_id)]
        if action == "keep_existing":
            rival.forgotten = False
        elif action != "keep_both":
            existing.text, rival.merged_into = text, None
            self.may_lose_pin(str(review.existing_id), rival)

    @rule(choice=CHOICE, text=WRITTEN)
    def edit(self, choice, text):
        pk = pick(self.unmerged(), choice)
        assert self.sent("edit", "PATCH", f"/memories/{pk}", {"text": text})
        self.facts[pk].text = text

    @rule(choice=CHOICE, number=CHOICE)
    def revert(self, choice, number):
        family = self.hub.family(pk := pick(self.unmerged(), choice))
        wanted = pick(family.revisions.order_by("number"), number)
        self.done["revert"] += revert_memory(family, wanted.number, actor="user:olive")
        self.facts[pk].text = wanted.text

    @rule(choice=CHOICE)
    def pin_or_unpin(self, choice):
        fact = self.facts[pk := pick(self.unmerged(), choice)]
        fact.pinned = not fact.pinned
        assert self.sent("pin", "PATCH", f"/memories/{pk}", {"pinned": fact.pinned})

    @rule(choice=CHOICE)
    def forget_or_restore(self, choice):
        fact = self.facts[pk := pick(self.unmerged(), choice)]
        action, fact.forgotten = "restore" if fact.forgotten else "forget", not fact.forgotten
        assert self.sent(action, "POST", f"/memories/{pk}/{action}")
        if action == "restore":
            self.decided = [one for one in self.decided if (str(one[0].rival_id), one[1]) != (pk, "keep_existing")]

    @precondition(lambda self: len(self.unmerged()) > 1)
    @rule(choice=CHOICE, other=CHOICE)
    def merge(self, choice, other):
        pk = pick(self.unmerged(), choice)
        into = pick((one for one in self.unmerged() if one != pk), other)
        if self.sent("merge by hand", "POST", f"/memories/{pk}/merge", {"into": into}):
            self.facts[pk].merged_into = into
            self.facts[into].pinned |= self.facts[pk].pinned

    @precondition(lambda self: len(self.unmerged()) < len(self.facts))
    @rule(choice=CHOICE)
    def unmerge(self, choice):
        fact = self.facts[pk := pick((pk for pk, fact in self.facts.items() if fact.merged_into), choice)]
        if self.sent("unmerge", "POST", f"/memories/{pk}/unmerge"):
            self.may_lose_pin(fact.merged_into, fact)
            fact.merged_into = None

    def may_lose_pin(self, pk, leaving):
        """Only a pin that came with the other memory goes with it."""
        if leaving.pinned:
            self.facts[pk].pinned &= Family.objects.get(pk=pk).pinned

    @invariant()
    def the_last_saved_text_is_current(self):
        held = {
            fact["id"]: (fact["text"], fact["pinned"], fact["status"] in ("active", "disputed"))
            for fact in self.hub.facts()
        }
        assert held == {pk: (fact.text, fact.pinned, fact.is_live) for pk, fact in self.facts.items()}

    @invariant()
    def recall_agrees(self):
        live = sorted(fact.text for fact in self.facts.values() if fact.is_live)
        assert profile(self.hub) == live
        assert {fact["text"] for fact in self.hub.recall("Where do I live?", kinds=["semantic"])} == set(live)

        recallable = " ".join(episode["text"] for episode in self.hub.memories(kind="episodic", status="active"))
        ever_true = str([self.unretracted(pk) for pk, fact in self.facts.items() if not fact.forgotten])
        assert [town for town in SAID if town in recallable and town not in ever_true] == []
        assert recallable.count("The ferry was late.") == recallable.count("Pack a warm coat.") == len(SAID)

    def unretracted(self, pk):
        return [one["text"] for one in self.hub.get(f"/memories/{pk}/revisions")["items"] if not one["retracted"]]


def test_after_any_sequence_of_decisions_the_last_saved_text_is_current_and_recall_agrees(hub, tell):
    texts, done = {}, Counter()
    for town, day in SAID.items():
        text, echo = f"I live in {town}.", f"So you live in {town}. Pack a warm coat."
        texts[tell(f"{text} The ferry was late.", echo, facts=[text], against=list(texts.values()), at=day)] = text
    assert Review.objects.open().count() == 3

    run_state_machine_as_test(
        lambda: Decisions(hub, texts, done),
        settings=settings(
            max_examples=12,
            stateful_step_count=12,
            deadline=None,
            derandomize=True,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    by_hand = {"undo", "edit", "revert", "pin", "forget", "restore", "merge by hand", "unmerge"}
    assert set(+done) == {*ReviewAction, *by_hand}
