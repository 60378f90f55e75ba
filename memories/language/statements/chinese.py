"""The shapes of a standing statement in Chinese. Shapes see a predicate without its leading adverbs of degree."""

from memories.language.statements import chinese_words as w
from memories.language.statements.chinese_frames import CLAUSES, FRAMES
from memories.language.statements.grammar import Grammar, Who, pattern, shape
from memories.vocabulary import FactType

_NOT = rf"(?:(?:{w.HABITUALLY}|不再|不太|不怎么|不是很|没那么|不|没有?)(?:{w.DEGREE}|都|就)?){{0,2}}"
_POINTING = r"(?:[这那](?![周月]|个月|段时间|学期|几天|两天)|你|您|它|他|她)"
_LATELY = r"最近|这几天|这两天|这段时间|这阵子|近期|暂时|这周|这个月"
_BY_WAY_OF = r"(?:[从把跟和与在给][^，]{1,15}?|正式|彻底|刚刚?|被公司)?"
_CHANGE = rf"{w.EARLIER}?(?:大学|本科|研究生|硕士|博士|高中)?(?:已经?|终于)?{_BY_WAY_OF}{w.LIFE_CHANGES}"
_DATED_CHANGE = rf"[^想要会没不能该]{{1,8}}(?:时候|[天年月份周后前初底])就?{_BY_WAY_OF}{w.LIFE_CHANGES}.*了"
_WORK = (
    r"工作|上班|任职|就职|实习|上学|读书|念书|就读|读[研博大高初小]|上[大高初小幼]|教书|生活|居住|长大|出生|住|当|做"
    r"|担任|开店"
)

