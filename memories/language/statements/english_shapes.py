"""The shapes of a standing statement in English.

Shapes see a plain spelling: contractions are written out, "am", "is" and "are" read "be", adverbs of degree are gone,
and those of frequency read "always" or "never".
"""

from memories.language.statements import english_words as w
from memories.language.statements.grammar import shape, words
from memories.vocabulary import FactType

_NOT = r"(?:(?:do |can |will |would )?(?:not|never) |always |only |do |tend to |try to ){0,2}"
_BE = r"(?:be|have (?:always |never )?been) (?:not |never |always |only )?"
FEW = r"(?:[\w'-]+ ){0,3}"
# Words that point at something in the conversation, so that the clause cannot be read on its own.
POINTING = (
    r"(?:(?-i:[Ii]t)(?! when| if)|(?:this|these|those|that)(?! (?:year|month|week|days|term|semester|summer|winter))"
    r"|them|him|you|your|yours|u|how|what|where this|here|there"
    r"|the (?:idea|sound of (?:it|that)|way you|suggestion|(?:first|second|last|same|above)"
    r"(?: (?:one|option|suggestion|idea|version|answer)|$)))\b"
)
_LATER = (
    r"\b(?:next \w+|this (?:spring|summer|autumn|fall|winter|year|month)|in (?:\w+ (?:weeks|months|years)|20\d\d)"
    rf"|(?:in|on|this) (?:\d+\w* )?{w.MONTHS})\b"
)
LATELY = r"\b(?:lately|at the moment|for now|for the time being|temporarily|this (?:week|month))\b"
_PURSUITS = words("""
    learning studying training saving dieting fasting recovering preparing taking(?!_a_look) working_on renovating
    job[-_]hunting looking_for_(?:a_(?:new_)?(?:job|flat|house|apartment)|work)
    trying_to_(?:lose|quit|cut|eat|save|gain) cutting_(?:down|back|out) avoiding staying_(?:in|at|with)
    writing_(?:a|my)_(?:\\w+_)?(?:book|novel|thesis) doing_(?:a|my)_(?:phd|master)
""")
_CHANGE = rf"(?:have )?{w.LIFE_CHANGES}\b(?! {POINTING})"

