import json

import pytest

from memories.jobs import lease
from memories.models import Family, Revision, Transition
from memories.text.script import Language, language_of
from tests.support.hub import run_jobs
from tests.support.maintenance import maintain

INCIDENTS = [
    "Pagination returned duplicate rows because the sort order was unstable.",
    "Pagination skipped records where the sort column was NULL.",
    "The pagination cursor was incomplete, so page two repeated items from page one.",
]
SHOP = {"repository": "shop"}


def report(hub, texts, scope=SHOP, **body):
    days = (f"2025-03-{day:02}T09:00:00Z" for day in range(1, 29))
    return [hub.observe(text=text, scope=scope, observed_at=next(days), **body)["id"] for text in texts]


def derived(hub):
    return [memory for memory in hub.facts(status="active") if memory["derived"]]


def episode(hub, text):
    return next(memory["id"] for memory in hub.memories(kind="episodic") if memory["text"] == text)


def test_three_incidents_give_one_pattern_that_cites_them(hub):
    observations = report(hub, [*INCIDENTS, "The office plants were watered twice."])
    maintain()

    (pattern,) = derived(hub)
    assert pattern["text"].startswith("Seen 3 times: Pagination returned duplicate rows")
    assert [(row["observation_id"], row["quote"]) for row in pattern["evidence"]] == list(
        zip(observations, INCIDENTS, strict=False)
    )
    assert pattern["scope"] == SHOP
    assert hub.family(pattern["id"]).candidates.get().decision == "new"
    assert pattern["id"] in [memory["id"] for memory in hub.recall("What goes wrong with pagination?")]


def test_events_are_compared_by_what_happened_and_not_by_their_form(hub):
    unrelated = ["The disk of the mail server filled up.", "A certificate ran out.", "Two invoices were sent twice."]
    for summary in INCIDENTS + unrelated:
        hub.observe(event={"repository": "shop", "component": "api", "kind": "incident", "summary": summary})
    maintain()

    (pattern,) = derived(hub)
    assert pattern["text"] == f"Seen 3 times: {'; '.join(text.rstrip('.') for text in INCIDENTS)}."


def test_one_occasion_or_several_scopes_make_no_pattern(hub):
    report(hub, INCIDENTS, session="review-1")
    for number, text in enumerate(INCIDENTS):
        hub.observe(text=text, scope={"repository": f"other-{number}"})
    maintain()

    assert derived(hub) == []


@pytest.mark.parametrize(
    ("line", "patterns"),
    [
        ("The ferry to {} was cancelled because of the wind. Please find me a train.", 1),
        ("Write a short poem about the ferry to {}.", 0),
        ("I need a short poem about the ferry to {}.", 0),
        ("ferry = book_crossing(port='{}')", 0),
        ("帮我写一首关于去{}的渡轮的诗。", 0),
    ],
)
def test_in_chat_only_what_is_told_makes_a_pattern(hub, line, patterns):
    for port in ("Mull", "Skye", "Arran"):
        hub.say(line.format(port), session=port)
    maintain()

    assert len(derived(hub)) == patterns


def test_chinese_sources_give_a_chinese_pattern(hub):
    for day, line in enumerate(
        ["昨天喝了咖啡晚上失眠了。", "下午喝咖啡之后又没睡好。", "今天一杯咖啡让我到三点才睡着。"]
    ):
        hub.say(line, session=f"day-{day}")
    maintain()

    assert derived(hub)[0]["text"].startswith("出现过 3 次：昨天喝了咖啡晚上失眠了；")


def test_an_llm_writes_the_lesson(hub, request):
    report(hub, INCIDENTS)
    llm = request.getfixturevalue("llm")
    llm.always("Lesson", {"lesson": "Paginate on a total order, and put all of it in the cursor."})
    maintain()

    (lesson,) = derived(hub)
    assert (lesson["text"], len(lesson["evidence"])) == (
        "Paginate on a total order, and put all of it in the cursor.",
        3,
    )
    assert llm.asked("Lesson")[0].data == {"experiences": INCIDENTS}


@pytest.mark.parametrize("reply", [{"lesson": "Paginate on a total order."}, '{"lesson": "分页'])
def test_a_lesson_in_another_language_or_cut_off_gives_way_to_the_sources_words(hub, request, reply):
    report(
        hub,
        [
            "分页查询因为排序不稳定返回了重复数据。",
            "分页时排序字段为空导致漏掉记录。",
            "分页游标不完整，第二页重复了。",
        ],
    )
    request.getfixturevalue("llm").always("Lesson", reply)
    maintain()

    assert language_of(derived(hub)[0]["text"]) is Language.ZH


def test_a_further_occasion_extends_the_same_memory(hub):
    report(hub, INCIDENTS)
    maintain()
    (before,) = derived(hub)
    hub.observe(text="Pagination lost rows that tied on the sort key.", scope=SHOP)
    maintain()

    (after,) = derived(hub)
    assert (after["id"], after["text"][:12], len(after["evidence"])) == (before["id"], "Seen 4 times", 4)


