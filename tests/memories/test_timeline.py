from datetime import UTC, datetime
from itertools import permutations

from memories.models import Revision
from memories.timeline import current, replaced_at, timeline


def month(number):
    return datetime(2024, number, 1, tzinfo=UTC)


def said(number, text, in_month, **fields):
    return Revision(number=number, text=text, valid_from=month(in_month), said_at=month(in_month), **fields)


def outline(periods):
    return [(period.revision.text, period.start.month, period.end and period.end.month) for period in periods]


def test_each_revision_holds_until_the_next_begins_in_any_order_of_arrival():
    for order in permutations([("Leeds", 1), ("York", 4), ("Hull", 4), ("Bath", 9)]):
        revisions = [said(number, *stated) for number, stated in enumerate(order, 1)]
        assert outline(timeline(revisions)) == [("Leeds", 1, 4), ("Hull", 4, 4), ("York", 4, 9), ("Bath", 9, None)]


def test_a_stated_end_leaves_a_gap():
    revisions = [said(1, "Leeds", 1, valid_until=month(2)), said(2, "York", 6)]

    assert outline(timeline(revisions)) == [("Leeds", 1, 2), ("York", 6, None)]


def test_a_correction_retracts_its_target_and_takes_its_interval():
    revisions = [said(1, "Leds", 1), said(2, "York", 4), said(3, "Leeds", 8, corrects=1)]

    assert outline(timeline(revisions)) == [("Leeds", 1, 4), ("York", 4, None)]
    assert replaced_at(revisions[0], timeline(revisions)) == month(1)


def test_a_correction_stands_alone_once_its_target_is_deleted():
    assert outline(timeline([said(2, "Leeds", 3, corrects=1)])) == [("Leeds", 3, None)]


def test_a_future_revision_waits():
    periods = timeline([said(1, "Leeds", 1), said(2, "York", 9)])

    assert [current(periods, month(number)).revision.text for number in (8, 9)] == ["Leeds", "York"]


def test_of_two_statements_in_one_observation_the_later_holds():
    revisions = [said(1, "a long first value", 1, position=0), said(2, "second", 1, position=1)]

    assert current(timeline(revisions), month(2)).revision.text == "second"


def test_a_refinement_does_not_replace_the_claim_that_it_refines():
    revisions = [said(1, "a boat", 1), said(2, "a red boat", 2, decision="refinement")]
    assert replaced_at(revisions[0], timeline(revisions)) is None

    revisions.append(said(3, "no boat", 7, decision="supersession"))
    assert replaced_at(revisions[0], timeline(revisions)) == month(7)


def test_a_lifetime_ends_only_a_last_period_with_no_stated_end():
    assert outline(timeline([said(1, "dieting", 1)], lapses_at=month(3))) == [("dieting", 1, 3)]
    assert outline(timeline([said(1, "dieting", 1, valid_until=month(6))], lapses_at=month(3))) == [("dieting", 1, 6)]


def test_a_correction_may_begin_its_interval_earlier():
    revisions = [said(1, "York", 6), said(2, "Leeds", 4), said(3, "York", 2, corrects=1)]

    assert outline(timeline(revisions)) == [("York", 2, 4), ("Leeds", 4, None)]


def test_only_a_person_takes_a_stated_end_away():
    ending = said(1, "Leds", 1, valid_until=month(6))

    assert outline(timeline([ending, said(2, "Leeds", 2, corrects=1)])) == [("Leeds", 1, 6)]
    assert outline(timeline([ending, said(2, "Leeds", 2, corrects=1, actor="op")])) == [("Leeds", 1, None)]


def test_a_fact_that_another_family_has_replaced_is_replaced_at_its_end():
    revisions = [said(1, "Leeds", 1), said(2, "Leeds", 1, corrects=1, decision="supersession", valid_until=month(5))]

    assert replaced_at(revisions[0], timeline(revisions)) == month(5)


def test_undoing_a_decided_change_leaves_one_period_which_a_correction_then_takes():
    decided = {"actor": "op", "decision": "supersession"}
    for changed_in in (1, 9):
        revisions = [said(1, "Porto", 3), said(2, "Lyon", changed_in, **decided)]
        revisions.append(said(3, "Porto", 3, corrects=2, actor="op", decision="revision"))
        assert outline(timeline(revisions)) == [("Porto", 3, None)]
        revisions.append(said(4, "Ur", 3, corrects=3, actor="op", decision="revision"))
        assert outline(timeline(revisions)) == [("Ur", 3, None)]


def test_a_revert_among_values_of_one_moment_is_current():
    revisions = [said(number, text, 1) for number, text in enumerate(["a", "bb", "ccc"], 1)]
    revisions.append(said(4, "a", 1, corrects=3, actor="op", decision="revision"))

    assert current(timeline(revisions), month(2)).revision.number == 4
