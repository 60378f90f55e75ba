"""The English grammar: its spellings and subjects, and the words that settle a statement's type."""

from memories.language.statements import english_words as w
from memories.language.statements.english_frames import CLAUSES, FRAMES
from memories.language.statements.english_shapes import ANYONE, BELONGING, INVERSIONS, LATELY, POINTING, TEAM
from memories.language.statements.grammar import Grammar, Who, pattern, words

_MY = r"(?:my|our)"
_ADVERB = words("""
    (?!(?:only|family|apply|supply|reply|comply|early|daily|weekly|lonely|elderly|friendly|lovely|silly)\\b)(?-i:[a-z]{3,}ly)
    also just still now already even very_much much(?=_prefer|_rather) quite(?=_(?:like|enjoy))
    kind_of(?=_(?:like|hate)) ever
""")
_VERB_SLOT = (
    r"(?:^|(?<=\bbe )|(?<=\bhave )|(?<=\bnot )|(?<=\bdo )|(?<=\bwould )|(?<=\bcan )|(?<=\bwill )|(?<=\bwas )"
    r"|(?<=\bbeen ))"
)
_FINITE = (
    r"(?:be|was|have|do|can|will|must|now|also|still|just|no longer|always|never|usually|only|really|recently"
    rf"|actually|used to|{w.COMMON_VERBS}s?|{w.PAST}|quit)\b"
)

