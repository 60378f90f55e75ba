"""English word classes. Most list the exceptions to an open rule, not the topics that may be remembered."""

from memories.language.statements.grammar import words

ANIMALS = words("dog cat pupp(?:y|ie) pup kitten parrot rabbit hamster horse turtle tortoise goat goldfish guinea_pig")
PEOPLE = words(f"""
    (?:grand|step|god|half)?-?(?:mother|father|parent|son|daughter|child|children|kid|brother|sister)s?(?:-in-law)?
    (?:step-?)?(?:mom|mum|dad) mommy mummy daddy grandma grandpa granny nan siblings? twins? baby toddler boys? girls?
    eldest youngest wife husband spouse partner fianc[eé]e? (?:ex-)?(?:girl|boy)?friends? ex ex-wife ex-husband cousins?
    aunts? auntie uncles? nieces? nephews? in-laws family folks boss manager supervisor colleagues? co-?workers?
    teammates? mentor assistant neighbou?rs? (?:room|flat|house|class)mates? landlord landlady doctor dentist therapist
    teacher coach buddy pets? {ANIMALS}s?
""")
COMPANION = rf"(?:(?:my|our) (?:\w+ )?{PEOPLE}|(?-i:[A-Z][a-z]+))"
TEAMS = words("team company office department squad group organi[sz]ation org firm project shop school lab")

# Things of the conversation or of the task at hand, which nobody has for long.
MATTERS_AT_HAND = words("""
    questions? query doubts? ideas? clue points? guess bad fault mistake apologies pleasure answers? response reply
    request problems? issues? errors? bugs? trouble code script function program output input results? prompt essay
    text sentence paragraph draft message thoughts? feelings? understanding concerns? advice suggestions? opinion
    take mind heart day week weekend night morning evening life world journey news update look chance moment minute
    second time fun faith hopes? following attempt bet turn task assignment homework list array table file variable
    string dataset dataframe column method loop test pic picture photo story thing something nothing anything
    help assistance tips? recommendations? examples? explanation summary information info details? introduction break
    favou?r confession experience blast way support passion
""")

# Verbs that run a conversation, and so say nothing lasting in the present tense.
TALKING = words("""
    think see hope guess mean agree disagree appreciate wonder know understand bet feel suppose believe wish thank
    apologi[sz]e promise swear doubt imagine reckon assume suspect expect remember recall forget notice reali[sz]e admit
    say tell ask hear get want need try look wait figure seem recommend suggest miss admire respect gotta wanna gonna
    got accept insist repeat mention mind care stand_corrected take_(?:it|that) give_up beg confirm decide help let
    relate explain find receive encounter go_ahead come_back thanks dunno concur digress approve object(?!_to)
    follow(?!_) second owe last first once again never_mind too
""")
AUXILIARIES = words(
    "be was been have had do did can could will would shall should may might must not and or to of the a"
)
IRREGULAR_PAST = words("""
    went saw took made came gave found told thought knew felt left kept met ran sat stood lost won wrote spoke broke
    bought brought caught taught ate drank drove rode flew fell forgot heard held paid said sent sang slept spent
    swam threw woke wore began built chose drew grew led meant sold shot understood got put hit hurt misspoke did had
    was became hung dug fought hid sought stuck tore lent dealt learnt burnt dreamt misread overslept
""")
PAST = rf"(?:(?!(?:need|feed|breed|speed|bleed|weed|exceed|proceed|succeed|shed|embed)\b)\w+ed|{IRREGULAR_PAST})"

MOODS = words("""
    glad happy sorry sure unsure certain excited thrilled stoked pumped psyched grateful thankful blessed lucky proud
    tired exhausted sleepy hungry thirsty bored sad upset angry mad annoyed frustrated confused lost stuck curious
    wondering worried nervous anxious scared afraid surprised shocked amazed impressed inspired motivated determined
    hopeful confident positive fine good great ok okay alright well better back here there home done finished ready
    late busy swamped free available able unable about going gonna up down off out over on_it on_my_way in all right
    wrong mistaken kidding joking serious honest aware familiar convinced satisfied pleased delighted relieved eager
    keen overwhelmed stressed touched honou?red jealous cold hot full speechless new_to so too very such super pretty
    quite kinda kind_of sort_of a_bit a_little a_lot like with at to as more much way almost set open willing amazing
    awesome cool nice wonderful fantastic incredible beautiful lovely cute adorable special important everything
    tough hard crazy fun funny hilarious perfect best worth what how why it this that broken slow dead gone empty
    loud terrible awful supposed clear unclear torn bummed disappointed fortunate intrigued committed ecstatic
""")

