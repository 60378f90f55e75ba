"""The shapes of a standing statement in English.

Shapes see a plain spelling: contractions are written out, "am", "is" and "are" read "be", adverbs of degree are gone,
and those of frequency read "always" or "never".
"""

from memories.language.statements import english_words as w
from memories.language.statements.english_frames import CLAUSES, FRAMES
from memories.language.statements.grammar import Grammar, Who, pattern, shape, words
from memories.vocabulary import FactType

_NOT = r"(?:(?:do |can |will |would )?(?:not|never) |always |only |do |tend to |try to ){0,2}"
_BE = r"(?:be|have (?:always |never )?been) (?:not |never |always |only )?"
_FEW = r"(?:[\w'-]+ ){0,3}"
_MY = r"(?:my|our)"
_POINTING = (
    r"(?:it(?! when| if)|(?:this|these|those|that)(?! (?:year|month|week|days|term|semester|summer|winter))|them|him"
    r"|you|your|yours|u|how|what|here|there|the (?:idea|sound of (?:it|that)|way you|suggestion|(?:first|second|last|same|above)(?: one| option|$)))\b"
)
_LATER = (
    r"\b(?:next \w+|this (?:spring|summer|autumn|fall|winter|year|month)|in (?:\w+ (?:weeks|months|years)|20\d\d)"
    r"|(?:in|on|this) (?:\d+\w* )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*)\b"
)
_LATELY = r"\b(?:lately|at the moment|for now|for the time being|temporarily|this (?:week|month))\b"
_PURSUITS = words("""
    learning studying training saving dieting fasting recovering preparing taking(?!_a_look) working_on renovating
    job[-_]hunting looking_for_(?:a_(?:new_)?(?:job|flat|house|apartment)|work) trying_to_(?:lose|quit|cut|eat|save|gain)
    cutting_(?:down|back|out) avoiding staying_(?:in|at|with) writing_(?:a|my)_(?:book|novel|thesis) doing_(?:a|my)_(?:phd|master)
""")
_CHANGE = rf"(?:have )?{w.LIFE_CHANGES}\b(?! {_POINTING})"