ENGLISH = Grammar(
    clauses=CLAUSES,
    frames=FRAMES,
    spellings=(
        (pattern(r"\b(?:can'?t|cannot)\b"), "can not"),
        (pattern(r"\bwon't\b"), "will not"),
        (pattern(r"n't\b|(?<=\bdo)nt\b|(?<=\bdoes)nt\b"), " not"),
        (
            pattern(
                r"'m\b|'re\b|(?<=^i)m\b|(?<=\w)'s"
                r"(?= (?:an?|not|called|named|in|on|from|allergic|\d+|(?-i:[A-Z])\w+$)\b)"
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
        (Who.SPEAKER, pattern(rf"(?:{w.COMPANION} and )?i(?: myself)? ")),
        (Who.TEAM, pattern(rf"we |(?:{_MY}|the) (?:\w+ )?{w.TEAMS} (?={_FINITE})(?!be\b|have\b)")),
        (
            Who.RELATIVE,
            pattern(
                rf"(?P<person>(?:(?:both|one|all) (?:of )?)?{_MY} (?:(?!{_FINITE})[\w-]+ ){{0,3}}{w.PEOPLE})"
                rf"(?:'s?(?: [\w-]+){{1,3}}?(?= be )|(?: (?-i:[A-Z])\w+){{1,2}})? (?={_FINITE}|\w+s )"
            ),
        ),
        (
            Who.BELONGING,
            pattern(
                rf"(?:one of )?{_MY} (?!(?:\w+ )?{w.MATTERS_AT_HAND} {_FINITE})(?:[\w'-]+ ){{1,6}}?"
                r"(?=(?:be|have|now|always|changed|gets?) )"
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
        Who.SPEAKER: ANYONE,
        Who.RELATIVE: (*ANYONE, *BELONGING),
        Who.TEAM: TEAM,
        Who.BELONGING: BELONGING,
    },
    inversions=INVERSIONS,
    subjectless=(
        (
            pattern(
                r"(?:\w+ly |not )?(?:allergic to|lactose intolerant|based in|originally from"
                rf"|(?:not )?a (?:big |huge )?fan of|{w.DIETS}(?: here| since.*)?$)"
            ),
            "am ",
        ),
        (pattern(r"been (?:an?|\w+ing|vegan|vegetarian)\b.*\b(?:for|since) \w"), "have "),
        (pattern(r"born (?:in|on|and raised)\b|diagnosed with"), "was "),
        (
            pattern(
                r"(?:also |now )?(?:(?:live|work)s? (?:in|at|as|for)\b"
                r"|ha(?:ve|s) (?:an? (?!\w+ (?:day|one|time|trip|night|week|weekend)|go\b|look)|two|three)"
                r"|speaks? (?-i:[A-Z])|owns? an?\b|am\b|can not (?:stand|eat|drink|have)|prefer\b|spent \w+ years"
                r"|(?:just |recently )?(?:moved to|switched to|quit (?:my|smoking)))"
            ),
            "",
        ),
    ),
    sequel=pattern(rf"(?:now|no longer) {w.COMMON_VERBS} \w"),
    rules=pattern(
        rf"(?:please )?(?:(?:always|never|do not) (?!mind|hesitate|worry)\w+|{w.GUIDANCE})(?<!test)(?<!order)"
        rf"(?<!index)(?<!cache)(?<!deploy)(?<!review) (?!be\b|was\b|{w.PAST}\b|{POINTING})\S",
        rf"(?!{POINTING}|(?:he|she|they|i|my|the user|user)\b)(?:\S+ ){{1,8}}?"
        r"(?:must|should|shall|needs?|requires?|have to|may not"
        r"|be (?:not allowed|required|forbidden|banned|deprecated|mandatory))\b(?! have been)",
        r"(?:you|we) (?:must|should|need to|have to) \w",
    ),
    first_person=pattern(r"\b(?:i|me|my|mine)\b|\b(?:the )?user(?:'s| (?:be|likes|loves|prefers|lives|have))\b"),
    third_person=pattern(r"^(?:(?:the )?(?:user|customer)|s?he|they) ", r"^(?=(?:is|has|does|\w+[^s]s) )"),
    allergy=pattern(
        r"\b(?:allergic|allerg(?:y|ies)(?!-| (?:nurse|clinic|doctor|research))|anaphyla\w+|intoleran(?:t|ces?)"
        r"|(?:gives? me|gets?|out in) hives|epi-?pen)\b"
    ),
    health=pattern(
        r"\b(?:have|got|had|suffers? from|diagnosed with|lives? with|living with|manage|due to|because of"
        r"|recovering from|treated for|treatment for|tablets for|my) "
        rf"(?:(?!in\b|on\b|about\b|degree)[\w'-]+ ){{0,3}}{w.CONDITIONS}\b"
        r"(?! (?:research|charity|patients|clinic|ward|foundation))",
        rf"\bbe (?:(?!with\b|for\b)[\w-]+ ){{0,3}}{w.AFFLICTED}\b",
        r"\bsensitiv(?:e to|ity to) (?:gluten|dairy|lactose|latex|sulfites)",
        r"\b(?:takes?|taking|on|uses?|using|needs?|prescribed|carry|inject|off|switched to|my) "
        rf"(?:[\w'-]+ ){{0,3}}{w.MEDICINES}\b",
        r"\btak(?:e|es|ing) (?!the\b|an?\b|yoga|tea|coffee|milk|sugar|lunch|transit|time|care)"
        r"(?:(?-i:[A-Z])\w+|\w+(?<!s)(?<!ing)) (?:daily|every (?:day|morning|night)|(?:once|twice) a day|for my)\b",
        r"\bmy (?:blood (?:pressure|sugar)|cholesterol) be|\breacts? badly to|\bgives? me a rash",
        r"\b(?:diagnosed|prescribed)\b|\bwheelchair user|\buses? a wheelchair",
    ),
    taste=pattern(r"\b(?:favou?rite|prefer\w*|hobby|hobbies|avoid|hates?|dislikes?|choose|gone off|sick of|wary of)\b"),
    lately=pattern(LATELY),
    since=pattern(r"\b(?:since|starting|from|as of|beginning)(?: (?:on|in|from))? ?$"),
    onwards=pattern(r"^since\b| onwards?\b"),
    until=pattern(r"\b(?:until|till|through) (?:the end of )?$"),
)
