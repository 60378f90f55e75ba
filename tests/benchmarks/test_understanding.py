"""How often the profile is right after chats that nothing was trained or tuned on. Through the API, with no LLM."""

import json
from collections import Counter, defaultdict
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.data import DATA

# Committed as it goes, or the planner would take the tables for empty.
pytestmark = [pytest.mark.benchmark, pytest.mark.django_db(transaction=True)]

DAYS_AGO = (62, 2)
# The least share of right cases, in percent.
TARGETS = {"all": 88, "safety": 90, "fact": 85, "none": 88, "replaces": 80, "adds": 90, "other languages": 80}


def profiles_after(hub, subject, chats):
    """The profile after each chat. A chat's last message has the chat's number for its id."""
    for number, (*earlier, last) in enumerate(chats):
        moment = timezone.now() - timedelta(days=DAYS_AGO[number])
        messages = [*earlier, last | {"id": str(number)}]
        hub.observe(subject, messages=messages, session=f"chat-{number}", observed_at=moment.isoformat())
        yield [fact for facts in hub.get("/profile", subject=subject).values() for fact in facts]


def citing(profile, chat):
    return {fact["id"] for fact in profile if any(row["message_id"] == str(chat) for row in fact["evidence"])}


def outcome(expected, first, second=None):
    if expected == "none":
        return "junk" if first else "right"
    if not first:
        return "missed"
    if expected in ("fact", "safety"):
        return "not safety" if expected == "safety" and all(fact["type"] != "safety" for fact in first) else "right"
    if any(fact["status"] == "disputed" for fact in second):
        return "review"
    old, new = citing(second, 0), citing(second, 1)
    lost_one = len(old) < len(first)
    if expected == "replaces" and not lost_one:
        return "stale"
    if expected == "adds" and lost_one:
        return "retired"
    if expected == "repeats" and new - old:
        return "doubled"
    return "right" if (new - old if expected == "adds" else new) else "missed"


def test_the_profile_after_held_out_chats(hub):
    groups = defaultdict(Counter)
    for number, line in enumerate((DATA / "chats_held_out.jsonl").read_text(encoding="utf-8").splitlines()):
        row = json.loads(line)
        result = outcome(row["expect"], *profiles_after(hub, f"case-{number}", row["chats"]))
        language = row["lang"].partition("-")[0]
        for group in (
            "all",
            row["expect"],
            f"in {language}",
            *([] if language in ("en", "zh") else ["other languages"]),
        ):
            groups[group][result] += 1

    # Counts only: whoever reads the wrong cases has begun to tune on them.
    shares = {group: 100 * results["right"] / results.total() for group, results in groups.items()}
    print()
    for group, results in sorted(groups.items(), key=lambda item: (item[0].startswith(("in ", "other")), item[0])):
        errors = ", ".join(f"{count} {result}" for result, count in results.most_common() if result != "right")
        print(f"{group:16}{shares[group]:5.1f}% of {results.total():3}  {errors}")
    assert groups["all"]["retired"] == 0
    assert {group: round(shares[group], 1) for group, least in TARGETS.items() if shares[group] < least} == {}
