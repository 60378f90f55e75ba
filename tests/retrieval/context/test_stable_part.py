import pytest

from memories.text.removal.context_tag import without_context_blocks
from memories.text.tokens import count_tokens
from tests.retrieval.context.test_build import context, items
from tests.support.chat import FEB, JAN

BILLING = {"repository": "billing"}


@pytest.fixture
def known(hub):
    hub.say("I live in Seattle.", "I am allergic to celery.", "I keep bees.", "My name is Ada Byrne.", at=JAN)
    hub.state("I take warfarin.", type="safety", at=FEB)
    hub.state("8.5 wide", key="shoe_size", at=FEB)
    hub.state("Always answer briefly.", type="rule", at=FEB)
    hub.state("Never force-push to main.", type="rule", scope=BILLING, at=FEB)


def test_the_block_opens_with_the_profile_then_safety_then_rules(hub, known):
    assert context(hub, "thanks")["context"].splitlines()[2:-1] == [
        "Profile:",
        '- name: "Ada Byrne" (2025-01-10)',
        '- home: "Seattle" (2025-01-10)',
        '- shoe_size: "8.5 wide" (2025-02-10)',
        "Always take into account:",
        '- "I take warfarin." (2025-02-10)',
        '- "I am allergic to celery." (2025-01-10)',
        "Standing rules:",
        '- "Always answer briefly." (2025-02-10)',
    ]


def test_the_stable_part_is_the_same_bytes_until_one_of_its_facts_changes(hub, known):
    stable = context(hub, "ok", split=True)["context"]
    for query in ("Am I allergic to celery?", "Where do I live?", "How are my bees?", "What is my shoe size?"):
        hub.say("I am allergic to celery.", query, session=query)
        reply = context(hub, query, split=True)
        assert reply["context"] == stable
        assert context(hub, query)["context"].startswith(stable.rpartition("\n")[0])
    assert context(hub, "我住在哪里？", split=True, language="en")["context"] == stable
    hub.say("I moved to Tacoma.")
    assert context(hub, "ok", split=True)["context"].splitlines()[4].startswith('- home: "Tacoma"')


@pytest.mark.parametrize("max_tokens", [40, 150, 260, 800])
def test_both_parts_keep_one_budget_and_are_stripped_when_they_come_back(hub, known, max_tokens):
    reply = context(hub, "How are my bees?", split=True, max_tokens=max_tokens)
    assert count_tokens(reply["context"]) + count_tokens(reply["varying"]) == reply["tokens"] <= max_tokens
    assert without_context_blocks(reply["context"] + reply["varying"]) == ""
    assert "bees" not in reply["context"] and ("bees" in reply["varying"] or max_tokens < 800)


def test_a_block_for_a_repository_has_its_rules_and_an_allergy_only_when_asked(hub, known):
    reply = context(hub, "Rebase the branch and push it", scope=BILLING)
    assert "force-push" in reply["context"] and "Seattle" not in reply["context"]
    assert "Always take into account" not in reply["context"]
    assert "celery" in context(hub, "What am I allergic to?", scope=BILLING)["context"]
    assert "celery" in context(hub, "thanks", scope={"app": "cooking"})["context"]


def test_a_narrower_scopes_value_hides_the_wider_one(hub):
    hub.state("tabs", key="indent")
    hub.state("spaces", key="indent", scope=BILLING)
    assert ["spaces" in line for line in items(context(hub, "thanks", scope=BILLING))] == [True]
    assert ["tabs" in line for line in items(context(hub, "thanks"))] == [True]


def test_a_fact_with_a_whole_line_and_a_further_value_is_in_the_block_once(hub):
    said = "I'm a vegetarian living in Leeds."
    hub.say(said, at=JAN)
    reply = context(hub, "Am I a vegetarian?")
    assert items(reply) == [f'- diet: "{said}" (2025-01-10)', '- home: "Leeds" (2025-01-10)']
    assert [memory["text"] for memory in reply["memories"]] == [said]


def test_a_value_that_a_fact_outside_the_profile_has_overtaken_is_left_out(hub, relate):
    hub.say("I'm 34.", "I live in Graz.", at=JAN)
    hub.say("I'm 35 and diabetic.", at=FEB)

    assert [line.split('"')[1] for line in items(context(hub, "thanks"))] == ["Graz", "I'm 35 and diabetic."]