_ASKED_OF_YOU = shape(FactType.PREFERENCE, rf"{_NOT}(?:would )?(?:prefer|like it) (?:that |it if |if |when )?you\b")
_PASSING = shape(
    None,
    rf"(?!be {w.DIETS} here){_NOT}(?:be |have )?(?!find\b|make it a)[\w']+ (?:(?:to|with|for|about|of|on|in|at|\w+ing) )?{_POINTING}",
    rf"{_NOT}(?:have|have got|need|be) (?:(?:an?|no|some|any|one|another|the|two|few|more|such|\w+) ){{0,2}}{w.MATTERS_AT_HAND}\b(?<!passion)(?<!hard time)(?=$| {w.LINKS}\b)",
    r"(?:would|will) (?:love|like|hate) to\b(?!.*\b(?:avoid|only)\b)|will keep|can not (?:stop|thank|tell)|have to (?:go|say|admit|run|agree|leave)\b|\w+ (?:so|too|now)$",
)
_KNOWN = (
    shape(FactType.PROFILE, _CHANGE, is_change=True),
    shape(
        FactType.PREFERENCE,
        rf"{_NOT}{w.LIKING}(?:e?s)? \S",
        rf"have (?:always|never) (?:liked|loved|enjoyed|hated|preferred|disliked|cared)|have (?:come|grown) to {w.LIKING}",
        r"would (?:rather|sooner|prefer|never|always|not \w+ any)\b|(?:can|could) (?:not|never) (?:stand|bear|abide|stomach|get enough|resist)",
        rf"(?:do not |never )?have (?:got |developed )?{_FEW}{w.TASTES}\b",
        rf"{_BE}(?:(?:very|so|too|that|quite|super|pretty|more|most) )?(?:{w.KEEN}\b|{_FEW}(?:fan|lover|enthusiast|buff|advocate|person|sucker|believer|supporter)\b)",
        rf"{_NOT}finds? (?!(?:a|an|out|that|myself|the)\b)\S+ \S|{_NOT}(?:learn|work|focus|study)s? (?:best|better)\b",
        r"(?:only|never|always|do not) wants? (?!to (?:know|be rude|bother))\S|do not mind \S",
        rf"wants? (?:to (?:avoid|stay away|stick)|{_FEW}(?:only|nothing|no)\b)",
        r"(?:would (?:love|like)|be looking for) .*\b(?:avoid|only)\b|(?:wants?|needs?) an? (?:[\w-]+ ){1,3}(?:with|without|when)\b",
        rf"{_NOT}(?:gets?|feels?|be) (?:very |so |more |most )?(?:{w.UNEASY}|comfortable|happiest) (?:with|by|of|in|around|when) (?!{_POINTING})",
        rf"(?:try|tries|chooses?) (?:not |never )to \S|thinks? (?!{_POINTING}){_FEW}be (?:\w+ )?{w.VERDICTS}$",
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
        rf"{_BE}(?:on (?:an? )?{_FEW}(?:diet|leave|holiday|vacation|sabbatical|crutches|call)\b|{_PURSUITS}\b|sick\b(?! of)|ill\b|injured|between jobs)",
        r"have (?:got )?(?:an? (?:bad )?(?:cold|fever|cough|sore throat|broken \w+)|the flu|covid)\b",
        rf"{_BE}(?!thinking|wondering|looking|trying|getting|going|hoping|asking|meaning)\w+ing\b.{{0,80}}(?:{_LATELY}|these days|right now|until)",
    ),
    shape(
        FactType.CONSTRAINT,
        rf"(?:can (?:not|never|only)|will (?:not|never|only)|must (?:not|never|always)|be (?:unable|not able|not allowed) to) (?!{w.TALKING}\b|be\b|run\b|make\b|open\b|do$)\w+",
        rf"{_BE}(?:an? )?(?:strict |ethical )?{w.DIETS}\b|{_NOT}(?:follow|keep|adhere to|eat)s? {_FEW}(?:diet|{w.DIETS})\b",
        r"(?:do not|never) (?:eat|drink|consume|smoke|drive|fly|wear)s?\b",
        r"(?:must|have to|needs? to) (?:avoid|stay|keep|limit|stick|eat|be (?:home|back|in bed))\b",
        rf"{_BE}(?:very |so )?(?:afraid|scared|terrified) of\b|{_BE}on a {_FEW}budget|have {_FEW}(?:fear|phobia|budget)\b",
        r"(?:always|only) needs? \S|requires? \S|needs? (?!to\b|an? (?:new|good|few|little)\b).{0,60}\b(?:access|accessible|at least|at most|that (?:be|have|can))\b",
        r"(?:struggles?|have (?:difficulty|trouble|a hard time)) (?:with|\w+ing)\b|gets? (?:\w+ )?(?:\w*sick|hives|migraines|dizzy|a rash)",
    ),
    shape(
        FactType.RELATIONSHIP,
        rf"(?:do not |never )?have (?:got )?{_FEW}{w.PEOPLE}\b(?! (?:over|coming))",
        rf"{_BE}(?:married|single|divorced|engaged|widowed|dating|an only child|in a relationship|an? {_FEW}(?:mother|father|mom|mum|dad|parent)\b)",
    ),
    shape(
        FactType.PROFILE,
        r"was (?:born|raised|brought up|named|diagnosed|prescribed)\b|have been (?:diagnosed|prescribed)|got diagnosed",
        r"went to (?:\w+ )?(?:school|college|university) (?:in|at|for)\b|grew up|majored|studied (?!for|all|hard|a|the|last|until|late)\w+|(?:lived|worked) (?:in|at|as|for) (?:an? |(?-i:[A-Z]))|used to (?!think|be able)\w|(?:have )?developed an? .{0,30}(?:allergy|intolerance)",
        r"(?:have )?(?:outgrew|outgrown|grown out of|grew out of)\b|had a (?:heart attack|stroke|\w+ transplant)",
        r"have (?:always |never )?(?:lived|worked|owned|played|taught|studied|had|been)\b.{1,80}\b(?:since|for \w+ (?:\w+ )?(?:years|months)|for years|all my life)\b",
        rf"have been (?!thinking|meaning|wondering|trying|looking|feeling|waiting)\w+ing (?!{_POINTING})\S+(?: \S+){{0,3}}$",
        r"was (?:an?|in the) (?:[\w-]+ ){0,2}\w+(?:er|or|ist|ian|nurse|army|navy)\b",
        r"have never (?:smoked|drunk|eaten|driven|owned|been (?:to|married|abroad))\b",
        rf"{_BE}(?:living|working (?:at|for|as|in|from|remotely|part|full)|based|majoring|renting|raising|teaching|in (?:my \w+|an?|the|charge)\b|at (?-i:[A-Z]))",
        rf"{_BE}(?:\w+ing\b.{{0,60}}\b(?:now|instead)$|(?:very |quite |pretty )?(?:good|bad|terrible|fluent|sensitive) (?:at|in|to)\b|in (?-i:[A-Z])|on .{{0,30}}(?:team|plan|shift))",
        rf"be (?:not |never |only )?(?!(?:not|never|always|only|on|\w+ing|{w.MOODS})\b(?!-))\S",
        rf"(?:do not |never |only )?have (?:got )?(?!(?:to|been|not|never|always|got|seen|done|gone|taken|given|written|eaten|come|read|run|{w.PAST})\b)\S",
        r"can (?:speak|play|read|write|drive|swim|cook|ride|code|ski|sail|eat|drink)\b|knows? (?:how to|(?-i:[A-Z]))",
        r"(?:gets? (?:up|to work|paid|my)|goes by|helps? (?:out|at)|looks? after|understands? (?-i:[A-Z])\w+|do (?!not\b|have\b|think|hope|too|agree|appreciate|know|need|want|feel|understand)\w+)\b",
    ),
)
_HABIT = rf"{_NOT}(?!(?:never|always|only|\w+ing(?<!sing)(?<!bring)|{w.TALKING}s?|{w.AUXILIARIES}|{w.PAST})\b)[a-z-]{{2,}}\b(?: (?!{w.PAST}$|each other)|$)"
_ROUTINE = rf"(?:always|never) (?!{w.PAST}\b|think|say|know|appreciate|feel|look|be\b)\w+ \S"

