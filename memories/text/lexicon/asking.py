"""Patterns for query intents and statement features, in English and Chinese. They match folded text."""

_EN_NUMBERS = "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|hundred|thousand|dozen|twice"
_EN_TOLD = "said|say|told|tell|mention(?:ed)?|recommended|suggested|provided|listed|gave|made|wrote|explained|shared"

WHEN = (
    r"\bwhen (?:did|was|were|is|are|will|do|does|has|have)\b",
    r"\bhow long\b",
    r"\b(?:what|which) (?:year|month|date|day)\b",
    r"\bhow many (?:days|weeks|months|years)\b",
    "什么时候|啥时候|何时|多久|哪一?[天年]|几月|几号",
)
AMOUNT = (
    r"\bhow (?:many|much|long|often|old|far)\b",
    r"\b(?:amount|total|price|cost|score|what time)\b",
    "多少|多大|多久|几(?!乎)",
)
ADVICE = (
    r"\b(?:recommend|suggest)(?:ation|ion)?s?\b",
    r"\b(?:advice|tips|ideas|options|help me|looking for)\b",
    r"\b(?:should|can|could|shall) (?:i|we)\b",
    r"\bhow (?:to|do i|do we)\b",
    r"\bwhat(?: are|'re) some\b",
    r"\b(?:best|good) (?:\w+ )?(?:ways?|places?)\b",
    r"^(?:please )?(?:plan|find|book|order|pick|choose|make|give)\b",
    "推荐|建议|怎么办|如何|帮我|该[吃喝买选去看做用]|[吃喝买选看玩做]点?(?:什么|啥)好|有什么好|有没有好|[能可]以?吃|来一?[个份点]",
)
ASSISTANT_SAID = (
    rf"\b(?:you (?:\w+ )?|did you )(?:{_EN_TOLD})\b(?<!you tell)(?<!you say)",
    r"\bdid you\b",
    r"\b(?:our|the) (?:previous|last|earlier) (?:\w+ )?(?:conversation|chat|discussion)\b",
    r"\bwe (?:discussed|talked|decided)\b",
    r"\byour (?:\w+ )?(?:advice|answer|suggestion|recommendation|list)s?\b",
    "你(?:之前|以前|上次|刚才|当时|昨天)|你(?:给我|跟我|和我)?(?:说|提|推荐|建议|写|给)(?:到)?[过的]|我们(?:之前|上次)?(?:聊|讨论)[过的]",
)
PRESENT = (
    r"\b(?:now|nowadays|current(?:ly)?|these days|lately|recent(?:ly)?|latest|so far|still|at the moment)\b",
    "现在|目前|最近|最新|如今|当前|眼下|近来",
)
ONGOING = (
    r"\b(?:do|am|have|are) (?:i|we)\b|(?:\bis|\bare|'s) (?:my|our)\b",
    "我.{0,12}(?:是什么|是啥|是谁|在哪|是哪)",
)
EARLIER = (
    r"\b(?:first|initial(?:ly)?|original(?:ly)?|previous(?:ly)?|earlier|earliest|used to|before)\b",
    "以前|之前|原来|最初|最早|第一次|起初",
)
BACK_REFERENCE = (
    r"\b(?:it|that|those|them|this one|he|she|there)\b",
    r"^(?:and|what about|how about)\b",
    "[它他她]|[那这][个些里儿]|呢\\W*$",
)
# Words that ask for something without saying what.
REQUEST = (
    r"\b(?:recommend\w*|suggest\w*|ideas?|advice|tips?|options?|give|show|tell|pick|choose|help|try|think|want|need|get)\b",
    r"\b(?:one|ones|another|thing|things|good|nice|best|new|next|like|go|continue|surprise|know|remember)\b",
    "推荐|建议|介绍|[来换再选挑]一?[个份些点下]?|一[个份些点下]|几个|别的|其他|东西|帮|请|想|要|好|继续|了解|记得",
)

FIRST_PERSON = (r"\b(?:i|im|ive|my|me|we|our)\b", "[我咱俺]")
NUMBER = (r"\d", rf"\b(?:{_EN_NUMBERS})\b", "[两二三四五六七八九十百千万]")
NEGATION = (r"\b(?:not|no|never|cannot|without|dont)\b|n't\b", "[不没别未无]")
# The labels of a transcript that are no one's name.
USER_NAMES = frozenset({"user", "human", "me", "customer", "用户", "我"})
ASSISTANT_NAMES = frozenset({"assistant", "ai", "bot", "system", "助手", "助理", "机器人", "系统"})