# About the conversation or the moment: 我喜欢这个, 我有个问题, 我好累.
_PASSING = shape(
    None,
    rf"{_NOT}(?:{w.LIKING}|是|有|用|选|对)(?:{_POINTING}|最后|第.[个种句]|上面|刚才)",
    rf"{_NOT}(?:有|是)(?:一?[个些点件]|几个|两个)?小?{w.MATTERS_AT_HAND}(?:$|[想要请需是没不])",
    rf"{_NOT}{w.MOODS}(?:[了啊呀的死极坏]|$)|{_NOT}{w.LIKING}[了的]?$",
    r"(?:正?在)(?:看|吃饭|玩|忙|开会|睡|写作业)[^，]{0,3}$|开玩笑|(?:只?是)?随便|改主意|换个|改一下|开始吧|离开一",
)
_KNOWN = (
    shape(
        FactType.PLAN,
        rf"(?:{w.LATER}|最近)?(?:打算|计划|准备(?!好)|决定|将要|即将|将于)..",
        rf"(?:想|要|会)?在?{w.LATER}(?![起开]|[^要就]*了$).{{0,6}}(?:要|会|去|将|就|搬|结婚|考|开始)",
    ),
    shape(
        FactType.STATE,
        rf"(?:{_LATELY})?(?:一直)?(?:正?在|开始)"
        r"(?:减肥|节食|备[考孕]|找工作|休[假产]|出差|装修|控[糖制]|戒|学|练|准备|攒钱|养伤)(?![校院])",
        r"(?:感冒|发烧|骨折|生病)了",
    ),
    shape(FactType.PROFILE, _CHANGE, _DATED_CHANGE, is_change=True),
    shape(
        FactType.PREFERENCE,
        rf"(?:{_LATELY})?{_NOT}{w.LIKING}.",
        r"看不惯.|不想[吃喝住坐看用穿].{2,}的|希望.{0,6}(?:回答|回复|推荐).",
        r"对.{1,20}(?:兴趣|情有独钟|无感|着迷|反感|没感觉|好感)|是.{0,12}(?:迷|粉丝?|爱好者|控|党)$",
        r"(?:吃饭|出差|旅行|旅游|坐|买|看|住|喝).{0,8}(?:喜欢|偏好|首选|只[选坐住买看喝])",
    ),
    shape(
        FactType.CONSTRAINT,
        rf"(?:{w.HABITUALLY}|是)?(?:都)?(?:从?不(?:能|可以)?|没法|无法)(?:吃|喝|碰|沾|抽|坐|穿|开车|熬夜|剧烈)",
        r"[吃喝坐]不了|滴酒不沾|只能.|必须.|忌|吃素|是.{0,3}素食|恐高|晕[车船机]",
    ),
    shape(FactType.STATE, rf"(?:{_LATELY})(?!{w.TALKING}|.{{0,6}}了.)..+"),
    shape(
        FactType.RELATIONSHIP,
        rf"(?:没?有|没|养[了着]?).{{0,10}}{w.PEOPLE}|(?:{_LATELY})?又?(?:有|养[了着]?).[只条]|是.{{0,3}}独生|单身|[已未]婚",
        rf"和.{{0,4}}{w.PEOPLE}.{{0,3}}住",
    ),
    shape(
        FactType.PROFILE,
        r".{0,24}(?:过敏|不耐受)|(?:患|得了|得过|被?诊断|查出)..",
        r"(?:从来?)?(?:都?没有?)?(?:在.{1,10})?(?:[结离]过婚|出过国|留过学|当过.|[上读念]过.{0,2}学)",
        rf"是?在.{{1,20}}(?:{_WORK}|办了.{{0,2}}卡)|住.|养[了着]?.|来自|毕业于|(?:出生|生)[于在]|.{{2,12}}出生",
        r"(?:今年|刚刚?满|满)?[\d一二两三四五六七八九十]{1,3}周?岁|今年[\d一二两三四五六七八九十]{2,3}了?$",
        r"(?:今年|刚刚?)?[上读](?:幼儿园|小学|[初高]中|大学|[初高大研][一二三四]|.年级)|报名了..",
        r"(?:叫|姓|属|有|开了一?[家间个]).{1,20}(?<!了)$|(?:早上|中午|下午)(?!.*[了过]).{2,}",
        r"(?:参加|报)了.{1,10}[会团队班部社]$|(?:租|办|添|考|拿到)了(?!一下).{2,}|.{1,4}了.{1,3}[年月].{0,6}$",
        r"(?:学|练|做|干|当|住|用|打|弹|教)了?.{0,10}[年月]多?了?|会说.|说.{1,3}[语文话]|能[吃喝说].|看不[见清]|走路.",
        rf"(?:{w.HABITUALLY})(?!.{{0,2}}(?:觉得|以为|想|在想|感谢))..",
    ),
    # After a verb of state, 了 says that the state is new.
    shape(
        FactType.PROFILE,
        rf"(?:好久|很久|早就)?不(?!{w.TALKING}|{w.MOODS}|是故意|[用管聊说])..*了$",
        rf"(?:有|会|拿到|考到|考下)(?!{w.TALKING}|{w.MATTERS_AT_HAND}|[点些数]|时间|{_POINTING}).{{2,8}}了$",
        is_change=True,
    ),
)
# Any other predicate with no mark of a single event states a habit: 我弹吉他.
_HABIT = (
    rf"(?!{_NOT}(?:{w.TALKING}|{w.ONCE}|明天|后天|刚|会(?:尽|去|试|考虑|注意|记|的|好好|继续|努力))|没(?!有|车|房)"
    r"|.*(?:[了吧]|(?<![不难通超])过(?!敏|生日)|一下|而已|[碰遇看听收捡]到|[你您]|[这那][个些样么里]))..+"
)
_ANYONE = (_PASSING, *_KNOWN, shape(FactType.PROFILE, _HABIT))
_RELATIVE = (shape(FactType.PROFILE, rf"{w.EARLIER}?(?:死|过世|走丢)了", is_change=True), *_ANYONE)
_TEAM = (
    shape(None, rf"{_NOT}{w.TALKING}(?<!要)|.*吧$|一起|继续|开始$|聊|讨论"),
    _PASSING,
    shape(FactType.RULE, r".{0,12}(?:改[成到为用在]|换[成到用]|迁移到|不再)", is_change=True),
    shape(FactType.PROFILE, r"家|住|养|搬"),
    shape(FactType.RULE, rf"{w.HABITUALLY}|{w.GUIDANCE}|规定|约定"),
    *_KNOWN,
    shape(FactType.RULE, _HABIT),
)
# After 我的工号, 我的车.
_BELONGING = (
    shape(None, rf"是?{_POINTING}|{_NOT}{w.MOODS}"),
    shape(
        FactType.PROFILE,
        r"(?:已经?)?(?:换|改|变|搬|涨|降|升|调)[成到为了]|.{0,4}(?:卖|停|送人|去世)[了掉]|死了",
        is_change=True,
    ),
    shape(FactType.PROFILE, r"(?:不|应该)?(?:是|叫|为|在|有|属于|位于|住)\s?.|[\dA-Za-z]"),
)