_BELONGING = (
    shape(
        FactType.PROFILE, _CHANGE, r"(?:have )?(?:changed|moved|(?:went|gone) (?:up|down)|increased)\b", is_change=True
    ),
    shape(
        FactType.PROFILE,
        rf"be (?:not |never |always )?(?:(?:at|in|on|about|over) (?=\w)(?!{_POINTING})|to \w|(?!working|failing|crashing|going|coming|happening|raining)\w+ing(?:$| and )|(?!(?:not|never|always|(?-i:[a-z]+ing)|{w.MOODS})\b)\S)",
        rf"(?:have (?:an?|\d+|two|three|four)|(?:start|end|begin|open|close|meet|cost|run|use|expire|weigh|take)s? (?!{_POINTING}))",
    ),
)
_TEAM = (
    shape(
        None,
        r"(?:all|both|last|.*(?:each other|together)|can(?! not| only)|will|should|could|need|be (?!an?\b|based|married|\w+ing \w|on\b))",
    ),
    _PASSING,
    shape(FactType.RULE, r"(?:have )?(?:switched|migrated|stopped \w+ing|moved (?!to|in|house)\w+)\b", is_change=True),
    shape(
        FactType.RULE,
        r"(?:must|agreed to|(?:have )?decided to (?:use|always|never)|(?:do not|never) (?!eat|drink|have|know|like)\w+) \S",
    ),
    *_KNOWN,
    shape(FactType.PROFILE, r"(?:live|own|rent) \S"),
    shape(FactType.RULE, _HABIT, _ROUTINE),
)
_ANYONE = (_ASKED_OF_YOU, _PASSING, *_KNOWN, shape(FactType.PROFILE, _HABIT, _ROUTINE))