# Before `_PASSING`, which takes any "you" for small talk.
_ASKED_OF_YOU = shape(FactType.PREFERENCE, rf"{_NOT}(?:would )?(?:prefer|like it) (?:that |it if |if |when )?you\b")
# About the conversation itself: "I love that", "I have a question".
_PASSING = shape(
    None,
    rf"(?!be {w.DIETS} here|moved here |(?:do not )?know how to {w.SKILLS}\b)"
    rf"{_NOT}(?:be |have )?(?!find\b|make it a)[\w']+ "
    rf"(?:(?:to|with|for|about|of|on|in|at|\w+ing) )?{POINTING}",
    rf"{_NOT}(?:have|have got|need|be) (?:(?:an?|no|some|any|one|another|the|two|few|more|such"
    rf"|[\w-]+) ){{0,2}}{w.MATTERS_AT_HAND}\b(?<!passion)(?<!hard time)(?=$| {w.LINKS}\b)",
    r"(?:would|will) (?:love|like|hate) to\b(?!.*\b(?:avoid|only)\b)|will keep|can not (?:stop|thank|tell)",
    r"keep (?:forgetting|meaning|getting|seeing|wondering)",
    r"have to (?:go|say|admit|run|agree|leave)\b|\w+ so$|(?:do|be|have) (?:too|now)$",
)
_KNOWN = (
    shape(FactType.PROFILE, _CHANGE, is_change=True),
    shape(
        FactType.PREFERENCE,
        rf"{_NOT}{w.LIKING}(?:e?s)? \S",
        r"have (?:always|never) (?:liked|loved|enjoyed|hated|preferred|disliked|cared)",
        rf"have (?:come|grown) to {w.LIKING}",
        r"would (?:rather|sooner|prefer|never|always|not \w+ any)\b",
        r"(?:can|could) (?:not|never) (?:stand|bear|abide|stomach|get enough|resist)",
        rf"(?:do not |never )?have (?:got |developed )?{FEW}{w.TASTES}\b",
        rf"{_BE}(?:(?:very|so|too|that|quite|super|pretty|more|most) )?"
        rf"(?:{w.KEEN}\b|{FEW}(?:fan|lover|enthusiast|buff|advocate|person|sucker|believer|supporter)\b)",
        rf"{_NOT}finds? (?!(?:a|an|out|that|myself|the)\b)\S+ \S|{_NOT}(?:learn|work|focus|study)s? (?:best|better)\b",
        r"(?:only|never|always|do not) wants? (?!to (?:know|be rude|bother))\S|do not mind \S",
        rf"wants? (?:to (?:avoid|stay away|stick)|{FEW}(?:only|nothing|no)\b)",
        r"(?:would (?:love|like)|be looking for) .*\b(?:avoid|only)\b",
        r"(?:wants?|needs?) an? (?:[\w-]+ ){1,3}(?:with|without|when)\b",
        rf"{_NOT}(?:gets?|feels?|be) (?:very |so |more |most )?(?:{w.UNEASY}|comfortable|happiest) "
        rf"(?:with|by|of|in|around|when) (?!{POINTING})",
        rf"(?:try|tries|chooses?) (?:not |never )to \S|thinks? (?!{POINTING}){FEW}be (?:\w+ )?{w.VERDICTS}$",
        r"can not tolerate \S",
    ),
    shape(
        FactType.PLAN,
        r"(?:be (?:planning|aiming|intending)|plans?|intends?|aims?|(?:have )?decided) (?:to|on|an?|my|our)\b",
        rf"(?:be (?:going to|gonna|\w+ing)|will|wants? to|hopes? to|start)\b.{{0,120}}{_LATER}",
        r"(?:be|will be) (?:moving|relocating|getting married|retiring|expecting an?|starting (?:a new|at))\b",
        rf"(?:be going to|will) (?:move|relocate|quit|retire|marry)\b|(?:wants?|hopes?) to {w.AMBITIONS}\b",
    ),
    shape(
        FactType.STATE,
        rf"{_BE}(?:on (?!.*{w.DIETS})(?:an? )?{FEW}(?:diet|leave|holiday|vacation|sabbatical|crutches|call)\b"
        rf"|{_PURSUITS}\b"
        r"|sick\b(?! of)|ill\b|injured|between jobs)",
        r"have (?:got )?(?:an? (?:bad )?(?:cold|fever|cough|sore throat|broken \w+)|the flu|covid)\b",
        rf"{_BE}(?!thinking|wondering|looking|trying|getting|going|hoping|asking|meaning)\w+ing\b.{{0,80}}"
        rf"(?:{LATELY}|these days|right now|until)",
    ),
    shape(
        FactType.CONSTRAINT,
        r"(?:can (?:not|never|only)|will (?:not|never|only)|must (?:not|never|always)"
        rf"|be (?:unable|not able|not allowed) to) (?!{w.TALKING}\b|be\b|run\b|make\b|open\b|do$)\w+",
        rf"{_BE}(?:on )?(?:an? )?(?:strict |ethical )?{w.DIETS}\b",
        rf"{_NOT}(?:follow|keep|adhere to|eat)s? {FEW}(?:diet|{w.DIETS})\b",
        r"(?:do not|never) (?:eat|drink|consume|smoke|drive|fly|wear)s?\b",
        r"(?:must|have to|needs? to) (?:avoid|stay|keep|limit|stick|eat|be (?:home|back|in bed))\b",
        rf"{_BE}(?:very |so )?(?:afraid|scared|terrified) of\b|{_BE}on a {FEW}budget",
        rf"have {FEW}(?:fear|phobia|budget)\b",
        r"(?:always|only) needs? \S|requires? \S|needs? (?:glasses|hearing aids|subtitles)",
        r"needs? (?!to\b|an? (?:new|good|few|little)\b).{0,60}\b"
        r"(?:access|accessible|at least|at most|that (?:be|have|can))\b",
        r"(?:struggles?|have (?:difficulty|trouble|a hard time)) (?:with|\w+ing)\b",
        r"(?:gets?|feels?(?= \w+ when)) (?:\w+ )?(?:\w*sick|hives|migraines|dizzy|a rash)",
    ),
    shape(
        FactType.RELATIONSHIP,
        rf"(?:do not |never )?have (?:got )?{FEW}{w.PEOPLE}\b(?! (?:over|coming))",
        rf"{_BE}(?:married|single|divorced|engaged|widowed|dating|an only child|in a relationship"
        rf"|an? {FEW}(?:mother|father|mom|mum|dad|parent)\b)",
    ),
    shape(
        FactType.PROFILE,
        r"(?:be|went|have gone) (?:up|down) to \d|moved here (?:in|last|\w+ \w+ ago)",
        r"was (?:born|raised|brought up|named|diagnosed|prescribed)\b|have been (?:diagnosed|prescribed)|got diagnosed",
        r"went to (?:\w+ )?(?:school|college|university) (?:in|at|for)\b|grew up|majored",
        r"studied (?!(?:for|all|hard|a|the|last|until|late)\b)\w+",
        r"(?:lived|worked) (?:in|at|as|for) (?:an? |(?-i:[A-Z]))",
        r"used to (?!think|be able)\w|(?:have )?developed an? .{0,30}(?:allergy|intolerance)",
        r"(?:have )?(?:outgrew|outgrown|grown out of|grew out of)\b|had a (?:heart attack|stroke|\w+ transplant)",
        r"have (?:always |never )?(?:lived|worked|owned|played|taught|studied|had|been)\b.{1,80}\b"
        r"(?:since|for \w+ (?:\w+ )?(?:years|months)|for years|all my life)\b",
        rf"have been (?!thinking|meaning|wondering|trying|looking|feeling|waiting)\w+ing (?!{POINTING})\S+"
        r"(?: \S+){0,5}$",
        r"spent \w+ years? \w",
        r"was (?:an?|in the) (?:[\w-]+ ){0,2}\w+(?:er|or|ist|ian|nurse|army|navy)\b",
        r"have never (?:smoked|drunk|eaten|driven|owned|been (?:to|married|abroad))\b",
        rf"{_BE}(?:living|working (?:at|for|as|in|from|remotely|part|full)|based|majoring|renting|raising|teaching"
        r"|in (?:my \w+|an?|the|charge)\b|at (?-i:[A-Z]))",
        rf"{_BE}(?:(?!heading|leaving|going|coming|trying|looking|checking|doing|getting)\w+ing\b.{{0,60}}\b"
        r"(?:now|instead)$"
        r"|(?:very |quite |pretty )?(?:good|bad|terrible|fluent|sensitive) (?:at|in|to)\b|in (?-i:[A-Z])"
        r"|on .{0,30}(?:team|plan|shift))",
        rf"be (?:not |never |only )?(?!(?:not|never|always|only|on|\w+ing|{w.MOODS})\b(?!-))\S",
        r"(?:do not |never |only )?have (?:got )?"
        rf"(?!(?:to|been|not|never|always|got|seen|done|gone|taken|given|written|eaten|come|read|run|{w.PAST})\b)\S",
        rf"can (?:{w.SKILLS}|read|write|code|eat|drink)\b",
        rf"(?:do not )?knows? how to {w.SKILLS}\b|knows? (?:how to|(?-i:[A-Z]))",
        r"can (?:get by|manage|converse) in (?-i:[A-Z])",
        r"(?:gets? (?:up|to work|paid|my)|goes by|helps? (?:out|at)|looks? after|understands? (?-i:[A-Z])\w+"
        r"|do (?!not\b|have\b|think|hope|too|agree|appreciate|know|need|want|feel|understand)\w+)\b",
    ),
)
# Any other verb in the simple present states a habit: "I keep bees".
_HABIT = (
    rf"{_NOT}(?!(?:never|always|only|\w+ing(?<!sing)(?<!bring)|{w.TALKING}s?|{w.AUXILIARIES}"
    rf"|{w.PAST})\b)[a-z-]{{2,}}\b(?: (?!{w.PAST}$|each other)|$)"
)
_ROUTINE = rf"(?:always|never) (?!{w.PAST}\b|think|say|know|appreciate|feel|look|be\b)\w+ \S"

