"""What a statement's wording says about earlier ones: a change, a correction or an addition.

A cue never retires a fact by itself. It only says what to make of a conflict that was found some other way.
"""

import re

from memories.vocabulary import Cue

# Further into a text, a cue is no longer about its opening claim.
CUE_CHARS = 2000


def _any_of(english: tuple[str, ...], chinese: tuple[str, ...]) -> str:
    return rf"(?<![a-z])(?:{'|'.join(english)})(?![a-z])|{'|'.join(chinese)}"


_END = r"(?=\s{0,3}(?:[.!,;]|$))"
_ALONE = r"(?=\s?[:,.;!—–-]| (?:i|my|we|our)\b)"
_EARLIER = r"(?: (?:earlier|before|last time|there|just now))?"
_ZH_EARLIER = r"我?(?:之前|刚才|刚刚|上次|前面|上回|先前|那天)?我?(?:是我)?"

_ADMISSIONS = _any_of(
    (
        r"(?:(?:a |one )?(?:small|quick|slight|minor) )?correction" + _ALONE,
        r"(?:let me|(?:just )?to|i (?:need|have|want) to|i (?:should|must)) (?:correct|fix) "
        r"(?:that|myself|something|what i (?:said|wrote|told you)|my (?:last|earlier) \w{1,20})" + _EARLIER,
        r"i (?:got|had|said|typed|wrote|remembered|spel(?:led|t)|entered|put|gave you|told you) "
        r"(?:(?:that|it|this|(?:the|my|his|her) \w{1,20}) )?(?:down )?(?:wrong|incorrectly)" + _EARLIER,
        r"i (?:mis(?:spoke|typed|remembered|counted|read|spel(?:led|t)(?: it| that)?)"
        r"|was (?:wrong|mistaken)(?: about (?:that|it|the \w{1,20}))?"
        r"|made (?:a mistake|a typo|an error)|stand corrected)" + _EARLIER + _ALONE,
        r"i (?:gave|told|sent) you the wrong \w{1,20}" + _EARLIER,
        r"i mixed (?:that|it|them|things|the \w{1,20}) up" + _EARLIER,
        r"(?:that|what i (?:said|told you|wrote))" + _EARLIER + r" (?:was|is) (?:wrong|incorrect|a mistake|a typo)",
        r"that(?:['’]s| is| was) (?:wrong|not right|not correct|incorrect)",
        r"(?:my (?:mistake|bad|error)|(?:that was a )?(?:typo|slip of the \w{3,6})|autocorrect)" + _EARLIER + _ALONE,
        r"(?:^|(?<=, ))wrong (?:number|date|day|month|year|name|address|spelling)" + _EARLIER + r"(?=\s?[:,.!—–-])",
        r"i got (?:mixed up|confused)" + _ALONE,
        r"(?:that|it) should (?:be|say|have been) [^:]{1,30}(?=:)",
        r"(?:scratch|strike) that",
        r"(?:what )?i meant(?: to (?:say|write|type))?(?: (?:is|was))?(?: that)?(?! to\b)",
    ),
    (
        _ZH_EARLIER + r"[说记写打弄搞填报讲输看数算给发抄念拼听][错反混岔]字?了?(?=[，,。：:！!；;\s我是应其]|$)",
        _ZH_EARLIER + r"[给跟告]?诉?你?(?:说|写|填|记|给|你)[的得][^，,。]{0,5}?(?:不对|不准确?|有误|是错的|错了)",
        _ZH_EARLIER + r"把[^，,。]{1,6}[说记写打弄搞填][错反]了",
        _ZH_EARLIER + r"(?:口误|笔误|手误|手滑|嘴瓢)了?",
        r"我?(?:要|得|来)?(?:更正|纠正|订正|改正)(?:一下|下|(?=[：:，,]))",
        r"^(?:[哦啊噢]?(?:不对|错了){1,3}|[哦啊噢]不)(?=[，,。！!])",
    ),
)
# These also open many a sentence that corrects nothing, so any other cue outranks them.
_SECOND_THOUGHTS = _any_of(
    (
        r"(?:(?:earlier|before) i said [^,.]{1,30}|i said [^,.]{1,30} (?:earlier|before)),? but",
        r"(?:ignore|forget) (?:what i (?:said|wrote|told you)|my last message)" + _EARLIER,
        r"actually",
        r"in fact",
        r"^(?:no,? )?wait(?=,)",
        r"^(?:oh,? )?(?:sorry|oops|whoops|apologies)(?=\s?[:,.!—–-])",
    ),
    (r"其实", r"实际上", r"^(?:抱歉|不好意思|对不起)(?=[，,。！!])"),
)
_DENIED_VALUE = (
    r", not (?!that|just|only|to\b|really|much|too|very|yet)\w|不是[^，,。]{1,20}[，,]\s?(?:而|应该)?是|[，,]而?不是"
)
_ADDITIONS = _any_of(
    (r"also", rf"too{_END}", rf"as well{_END}", r"in addition(?! to)", r"additionally", r"on top of that"),
    (r"(?<![归偿退送])还(?=[会有养喜爱在对学想能要兼很挺特买])", r"(?<!再)也(?![许就])", r"另外", r"此外", r"同时"),
)
_ANOTHER = _any_of(
    (
        r"another",
        r"a second(?![- ](?:year|hand|grade))",
        r"besides",
        r"on the side",
        r"new (?:dog|cat|puppy|kitten|pet|friend|baby|hobby)",
    ),
    (r"又(?=[养买学多添开])", r"除了", r"第二", r"新(?:养|朋友|爱好)"),
)
_NOWADAYS = _any_of(
    (
        r"(?:from now on|going forward|these days|nowadays|currently)",
        r"(?:as of|starting) (?:now|\w{2,6}day|(?:this|last) \w{3,9})",
        r"(?<!\bright )(?<!\bjust )(?<!\bfor )now(?! and (?:then|again))(?! that)",
        r"any ?more",
        r"any longer",
        rf"instead{_END}",
        r"^update(?=:)",
        r"i(?:['’]ve| have)? changed my mind",
    ),
    (r"从(?:现在|今天)(?:起|开始)", r"从今以后", r"今后", r"现在", r"如今", r"目前", r"已经", r"我改主意了"),
)
_TRANSITIONS = _any_of(
    (
        r"no longer",
        r"(?<!am )(?<!['’]m )(?<!get )(?<!got )used to",
        r"instead of",
        r"(?:moved|relocated|switched|changed|transferred|migrated|upgraded|downgraded|shifted|converted)",
        r"(?:quit|stopped|resigned|retired|sold|dropped|cancell?ed|replaced|traded|swapped|became|become)",
        r"(?:went|gone) (?:(?:up|down) to|off)",
        r"(?:gr[eo]wn?|shr[au]nk|increased|risen|rose|fallen|fell) to(?= \d)",
        r"(?:gave|given) (?:up|away)",
        r"(?:broke|broken|split) up",
        r"(?:got|gotten|been|was) (?:promoted|fired|laid off|hired|let go|made redundant)",
        r"(?:went|gone) (?:vegan|vegetarian|freelance|remote|(?:part|full)-time)",
        r"(?:graduated from(?!.{0,40}\bin (?:\d{4}|two thousand|nineteen))|graduated(?=\W*$| last))",
        r"(?:outgr[eo]wn?|gr[eo]wn? out of|recovered from)",
        r"(?:died|passed away|rehomed|adopted|(?:took|taken) up|cut out|learn(?:ed|t)(?: how)? to)",
        r"(?:got|landed|found|accepted|took|lost) (?:a|my) job",
        r"(?:just|recently|finally) (?:got|bought)",
        r"got(?:ten)? (?:married|divorced|engaged|rid of)",
        r"(?:i|i['’]ve|have|just|recently) (?:left|joined|started|turned|gone)",
        r"(?:my|our|a) new",
        r"since (?:last|this)",
    ),
    (
        r"学会|找到[^，,。]{0,3}工作|领养|[刚新]买了|送人|去世|走丢|[猫狗鱼鼠兔龟鸟子]死了|换[^，,。个]{1,4}了|[瘦胖长]到|调[成为]",
        r"被(?:公司)?(?:裁|辞退|开除)|失业了",
        r"(?:我|已经?)离开|注销|取消了|刚满",
        r"升[^，,。]{0,6}[师理管监长任]了|去[^，,。]{2,10}(?:上班|工作)了|(?:我有|我会|拿到|考到)[^，,。了]{1,8}了(?=[。！!]|$)",
        r"不再|再也不|搬(?:到|去|来|家|回|进|出|离)|换(?:成|到|了|为|工作)",
        r"改(?:成|到|为|用|喝|吃|在|了|行|名|开|坐|骑)",
        r"戒|辞(?:职|掉|了|去)|离职|跳槽|入职|转(?:行|到|去|岗)|调(?:到|去)|退(?:出|休|了)|卖(?:了|掉)|放弃|停(?:了|止|掉|用)",
        r"分手|离婚了|结婚了|毕业了|升(?:职|为|任|到)|变成|成为了|当上|涨到|降到|开始|我的?新|^以后",
        r"(?:不|没)[^，,。不没]{1,12}了(?=[。！!，,]|$)",
    ),
)

