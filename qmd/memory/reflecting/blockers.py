"""BLOCKER_HELP: the same error three times. URGENT: one error that was recorded as grave."""

import re
from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple

from indexer.dates.stamps import without_leading_stamp
from indexer.notes import tasks
from indexer.notes.entry import HEADING_SEPARATOR
from indexer.text.analysis import fold
from qmd.memory.reflecting.events import AGENT, METRICS, SPEAKERS, Event
from qmd.memory.reflecting.triggers import BLOCKER_HELP, URGENT, History, Trigger, evidence_of
from qmd.memory.reflecting.wording import share_found, telling_terms

_TIMES = 3
_SPAN = timedelta(days=7)
_DAY = timedelta(days=1)
_SERIOUS = 7
_GRAVE = 9
_GRAVE_FOR = timedelta(hours=4)
_SHARED_BY_ONE_ERROR = 0.7
_SHARED_WITH_ITS_FIX = 0.5
_MOST_ERRORS = 500

_ERROR_KIND = re.compile("error|fail|block|frustrat|bug|crash|incident|错误|报错|失败|故障|阻塞")
_FIX_KIND = re.compile("complet|breakthrough|fix|solved|success|完成|解决|修复|突破")
_ERROR_WORD = re.compile(
    r"\b(?:error(?:s|ed)?|fail(?:s|ed|ing|ures?)?|crash(?:es|ed|ing)?|broken?|exception|traceback|stuck|outage"
    r"|time[sd]? ?out|(?:is|was|went) down|not working|(?:does|did|would)(?: not|n't) work)\b"
    r"|\b(?:connection (?:refused|reset)|permission denied|out of memory|(?:HTTP|returns|returned) 5\d\d)\b"
    r"|报错|出错|错误|失败|崩溃|崩了|挂了(?!\w)|超时|故障|异常|卡[住在死]|宕机|[连装]不上|打不开",
    re.IGNORECASE,
)
_NO_ERROR = re.compile(
    r"\b(?:0|no|zero|without|never|not)\s+(?:\w+\s+)?(?:error|fail|crash|exception|timeout|outage)\w*"
    r"|\b(?:errors?|failed|failures?)\s*[:=]\s*(?:0|none)\b"
    r"|\berror[- ](?:messages?|handling|codes|pages?|rates?)\b"
    r"|(?:无|没有?|未|零|不再|0 ?[个条次])\w{0,2}?(?:报错|出错|错误|失败|超时|故障|异常)"
    r"|(?:错误|失败|异常)\s*:?\s*0(?![.\dx])|(?:错误|异常)(?:处理|提示|文案)",
    re.IGNORECASE,
)
_COUNTED = re.compile(
    r"\d+ (?:errors?|fail|timeouts?)|\d+ ?[个条次笔]?(?:错误|失败|异常)|(?:错误|失败|异常) ?:? ?\d+ ?[个条次笔]", re.I
)
_FIX_WORD = re.compile(
    r"\b(?:fixed|(?:re)?solved|mended|repaired|works|working again|pass(?:es|ed)|succeed(?:s|ed))\b"
    r"|修好|修复了|已修复|解决了|已解决|已?恢复(?:了|正常)|成功|通过了",
    re.IGNORECASE,
)
_NO_FIX = re.compile(
    r"(?:\b(?:not|never|no longer)|n't)\s+(?:\w+\s+)?(?:fixed|(?:re)?solved|work|pass|succeed)\w*|\d+ passed"
    r"|\b(?:to (?:get|be|have)|will be|should be|must be|until|once)\b[^.,;]{0,60}?\b(?:fixed|(?:re)?solved|works)\b"
    r"|[没未不]\w{0,2}(?:修好|成功)|(?:想|要|试着|尝试|争取|等)[^，。；,;]{0,20}?修好",
    re.IGNORECASE,
)
_CODE = re.compile(
    r"(?<![A-Za-z0-9_])(?:[A-Z]\w*(?:Error|Exception)|E(?:CONN|NO|ACCES|ADDR|TIMED|PERM|PIPE)[A-Z]*"
    r"|E(?:RR)?_[A-Z0-9_]+|(?:E|TS|ORA-)\d{3,5})(?![A-Za-z0-9_])"
)


class _Report(NamedTuple):
    """An event that tells of an error, or of a fix."""

    event: Event
    terms: frozenset[str]
    codes: frozenset[str]
    entities: frozenset[str]


def _report(event: Event) -> _Report:
    text = fold(event.text)
    terms = telling_terms(_FIX_WORD.sub(" ", _ERROR_WORD.sub(" ", text)))
    return _Report(event, terms, frozenset(_CODE.findall(text)), frozenset(map(str.casefold, event.entities)))


