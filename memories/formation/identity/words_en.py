"""English wording, as identity reads it. Patterns are matched without regard to case, after PLAIN_FORMS."""

PLAIN_FORMS = (
    (r"\bcan(?:'t|not)\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b", " not"),
    (r"'m\b", " am"),
    (r"'re\b", " are"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
    (r"\bhave got (?=an?\b|\d|two|three)", "have "),
    (r"\b(?:hate|dislike|detest|can not stand)\b", "do not like"),
    (r"\bfavourite|\bfav\b", "favorite"),
    (r"^(?:(?:by the way|btw|oh|well|so|and|but|anyway|fyi)\b[,:]? ){1,3}", ""),
    (r"\bstill ", ""),
)

FUNCTION_WORDS = frozenset(
    """a an the i me my mine myself we us our am is are be been being do does did to of in on at for with by as from and
    or that this it its s so very really quite just any some every each always usually often ever all go went not no
    never nor there what got""".split()  # noqa: SIM905
)
SAME_WORDS = {
    "love": "like",
    "enjoy": "like",
    "adore": "like",
    "own": "have",
    "has": "have",
    "kid": "child",
    "call": "name",
    "allerg": "allergi",
    "colour": "color",
    "mum": "mother",
    "mom": "mother",
    "dad": "father",
}
# What is left of a habit when its object is taken away: "(I smoke) a pack a day".
LIGHT_WORDS = "have play drink eat use work live member sing attend take ride drive learn study day week morning daily"

NEGATION = r"\b(?:not|never|no(?! ,|,)|neither)\b"
AFFIRMATIONS = ((r"\b(?:do|does) not |\bnot |\bnever |\bany | at all\b", ""), (r"\bno ", ""))
CLAUSE_BREAK = (
    r"[.!?;] +(?=\w)|,? (?:and|but) (?=(?:i|we|my|have|am|work|live|love|like|own|speak|play|drive|study|teach)\b)"
)
PAST = (
    r"^(?:i|we|my \w+) (?:have |has |once |also )?(?:was|were|had|went|grew|met|saw|ran|won|took|bought|\w{2,}[^e]ed)\b"
)
INTENDED = (
    r"\b(?:will|going to|plan(?:ning)? (?:to|on)|want to|hope to|would like|thinking (?:of|about)|might|moving)\b"
)
RELATIVE_TIME = (
    r",? ?\b(?:(?:last|this) (?:week(?:end)?|month|year|spring|summer|autumn|fall|winter|\w{3,6}day)|yesterday|today"
    r"|recently|just|finally|(?:\w+|a few|a couple of) (?:day|week|month|year)s? ago|(?:back )?in (?:20\d\d|january"
    r"|february|march|april|may|june|july|august|september|october|november|december))\b,?"
)

_WHO = r"^(?P<who>i|we|my \w+(?: \w+)?) (?:have |has )?"
_COMPANY = r"[\w&. -]{1,40} (?:inc|ltd|llc|gmbh|corp|labs?|bank|systems|technologies|industries|software|hospital)\b"
# A change, told as the state that it leads to. The group `left` is what was given up.
CHANGES = (
    (r"^(?:i|we) used to (?P<left>[^,;]{1,80}?)[,;]? but (?:i |we )?(?P<to>.+)", r"I \g<to>"),
    (r"^[^,;]{0,60}?\b(?:quit|left|changed|switched|sold|moved)\b[^,;]{0,40}?(?:[,;:]|,? and) (?P<to>i .+)", r"\g<to>"),
    (r"^i (?:quit|left|sold) (?P<left>[^,;]{1,40}?),? and (?P<to>.+)", r"I \g<to>"),
    (
        _WHO + r"(?:moved|relocated) (?:house |back |over )?(?:from (?P<left>.{1,40}?) )?to (?P<to>(?-i:[A-Z]).*)",
        r"\g<who> live in \g<to>",
    ),
    (
        _WHO + r"(?:started|got|took|taken|began|landed|switched|changed|moved) (?:to )?(?:a |my )?(?:new )?"
        r"(?:jobs?|work(?:ing)?|role|position) (?P<to>(?:at|for|as) .+)",
        r"\g<who> work \g<to>",
    ),
    (_WHO + r"(?:switched|changed) (?:jobs|employers|companies) to (?P<to>.+)", r"\g<who> work at \g<to>"),
    (_WHO + rf"(?:joined|started at) (?P<to>{_COMPANY}.*|(?!the |an? ).{{1,40}} as an? .+)", r"\g<who> work at \g<to>"),
    (r"^i (?:have been|got|was) promoted to (?:an? )?(?P<to>.+)", r"I am a \g<to>"),
    (r"^i (?:have become|became|have gone|went(?= veg)) (?P<to>.+)", r"I am \g<to>"),
    (r"^(?:i|we) (?:have )?got(?:ten)? (?P<to>(?:married|divorced|engaged)\b.*)", r"I am \g<to>"),
    (r"^i (?:have )?turned (?P<to>\d+)", r"I am \g<to> years old"),
    (r"^(?:i|we) (?:have )?(?:started|taken up|took up) (?P<to>\w+ing\b.*)", r"I am \g<to>"),
    (
        r"^(?:i|we) (?:have )?(?:changed|updated|switched) (?:my|our) (?P<what>.{1,40}?) "
        r"(?:from .{1,40}? )?to (?P<to>.+)",
        r"My \g<what> is \g<to>",
    ),
    (r"^my (?P<what>.{1,40}?) (?:has )?changed (?:from .{1,40}? )?to (?P<to>.+)", r"My \g<what> is \g<to>"),
    (r"^(?P<whose>my|our) new (?P<to>.+)", r"\g<whose> \g<to>"),
    (
        r"^(?P<what>(?!i |we )[\w ]{1,40}?) (?:has |have |is |are |was )?(?:been )?(?:moved|changed|shifted) "
        r"(?:from .{1,40}? )?to (?P<to>.+)",
        r"\g<what> is on \g<to>",
    ),
    (
        _WHO + r"(?:switched|migrated|moved|changed|upgraded)(?: over)? (?:from (?P<left>.{1,40}?) )?to (?P<to>.+)",
        r"\g<who> use \g<to>",
    ),
    (_WHO + r"(?:replaced|swapped|traded) (?P<left>.{1,40}?) (?:with|for) (?P<to>.+)", r"\g<who> use \g<to>"),
)
DENIED_VALUES = (r",? (?:instead of|rather than) (?P<left>[^,.]{1,40})", r", not (?P<left>[^,.]{1,40})")
ENDINGS = (
    _WHO + r"(?:quit|stopped|(?:gave|given) (?:up(?: on)?|away)|left|sold|dropped(?: out of)?|cancell?ed|used to"
    r"|(?:resigned|retired) from|got rid of|(?:broke|broken) up with) (?:my job (?:at|as) )?(?P<left>[^,;]{1,80}?)"
    r"(?: (?:because|after|since|for good|completely)\b.*|[,;].*)?\.?$",
)
REPLACING = r"\b(?:switched|migrated|upgraded|replaced|swapped|instead)\b"
# What a statement denies without a word of negation.
IMPLIED_DENIALS = (
    (r"^i am (?:an? )?(?:strict )?(?:vegetarian|vegan)\b", "I eat meat."),
    (r"^i am an only child", "I have a brother or a sister."),
    (r"^i am (?:a )?teetotal", "I drink alcohol."),
    (r"^i am (?:unemployed|retired|out of work|between jobs)\W*$", "I have a job."),
    (r"^i live (?:alone|by myself|on my own)", "I live with someone."),
)

PERSONAL = r"\b(?:i|my|me)\b"
PEOPLE = (
    r"(?:grand|step)?(?:mother|father|son|daughter|parents?|child(?:ren)?)|mum|mom|dad|grand[mp]a|wife|husband|partner"
    r"|(?:girl|boy)friend|fianc[eé]e?|sister|brother|kids?|baby|aunt|uncle|cousin|niece|nephew|friend|colleague"
    r"|coworker|neighbou?r|(?:room|flat)mate|dog|cat|puppy|kitten"
)
OWNER = rf"^(?:my|our) (?P<owner>(?:\w+ )?(?:{PEOPLE})(?:-in-law)?\b(?: (?-i:[A-Z])\w+)?)(?:'s)?"
# Of these a person has many, so that two statements about "my friend" need not be about one.
ANY_OF_MANY = r"(?:friend|colleague|coworker|cousin|neighbou?r)"

OCCUPATIONS = (
    r"accountant|actor|actress|analyst|architect|assistant|attendant|attorney|baker|banker|barber|barista|bartender"
    r"|builder|butcher|carpenter|cashier|ceo|cto|chef|cleaner|clerk|consultant|cook|counsell?or|dentist|designer"
    r"|developer|director|doctor|driver|editor|electrician|engineer|farmer|firefighter|fireman|florist|guard|guide"
    r"|hairdresser|instructor|intern|janitor|journalist|judge|lawyer|lecturer|librarian|manager|mechanic|midwife|nanny"
    r"|nurse|officer|optician|paramedic|pharmacist|physician|pilot|plumber|professor|programmer|receptionist|recruiter"
    r"|reporter|researcher|salesman|scientist|secretary|soldier|student|surgeon|tailor|teacher|technician|teller"
    r"|\w*therapist|translator|vet|veterinarian|waiter|waitress|welder|worker|agent|\w+ologist|\w+iatrist|chemist"
)
_ATTRIBUTES = (
    r"name|surname|nickname|number|id|code|address|e-?mail|birthday|anniversary|type|size|age|height|weight|salary|rent"
    r"|budget|major|manager|boss|landlord|hometown|nationality|time ?zone|sign|handle|username|title|deadline|language"
)
_VALUE = r"(?P<value>[^,;!?]{1,60}?)(?= (?:and|but|with|since|because|as|for|now)\b|[,;!?]|\.(?: |$)|$)"
_IS = r"(?:^|\bi )(?:am|is)"
# Matters that hold one value at a time, matched after the owner. A group `of` tells matters of one name apart.
SINGLE_VALUED = (
    ("birth date", rf"(?:\bwas born (?:in|on)|\bbirth year is) (?=[\w ]{{0,16}}\d){_VALUE}"),
    ("birthplace", rf"\bwas born in {_VALUE}"),
    ("origin", rf"(?:{_IS} (?:originally )?from|\bcomes? from|\bgrew up in) {_VALUE}"),
    ("graduation", r"\bgraduated (?P<of>(?:from [\w ]{1,30} )?)in (?P<value>\d{4})"),
    (
        "home",
        rf"(?:(?:^|\bi |\bwe )(?:lives?|reside|(?:am|is|are) (?:living|based))|\bmy home is) (?:in|on|at) {_VALUE}",
    ),
    ("occupation", rf"(?:\bworks? as|\bworking as|\bmy (?:job|profession|occupation) is) {_VALUE}"),
    ("occupation", rf"{_IS} an? (?P<value>(?:[\w-]+ ){{0,3}}(?:{OCCUPATIONS}))\b"),
    ("employer", rf"(?:(?:^|\bi )(?:works?|(?:am|is) (?:working|employed)) (?:at|for|by)|\bmy employer is) {_VALUE}"),
    ("age", rf"{_IS} (?P<value>\d{{1,3}}|\w+(?:-\w+)?(?= years? old))(?: years? old| ?[.,]|$)"),
    ("name", rf"(?:^(?:is (?:called|named)|name is)|\bmy name is) {_VALUE}"),
    ("marital status", rf"{_IS} (?:happily )?(?P<value>single|married|divorced|engaged|widowed)\b(?! (?:mo|da|fa|pa))"),
    ("hand", rf"{_IS} (?P<value>left|right)[- ]handed"),
    ("favorite", rf"\bfavorite (?P<of>[\w ]{{1,30}}?) is {_VALUE}"),
    ("favorite", r"^(?P<value>[\w ]{1,30}) is my favorite (?P<of>\w+)"),
    ("attribute", rf"(?:^|\bmy |\bour )(?P<of>(?:[\w']+ ){{0,3}}(?:{_ATTRIBUTES})) is {_VALUE}"),
)
ATTITUDE = r"\b(?:likes?|loves?|enjoys?|adores?|am into|fan of|interested in|afraid of|scared of)\b"
# One value here says nothing against another.
MANY_VALUED = (
    ATTITUDE
    + r"|\b(?:ha(?:ve|s)|owns?|keeps?|collects?|plays?|speaks?|knows?|can|eats?|drinks?|takes?|reads?|watch(?:es)?"
    r"|listens?|learn(?:ing)?|study(?:ing)?|studies|teach(?:es)?|go(?:es)?|practi[sc]es?|volunteers?|allergic|avoids?|needs?"
    r"|wants?|member|grows?|makes?|writes?|cooks?|wears?|supports?|follows?|joined|started|feel|think|believe|value)\b"
    r"|^(?:i|we) (?:am|are|do|use)\b"
)
CHOICE = r"^(?:i|we) (?:use|drink|drive|ride|take|have|wear|eat) "
PREFERENCE = r"\bprefers?\b"
CALENDAR = (
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|(?-i:May)|june|july|august|september"
    r"|october|november|december)s?\b"
)
