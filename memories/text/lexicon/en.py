"""English word lists."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _phrases(text: str) -> frozenset[str]:
    return frozenset(phrase.strip() for phrase in text.split(","))


STOP_WORDS = _words("""
    a about above after again against all also am an and any anything are as at be because been before being below
    between both but by can cannot could did do does doing done down during each else even ever few for from further had
    has have having he her here hers herself him himself his how i if in into is it its itself just me might more most
    much must my myself no nor not now of off on once only or other our ours ourselves out over own please quite really
    same shall she should so some something such than that the their theirs them themselves then there these they this
    those through to too under until up us very was we were what when where which while who whom whose why will with
    would yet you your yours yourself yourselves oh ok okay yeah yes hey hi hello wow thanks um uh im ive dont
""")

# Forms that a suffix stemmer cannot reach, as base:form,form. Forms that are also other common words are left out.
_IRREGULAR = """
    arise:arose,arisen awake:awoke,awoken become:became begin:began,begun bend:bent bite:bitten bleed:bled
    blow:blew,blown break:broke,broken breed:bred bring:brought build:built burn:burnt buy:bought catch:caught
    choose:chose,chosen come:came creep:crept deal:dealt dig:dug draw:drew,drawn dream:dreamt drink:drank,drunk
    drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found flee:fled
    fly:flew,flown forbid:forbade,forbidden forget:forgot,forgotten forgive:forgave,forgiven freeze:froze,frozen
    get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held
    keep:kept kneel:knelt know:knew,known lay:laid lead:led learn:learnt leave:left lend:lent light:lit lose:lost
    make:made mean:meant meet:met overcome:overcame pay:paid rebuild:rebuilt rewrite:rewrote,rewritten ride:rode,ridden
    ring:rang,rung rise:risen run:ran say:said see:saw,seen seek:sought sell:sold send:sent sew:sewn shake:shook,shaken
    shine:shone shoot:shot show:shown shrink:shrank,shrunk sing:sang,sung sink:sank,sunk sit:sat sleep:slept slide:slid
    speak:spoke,spoken spend:spent spill:spilt spin:spun stand:stood steal:stole,stolen stick:stuck sting:stung
    strike:struck swear:swore,sworn sweep:swept swim:swam,swum swing:swung take:took,taken teach:taught tear:tore,torn
    tell:told think:thought throw:threw,thrown undergo:underwent,undergone understand:understood wake:woke,woken
    wear:wore,worn weave:wove,woven weep:wept win:won withdraw:withdrew,withdrawn write:wrote,written
    child:children man:men woman:women person:people foot:feet tooth:teeth mouse:mice goose:geese wife:wives
    knife:knives shelf:shelves wolf:wolves scarf:scarves loaf:loaves grandchild:grandchildren allergy:allergic
    favorite:favourite,favourites color:colour,colours neighbor:neighbour,neighbours theater:theatre center:centre
    mother:mom,mum,moms,mums father:dad,dads
"""
BASE_FORMS = {
    form: base for base, forms in (entry.split(":") for entry in _IRREGULAR.split()) for form in forms.split(",")
}

POSITIVE = _words("""
    adore amazing appreciate awesome beautiful best better blessed brilliant calm celebrate cheerful comfortable
    confident cool cute delicious delighted eager enjoy excellent excited fantastic favorite fond fun glad good gorgeous
    grateful great happy happiness helpful hopeful incredible inspired joy laugh love lovely lucky nice optimistic
    passionate peaceful perfect pleasant pleased proud relaxed relieved rewarding satisfied smile succeed success
    successful superb tasty terrific thankful thrilled wonderful
""")
NEGATIVE = _words("""
    afraid angry annoyed anxiety anxious ashamed awful bad bored cry depressed despise devastated die
    disappointed disgusting dislike dread embarrassed exhausted fail failure fear frightened frustrated furious grief
    guilty hate heartbroken hopeless horrible hurt ill injured jealous lonely loathe mad miserable nervous overwhelmed
    pain panic regret sad scared scary sick stressed struggle suffer terrible terrified tired tough ugly uncomfortable
    unhappy unpleasant upset useless worried worse worst
""")
NEGATIONS = _words("not no never hardly barely without neither nor cannot dont didnt doesnt isnt wasnt")
INTENSIFIERS = _words("very really so extremely absolutely totally super incredibly deeply truly")
# "like" is a feeling only after one of these; elsewhere it compares.
LIKERS = _words("i we he she they really also do not dont doesnt didnt don't doesn't didn't never")

FILLER = _phrases("""
    again, agreed, ah, aha, alright, and, anyway, awesome, bye, cheers, continue, cool, exactly, fine, good, goodbye,
    gotcha, great, haha, hehe, hello, hey, hi, hm, hmm, indeed, k, kk, lmao, lol, nah, nice, no, nope, noted, np, oh,
    ok, okay, perfect, please, right, so, sorry, sure, thanks, then, there, thx, ty, uh, um, understood, welcome, well,
    wow, yeah, yep, yes, yup, thank you, thanks a lot, many thanks, so much, very much, got it, i see, sounds good,
    sounds great, makes sense, that makes sense, no problem, no worries, you're welcome, good morning, good afternoon,
    good evening, good night, see you, see ya, see you later, talk soon, talk later, take care, of course, all right,
    go on, go ahead, will do, never mind, how are you, you too, that's all, that's great, that helps, for your help,
    for the help, appreciate it, i appreciate it, have a nice day, have a good day, good to know, one moment
""")

# Ordinary words that sentencex takes for abbreviations (Me. for Maine), so that it would not end a sentence there.
NOT_ABBREVIATIONS = _words("me art no No ok Ok OK ill miss may May fed con arc id ID rep reps gen co op ll re LA")

QUESTION_WORDS = _words("what when where which who whom whose why how")
AUXILIARIES = _words("""
    am is are was were do does did have has had can could shall should will would may might isn't aren't don't doesn't
    didn't can't couldn't shouldn't won't wouldn't
""")
SUBJECTS = _words("i you he she it we they there anyone anybody someone")

TOPIC_OPENERS = _phrases("""
    by the way, btw, on another note, on a different note, on a separate note, on an unrelated note, unrelated,
    separately, incidentally, changing the subject, changing topics, another thing, one more thing, in other news,
    moving on, before i forget, p.s.
""")
# A sentence that opens with one of these refers to the one before it.
BACK_REFERENCES = _words("it its this that these those he she they his her their but so because then which")

# What people say about a password when they are not giving it.
PASSWORD_REMARKS = _words("""
    wrong weak strong long short expired expiring invalid valid incorrect required stored saved secure insecure safe
    missing empty changed reset hashed encrypted set still always never easy hard simple different optional needed
    used sent kept written compromised leaked forgotten lost working broken unknown important case-sensitive
    none null true false str string
""")
