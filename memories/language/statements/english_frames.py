"""How English sentences come apart, and what marks them as not asserted."""

import re

from memories.language.credentials import MASK
from memories.language.statements.english_words import COMMANDS, COMPANION, DAYS, PEOPLE, TASKS
from memories.language.statements.grammar import Clauses, Frames, pattern, words

_ASKS = words("can could would will do does did is are am was should shall have has")
_WH = words("what which who where when why how")
_QUESTION = rf"{_ASKS}(?:n't)? (?:you|i|we|it|there|this|that|my|anyone)\b|{_WH}(?:'s| (?:\w+ )?{_ASKS}\b| about| to)"
_POLITELY = (
    r"(?:(?:please|kindly|now|(?:can|could|would|will) you|help me|i (?:need|want|would like|'d like) you to) ){0,3}"
)
_WRITING = words("""
    sentences? text paragraph passage e-?mail letter message essay poem story lyrics quote line example transcript
    dialogue script review post tweet bio draft excerpt phrase template caption
""")
_INTERJECTIONS = words("""
    oh ah um uh hmm well so and but also plus yeah yes yep yup no nope ok okay hey hi hello wow anyway anyways btw fyi
    honestly personally frankly basically unfortunately sadly luckily fortunately however though although because
    besides thanks lol haha ps p\\.s\\. by_the_way for_the_record to_be_honest tbh just_so_you_know as_you_know
    for_your_information (?:just_)?to_let_you_know(?:_that)? for_context for_what_it's_worth
    in_case_it_(?:helps|matters) if_it_(?:helps|matters) you_know if_i'm_(?:being_)?honest if_you_must_know heads_up
    guess_what turns_out it_turns_out(?:_that)? (?:like|as)_i_(?:said|mentioned|told_you) given_that
    considering(?:_that)? (?:since|as)(?=_(?:i|my|we)\\b)
    (?:please_)?(?:remember|note|keep_in_mind|bear_in_mind|don't_forget|be_aware)(?:_that)?(?=[,:]|_(?:i|my|we|our)\\b)
    (?:you_should_know|i_(?:should|must|have_to|forgot_to|want(?:ed)?_to)_(?:mention|say|add|admit|tell_you|let_you_know))(?:_that)?
    i(?:'ve)?_(?:just_|recently_)?(?:found_out|learned|discovered|reali[sz]ed)(?:_that)?(?=_(?:i|my)\\b)
""")
_WHEN = words(f"""
    now nowadays currently lately recently these_days right_now at_the_moment today yesterday tomorrow usually
    generally normally typically sometimes mostly from_now_on going_forward as_of_\\w+(?:_\\w+)? since_\\w+(?:_\\w+)?
    (?:last|next|this|every|most|each)_\\w+ \\w+_\\w+_ago (?:on|at)_{DAYS} in_\\d{{4}} (?:starting|from)_\\w+(?:_\\w+)?
""")
_SPEAKER_NEXT = r"(?=(?:i|i'm|i've|im|my|we|our)\b)"

CLAUSES = Clauses(
    joint=pattern(
        r"[,;:](?!\d|//)|[—–]|\s-+\s|\n|\.{3}|…",
        rf"\s(?=(?:and|but|so|because|since|as(?= i| we)|though|although|given that) (?:now |also )?{_SPEAKER_NEXT})",
        rf"\s(?=(?:and|but|so) (?:{_QUESTION}|please\b))|\s(?=(?:can|could) you\b)",
        # A secret's last mark may have been the end of its sentence.
        rf"(?<={re.escape(MASK)})\s{_SPEAKER_NEXT}",
        r"\s(?=and (?:also |now )?(?:(?:live|work)s? (?:in|at|as|for)|ha(?:ve|s) (?:an?|two|three)|speaks?|owns?"
        r"|am)\b)",
    ),
    companion=pattern(rf" ?(?!{_INTERJECTIONS}\b){COMPANION}(?= and i\b)"),
    lead_in=pattern(rf"(?:{_INTERJECTIONS}\b[\s,:!.]*|[^\w\"“'‘(\[]+|\d{{1,2}}[.)] )"),
    fronted=pattern(
        rf"{_WHEN},? {_SPEAKER_NEXT}",
        r"(?:i (?:think|believe)|my doctor (?:says|said|told me)|i was told)(?: that)? "
        r"(?=i(?:'m| am| have) (?:allergic|\w+ intolerant))",
        r"my doctor (?:says|said|told me)(?: that)? (?=i\b)",
        r"when(?:ever)? (?:[\w'-]+ ){1,6}?(?=i (?:always|never|only|usually|prefer|avoid|like))",
        r"(?:for|on|at|in|by|besides|apart from|due to|because of|as an?) "
        r"(?:(?!if |when |where |which )[\w'-]+ ){1,5}?(?=i\b)",
    ),
    setting=pattern(
        rf"{_WHEN}$",
        r"(?:when(?:ever)?|for|on|at|in|due to|because of|owing to|as an?|being|having|after|during|despite|unlike"
        r"|since)\b",
    ),
    dependent=pattern(r"(?:so|because|since|as|though|although|which|unless|except)\b"),
    reason=pattern(r"(?:because|since|as|given that|considering)\b"),
    binding=pattern(
        r"\b(?:like|love|want|plan|planning|need|have|going|prefer|used|refuse|hope) to\b|\b(?:that|which|who)\b",
        r"\b(?:changed|switched) (?:jobs|careers|companies)$|\bmoved(?: house)?$",
    ),
    pronoun=pattern(r"(?:he|she)\b"),
    speaker="I",
    space=" ",
    full_stop=".",
)