def test_a_pattern_is_withdrawn_with_a_source_and_returns_with_it(hub):
    report(hub, INCIDENTS)
    maintain()
    source = episode(hub, INCIDENTS[1])

    hub.post(f"/memories/{source}/forget")
    assert derived(hub) == []
    run_jobs()
    assert "NULL" not in json.dumps(hub.recall("pagination and NULL"))
    assert Transition.objects.filter(action="withdrawn").count() == 1

    hub.post(f"/memories/{source}/restore")
    run_jobs()
    assert len(derived(hub)) == 1


def test_a_pattern_is_redone_without_a_deleted_source(hub):
    observations = report(hub, [*INCIDENTS, "Pagination lost rows that tied on the sort key."])
    maintain()
    hub.call("DELETE", f"/observations/{observations[1]}")
    run_jobs()

    (pattern,) = derived(hub)
    assert pattern["text"].startswith("Seen 3 times")
    assert not Revision.objects.filter(text__contains="NULL").exists()


def test_nothing_offers_a_consolidated_value_once_it_has_changed(hub):
    lines = ["We deploy on Tuesdays.", "We deploy on Tuesdays, as you know.", "Our deploy went out on Tuesday."]
    for day, line in enumerate(lines, 1):
        hub.say(line, session=f"s{day}", at=f"2025-01-0{day}T09:00:00Z")
    maintain()
    assert len(derived(hub)) == 1

    hub.say("We now deploy on Thursdays.", session="s9", at="2025-03-01T09:00:00Z")
    maintain()

    assert "Tuesday" not in str([fact["text"] for fact in hub.facts(status="active")])
    assert "Tuesday" not in json.dumps(hub.get("/profile", subject="ada"))
    assert "Thursdays" in hub.recall("When do we deploy?", kinds=["semantic"])[0]["text"]


def test_a_chain_of_loose_neighbours_stays_apart_however_often_maintenance_runs(hub):
    lines = {
        "pottery class": "I take a pottery class on Mondays.",
        "parking at the pottery shop": "The pottery shop has no parking.",
        "how much are parking fines": "Parking fines went up to 80 euros.",
        "tax": "Fines are not tax deductible.",
    }
    for line in lines.values():
        hub.state(line)
        hub.observe(text=line)
    maintain()
    after_one = list(Family.objects.order_by("pk").values()), Transition.objects.count()
    for _ in range(9):
        assert maintain().endswith("Subjects that needed it: 0.\n")

    assert (list(Family.objects.order_by("pk").values()), Transition.objects.count()) == after_one
    assert [hub.recall(query)[0]["text"] for query in lines] == list(lines.values())


def test_a_slow_lesson_that_only_repeats_a_known_fact_does_not_hold_maintenance_for_ever(hub, request, monkeypatch):
    report(hub, INCIDENTS)
    hub.state("Pagination needs a total order.", scope=SHOP)
    llm = request.getfixturevalue("llm")
    llm.say({"lesson": "Pagination needs a total order."})
    monkeypatch.setattr(lease, "SLICE_SECONDS", 0)
    maintain()

    assert (len(llm.asked("Lesson")), derived(hub)) == (1, [])


def test_a_pattern_is_found_although_its_newest_source_is_much_like_only_one_of_the_others(hub):
    notes = [
        "导出报表时内存溢出，因为一次把全部订单读进了内存。",
        "批量发送邮件的任务内存溢出，原因是把所有用户一次性加载。",
        "夜间对账脚本内存溢出了，它没有分批读取流水。",
    ]
    report(hub, notes)
    maintain()

    assert [[row["quote"] for row in pattern["evidence"]] for pattern in derived(hub)] == [notes]


@pytest.mark.parametrize("consolidated_first", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        (
            "Our standup is on Monday mornings.",
            "Our standup is on Wednesday mornings instead of Monday.",
            ["The Monday standup ran long.", "Nobody came to the Monday standup.", "The Monday standup was loud."],
        ),
        (
            "我们每周五发版。",
            "我们每周二发版。",
            ["周五发版又拖到了晚上。", "周五发版的时候出了故障。", "周五发版又延迟了。"],
        ),
    ],
)
def test_no_pattern_quotes_episodes_that_assume_a_value_since_changed(hub, old, new, lines, consolidated_first):
    hub.state(old, key="day", at="2025-01-01T09:00:00Z")
    report(hub, [*lines, *INCIDENTS])
    if consolidated_first:
        maintain()
        assert len(derived(hub)) == 2
    hub.state(new, key="day", at="2025-06-01T09:00:00Z")
    maintain()

    assert [row["quote"] for pattern in derived(hub) for row in pattern["evidence"]] == INCIDENTS
    recorded = Transition.objects.count()
    maintain()
    assert Transition.objects.count() == recorded
