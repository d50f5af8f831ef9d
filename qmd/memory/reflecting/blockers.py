"""BLOCKER_HELP and URGENT: errors for which no fix is recorded."""

import re
from collections.abc import Iterator

from indexer.text.analysis import name_key
from qmd.memory.events import Event
from qmd.memory.reflecting.history import (
    DAY,
    HOUR,
    SUGGESTION,
    TIMES,
    URGENT,
    WEEK,
    History,
    Trigger,
    by_subject,
    hit_ids,
)

_ERROR_TYPE = re.compile("(?<![a-z])(?:error|fail|block|frustrat|bug|crash|incident)|错误|报错|失败|故障|阻塞")
_FIX_TYPE = re.compile(
    "(?<![a-z])(?:complet|breakthrough|(?:bug)?fix|(?:re)?solved|success)|(?<!未)(?:完成|解决|修复|突破)"
)


def _unfixed_errors(history: History) -> list[Event]:
    """A fix settles the earlier errors that share an entity with it. One without entities settles those without."""

    def subjects(event: Event) -> set[str]:
        return set(map(name_key, event.entities)) or {""}

    errors: list[Event] = []
    for event in history.within(WEEK):
        if _FIX_TYPE.search(event.type):
            errors = [error for error in errors if subjects(error).isdisjoint(subjects(event))]
        elif _ERROR_TYPE.search(event.type):
            errors.append(event)
    return errors


def blockers(history: History) -> Iterator[Trigger]:
    errors = _unfixed_errors(history)
    counted: set[int] = set()
    for subject, group in by_subject(errors, lambda event: event.entities or [event.type]):
        latest = group[-1].moment
        if len(group) < TIMES or latest < history.fresh_since or hit_ids(group) <= counted:
            continue
        counted |= hit_ids(group)
        if not history.was_raised("BLOCKER_HELP", latest):
            importance = URGENT if group[-TIMES].moment >= history.now - DAY else SUGGESTION
            summary = f'{len(group)} errors under "{subject}" since {group[0].moment:%Y-%m-%d}, and no fix is recorded.'
            yield Trigger("BLOCKER_HELP", importance, summary, history.evidence(group))

    def is_grave(error: Event) -> bool:
        is_news = not any(history.was_raised(tag, error.moment) for tag in ("URGENT", "BLOCKER_HELP"))
        return (error.importance or 0) >= URGENT and error.moment >= history.now - 4 * HOUR and is_news

    grave = [error for error in errors if error.hit.id not in counted and is_grave(error)]
    if grave:
        importance = min(max(error.importance or 0 for error in grave), 10)
        yield Trigger("URGENT", importance, "A grave error, and no fix is recorded.", history.evidence(grave))
