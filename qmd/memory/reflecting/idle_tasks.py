"""TASK_CHECK: the task at hand, or an open item, that nothing has touched for a while."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from indexer.dates.stamps import Stamp, any_stamp
from indexer.text.token_cost import shortened
from qmd.config.layouts import ACTIVE, WORKING
from qmd.memory.events import latest_moment, masked_text
from qmd.memory.open_items import OpenItem
from qmd.memory.reflecting.history import (
    DAY,
    EVIDENCE_TOKENS,
    MOST_LISTED,
    WEEK,
    Evidence,
    History,
    Trigger,
    names_entity,
)
from qmd.memory.selection import hits_at, only

_ITEM_GIVEN_UP = 30 * DAY
_TASK_LINE = re.compile(
    r"(?:[\[【](?:active|pending|blocked|进行中|待办|阻塞)[\]】]\s*(?:(?:Processing|Decision)\s*[:：])?"
    r"|active_task\s*[=:：]|\*\*User said:\*\*)\s*[\"“]?(?P<task>[^\s\"“].*?)[\"”]?$",
    re.IGNORECASE | re.MULTILINE,
)
_NO_TASK = re.compile(r"\W*(?:none|null|idle|n/a|无|暂无|<.*>)?\W*", re.IGNORECASE)


class _Task(NamedTuple):
    citation: str
    text: str
    written: datetime
    """Without a date, a task is as old as the last change to its file."""
    is_overdue: bool = False


def _idle(history: History, tasks: list[_Task], span: timedelta) -> list[_Task]:
    """The tasks older than the span that name no entity of an event within it: the overdue, then the newest."""
    since = history.now - span
    if history.was_raised("TASK_CHECK", since):
        return []
    entities = {name for event in history.within(span) for name in event.entities}
    idle = [
        task for task in tasks if task.written <= since and not any(names_entity(task.text, name) for name in entities)
    ]
    return sorted(idle, key=lambda task: (task.is_overdue, task.written), reverse=True)


def _task_check(importance: int, summary: str, tasks: list[_Task]) -> Trigger:
    shown = [
        Evidence(task.citation, f"{task.written:%Y-%m-%d}", shortened(task.text, EVIDENCE_TOKENS))
        for task in tasks[:MOST_LISTED]
    ]
    return Trigger("TASK_CHECK", importance, summary, shown)


def idle_task(history: History) -> Iterator[Trigger]:
    workspace, catalog = history.workspace, history.catalog
    notes = only(history.documents[path] for path in (WORKING, ACTIVE) if path in history.documents)
    tasks = []
    for hit in hits_at(workspace.index, catalog, catalog.entry_ids(notes)):
        found = _TASK_LINE.search(masked_text(workspace, catalog, hit))
        if found and not _NO_TASK.fullmatch(found["task"]):
            day = hit.entry.day
            written = latest_moment(day, hit.entry.time, history.now) if day else workspace.last_changed(hit.document)
            tasks.append(_Task(history.citation(hit), found["task"], written))
    idle = _idle(history, tasks, DAY)
    if idle:
        yield _task_check(6, "The task at hand has not been updated for over a day.", idle)


def old_items(history: History, items: list[OpenItem]) -> Iterator[Trigger]:
    """The steps of the task at hand do not count, nor does an item that is not due yet."""
    tasks = []
    for item in items:
        due = (any_stamp(item.text) or Stamp()).day
        if item.path == ACTIVE or item.path not in history.documents or (due and due >= history.now.date()):
            continue
        document = history.documents[item.path]
        written = latest_moment(item.day, None, history.now) if item.day else history.workspace.last_changed(document)
        if written >= history.now - _ITEM_GIVEN_UP:
            tasks.append(_Task(item.citation, item.text, written, is_overdue=bool(due and due > written.date())))
    idle = _idle(history, tasks, WEEK)
    if idle:
        summary = f"{'An item has' if len(idle) == 1 else f'{len(idle)} items have'} been open for over a week."
        if idle[0].is_overdue:
            yield _task_check(5, f"{summary} The first is past its date.", idle)
        else:
            yield _task_check(4, summary, idle)
