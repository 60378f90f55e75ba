"""Chinese word lists."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# No term on their own; each may still be half of one (目的, 了解).
STOP_CHARACTERS = _words("""
    的 了 吗 呢 吧 啊 呀 哦 嗯 嘛 啦 哈 我 你 您 他 她 它 们 是 在 有 和 与 及 或 也 都 就 还 又 很 太 这 那 哪 个 些
    么 之 把 被 给 让 对 从 而 但 不 没 一 着 得
""")
STOP_WORDS = _words("""
    什么 怎么 怎样 怎么样 怎么办 为什么 如何 多少 哪里 哪儿 可以 可能 应该 因为 所以 如果 虽然 但是 可是 然后 而且 并且
    或者 已经 曾经 正在 现在 非常 特别 比较 真的 其实 觉得 知道 一下 一点 一直 自己 请问 时候 这样 那样 这里 那里 关于
    以及 谢谢 你好 最近
""")

POSITIVE = _words("""
    喜欢 喜歡 喜爱 热爱 爱吃 爱喝 爱看 最爱 爱上 开心 開心 高兴 快乐 愉快 幸福 满意 兴奋 激动 期待 感动 感激 骄傲 自豪
    放松 轻松 舒服 顺利 成功 精彩 有趣 好玩 好吃 好看 好听 好用 漂亮 美好 温暖 享受 欣慰 安心 惊喜 不错 太好 很好 真好
    挺好 棒 赞 优秀 完美 可爱
""")
NEGATIVE = _words("""
    讨厌 討厭 厌恶 反感 恨 难过 難過 伤心 悲伤 痛苦 难受 生气 愤怒 烦 焦虑 紧张 担心 害怕 恐惧 失望 绝望 沮丧 郁闷 抑郁
    孤独 寂寞 委屈 后悔 内疚 尴尬 崩溃 压力 疲惫 好累 很累 太累 糟糕 失败 倒霉 无聊 难吃 难看 难用 恶心 疼 哭 失眠 不好
    不安 很差 太差 受不了 去世
""")
NEGATIONS = _words("不 没 沒 别 未 无法 并非")
FALSE_NEGATIONS = _words("特别 别人 别提 不禁 不仅 不但 不由 忍不住 没想到 未来")
INTENSIFIERS = _words("很 非常 特别 太 超 极 十分 真 好 最")

FILLER = _words("""
    好 好的 行 可以 嗯 哦 噢 喔 啊 呀 吧 啦 了 呢 哈 呵 嘿 嘻 哇 嗨 对 对的 是 是的 没错 不是 不用 不客气 没事 没关系
    没问题 谢 谢谢 谢谢你 谢谢您 多谢 感谢 非常感谢 謝謝 辛苦 收到 明白 我明白 知道 我知道 了解 懂 你好 您好 大家好
    在吗 早 早上好 早安 下午好 晚上好 晚安 再见 拜拜 回头见 继续 请继续 稍等 不错 太好 太棒 很好 真棒 原来如此 有道理
    抱歉 不好意思 对不起 那 就这样 你的帮助 好嘞
""")

QUESTION_ENDINGS = ("么", "了没", "了没有", "对不对", "好不好", "行不行")
QUESTION_WORDS = _words("""
    请问 什么 什麼 啥 怎么 怎麼 怎样 为什么 为何 如何 哪 谁 多少 多久 几点 几岁 几号 是不是 是否 有没有 能不能 可不可以
    要不要 会不会
""")
# With one of these in the clause, a question word is not asking: 我什么都吃, 不怎么喜欢, 不知道去哪.
NOT_ASKING = _words("都 也不 也没 不怎么 没怎么 没什么 不知道 不管 无论 哪怕 什么的 没多少 没多久 没啥")

TOPIC_OPENERS = _words("对了 對了 另外 顺便 话说 换个话题 还有一件事 还有件事 再说一件事 说到这 题外话 哦对了")
BACK_REFERENCES = _words("它 他 她 这 那 但 可是 不过 所以 因为 因此 而且 然后 结果 于是")

# What people say about a password when they are not giving it.
PASSWORD_REMARKS = _words("""
    什么 多少 啥 不 错 对 我 你 他 她 一 很 太 用 由 空 加密 必 默认 怎 哪 这 那 为了 了 需要 随机 明文
""")
