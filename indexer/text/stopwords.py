"""Words that frame a question and say little about its subject."""

ENGLISH = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could did do
    does doing done during each for from had has have having he her hers him his how i if in into is it its just me
    many might more most much my of on or other our ours out over please she should so some such tell than that the
    their them then there these they this those through to until up us very was we were what whats when where which
    while who whom whose why will with would you your now currently nowadays""".split()  # noqa: SIM905
)

DETERMINERS = frozenset("a an the my our your his her its their which whose".split())  # noqa: SIM905

_CHINESE = """为什么 什么时候 怎么样 是不是 有没有 什么 怎么 怎样 如何 为何 多少 多久 哪里 哪儿 哪些 哪个 哪位 哪天 哪一
    是否 请问 我们 你们 他们 她们 这个 那个 这些 那些 具体 分别 哪 啥 谁 吗 呢 吧 的 了 是 在 我 你 他 她 和 与"""
CHINESE = _CHINESE.split()
"""Longer ones first."""