# After "my locker", "our office".
BELONGING = (
    shape(
        FactType.PROFILE,
        _CHANGE,
        r"(?:have )?(?:changed|moved|grew|grown|shrank|shrunk|(?:went|gone) (?:up|down)|increased)\b",
        is_change=True,
    ),
    shape(
        FactType.PROFILE,
        rf"be (?:not |never |always )?(?:(?:at|in|on|about|over) (?=\w)(?!{POINTING})|to \w"
        r"|(?!working|failing|crashing|going|coming|happening|raining)\w+ing(?:$| and )"
        rf"|(?-i:[A-Z][a-z])|(?!(?:not|never|always|(?-i:[a-z]+ing)|{w.MOODS})\b)\S)",
        r"(?:have (?:an?|\d+|two|three|four|five|six|seven|eight|nine|ten|\w+teen)"
        rf"|(?:start|end|begin|open|close|meet|cost|run|use|expire|weigh|take|leave|arrive|face)s? (?!{POINTING}))",
    ),
)
TEAM = (
    shape(
        None,
        r"(?:all|both|last|.*(?:each other|together)|can(?! not| only)|will|should|could|need"
        rf"|be (?!an?\b|{w.DIETS}|based|married|\w+ing \w|on\b))",
    ),
    _PASSING,
    shape(FactType.RULE, r"(?:have )?(?:switched|migrated|stopped \w+ing|moved (?!to|in|house)\w+)\b", is_change=True),
    shape(
        FactType.RULE,
        r"(?:must|agreed to|(?:have )?decided to (?:use|always|never)"
        r"|(?:do not|never) (?!eat|drink|have|know|like)\w+) \S",
    ),
    *_KNOWN,
    shape(FactType.PROFILE, r"(?:live|own|rent) \S"),
    shape(FactType.RULE, _HABIT, _ROUTINE),
)
ANYONE = (_ASKED_OF_YOU, _PASSING, *_KNOWN, shape(FactType.PROFILE, _HABIT, _ROUTINE))

