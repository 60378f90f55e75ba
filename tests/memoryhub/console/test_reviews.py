from memories.models import Review
from memoryhub.console.roles import OperatorRole
from tests.memoryhub.console.operator import Operator, text_of


def test_the_pair_stands_side_by_side_with_dates_and_evidence(review, owner):
    existing, rival = owner.get("reviews").text.split("Newly said")
    assert "<mark>My blood type is A.</mark>" in existing and "2025-01-10" in existing
    assert "<mark>My blood type is B.</mark>" in rival and "2025-02-10" in rival


def test_a_decision_advances_to_the_next_pair_and_undo_returns(review, hub, owner):
    for dose in (5, 10):
        hub.state(f"I take {dose} mg of warfarin.", key="dose", type="safety")
    following = Review.objects.exclude(pk=review.pk).get()

    page = owner.post("resolve", review.pk, action="corrected")
    assert (page.context["review"], page.context["last"]) == (following, review)
    page = owner.post("undo", review.pk)
    assert (page.context["review"], page.context["waiting"]) == (review, 2)
    assert owner.audited == ["resolve", "undo"]


def test_a_second_operator_is_told_that_it_is_decided(review, project, owner):
    owner.post("resolve", review.pk, action="keep_both")
    late = Operator(project, OperatorRole.EDITOR, name="pat").post("resolve", review.pk, action="changed")
    assert "already decided" in text_of(late)
    assert Review.objects.get().action == "keep_both"
