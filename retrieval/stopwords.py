"""Words that frame a question and say little about its subject."""

ENGLISH = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could did do
    does doing done during each for from had has have having he her hers him his how i if in into is it its just me
    many might more most much my of on or other our ours out over please she should so some such tell than that the
    their them then there these they this those through to until up us very was we were what whats when where which
    while who whom whose why will with would you your""".split()  # noqa: SIM905
)

_CHINESE = """为什么 什么时候 怎么样 是不是 有没有 什么 怎么 怎样 如何 为何 多少 多久 哪里 哪儿 哪些 哪个 哪位 哪天 哪一
    是否 请问 我们 你们 他们 她们 这个 那个 这些 那些 具体 分别 哪 啥 谁 吗 呢 吧 的 了 是 在 我 你 他 她 和 与"""
CHINESE = _CHINESE.split()
"""Longer ones first."""

ASKING_WHAT_HAPPENED = (
    r"\b(?:happen\w*|go(?:ing|es)?|went|work(?:ed|ing)?|show|list|summar\w+|recap|notes?|logs?|diary|journal|anything"
    r"|everything|things?|get|got|day|between|since|recently|lately|activit\w+|events?|remind|recall)\b"
    r"|发生|事情|总结|回顾|记录|日记|日志|笔记|最近|一下|活动|内容|工作|期间|以来|[做干忙过些事都有从到至天这那儿]"
)

SMALL_TALK = (
    r"\b(?:hi+|hello|hey|yo|howdy|good (?:morning|afternoon|evening|night)|morning(?=\W*$)|bye|goodbye|see you|cheers"
    r"|thanks?(?: a lot)?|thx|ty|ok(?:ay)?|sure|yes|yep|nope|great|cool|nice|got it|noted|sounds good|no problem|lol"
    r"|(?:ha)+|youre welcome|how are you(?: doing| today)?|hows it going|whats up|are you there|here)\b"
    r"|你们?好|您好|大家好|[早晚]上好|[上中下]午好|[早午晚]安|^早(?=[啊呀]?\W*$)|嗨|哈[喽啰]|在[吗不么]在?|谢谢你?|多谢|感谢|谢了"
    r"|辛苦了?|好[的嘞呀啊吧]|收到|明白了?|知道了|没问题|不客气|再见|拜拜|嗯+|哈哈+|^[好行](?=\W*$)"
)
PARTICLES = "[啊呀哦啦哈吗呢吧了]"