_TOPIC = rf"(?!{_POINTING}|(?:he|she|they|who|which|i|we)\b)(?:[\w'-]+ ){{1,9}}?"
_INVERSIONS = (
    shape(
        FactType.PREFERENCE,
        rf"{_TOPIC}(?:be|have always been) (?:\w+ )?(?:not |never )?(?:one of )?(?:my {_FEW}(?:favou?rites?|preference|thing|cup of tea|go-to|passion|choice|style|jam|hobby|pet peeve)|for me|a (?:no-go|deal-?breaker|must) for me)\b",
        rf"{_TOPIC}be an? (?:\w+ )?(?:no|no-no|turn-?off|priority) for me|it(?:'s| be) (?:\w+ )?(?:important|essential|crucial) (?:to|for) me\b",
        rf"{_TOPIC}be (?:something|what|the \w+(?: \w+)?|a \w+)(?: that)? i {_NOT}(?:{w.LIKING}|eat|drink|stand)\b",
        rf"{_TOPIC}(?:do not (?:appeal to|interest|work for|agree with|suit)|(?:bore|annoy|disgust|irritate|terrif(?:y|ie)|scare|appeal to|suit)s?) me\b",
        rf"{_TOPIC}i (?:(?:do|can) not|never) (?:eat|drink|stand|like|do)$|nothing beats\b|give me .{{1,60}} any ?(?:day|time)",
        r"(?:please )?(?:(?:from now on|in (?:the )?future|going forward),? (?:please )?(?:always |never |do not )?|always |never )(?:answer|reply|respond|use|call|address|write|speak|give(?! up)|recommend|suggest|include|show|keep (?:your|answers|replies)|send|book) \S",
        rf"(?:please )?(?:always|never) (?!(?:{w.ENCOURAGEMENTS}|{w.MOODS}|{w.PAST}|{w.AUXILIARIES}|\w+ing)\b)\w+ (?!{_POINTING})\S",
    ),
    shape(
        FactType.CONSTRAINT,
        rf"{_TOPIC}(?:gives? me (?:hives|a rash|migraines|headaches)|makes? me (?:\w*sick|ill|nauseous|break out))",
        r"no [\w ]{1,30} for me\b",
    ),
    shape(FactType.RELATIONSHIP, rf"{_TOPIC}be my (?:\w+ )?{w.PEOPLE}\b", r"there be \w+ (?:people|of us) in my\b"),
    shape(
        FactType.PROFILE,
        rf"{_TOPIC}be (?:my (?!{_FEW}{w.MATTERS_AT_HAND}\b)\w+(?: \w+)?$|where i (?:live|work|study|grew up|was born)|what i do\b)",
        rf"the {_FEW}i (?:live|work|drive|use|own|play|speak|study|teach|take)\b(?: \w+)? be \S",
        r"(?:(?:please|just|you can|people|friends|everyone) )?calls? me (?!back|at|on|when|if|later|tomorrow|a\b|an\b|crazy)\w+$",
        r"(?:the )?name(?: be|'s) (?-i:[A-Z])",
    ),
    shape(
        FactType.RULE,
        rf"{_TOPIC}(?:have |be )?(?:now )?(?:been )?(?:moved?|changed?|switched|shifted) (?:from \w+ )?to {w.DAYS}",
        is_change=True,
    ),
    shape(
        FactType.RULE,
        rf"{_TOPIC}(?:be|happens?|go(?:es)? out|runs?|takes? place|ships?) (?:now )?(?:every \w+|on \w+days)\b",
        rf"(?:all|every|each) (?!you|we|i\b){_FEW}(?:must|needs?|requires?|have to)\b",
    ),
)