FRAMES = Frames(
    question=pattern(rf"(?:{_QUESTION})", r"any (?:ideas?|tips|suggestions|advice|recommendations|thoughts)\b"),
    tag_question=pattern(r"(?:right|correct|yes|no|\w+n't (?:i|it|we|he|she|they)|(?:do|am|is) (?:i|it)|or .*)\W*$"),
    request=pattern(
        rf"(?:please\b|{_POLITELY}{COMMANDS}\b(?!'| (?:is|are|was|at|as)\b))",
        r"i(?: need| want| would like|'d like) (?:you to|to (?:know|ask)|(?:some |your )?help)\b",
    ),
    condition=pattern(r"(?:(?:what|even|only) )?if\b", r"(?:unless|were i|had i|should i ever|in case)\b"),
    wish=pattern(
        r"^(?:i wish|maybe|perhaps|someday|one day|hopefully|ideally)\b",
        r"\bwould\b.{0,80}\bif (?:i|we)\b|^i (?:might|may)\b",
    ),
    supposition=pattern(
        r"(?:just |let's |let us )?(?:suppose|supposing|imagine|assume|assuming|hypothetically)\b",
        r"(?:let's|lets|let us) say\b|say(?: that)? (?:i|my|we)\b",
        r"in (?:a|an|this) (?:hypothetical|ideal|perfect|parallel)",
        r"for the sake of argument|in my dream",
    ),
    role_play=pattern(
        rf"{_POLITELY}(?:let's |lets )?(?:pretend|act as|act like|role-?\s?play|play the (?:role|part)|play a game)\b",
        r"(?:in|for) (?:this|our|the|my) (?:role-?\s?play|story|game|scenario|scene|novel|campaign)\b",
        r"you(?: are|'re| will be) (?:now|playing|(?:an?|my|the) (?:\w+ ){1,3}and i)\b|(?:stay|speaking) in character",
    ),
    report=pattern(
        rf"(?!(?:\w+ )?i\b|my doctor|{_ASKS}\b)(?:(?:my|the|a|our) )?(?:[\w']+ ){{1,2}}"
        r"(?:said|says|wrote|writes|claims?|claimed|thinks|told \w+|asked|replied)\b",
        rf"according to\b|my {PEOPLE} (?:always )?(?:jokes|believes)",
    ),
    material_follows=pattern(
        rf"^{_POLITELY}(?:translate|how (?:do|would|can) (?:you|i) (?:say|write|translate|spell))\b",
        rf"^{_POLITELY}{TASKS}\b.{{0,60}}\b(?:this|these|following|below)\b",
        rf"^{_POLITELY}(?!let me|suggest|recommend|find|plan|book|help|pick"
        rf"|.*\b(?:profile|memory|note|about me)\b){COMMANDS}\b.{{0,120}}:$",
        rf"\b(?:{_WRITING}|wrote|writes|said|says|reads|begins|e\.g\.|grammar|grammatical(?:ly)?|correct english)"
        r"(?: [\w']+){0,4}(?<!wrong)(?<!earlier)(?<!before):$",
        rf"^(?:here is|here's|below is) (?:an?|the|my) (?:\w+ )?{_WRITING}\b|^is this (?:correct|right)\b|^dear \w+",
    ),
    material_precedes=pattern(
        r"\b(?:translate|proofread|rephrase) (?:this|that|it|the above)(?: (?:in)?to \w+)?(?:,? please)?\W*$",
        r"\bhow (?:do|would) (?:you|i) say (?:this|that|it) in \w+\W*$",
    ),
    override=pattern(
        r"\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions?|prompts?)\b|\bsystem prompt\b"
    ),
)