def _is_a_fix(event: Event) -> bool:
    if _ERROR_KIND.search(event.kind):
        return bool(_FIX_KIND.search(event.kind))
    return bool(_FIX_KIND.search(event.kind) or _FIX_WORD.search(_NO_FIX.sub("", event.text)))


def _is_an_error(event: Event) -> bool:
    if event.kind in (AGENT, METRICS) or _is_a_fix(event):
        return False
    if _ERROR_KIND.search(event.kind):
        return True
    text = _NO_ERROR.sub("", fold(event.text))
    if event.is_status_line and _COUNTED.search(text):
        return False
    is_a_plan = tasks.is_open(event.hit.entry.text)
    return not is_a_plan and bool(_ERROR_WORD.search(text) or _CODE.search(text))


def _overlap(first: _Report, second: _Report) -> float:
    shorter, longer = sorted((first.terms, second.terms), key=len)
    if len(shorter) == 1 and len(longer) > 2:
        return 0.0  # one word in common says too little
    return share_found(shorter, longer)


def _is_same_error(first: _Report, second: _Report) -> bool:
    if first.codes and second.codes:
        return bool(first.codes & second.codes)
    if first.entities and second.entities and not first.entities & second.entities:
        return False
    is_typed_alike = first.event.kind == second.event.kind and _ERROR_KIND.search(first.event.kind)
    if is_typed_alike and first.entities and first.entities == second.entities:
        return True
    is_said_alike = (first.event.kind, first.event.text) == (second.event.kind, second.event.text)
    return is_said_alike or _overlap(first, second) >= _SHARED_BY_ONE_ERROR


def _is_fixed(error: _Report, fixes: list[_Report]) -> bool:
    for fix in fixes:
        is_later = (fix.event.moment, fix.event.hit.id) > (error.event.moment, error.event.hit.id)
        is_named = fix.codes & error.codes or fix.entities & error.entities
        if is_later and (is_named or _overlap(error, fix) >= _SHARED_WITH_ITS_FIX):
            return True
    return False


def _occasion(event: Event) -> object:
    """The lines under one title of a log tell of one incident, unless each has its own time."""
    entry = event.hit.entry
    title = without_leading_stamp(entry.headings.rpartition(HEADING_SEPARATOR)[2])
    if event.is_in_brain or not title:
        return event.hit.id
    return event.hit.document.id, entry.headings, entry.time


def _occurrences(reports: list[_Report]) -> list[Event]:
    """The tool, the user and the agent's own notes may each tell of one incident, so only one of them is counted."""
    by_teller: defaultdict[object, dict[object, Event]] = defaultdict(dict)
    for report in reports:
        event = report.event
        teller = event.kind if event.kind in SPEAKERS else event.is_in_brain
        by_teller[teller][_occasion(event)] = event
    return list(max(by_teller.values(), key=len).values())


def _unfixed_errors(history: History) -> list[_Report]:
    events = history.within(_SPAN)
    errors = [_report(event) for event in events if _is_an_error(event)][-_MOST_ERRORS:]
    fixes = [_report(event) for event in events if errors and _is_a_fix(event)]
    return [error for error in errors if not _is_fixed(error, fixes)]


def _repeated(history: History, occurrences: list[Event]) -> Trigger:
    count = len(occurrences)
    is_within_a_day = occurrences[-_TIMES].moment >= history.now - _DAY
    importance = _GRAVE if is_within_a_day else _SERIOUS
    summary = f"The same error {count} times since {occurrences[0].moment:%Y-%m-%d}, and no fix is recorded."
    return Trigger(BLOCKER_HELP, importance, summary, evidence_of(occurrences))


def _is_grave(history: History, event: Event) -> bool:
    if (event.importance or 0) < _GRAVE or event.moment < history.now - _GRAVE_FOR:
        return False
    return not any(history.was_raised(tag, event.moment) for tag in (URGENT, BLOCKER_HELP))


def blockers(history: History) -> list[Trigger]:
    errors = _unfixed_errors(history)
    triggers = []
    counted: set[int] = set()
    for latest in reversed(errors):
        if latest.event.hit.id in counted or latest.event.moment < history.fresh_since:
            continue
        alike = [each for each in errors if each.event.hit.id not in counted and _is_same_error(latest, each)]
        occurrences = _occurrences(alike)
        if len(occurrences) < _TIMES:
            continue
        counted.update(each.event.hit.id for each in alike)
        if not history.was_raised(BLOCKER_HELP, alike[-1].event.moment):
            triggers.append(_repeated(history, occurrences))
    grave = [each.event for each in errors if each.event.hit.id not in counted and _is_grave(history, each.event)]
    if grave:
        importance = min(max(event.importance or 0 for event in grave), 10)
        triggers.append(Trigger(URGENT, importance, "A grave error, and no fix is recorded.", evidence_of(grave)))
    return triggers