_ADVERB = words("""
    (?!(?:only|family|apply|supply|reply|comply|early|daily|weekly|lonely|elderly|friendly|lovely|silly)\\b)(?-i:[a-z]{3,}ly)
    also just still now already even very_much much(?=_prefer|_rather) quite(?=_(?:like|enjoy)) kind_of(?=_(?:like|hate)) ever
""")
_VERB_SLOT = r"(?:^|(?<=\bbe )|(?<=\bhave )|(?<=\bnot )|(?<=\bdo )|(?<=\bwould )|(?<=\bcan )|(?<=\bwill )|(?<=\bwas )|(?<=\bbeen ))"
_FINITE = rf"(?:be|was|have|do|can|will|must|now|also|still|just|no longer|always|never|usually|only|really|recently|actually|used to|{w.COMMON_VERBS}s?|{w.PAST}|quit)\b"

ENGLISH = Grammar(
    clauses=CLAUSES,
    frames=FRAMES,
    spellings=(
        (pattern(r"\b(?:can'?t|cannot)\b"), "can not"),
        (pattern(r"\bwon't\b"), "will not"),
        (pattern(r"n't\b|(?<=\bdo)nt\b|(?<=\bdoes)nt\b"), " not"),
        (
            pattern(
                r"'m\b|'re\b|(?<=^i)m\b|(?<=\w)'s(?= (?:an?|not|called|named|in|on|from|allergic|\d+|(?-i:[A-Z])\w+$)\b)"
            ),
            " be",
        ),
        (pattern(r"'ve\b|(?<=^i)ve\b"), " have"),
        (pattern(r"'d\b"), " would"),
        (pattern(r"'ll\b"), " will"),
        (pattern(r"(?<!\d )\b(?:am|is|are)\b|(?<=\d )(?:is|are)\b"), "be"),
        (pattern(r"\bhas\b"), "have"),
        (pattern(r"\bdoes\b"), "do"),
        (pattern(r"\bwere\b"), "was"),
    ),
    subjects=(
        (Who.SPEAKER, pattern(r"i(?: myself)? ")),
        (Who.TEAM, pattern(rf"we |(?:{_MY}|the) (?:\w+ )?{w.TEAMS} (?={_FINITE})(?!be\b|have\b)")),
        (Who.RELATIVE, pattern(rf"{_MY} {_FEW}{w.PEOPLE} and i ")),
        (
            Who.RELATIVE,
            pattern(
                rf"(?P<person>(?:(?:both|one|all) (?:of )?)?{_MY} (?:(?!{_FINITE})[\w-]+ ){{0,3}}{w.PEOPLE})(?:'s?(?: [\w-]+){{1,3}}?(?= be )|(?: (?-i:[A-Z])\w+){{1,2}})? (?={_FINITE}|\w+s )"
            ),
        ),
        (
            Who.BELONGING,
            pattern(
                rf"(?:one of )?{_MY} (?!(?:\w+ )?{w.MATTERS_AT_HAND} {_FINITE})(?:[\w'-]+ ){{1,6}}?(?=(?:be|have|now|always|changed|gets?) )"
            ),
        ),
        (Who.BELONGING, pattern(rf"{_MY} (?!(?:\w+ )?{w.MATTERS_AT_HAND} {_FINITE})(?:[\w'-]+ ){{1,4}}?(?={_FINITE})")),
    ),
    adverbs=(
        (pattern(r"\b(?:no longer|rarely|seldom|hardly ever|almost never|hardly)\b"), "never"),
        (
            pattern(r"\b(?:almost always|usually|often|normally|typically|generally|regularly|mostly|sometimes)\b"),
            "always",
        ),
        (pattern(r"\bexclusively\b"), "only"),
        (pattern(rf"{_VERB_SLOT}(?:{_ADVERB} ){{1,3}}"), ""),
    ),
    predicates={
        Who.SPEAKER: _ANYONE,
        Who.RELATIVE: (*_ANYONE, *_BELONGING),
        Who.TEAM: _TEAM,
        Who.BELONGING: _BELONGING,
    },
    inversions=_INVERSIONS,
    subjectless=(
        (
            pattern(
                rf"(?:\w+ly |not )?(?:allergic to|lactose intolerant|based in|originally from|(?:not )?a (?:big |huge )?fan of|{w.DIETS}(?: here| since.*)?$)"
            ),
            "am ",
        ),
        (pattern(r"born (?:in|on|and raised)\b|diagnosed with"), "was "),
        (
            pattern(
                r"(?:also |now )?(?:(?:live|work)s? (?:in|at|as|for)\b|ha(?:ve|s) (?:an? (?!\w+ (?:day|one|time|trip|night|week|weekend)|go\b|look)|two|three)|speaks? (?-i:[A-Z])|owns? an?\b|am\b|can not stand|prefer\b|(?:just |recently )?(?:moved to|switched to|quit (?:my|smoking)))"
            ),
            "",
        ),
    ),
    rules=pattern(
        rf"(?:please )?(?:(?:always|never|do not) (?!mind|hesitate|worry)\w+|{w.GUIDANCE})(?<!test)(?<!order)(?<!index)(?<!cache)(?<!deploy)(?<!review) (?!be\b|was\b|{w.PAST}\b|{_POINTING})\S",
        rf"(?!{_POINTING}|(?:he|she|they|i|my|the user|user)\b)(?:\S+ ){{1,8}}?(?:must|should|shall|needs?|requires?|have to|may not|be (?:not allowed|required|forbidden|banned|deprecated|mandatory))\b(?! have been)",
        r"(?:you|we) (?:must|should|need to|have to) \w",
    ),
    first_person=pattern(r"\b(?:i|me|my|mine)\b|\b(?:the )?user(?:'s| (?:be|likes|loves|prefers|lives|have))\b"),
    third_person=pattern(r"^(?:(?:the )?(?:user|customer)|s?he|they) ", r"^(?=(?:is|has|does|\w+[^s]s) )"),
    allergy=pattern(
        r"\b(?:allergic|allerg(?:y|ies)(?!-| (?:nurse|clinic|doctor|research))|anaphyla\w+|intoleran(?:t|ces?)|hives|epi-?pen)\b"
    ),
    health=pattern(
        rf"\b(?:have|got|had|suffers? from|diagnosed with|lives? with|living with|manage|due to|because of|recovering from|treated for|treatment for|tablets for|my) (?:(?!in\b|on\b|about\b|degree)[\w'-]+ ){{0,3}}{w.CONDITIONS}\b(?! (?:research|charity|patients|clinic|ward|foundation))",
        rf"\bbe (?:(?!with\b|for\b)[\w-]+ ){{0,3}}{w.AFFLICTED}\b|\bsensitiv(?:e to|ity to) (?:gluten|dairy|lactose|latex|sulfites)",
        rf"\b(?:takes?|taking|on|uses?|using|needs?|prescribed|carry|inject|off|switched to|my) (?:[\w'-]+ ){{0,3}}{w.MEDICINES}\b",
        r"\btak(?:e|es|ing) (?!the\b|an?\b|yoga|tea|coffee|milk|sugar|lunch|transit|time|care)(?:(?-i:[A-Z])\w+|\w+(?<!s)(?<!ing)) (?:daily|every (?:day|morning|night)|(?:once|twice) a day|for my)\b",
        r"\bmy (?:blood (?:pressure|sugar)|cholesterol) be|\breacts? badly to|\bgives? me a rash|\b(?:diagnosed|prescribed)\b|\bwheelchair user|\buses? a wheelchair",
    ),
    taste=pattern(r"\b(?:favou?rite|prefer\w*|hobby|hobbies|avoid|hates?|dislikes?|choose|gone off|sick of|wary of)\b"),
    lately=pattern(_LATELY),
    since=pattern(r"\b(?:since|starting|from|as of|beginning)(?: (?:on|in|from))? ?$"),
    onwards=pattern(r"^since\b| onwards?\b"),
    until=pattern(r"\b(?:until|till|through) (?:the end of )?$"),
)