_PRECEDENCE = tuple(
    (re.compile(pattern, re.IGNORECASE), cue)
    for pattern, cue in (
        (_ADMISSIONS, Cue.CORRECTION),
        (f"{_ADDITIONS}|{_ANOTHER}", Cue.ADDITION),
        (f"{_NOWADAYS}|{_TRANSITIONS}", Cue.CHANGE),
        (f"{_SECOND_THOUGHTS}|{_DENIED_VALUE}", Cue.CORRECTION),
    )
)
_PAUSE = r"[\s,:;.!，：；。！—–-]"
_REMOVABLE = re.compile(f"{_ADMISSIONS}|{_SECOND_THOUGHTS}|{_ADDITIONS}|{_NOWADAYS}", re.IGNORECASE)
_PREAMBLE = re.compile(rf"(?:(?:{_ADMISSIONS}|{_SECOND_THOUGHTS}){_PAUSE}{{0,4}}){{1,4}}", re.IGNORECASE)
_PLAIN_NEGATIONS = (
    (re.compile(r"(\b(?:am|is|are|can|will|do|does)|['’](?:m|re|s)) no longer\b", re.IGNORECASE), r"\1 not"),
    (re.compile(r"\bno longer\b", re.IGNORECASE), "do not"),
    (re.compile(r"不再|再也不"), "不"),
)
_LEADING_PAUSE = re.compile(rf"^{_PAUSE}+")
_DANGLING_PAUSE = re.compile(r"[ ,，]{1,4}(?=[.,!。，！]|$)")


def cue_of(text: str) -> Cue:
    return next((cue for pattern, cue in _PRECEDENCE if pattern.search(text, 0, CUE_CHARS)), Cue.NONE)


def admits_error(text: str) -> bool:
    """It says outright that something was wrong, where "actually" only hints at it."""
    return bool(_PRECEDENCE[0][0].search(text, 0, CUE_CHARS))


def strip_cues(text: str) -> str:
    """The claim alone. Verbs of change ("moved", 戒) stay, since the claim cannot stand without them."""
    for pattern, plain in _PLAIN_NEGATIONS:
        text = pattern.sub(plain, text)
    bare = " ".join(_REMOVABLE.sub("", text).split())
    return _DANGLING_PAUSE.sub("", _LEADING_PAUSE.sub("", bare))


def without_preamble(text: str) -> str:
    """A correction without the apology that opens it, as it should be remembered."""
    opening = _PREAMBLE.match(text)
    rest = text[opening.end() :] if opening else ""
    return rest[0].upper() + rest[1:] if rest else text