# The topic may come first: 葱我是不吃的.
_TOPIC = rf"(?!{_POINTING}|我)[^我]{{1,14}}"
_INVERSIONS = (
    shape(
        FactType.PREFERENCE,
        rf"{_TOPIC}我(?:是|可是)?(?:{w.ASIDES}|{w.DEGREE}){{0,3}}{_NOT}(?:{w.LIKING}|感兴趣|没兴趣)"
        r"(?:[吃喝看听玩用打踢穿])?[的了]?$",
        rf"{_TOPIC}(?:才|不)?是我(?:的)?(?:最爱|菜|爱好|首选|心头好|最?(?:{w.LIKING}).{{0,8}})$",
        rf"{_TOPIC}不(?:适合|合)我",
        r"比起.{1,15}我更|(?:以后|今后|从现在开始)，?请?你?(?:都|一律|不要|别)?请?"
        r"(?:用.{1,6}(?:回答|回复|跟我)|(?:回答|回复|叫我|给我推荐).)",
    ),
    shape(
        FactType.CONSTRAINT,
        rf"{_TOPIC}我(?:是|可是)?(?:{w.ASIDES}|一[口滴][都也]|从来|一般|基本){{0,3}}"
        r"(?:(?:.都)?(?:不能?|从不)(?:吃|喝|碰|沾|抽|穿|看|用|坐|玩)|[吃喝]不[了惯]|过敏|戒了)[的了]?$",
        rf"一[吃喝碰].{{1,10}}就(?:过敏|起|拉|吐|喘)|{_TOPIC}会?让我过敏",
    ),
    shape(
        FactType.PROFILE,
        rf"{_TOPIC}我是(?!.*(?:什么|哪|谁)|{_NOT}(?:{w.TALKING}|{w.MOODS})).{{1,6}}的$",
        rf"{_TOPIC}我(?:{w.ASIDES}){{0,2}}(?:{w.HABITUALLY}|不)(?!{_NOT}(?:{w.TALKING}|{w.MOODS}|是|管)).{{1,4}}$",
    ),
    shape(FactType.RELATIONSHIP, rf"{_TOPIC}是我的?.{{0,3}}{w.PEOPLE}$"),
    shape(
        FactType.PROFILE,
        rf"{_TOPIC}是我的(?!{w.MATTERS_AT_HAND}).{{1,6}}$",
        rf"{_TOPIC}我(?:是会|也会|会|养了|每天都?|天天|经常)[^，]{{1,4}}$",
        r"(?:你可以|请|大家都?|就)?叫我(?!起|去|来|做|怎).{1,8}$",
    ),
    shape(FactType.RULE, rf"{_TOPIC}(?:改|调整?|挪|换)[到成为在]每?(?:周|星期)", is_change=True),
    shape(FactType.RULE, rf"{_TOPIC}(?:一律|统一|都必须|都?(?:定在|安排在|是)每)."),
)