UNEASY = words("bored overwhelmed uncomfortable uneasy anxious annoyed frustrated distracted stressed tired(?=_of)")
VERDICTS = words("disgusting gross boring overrated awful horrible terrible delicious ugly tacky the_best the_worst")
AMBITIONS = words(
    "be_an? become move_to learn(?!_(?:more|about|how)) visit travel run_a_(?:half_)?marathon lose_\\w+ retire"
)
ENCOURAGEMENTS = words("give_up mind remember forget stop believe lose let look enjoy love an? on in nice seen worth")
PURCHASES = words("coffee drink snack sandwich ticket gift present bottle bag pack box few couple lot bunch book")
LINKS = words("about for with on of to that regarding in from here i what how why where which so but and today")

LIKING = words("""
    like love enjoy prefer adore dislike hate detest despise loathe favou?r fancy avoid refuse value prioriti[sz]e
    crave cherish relish abhor shun boycott oppose object_to insist_on opt gravitate lean_towards? steer_clear
    stay_away keep_away shy_away stick_(?:to|with) swear_by care_(?:for|about) thrive believe_in
""")
TASTES = words("""
    aversion dislike distaste disdain hatred preference fondness liking love passion weakness soft_spot sweet_tooth
    interest objection affinity penchant taste bias inclination desire tolerance patience
""")
KEEN = words("""
    into fond_of keen_on interested_in passionate_about obsessed_with crazy_about partial_to averse_to opposed_to
    against big_on drawn_to addicted_to hooked_on fascinated_(?:by|with) uninterested_in disinterested_in
    (?:un)?comfortable put_off_by turned_off_by picky particular_about committed_to (?:un)?willing_to
""")
SKILLS = words("speak play drive swim cook ride ski sail sew knit skate bake sing dance draw paint juggle surf dive")
DIETS = words("vegan vegetarian pescatarian teetotal(?:l?er)? kosher halal \\w+-free plant-based sober keto paleo")
COMMON_VERBS = words(f"""
    {LIKING} live work go study studie teach teache speak play own drive run use eat drink take need want keep start
    leave arrive face end begin open close meet cost come stay attend manage lead wear suffer turn expire weigh goe
    belong smoke deploy release ship require follow make sleep cook
""")
GROUPS = words("""
    job company firm team squad club society association union league committee board council party group band choir
    orchestra gym church army navy programme program course school university college wife husband
""")
LIFE_CHANGES = words(f"""
    (?:moved|relocated|emigrated)_(?:back_|away_|over_)?(?:to|into|from|out|in|house|here|abroad) switched transferred
    migrated upgraded downgraded converted quit ended_up_moving (?:gave|given)_(?:my|our)_\\w+_away
    started_an?_(?:\\w+_)?(?:podcast|business|company|blog|band|class|course|job|degree|apprenticeship)
    learn(?:ed|t)_(?:how_)?to cancell?ed_(?-i:[A-Z])\\w+ (?:got|gotten)_into_(?!the|an?|bed|trouble)\\w+
    picked_up_(?:some_)?(?-i:[A-Z])\\w+ quitted resigned retired graduated enrolled divorced married
    adopted became become stopped_(?!by|at|to|in|for|the_car)\\w+ (?:gave|given)_(?:up|away) (?:broke|broken|split)_up
    changed_(?!my_mind|it|that|the_code)\\w+
    (?:sold|replaced|traded|swapped|cancell?ed|closed|shaved|dyed)_(?:in_|off_)?(?:my|our|the) sold dropped_out
    dropped_(?:my|the)_(?:\\w+_){{0,2}}(?:class|course|lesson|subscription|membership)e?s? cut_out (?:took|taken)_up
    (?:finished|completed)_my_(?:degree|phd|master|studies|course) bought_an?_(?!{PURCHASES}\\b)\\w+
    joined(?!_the_(?:call|meeting|chat)) signed_up_for turned_\\d+ renamed rehomed gone_off went_off
    (?:went|gone)_(?:back_to_\\w+ing|vegan|vegetarian|freelance|remote|part-time|full-time|\\w+-free)
    (?:got|gotten|been|was)_(?:married|divorced|engaged|promoted|fired|laid_off|hired|transferred|rid_of|made_redundant)
    (?:lost|left)_(?:my|our|his|her|the)_(?:\\w+_){{0,2}}{GROUPS}
    left_(?-i:[A-Z])\\w+ (?:started|begun|began)_(?:\\w+ing|at|as|a_new|my_(?:own|new)|work|school|college|university)
    (?:got|gotten|bought|landed|accepted|took|taken|have)_a_new (?:got|landed|accepted|took)_a_(?:job|position|role)
    got_(?:an?|another|two|three)_(?:\\w+_)?(?:house|flat|apartment|car|bike|{ANIMALS}s?)
    had_a_baby died passed_away
""")

