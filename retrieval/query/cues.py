"""Patterns that show what a question asks for, and what kind of statement a line makes."""

from indexer.dates.patterns import CLOCK

ASKING_WHAT_HAPPENED = (
    r"\b(?:happen\w*|go(?:ing|es)?|went|work(?:ed|ing)?|show|list|summar\w+|recap|notes?|logs?|diary|journal|anything"
    r"|everything|things?|get|got|day|between|since|recently|lately|activit\w+|events?|remind|recall"
    r"|give|big|main|major|key|important|notable|highlights?|overview)\b"
    r"|重要|主要|要紧|大事|过得|情况|当天|一天|帮忙?|讲讲|说说"
    r"|发生|事情|总结|回顾|记录|日记|日志|笔记|最近|一下|活动|内容|工作|期间|以来|[做干忙过些事都有从到至天这那儿]"
)

SMALL_TALK = (
    r"\b(?:hi+|hello|hey|yo|howdy|good (?:morning|afternoon|evening|night)|morning(?=\W*$)|bye|goodbye|see you|cheers"
    r"|thanks?(?: a lot)?|thx|ty|ok(?:ay)?|sure|yes|yep|nope|great|cool|nice|got it|noted|sounds good|no problem|lol"
    r"|approved?|lgtm|agreed?|confirm(?:ed)?|accept(?:ed)?|go (?:ahead|on)|proceed|continue|done|perfect|looks good"
    r"|(?:ha)+|youre welcome|how are you(?: doing| today)?|hows it going|whats up|are you there|here)\b"
    r"|你们?好|您好|大家好|[早晚]上好|[上中下]午好|[早午晚]安|^早(?=[啊呀]?\W*$)|嗨|哈[喽啰]|在[吗不么]在?|谢谢你?|多谢|感谢|谢了"
    r"|同意|批准|通过|确认|继续|可以|搞定|辛苦了?|好[的嘞呀啊吧]|收到|明白了?|知道了|没问题|不客气|再见|拜拜|嗯+|哈哈+|^[好行](?=\W*$)"
)
PARTICLES = "[啊呀哦啦哈吗呢吧了]"

_UNTELLING = """anything anyone ever exactly currently latest lately remind remember recall know usually actually really
    myself ourselves yourself still current yet
    whos wheres whens hows didnt doesnt dont isnt wasnt havent hasnt wont cant shouldnt weve ive theyre youre
    记得 知道 告诉 提醒 时候 来着 需要 应该 可以 情况"""
UNTELLING = frozenset(_UNTELLING.split())
"""Words of asking. That no note holds one says nothing."""

PARTS_OF_A_RECORD = (
    r"(?:the |root |final |suggested )?(?:problem|issue|error|symptom|what happened|what went wrong|impact|cause"
    r"|diagnosis|analysis|fix|solution|resolution|workaround|result|outcome|lesson|lessons learned|context|background"
    r"|detail|decision|option|alternative|reason|rationale|why|consequence|conclusion)s?"
    r"|(?:问题|现象|症状|故障|错误|影响|根本原因|原因|根因|排查|分析|解决|修复|处理|对策|结果|教训|背景"
    r"|决定|决策|方案|理由|结论)(?:描述|分析|过程|方案|办法|方法|措施)?"
)
SUMMARY = r"summary|recap|wrap.?up|highlights|tl;?dr|end of (?:the )?day|总结|小结|日结|回顾|摘要|概要|复盘"
ASKING_FOR_TASKS = (
    r"\b(?:to-?dos?|(?<=my )to do|(?:left|still|have|need|remains?) to (?:do|be done)|outstanding|unfinished|unticked"
    r"|pending|(?:open|remaining) (?:tasks?|items?|actions?)|still (?:open|waiting|owed?)|action items?|backlog"
    r"|(?:tasks?|items?) (?:are |is )?(?:open|left)|not (?:yet )?done|havent (?:\w+ )?(?:done|finished))\b"
    r"|待办|代办|未完成|未办|[没未](?:有)?(?:做|办|完成|弄|处理)完?|[还尚][剩差欠]|(?:还有|哪些).{0,6}要(?:做|办|处理)"
)
TASK_WORDS = (
    r"\b(?:tasks?|items?|things?|list|still|open|left|any(?:thing)?|show|now|current(?:ly)?|yet)\b"
    r"|事项|事情|任务|清单|列表|现在|目前|[还有事]"
)

ASKING_WHEN = rf"\b(?:when|what time|hour|oclock|{CLOCK}|\d\d? ?[ap]m)\b|几点|何时|什么时[候间]|\d点"
TELLING_WHEN = r"\b(?:yesterday|today|tomorrow|ago|(?:last|next|this) \w+|recently)\b|[昨今明]天|[上下][周月]"
ASKING_ABOUT_NOW = r"\b(?:now|current(?:ly)?|latest|these days|nowadays|still|at present)\b|现在|目前|当前|最新|如今"
ASKING_ABOUT_THE_PAST = (
    r"\b(?:did|was|were|had|used to|before|previous(?:ly)?|original(?:ly)?|former(?:ly)?|why)\b"
    r"|以前|之前|原来|原先|当时|当初|最[初早]|曾经|上次|那[次天时]|为什么|为啥|怎么|了|(?<![超通不])过"
)
TELLING_OF_A_CHANGE = (
    r"\b(?:from (?:now|today|tomorrow|here|this|next)|as of|effective|starting|no longer|no more|any ?more|instead"
    r"|now|new|mov(?:ed|es|ing)|cut|(?:up|down|back) to|out of date|(?:chang|switch|replac|rais|lower|increas|reduc"
    r"|dropp|upgrad|downgrad|migrat|updat|renam|cancel|stopp|resum|restor|revert|bann|correct)\w+)\b"
    r"|\bto [$£€]?\d|[到至成为] ?\d|[改换迁搬挪]|调[整到成高低为]|[上下]调|[升降涨减增提缩延][到至为成]|推迟|提[前早]"
    r"|延[后长]|放宽|收紧|禁止|[以今往]后|从.{1,6}[起始]|[今明即][天日年]起|不再|取消|停[用止掉]|恢复|现在|新的|更[正新]|作废"
)
TELLING_OF_OPEN_WORK = (
    r"\b(?:yet|pending|todo|planned|not (?:built|done|started|implemented)|for now|in progress|deferred|waiting"
    r"|blocked|next|current(?:ly)?)\b|待|暂|尚未|还没|当前|目前|进行中|需"
)
TELLING_OF_FINISHED_WORK = (
    r"\b(?:done|complete\w*|fixed|shipped|built|implemented|resolved|finished|removed|deployed|merged|live)\b"
    r"|✅|已|完成"
)
ASKING_WHY = r"\bwhy\b|reason|cause|为什么|为啥|原因"
GIVING_A_REASON = r"cause|reason|\b(?:why|so|since)\b|因|由于|导致"
ASKING_FOR_A_COMMAND = r"\b(?:commands?|run|ran|flags?|invo\w+|how did (?:we|you|i))\b|命令|运行|执行|跑|参数"
OF_THE_USER = r"\b(?:i|my|me)\b|我(?!们)"
STATING_A_RULE = (
    r"\b(?:always|never|prefer\w*|rather|from now on|going forward|make sure|don['’]?t|do not|must|no more|rule)\b"
    r"|以后|今后|一律|一定|必须|总是|永远|不[要准许]|别|记住|喜欢|习惯"
)
