import pytest

from memories.knowledge.procedures import Kinship, kinship, read_runbook
from tests.support.chat import FEB, JAN, MAR, assistant, block, user
from tests.support.traces import assert_sound

STEPS = [
    "Announce the freeze in the release channel.",
    "Take a snapshot of the orders database.",
    "Drain the job queue.",
    "Run the migrations.",
    "Roll out the new image to one pod.",
    "Restart the workers.",
    "Always watch the error rate for ten minutes.",
    "Lift the freeze.",
]
CHANGED = [*STEPS[:4], "Roll out the new image to a tenth of the pods.", *STEPS[5:]]
OTHERS = ["Revoke the old certificate.", "Order a new one from the authority.", "Upload it to the balancer."]


def runbook(title="How to release the billing service:", steps=STEPS):
    return "\n".join([title, *(f"{number}. {step}" for number, step in enumerate(steps, 1))]).strip()


def in_order(text, steps=STEPS):
    places = [text.find(step) for step in steps]
    return min(places) >= 0 and places == sorted(places)


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (runbook("HOW TO RELEASE THE BILLING SERVICE", [step.rstrip(".") for step in STEPS]), Kinship.SAME),
        (runbook().upper(), Kinship.VERSION),
        (runbook(steps=CHANGED), Kinship.VERSION),
        (runbook(steps=STEPS[::-1]), Kinship.VERSION),
        (runbook("How to release the billing service, updated (v2):", CHANGED), Kinship.VERSION),
        (runbook("How to release the search service:"), Kinship.ALIKE),
        (runbook("", CHANGED), Kinship.ALIKE),
        (runbook("How to release:", CHANGED), Kinship.ALIKE),
        (runbook(steps=OTHERS), Kinship.NONE),
    ],
)
def test_kinship(later, expected):
    assert kinship(read_runbook(runbook()), read_runbook(later)) is expected


@pytest.mark.parametrize("sent", [{"text": runbook()}, {"messages": [user(runbook())]}], ids=["text", "message"])
def test_a_runbook_is_one_procedure_that_is_recalled_whole(hub, sent):
    hub.observe(**sent)

    assert [(fact["type"], fact["text"]) for fact in hub.facts()] == [("procedure", runbook())]
    query = "how do I release billing again?"
    assert in_order(hub.recall(query)[0]["text"]) and in_order(block(hub, query))


def test_a_runbook_whose_command_changes_only_in_case_is_a_new_version(hub):
    first, second = (runbook(steps=[*STEPS, f"Run git branch {flag} release."]) for flag in ("-d", "-D"))
    hub.observe(text=first, observed_at=JAN)
    hub.observe(text=second, observed_at=FEB)

    assert [fact["text"] for fact in hub.facts()] == [second]


def test_a_chinese_runbook(hub):
    text = runbook(
        "数据库主从切换流程：", ["确认主库不可用", "停止写入流量", "提升从库为主库", "修改连接地址", "重启应用"]
    )
    hub.observe(text=text)
    assert [(fact["type"], fact["text"]) for fact in hub.facts()] == [("procedure", text)]


def test_the_assistants_steps_are_one_episode_and_no_fact(hub):
    hub.observe(messages=[user("how should we release billing?"), assistant(runbook())])

    assert hub.facts() == []
    assert any(in_order(memory["text"]) for memory in hub.recall("how do I release billing again?"))


def test_a_later_version_replaces_it_in_any_order_of_arrival(hub):
    hub.observe(text=runbook(steps=CHANGED), observed_at=MAR)
    hub.observe(text=runbook(), observed_at=JAN)
    hub.observe(text=runbook("How to renew the certificate:", OTHERS), observed_at=FEB)

    assert [fact["text"] for fact in hub.facts(status="active")] == [
        runbook(steps=CHANGED),
        runbook("How to renew the certificate:", OTHERS),
    ]
    assert hub.recall("release billing", as_of=FEB, kinds=["semantic"])[0]["text"] == runbook()


def test_the_same_steps_for_another_service_retire_nothing(hub):
    hub.observe(text=runbook(), observed_at=JAN)
    hub.observe(text=runbook("How to release the search service:"), observed_at=FEB)
    hub.observe(text=runbook("How to release the search service:", CHANGED), observed_at=MAR)

    texts = [fact["text"] for fact in hub.facts(status="active")]
    assert texts == [runbook(), runbook("How to release the search service:", CHANGED)]


def test_news_of_one_step_leaves_the_procedure(hub):
    hub.observe(text=runbook(steps=STEPS[2:6]), observed_at=JAN)
    hub.say("We no longer drain the job queue.", at=FEB)
    assert [fact["text"] for fact in hub.facts(type="procedure", status="active")] == [runbook(steps=STEPS[2:6])]


def test_a_runbook_that_is_longer_than_a_batch_is_whole(hub):
    checks = "\n".join(f"   ./check --stage {stage} --service billing --timeout 30" for stage in range(10))
    steps = [*STEPS[:4], *(f"{step}\n{checks}\n{checks}" for step in STEPS[4:])]
    hub.observe(text="This page is about the billing service.\n\n" + runbook(steps=steps))

    assert [(fact["type"], fact["text"]) for fact in hub.facts()] == [("procedure", runbook(steps=steps))]
    assert in_order(block(hub, "how do I release billing again?", max_tokens=2400))
    assert_sound()


def test_a_password_in_a_step_is_masked_and_the_rest_kept(hub):
    hub.observe(text=runbook(steps=[*STEPS, "Run mysql -uroot -pHx7w2 shop"]))
    (fact,) = hub.facts()
    assert in_order(fact["text"]) and "Hx7w2" not in fact["text"]


@pytest.mark.parametrize(
    "said",
    [
        "can you do these for me:\n1. fix the typo in the header\n2. make the button blue\n3. explain what you changed",
        "About me:\n1. I live in Graz.\n2. I am allergic to sesame.\n3. I work as a nurse.",
    ],
)
def test_a_numbered_request_or_self_description_is_no_procedure(hub, said):
    hub.say(said)
    assert hub.facts(type="procedure") == []


def test_numbered_rules_stay_rules(hub):
    hub.observe(text=runbook("Team rules:", ["Never force-push to main.", "All code needs a review.", "We use tabs."]))
    assert [fact["type"] for fact in hub.facts()] == ["rule"] * 3


def test_an_llm_need_only_point_at_the_procedure(hub, llm):
    quotes = {"How to release the billing service:": "procedure", STEPS[5]: "rule"}
    llm.say({"facts": [{"message": 0, "quote": quote, "text": quote, "type": type} for quote, type in quotes.items()]})
    hub.observe(text=runbook())
    assert [(fact["type"], fact["text"]) for fact in hub.facts()] == [("procedure", runbook())]
