"""English wording, as identity reads it. Patterns are matched without regard to case, after PLAIN_FORMS."""

from memories.formation.identity.tools import TOOLS

_TOPIC = r"^(?!(?:i|we|it|that|this|there) )(?P<topic>[\w' -]{1,40}?) (?:is|are)"
_COMPANION = r"^(?P<with>my \w+(?: \w+)?|\w+) and i"
PLAIN_FORMS = (
    (r"\bcan(?:'t|not)\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b", " not"),
    (r"'m\b", " am"),
    (r"'re\b", " are"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
    (r"\bhave got (?=an?\b|\d|two|three)", "have "),
    (r"\b(?:really|absolutely|totally|definitely) | by (?:trade|profession)", ""),
    (r"\bfavourite|\bfav\b", "favorite"),
    (_TOPIC + r" where i (?P<verb>live|work)", r"I \g<verb> in \g<topic>"),
    (_TOPIC + r" (?:something|what)(?: that)? i (?P<verb>[\w ]{1,24})", r"I \g<verb> \g<topic>"),
    (_TOPIC + r" my preference\W*$", r"I prefer \g<topic>."),
    (_TOPIC + r" (?:my|a) (?:favorite|thing|passion|hobby)(?: of mine)?\W*$", r"I like \g<topic>."),
    (_TOPIC + r" not (?:my thing|my cup of tea|for me)\W*$", r"I do not like \g<topic>."),
    (r"\bam not (?:a (?:big |huge )?fan of|fond of|keen on|into)\b", "do not like"),
    (r"\bam (?:a (?:big |huge )?fan of|(?:very )?(?:fond of|keen on))\b", "like"),
    (r"\bdo not know how to\b", "can not"),
    (r"\bknow how to\b", "can"),
    (r"\bcan (?=speak|play)", ""),
    (r"\bwake up\b", "get up"),
    (r"\bmy (new )?(?:(?:mobile|cell) )?number\b", r"my \1phone number"),
    (_COMPANION + r" (?:have )?(?:broke|broken|split) up", r"I broke up with \g<with>"),
    (_COMPANION + " ", "We "),
    (r"\b(?:hate|dislike|detest|can not stand)\b", "do not like"),
    (r"^(?:(?:by the way|btw|oh|well|so|and|but|anyway|fyi)\b[,:]? ){1,3}", ""),
    (r"\bwanna\b", "want to"),
    (r"\bgonna\b", "going to"),
    (r"\bstill ", ""),
    (r"\bam (?:not a |a non-?)smoker\b", "do not smoke"),
    (r"\bam a smoker\b", "smoke"),
    (r"\bam child(?:less|-?free)\b", "do not have children"),
    (r"^(?:the )?user's\b", "My"),
    (r"^(?:the )?user is\b", "I am"),
    (r"^(?:the )?user has\b", "I have"),
    (r"^(?:the )?user does\b", "I do"),
    (r"^(?:the )?user (live|work|like|love|prefer|use|own|play|drive|speak|eat|drink|enjoy)s\b", r"I \1"),
    (r"^(?:the )?user (?=\w+ed\b|quit|left|sold|do not)", "I "),
)

FUNCTION_WORDS = frozenset(
    """a an the i me my mine myself we us our am is are be been being do does did to of in on at for with by as from and
    or that this it its s so very really quite just any some every each always usually often ever all
    go going went not no never nor there what got""".split()  # noqa: SIM905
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
# Words that carry little of a claim.
LIGHT_WORDS = (
    "have play drink eat use work live member membership sing attend take ride drive learn study subscribe "
    "subscription year old"
)
# Words that only name a matter: "my job is" says no more than "I am".
FRAME_WORDS = "job profession occupation employer employed come originally home based reside commute make"
# What is left of a habit once its object is taken away.
HABIT_WORDS = "day week morning evening daily student date cup glass pack"

NEGATION = r"\b(?:not|never|no(?! ,|,)|neither)\b"
AFFIRMATIONS = ((r"\b(?:do|does) not |\bnot |\bnever |\bany | at all\b", ""), (r"\bno ", ""))
_VERBS = r"have|am|work|live|love|like|own|speak|play|drive|study|teach"
CLAUSE_BREAK = (
    rf"(?<=[.!?;])(?<!\b(?:st|dr|mr|ms)\.) +(?=\w)|,? (?:and|but) (?=(?:i|we|my|{_VERBS})\b)|, (?:so )?(?=i )"
)
DROPPED_SUBJECT = ((rf"^(?=(?:{_VERBS})\b)", "I "),)
SUBORDINATE = r",|\b(?:when|where|since|because|if|so|but|though|which|who)\b"
PAST = (
    r"^(?:i|we|my \w+) (?:have |has |once |also )?(?:was|were|had|went|grew|met|saw|ran|won|took|bought|\w{2,}[^e]ed)\b"
)
# Not how things stand: a plan, a wish or a trip.
INTENDED = (
    r"\b(?:will|(?:am|is|are) going to|plan(?:ning)? (?:to|on)|want to|hope to|would like|thinking (?:of|about)|might"
    r"|moving|on (?:holiday|vacation)|am in [\w ]{1,20} (?:this week|today))\b"
)
RELATIVE_TIME = (
    r",? ?\b(?:(?:last|this) (?:week(?:end)?|month|year|spring|summer|autumn|fall|winter|\w{3,6}day)|yesterday|today"
    r"|recently|just|finally|(?:\w+|a few|a couple of) (?:day|week|month|year)s? ago|(?:back )?in (?:20\d\d|january"
    r"|february|march|april|may|june|july|august|september|october|november|december))\b,?"
)

_WHO = r"^(?P<who>i|we|my \w+(?: \w+)?|(?-i:[A-Z][a-z]+)(?= (?:has )?(?:relocated|quit|left|joined))) (?:have |has )?"
_COMPANY = r"[\w&. -]{1,40} (?:inc|ltd|llc|gmbh|corp|labs?|bank|systems|technologies|industries|software|hospital)\b"
_DEPARTMENTS = r"accounts|sales|marketing|finance|hr|it|engineering|management|support|product|design|legal"
_NO_PLACES = "|".join([_DEPARTMENTS, *TOOLS.values()])
# A change, told as the state that it leads to. The group `left` is what was given up.
CHANGES = (
    (
        r"^i used to (?:do not )?\w+ (?P<what>[^,;]{1,60}?)[,;]? but (?:i )?(?P<verb>[\w ]{1,24}) (?:it|them)\b",
        r"I \g<verb> \g<what>",
    ),
    (
        r"^i (?:have )?(?:changed|got a new) (?:my )?(?P<what>[\w ]{1,30})[,;:] it(?:'s| is) (?P<to>.+)",
        r"My \g<what> is \g<to>",
    ),
    (r"^(?:my|our) (?P<what>(?-i:[a-z ]{1,24}?)) (?:has )?(?:died|passed away)\W*$", r"I used to have a \g<what>."),
    (r"^(?:i|we) used to (?P<left>[^,;]{1,80}?)[,;]? but (?:i |we )?(?P<to>.+)", r"I \g<to>"),
    (r"^[^,;]{0,60}?\b(?:quit|left|changed|switched|sold|moved)\b[^,;]{0,40}?(?:[,;:]|,? and) (?P<to>i .+)", r"\g<to>"),
    (r"^i (?:have )?(?:quit|left|sold|changed|switched) (?P<left>[^,;]{1,40}?),? and (?P<to>.+)", r"I \g<to>"),
    (
        _WHO + r"(?:moved|relocated) (?:house |back |over )?(?:from (?P<left>.{1,40}?) )?to "
        rf"(?!(?:{_NO_PLACES})\b)(?P<to>(?-i:[A-Z\d]).*|\w+\W*$)",
        r"\g<who> live in \g<to>",
    ),
    (
        _WHO + r"(?:started|got|took|taken|began|landed|switched|changed|moved) (?:to )?(?:a |my )?(?:new )?"
        r"(?:jobs?|work(?:ing)?|role|position) (?P<to>(?:at|for|as) .+)",
        r"\g<who> work \g<to>",
    ),
    (_WHO + r"(?:switched|changed) (?:jobs|employers|companies) to (?P<to>.+)", r"\g<who> work at \g<to>"),
    (_WHO + rf"(?:joined|started at) (?P<to>{_COMPANY}.*|(?!the |an? ).{{1,40}} as an? .+)", r"\g<who> work at \g<to>"),
    (
        _WHO + r"(?:been |was |got )?(?:transferred|moved) to "
        r"(?P<to>the (?-i:[A-Z])[\w ]{1,24} (?:office|branch|department))",
        r"\g<who> work in \g<to>",
    ),
    (_WHO + r"(?:moved|switched|changed) to (?P<to>[\w ]{1,12} shifts?)", r"\g<who> work \g<to>"),
    (
        _WHO + r"(?:upgraded|downgraded|switched|moved) to (?P<to>the [\w ]{1,20} (?:plan|tier))",
        r"\g<who> am on \g<to>",
    ),
    (_WHO + r"(?:adopted|bought|got(?= (?:an?|two|three) (?!job|new)))(?P<to> .+)", r"\g<who> have\g<to>"),
    (r"^i (?:have )?graduated from (?P<left>[^,;]{1,30}$)", r"I left \g<left>"),
    (r"^i (?:have )?graduated\W*$", "I am not a student."),
    (r"^(?P<what>(?:my|our) .{1,40}?) (?:has )?(?:gr[eo]wn?|shr[au]nk) to (?P<to>\d.*)", r"\g<what> has \g<to>"),
    (r"^i (?:have gone|went) off (?P<to>.+)", r"I do not like \g<to>"),
    (r"^i (?:am|went|have gone) (?:up|down) to (?P<to>\d+ ?(?:kg|kilo|lb|pound|stone).*)", r"I weigh \g<to>"),
    (r"^i (?:have )?learn(?:ed|t) (?:how )?to (?P<to>.+)", r"I can \g<to>"),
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
    (r"^(?P<what>(?:my|our) .{1,40}?) (?:went|has gone|is) (?:up|down) to (?P<to>.+)", r"\g<what> is \g<to>"),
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
    r"|(?:resigned|retired|recovered|(?:got|was|been) (?:laid off|fired|let go)) from|moved out of|cut out|rehomed"
    r"|outgr[eo]wn?|gr[eo]wn? out of|got rid of|(?:broke|broken) up with) (?:my job (?:at|as) )?(?P<left>[^,;]{1,80}?)"
    r"(?: (?:because|after(?! \d+ ?[ap:]| noon| lunch| dinner| dark)|since|for good|completely)\b.*|[,;].*)?\.?$",
)
# A way to end something, and what goes on all the same unless the ending names its verb.
OUTLASTING = (
    # One of several is gone.
    (
        r"\b(?:sold|away|rid of|rehomed|used to have)\b.*[^s.]\.?$",
        r"^(?:i|we) (?:have|own|keep) (?P<verb>two|three|four|five|[2-9]) ",
    ),
    (
        r"\b(?:sold|away|rid of|rehomed|used to have)\b",
        r"^(?:i|we) (?!(?:have|own|keep|drive|ride|use|live|run|collect)\b)(?P<verb>\w+)",
    ),
    (
        r"\b(?:left|resigned|retired|laid off|fired|let go|out of)\b",
        r"^(?:i|we) (?P<verb>use|drive|own|eat|drink|speak|watch|support|follow|shop|buy|visit"
        r"|have(?!.* (?:job|member)))",
    ),
    (
        r"\b(?:quit|stopped|up)\b",
        r"^(?:i|we) (?P<verb>own|drive|watch|speak|know|support|teach"
        r"|have(?!.* (?:job|member|subscr|lesson|class|every)))",
    ),
)
# An ending that does not name what it ends, and the matters that it leaves without a value.
VACATING = (
    (r"^i (?:have |am )?retired\W*$", "employer workplace occupation"),
    (
        r"^i (?:have )?(?:resigned|(?:quit|lost|left) my job|(?:got|was|been) (?:laid off|fired|made redundant))\W*$",
        "employer workplace",
    ),
)
BEGINNING = r"\b(?:started|joined|(?:took|taken) up|adopted|bought|(?:just|recently|finally) got(?! a (?:new )?job))\b"
REPLACING = r"\b(?:switched|migrated|upgraded|replaced|swapped|instead)\b"
# What a statement denies without a word of negation.
IMPLIED_DENIALS = (
    (r"^i am (?:an? )?(?:strict )?(?:vegetarian|vegan)\b", "I eat meat."),
    (r"^i am an only child", "I have siblings."),
    (r"^i am (?:a )?teetotal", "I drink alcohol."),
    (r"^i am (?:unemployed|retired|out of work|between jobs)\W*$", "I have a job."),
    (r"^i am single\W*$", "I have a partner."),
    (r"^i live (?:alone|by myself|on my own)", "I live with someone."),
)

_HAS = r"^(?!.*\b(?:ex|late|former|business)\b)(?:(?:i|we) have [\w -]{0,24}\b|my (?:\w+ )?)"
# A denial of a whole kind, and a case of that kind, which the model is slow to connect.
KINDS = (
    (r"have (?:siblings|brothers or sisters)\W*$", _HAS + r"(?:brother|sister|twin)s?\b(?!-in)"),
    (r"have (?:children|kids)\W*$", _HAS + r"(?:son|daughter|baby|toddler|kid|child|children)s?\b"),
    (r"have (?:pets|a pet)\W*$", _HAS + r"(?:dog|cat|puppy|kitten|rabbit|hamster|parrot)s?\b"),
    (r"^i (?:have been|am) married\W*$", r"^my (?:wife|husband)\b"),
    (r"have a partner\W*$", _HAS + r"(?:(?:girl|boy)friend|partner|wife|husband|fianc[eé]e?)\b"),
    (r"^i have been married\W*$", r"^i am (?:divorced|widowed|married)"),
    (r"(?:have (?:known )?allergies|allergic to anything)\W*$", r"^i (?:am [\w ]{0,12}allergic|have an? \w+ allergy)"),
)

PERSONAL = r"\b(?:i|my|me)\b"
PEOPLE = (
    r"(?:grand|step)?(?:mother|father|son|daughter|parents?|child(?:ren)?)|mum|mom|dad|grand[mp]a|wife|husband|partner"
    r"|(?:girl|boy)friend|fianc[eé]e?|sister|brother|kids?|baby|aunt|uncle|cousin|niece|nephew|friend|colleague"
    r"|coworker|neighbou?r|(?:room|flat)mate|dog|cat|puppy|kitten"
)
_RELATIVE = rf"(?<=my |ur )(?:\w+ )?(?:{PEOPLE})(?:-in-law)?\b(?: (?-i:[A-Z])\w+)?"
_NAMED = r"^(?!we )(?-i:[A-Z][a-z]+)(?= (?:lives?|works?|quit|left) )"
OWNER = rf"^(?:my |our )?(?P<owner>{_RELATIVE}|{_NAMED})(?:'s)?"
# Of these a person has many, so that two statements about "my friend" need not be about one.
ANY_OF_MANY = r"(?:friend|colleague|coworker|cousin|neighbou?r)"

OCCUPATIONS = (
    r"accountant|actor|actress|analyst|architect|assistant|attendant|attorney|baker|banker|barber|barista|bartender"
    r"|builder|butcher|carpenter|cashier|ceo|cto|chef|cleaner|clerk|consultant|cook|counsell?or|dentist|designer|an[a]?esthetist"
    r"|developer|director|doctor|driver|editor|electrician|engineer|farmer|firefighter|fireman|florist|guard|guide"
    r"|hairdresser|instructor|intern|janitor|journalist|judge|lawyer|lecturer|librarian|manager|mechanic|midwife|nanny"
    r"|nurse|officer|optician|paramedic|pharmacist|physician|pilot|plumber|professor|programmer|receptionist|recruiter"
    r"|reporter|researcher|salesman|scientist|secretary|soldier|student|surgeon|tailor|teacher|technician|teller"
    r"|\w*therapist|translator|vet|veterinarian|waiter|waitress|apprentice|welder|worker|agent|\w+ologist|\w+iatrist|chemist"
    r"|housekeeper|custodian|musician|singer|coach|trainer|realtor|salesperson|saleswoman|trucker|postman|carrier"
    r"|courier|babysitter|caregiver|carer|stylist|photographer|author|economist|physicist|paralegal|auditor|broker"
    r"|administrator|coordinator|supervisor|executive|specialist|freelancer|contractor|tutor|principal|landscaper"
    r"|(?:professional|pro) [a-z]+(?: player| walker)?"
)
_ATTRIBUTES = (
    r"nickname|number|id|code|address|e-?mail|birthday|anniversary|type|size|age|height|weight|salary|rent"
    r"|budget|major|manager|boss|landlord|hometown|nationality|time ?zone|sign|handle|username|title|deadline|language"
    r"|doctor|dentist|gp|therapist|supervisor|bank|school"
)
# "My hobby is ..." names one of several.
_SEVERAL = r"hobby|passion|interest|goal|dream|hero|idol|client|customer|student|car|\w+ing"
_VALUE = r"(?P<value>[^,;!?]{1,60}?)(?= (?:and|but|with|since|because|as|for|now)\b|[,;!?]|\.(?: |$)|$)"
# With one of these it is a skill or a sideline, and no living.
_AS_A_PASTIME = (
    r"good|great|decent|bad|terrible|keen|avid|confident|careful|nervous"
    r"|amateur|volunteer|home|hobby|part-time|retired|former"
)
_IS = r"(?:^|\bi )(?:am|is)"
# Matters that hold one value at a time, matched after the owner. A group `of` tells matters of one name apart.
SINGLE_VALUED = (
    ("birth date", rf"(?:\bwas born (?:in|on)|\bbirth year is) (?=[\w ]{{0,16}}\d){_VALUE}"),
    ("birthplace", rf"\bwas born in {_VALUE}"),
    ("origin", rf"(?:{_IS} (?:originally )?from|\bcomes? from|\bgrew up in) {_VALUE}"),
    ("graduation", r"\bgraduated (?P<of>(?:from [\w ]{1,30} )?)in (?P<value>\d{4})"),
    (
        "home",
        rf"(?:(?:^|\bi |\bwe )(?:lives?|reside|(?:am|is|are) (?:living|based))|\bmy home is)"
        rf"(?: with [\w ]{{1,20}}?)? (?:in|on|at) {_VALUE}",
    ),
    ("occupation", rf"(?:\bworks? as|\b(?:working|living) as|\bmy (?:job|profession|occupation) is) {_VALUE}"),
    ("home", rf"^(?:i|we) rent an? (?:\w+ )?(?:flat|apartment|house|room|place) in {_VALUE}"),
    ("occupation", rf"{_IS} an? (?!(?:\w+ )?(?:{_AS_A_PASTIME}) )(?P<value>(?:[\w-]+ ){{0,3}}(?:{OCCUPATIONS}))\b"),
    ("employer", rf"(?:(?:^|\bi )(?:works?|(?:am|is) (?:working|employed)) (?:at|for|by)|\bmy employer is) {_VALUE}"),
    ("workplace", rf"(?:^|\bi )works? in {_VALUE}"),
    ("post", rf"^i (?P<of>teach|study|bank|play(?= for)) (?:in|at|for|with) (?=(?-i:[A-Z])){_VALUE}"),
    ("age", rf"{_IS} (?P<value>\d{{1,3}}|\w+(?:-\w+)?(?= years? old))(?: years? old| ?[.,]|$)"),
    ("name", rf"(?:^is (?:called|named)|(?:^|\bmy )(?P<of>(?:[\w']+ ){{0,2}}?(?:sur(?=name))?)name is) {_VALUE}"),
    ("shift", r"^i work (?:the )?(?P<value>day|night|morning|evening|early|late) shifts?\W*$"),
    ("plan", r"^(?:i|we) (?:am|are) on the (?P<value>[\w ]{1,20}) (?:plan|tier)\W*$"),
    ("hair", r"\bha(?:ve|s) (?P<value>long|short) hair"),
    ("marital status", rf"{_IS} (?:happily )?(?P<value>single|married|divorced|engaged|widowed)\b(?! (?:mo|da|fa|pa))"),
    ("faith", rf"{_IS} (?:an? )?(?:\w+ )?(?P<value>atheist|agnostic|catholic|protestant|muslim|buddhist|hindu)\b"),
    ("commute", r"^i (?:take the |ride my |(?=cycle|bike|walk|drive))(?P<value>\w+) to (?:work|school|the office)\W*$"),
    ("commute", r"^i commute by (?P<value>\w+)\W*$"),
    ("hand", rf"{_IS} (?P<value>left|right)[- ]handed"),
    ("favorite", rf"\bfavorite (?P<of>[\w ]{{1,30}}?) is {_VALUE}"),
    ("favorite", r"^(?P<value>[\w ]{1,30}) is my favorite (?P<of>\w+)"),
    ("attribute", rf"(?:^|\bmy |\bour )(?P<of>(?:[\w']+ ){{0,3}}(?:{_ATTRIBUTES})) is {_VALUE}"),
    ("attribute", rf"^my (?P<of>(?:\w+ )?(?!(?:{_SEVERAL})\b)\w+) is (?=(?-i:[A-Z])\w+\W*$){_VALUE}"),
)
ATTITUDE = r"\b(?:likes?|loves?|enjoys?|adores?|am into|fan of|interested in|afraid of|scared of)\b"
# One value here says nothing against another.
LISTING = (
    ATTITUDE
    + r"|\b(?:ha(?:ve|s)|owns?|keeps?|collects?|plays?|speaks?|knows?|can|eats?|drinks?|takes?|reads?|watch(?:es)?"
    r"|listens?|learn(?:ing)?|study(?:ing)?|studies|teach(?:es)?|go(?:es)?|practi[sc]es?|volunteers?|allergic|avoids?|needs?"
    r"|wants?|member|grows?|makes?|writes?|cooks?|wears?|supports?|follows?|joined|started|feel|think|believe|value)\b"
    r"|^(?:i|we) (?:do|use|am \w+ing)\b"
)
BEING = r"^(?:i|we) (?:am|are)\b"
# Words that tell what someone does for a living, of which most people have one.
WORK = (
    rf"\b(?:(?:{OCCUPATIONS})|i (?:work|teach)|working (?:at|for|in|as)|job|employed|for a living|my (?:own )?business"
    r"|(?:own|run|have) an? [\w ]{0,20}business|in the (?:\w+ )?(?:army|navy|military|air force))\b"
)
CHOICE = r"^(?:i|we) (?:use|drink|drive|ride|take|have|wear|eat) "
# With no capital and no article, it may be no place at all: "I moved to decaf".
DOUBTFUL_PLACE = r"\blive in (?-i:[a-z]+)\W*$"
HAVING = r"^(?:i|we) (?:have|own|keep)\b(?!.*\b(?:every|for (?:breakfast|lunch|dinner)))"
HAS_ONE = r"^(?:i|we) (?:have|own|keep) an? "
PREFERENCE = r"\bprefers?\b"
CALENDAR = (
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|(?-i:May)|june|july|august|september"
    r"|october|november|december)s?\b"
)