CONDITIONS = words("""
    \\w+itis (?!hypnosis|diagnosis)\\w+osis (?!academia)\\w+a?emia \\w+algia \\w+pathy(?<!empathy)(?<!sympathy)
    \\w+pnoea diseases? disorders? syndrome deficiency
    (?:heart|medical|chronic|skin|kidney|liver|thyroid|lung)_(?:condition|problem|issue|failure)s? diabetes asthma
    epilepsy seizures cancer hypertension (?:high|low)_(?:blood_(?:pressure|sugar)|cholesterol) migraines? c[o]?eliac
    crohn'?s parkinson'?s alzheimer'?s hashimoto'?s ibs ibd copd adhd ptsd ocd pcos hiv gerd gout eczema psoriasis lupus
    apnea insomnia depression anxiety dementia autism glaucoma ulcers? reflux arrhythmia fibrillation angina
    h[a]?emophilia \\w+thyroidism pacemaker stent transplant hay_fever vertigo tinnitus hernia herniated kidney_stones
    chronic_\\w+ bad_(?:back|knee|hip|heart)s? (?:knee|back|joint|hip|shoulder)_(?:injury|issues|problems|pain)
    heart_attack stroke schizophrenia
""")
AFFLICTED = words("""
    (?:pre-?)?diabetic asthmatic epileptic an[a]?emic c[o]?eliac pregnant breastfeeding immunocompromised hypertensive
    bipolar autistic deaf (?:colou?r-?)?blind hard_of_hearing on_dialysis
""")
_DRUG_ENDINGS = words("""
    (?<!a)pril sartan statin olol dipine formin cillin mycin cycline azole oxetine traline opram azepam zolam thyroxine
    isone olone xaban glutide triptan pentin mab thiazide semide butamol buterol codone trigine trexate
""")
MEDICINES = words(f"""
    medications? medicines? meds pills? tablets inhaler epi-?pen insulin aspirin ibuprofen paracetamol acetaminophen
    warfarin heparin lithium statins? steroids? antibiotics? antidepressants? antihistamines? anticoagulants? nsaids
    blood_thinners? beta[-_]blockers? birth_control chemo(?:therapy)? prescription \\d+_?(?:mg|mcg|units)
    \\w{{2,}}{_DRUG_ENDINGS}
""")

TASKS = words("""
    translate proofread rewrite rephrase reword paraphrase summari[sz]e simplify shorten polish edit correct fix
    improve continue complete convert classify analy[sz]e punctuate transcribe repeat spell grade review check
""")
COMMANDS = words(f"""
    {TASKS} write give tell show list make create generate explain describe suggest recommend help find provide draft
    compose compare calculate plan send add remove put turn say read print answer name pick book search look let
    consider identify extract implement use change take try simulate define
""")
GUIDANCE = words("""
    use prefer avoid ensure make_sure keep run add validate check write put store set return include pin wrap log call
    name treat require limit retry document test deploy escape sort order paginate index cache handle reject follow
    remember_to stop switch replace favou?r pass close encrypt rotate squash rebase tag review mock split raise disable
    enable restart notify apply
""")
MONTHS = words("january february march april may june july august september october november december")
DAYS = words("(?:mon|tues|wednes|thurs|fri|satur|sun)days? weekends? weekdays?")
