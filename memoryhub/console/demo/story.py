"""What the story's people say and ask. They are invented."""

from dataclasses import dataclass
from typing import Any

MAYA = "maya"
LIN = "林小满"
TEAM = "team-ferry"
GUEST = "guest-0417"


@dataclass(frozen=True)
class Scene:
    days_ago: int
    subject: str
    # The rest of an observation's body.
    body: dict[str, Any]


@dataclass(frozen=True)
class DemoQuestion:
    subject: str
    query: str
    # What the story's assistant replies, from which use is inferred; and a word that marks a relevant memory.
    answer: str | None = None
    wanted: str | None = None


def _chat(days_ago: int, subject: str, *turns: str) -> Scene:
    messages = [{"role": ("user", "assistant")[turn % 2], "content": text} for turn, text in enumerate(turns)]
    return Scene(days_ago, subject, {"session": f"chat-{days_ago}", "messages": messages})


def _rule(days_ago: int, key: str, text: str) -> Scene:
    return Scene(
        days_ago, TEAM, {"scope": {"repository": "ferry"}, "facts": [{"key": key, "type": "rule", "text": text}]}
    )


def _incident(days_ago: int, summary: str) -> Scene:
    return Scene(days_ago, TEAM, {"event": {"repository": "ferry", "component": "tickets", "incident": summary}})


SCENES = [
    _chat(
        120,
        MAYA,
        "Could you help me plan cold lunches? I'm allergic to sesame. I work at the Harbour Museum. "
        "What would keep until noon?",
        "Lentil salad and bean wraps both keep well, and I will leave out tahini.",
        "okay, thank you",
    ),
    _chat(96, MAYA, "I have a greyhound called Biscuit. How far should we walk each day?", "Two short walks will do."),
    _chat(80, MAYA, "My favourite season is autumn. Where could I go hiking in October?"),
    _chat(61, MAYA, "I play the cello. Can you suggest a piece for a wedding?", "The Swan suits a ceremony."),
    _chat(45, MAYA, "A reminder for the party menu: I'm allergic to sesame."),
    _chat(30, MAYA, "I play the cello in a string quartet. We need a rehearsal room on Sundays."),
    _chat(
        12,
        MAYA,
        "Big news, the interview went well! I now work at the Botanic Garden. Could you redo my commute?",
        "Congratulations! The number 9 tram stops at the north gate.",
    ),
    _chat(3, MAYA, "My favourite season is spring. What should I plant on the balcony?"),
    _chat(110, LIN, "我住在成都。周末想去附近爬山，有什么推荐吗？", "青城山坐高铁半小时就到，适合当天往返。"),
    _chat(90, LIN, "我对芒果过敏。帮我挑几种适合夏天的甜品吧。", "冰粉和绿豆沙都不含芒果。", "嗯，多谢"),
    _chat(70, LIN, "我养了一只鹦鹉，名字叫豆豆。它最近总是啄羽毛，怎么办？"),
    _chat(40, LIN, "我喜欢喝茉莉花茶。我的生日是三月八日。"),
    _chat(39, LIN, "不好意思，我说错了，我的生日是三月十八日。"),
    _chat(15, LIN, "我现在住在厦门。这边太潮湿了，书该怎么保存？", "放进带门的书柜，再加一盒除湿剂。"),
    _chat(2, LIN, "我对芒果不过敏。可以推荐杨枝甘露的做法吗？"),
    _rule(100, "payment-retries", "Retry a failed payment call three times."),
    _rule(55, "payment-retries", "Retry a failed payment call three times, with exponential back-off."),
    _rule(9, "payment-retries", "Retry a failed payment call twice, with exponential back-off and an idempotency key."),
    _rule(75, "release-day", "Releases go out on Wednesday mornings."),
    _incident(58, "Customers were charged twice when a payment call timed out and was retried."),
    _incident(33, "A payment was charged twice after the gateway timed out and the client retried."),
    _incident(10, "Double charge again: a payment timed out, was retried and went through twice."),
    _chat(20, GUEST, "I collect old railway maps. Is there a fair in town this month?"),
]

# An older chat of Maya's, as a line of a file to import.
ARCHIVE = {"messages": [{"role": "user", "content": "I am learning Portuguese. Which podcasts are slow enough?"}]}

QUESTIONS = [
    DemoQuestion(MAYA, "Suggest a snack for my break", "Try apple slices: you are allergic to sesame.", "sesame"),
    DemoQuestion(MAYA, "Where do I work?", "You now work at the Botanic Garden.", "Botanic"),
    DemoQuestion(MAYA, "What coat should I buy for my dog?", "A greyhound like Biscuit needs a fleece.", "greyhound"),
    DemoQuestion(MAYA, "Which strings suit my cello?"),
    DemoQuestion(LIN, "我住在哪里？", "你现在住在厦门。", "厦门"),
    DemoQuestion(LIN, "我的鹦鹉可以吃什么水果？", "鹦鹉豆豆可以吃苹果，但要去籽。", "鹦鹉"),
    DemoQuestion(LIN, "What tea do I like?", wanted="茉莉"),
    DemoQuestion(TEAM, "How should a failed payment be retried?", "Retry twice, with an idempotency key.", "retr"),
    DemoQuestion(TEAM, "thanks"),
    DemoQuestion(GUEST, "What do I collect?"),
]