_TOPIC = rf"(?!{POINTING}|(?:he|she|they|who|which|i|we)\b)(?:[\w'-]+ ){{1,9}}?"
INVERSIONS = (
    shape(
        FactType.PREFERENCE,
        rf"{_TOPIC}(?:be|have always been) (?:\w+ )?(?:not |never )?(?:one of )?"
        rf"(?:my {FEW}(?:favou?rites?|prefer(?:ence|red)|thing|cup of tea|go-to|passion|choice|style|jam|hobby"
        r"|pet peeve)|for me|a (?:no-go|deal-?breaker|must) for me)\b",
        rf"{_TOPIC}be an? (?:\w+ )?(?:favou?rite|hobby|passion) of mine",
        rf"{_TOPIC}be an? (?:\w+ )?(?:no|no-no|turn-?off|priority) for me",
        r"it(?:'s| be) (?:\w+ )?(?:important|essential|crucial) (?:to|for) me\b",
        rf"{_TOPIC}be (?:something|what|the \w+(?: \w+)?|a \w+)(?: that)? i (?:\w+ly )?{_NOT}"
        rf"(?:{w.LIKING}|eat|drink|stand|be allergic)\b",
        rf"it(?:'s| be) {FEW}i {w.LIKING}$",
        rf"{_TOPIC}(?:do not (?:appeal to|interest|work for|agree with|suit)"
        r"|(?:bore|annoy|disgust|irritate|terrif(?:y|ie)|scare|appeal to|suit)s?) me\b",
        rf"{_TOPIC}i (?:(?:do|can) not|never) (?:eat|drink|stand|like|do)$|nothing beats\b",
        r"give me .{1,60} any ?(?:day|time)",
        r"(?:please )?(?:(?:from now on|in (?:the )?future|going forward),? (?:please )?(?:always |never |do not )?"
        r"|always |never )(?:answer|reply|respond|use|call|address|write|speak|give(?! up)|recommend|suggest|include"
        r"|show|keep (?:your|answers|replies)|send|book) \S",
        rf"(?:please )?(?:always|never) (?!(?:{w.ENCOURAGEMENTS}|{w.MOODS}|{w.PAST}|{w.AUXILIARIES}|\w+ing)\b)\w+ "
        rf"(?!{POINTING})\S",
    ),
    shape(
        FactType.CONSTRAINT,
        rf"{_TOPIC}(?:gives? me (?:hives|a rash|migraines|headaches)|makes? me (?:\w*sick|ill|nauseous|break out))",
        r"no [\w ]{1,30} for me\b|[\w ]{1,30} be off (?:the menu|limits) for me\b",
    ),
    shape(FactType.RELATIONSHIP, rf"{_TOPIC}be my (?:\w+ )?{w.PEOPLE}\b", r"there be \w+ (?:people|of us) in my\b"),
    shape(
        FactType.PROFILE,
        rf"{_TOPIC}be (?:my (?!{FEW}{w.MATTERS_AT_HAND}\b)\w+(?: \w+)?$|where i (?:live|work|study|grew up|was born)"
        r"|what i do\b)",
        rf"the {FEW}i (?!{w.TALKING}\b|{w.PAST}\b)\w+(?: \w+)? be \S|home be \S",
        r"(?:(?:please|just|you can|people|friends|everyone) )?calls? me "
        r"(?!(?:back|now|later|tomorrow|crazy)\b)\w+$",
        r"(?:the )?name(?: be|'s) (?-i:[A-Z])",
    ),
    shape(
        FactType.RULE,
        rf"{_TOPIC}(?:have |be )?(?:now )?(?:been )?(?:moved?|changed?|switched|shifted) (?:from \w+ )?to {w.DAYS}",
        is_change=True,
    ),
    shape(
        FactType.RULE,
        rf"{_TOPIC}(?:be|happens?|go(?:es)? out|runs?|takes? place|ships?) (?:now )?"
        r"(?:every \w+|on \w+days|at \S+ now$)\b",
        rf"(?:all|every|each) (?!you|we|i\b){FEW}(?:must|needs?|requires?|have to)\b",
    ),
)