_ADVERBS = rf"(?:{w.ASIDES}|{w.DEGREE})"
CHINESE = Grammar(
    clauses=CLAUSES,
    frames=FRAMES,
    spellings=((pattern(r"[啦咯喽]$"), "了"), (pattern(r"[啊呀哦哈呢哟噢]+$"), ""), (pattern(r"^(?:本人|俺)"), "我")),
    subjects=(
        (
            Who.RELATIVE,
            pattern(
                rf"(?P<person>我们?(?:家里?)?的?(?:那只|[大小二老亲好]|最好的)?{w.PEOPLE})(?!节)"
                r"(?:的[^是在叫]{1,8}(?=[是在叫]))?"
            ),
        ),
        (Who.TEAM, pattern(rf"(?:我们|咱们?)的?{w.TEAMS}?|我?{w.TEAMS}(?=规定|要求|每|统一|一律)")),
        (
            Who.BELONGING,
            pattern(
                rf"我家?的(?!{w.MATTERS_AT_HAND}(?:[是在有不就很]|$)|确).{{1,14}}?"
                rf"(?={_ADVERBS}{{0,2}}(?:不是|应该是|是|叫|为|在|有|位于|[偏很][高低]|[高低]$"
                r"|[换改变搬涨降升调][成到为了]|卖[了掉]|死了|\d))"
            ),
        ),
        (Who.SPEAKER, pattern(r"我(?![的们])(?:家里?)?")),
        (
            Who.RELATIVE,
            pattern(
                rf"(?!医生|老师|老板|先生|朋友|猫|狗|宠物|兔子|鹦鹉|仓鼠|乌龟|孩子|小孩|兄弟|宝宝){w.PEOPLE}"
                r"(?=.{0,12}(?:是|住|在|叫|过敏|岁|喜欢))"
            ),
        ),
    ),
    adverbs=(
        # What holds "now" is a standing statement even though it ends in 了, which otherwise marks an event.
        (pattern(rf"^((?:现在|如今|目前)(?!.{{0,8}}(?:不|{w.LIFE_CHANGES})).{{2,}})了$"), r"\1"),
        (pattern(rf"^(?:{w.ASIDES}|{w.DEGREE}(?!近)){{1,4}}"), ""),
    ),
    predicates={Who.SPEAKER: _ANYONE, Who.RELATIVE: _RELATIVE, Who.TEAM: _TEAM, Who.BELONGING: _BELONGING},
    inversions=_INVERSIONS,
    subjectless=(
        (
            pattern(
                rf"{_ADVERBS}{{0,3}}(?:{_NOT}(?:喜欢|讨厌|爱[吃喝看]|偏好|受不了)|对.{{1,20}}(?:过敏|兴趣)"
                r"|.{0,2}乳糖不耐|(?:从来|平时|一般)?(?:不能?|从不)(?:吃|喝|抽)"
                rf"|家?住在?|在.{{1,15}}(?:工作|上班|上学|读书)|养了|患有|有.{{0,3}}{w.CONDITIONS}"
                rf"|有.[个只].{{0,2}}{w.PEOPLE}|今年.{{1,3}}岁|来自|毕业于|会[说弹拉]"
                rf"|[做当干].{{1,12}}年了|[吃喝]不了.|[做当干学练]了.{{1,3}}年|{w.HABITUALLY}都?[住在用吃喝坐开骑]"
                rf"|是一?[名位]|是个.{{1,5}}[员师生]$|(?:{_LATELY})一?直?在|每天都?要?[吃喝跑抽]"
                rf"|吃素|(?:{_LATELY})又?养了"
                rf"|(?:{w.EARLIER})?(?:已经)?(?:搬[到去家]|戒[烟酒了]|辞职|跳槽|换工作|改[喝吃用]))"
            ),
            "",
        ),
        (pattern(rf"(?!{_POINTING})[\u4e00-\u9fff]{{1,4}}(?<![会易能的致是])过敏$"), ""),
        (pattern(rf"{w.PARTICULARS}(?:应该|其实|现在|已经)?(?:是|[涨降改换][到成])"), "的"),
    ),
    sequel=pattern(r"(?:现在|如今|目前|已经|不再|再也不).{2,}|不.{2,}了$", rf"(?:{_LATELY})?又(?:养|添)了"),
    rules=pattern(
        r"请?(?:使用|采用|改用|用(?![户例时于])|别|始终|永远|总是|先.{1,20}再)..",
        rf"(?!{_POINTING}|我(?!们)).{{0,24}}?{w.GUIDANCE}..",
        rf"(?!{_POINTING}|我(?!们)).{{1,16}}"
        r"(?:[时前后]要|(?:使用|采用|改用)(?![了过率量])|请使?用|要使?用|须|应使?用)..",
    ),
    first_person=pattern(r"我(?!们)|本人|用户(?:是|喜欢|住|对|叫)"),
    third_person=pattern(r"^(?:该?用户|客户|[他她])"),
    allergy=pattern(r"过敏(?!科)|不耐受?"),
    health=pattern(
        r"(?:有|患|得[了过]|确诊|诊断|查出|因为|由于|装[了有着]|在做"
        r"|我的?(?=.{0,3}(?:血|怀孕|哮喘|痛风|甲[亢减]|癫痫|糖尿病)))"
        rf"(?!.{{0,8}}(?:研究|医生|专家|护士)).{{0,6}}?{w.CONDITIONS}",
        rf"是.{{0,4}}{w.CONDITIONS}(?:患者|病人|携带者|$)|确诊|患有",
        rf"(?:吃|服|用|打|注射|停).{{0,8}}{w.MEDICINES}|服用|药.{{0,3}}停了",
    ),
    taste=pattern(r"喜欢|爱好|最爱|偏好|讨厌"),
    lately=pattern(_LATELY),
    since=pattern(r"(?:自从?|从)$"),
    onwards=pattern(r"起|开始|以来"),
    until=pattern(r"(?:直到|持续到|截至|截止到?|一直到|[休住待用]到)$"),
)
