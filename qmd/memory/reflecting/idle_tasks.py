"""TASK_CHECK: the task at hand, or an open item, that nothing has touched for a while."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from indexer.dates.stamps import Stamp, any_stamp
from indexer.store.catalog import Catalog, Document, Filters
from qmd.config.layouts import ACTIVE, WORKING
from qmd.memory.open_items import OpenItem
from qmd.memory.reflecting.events import Event, last_changed, latest_moment, masked_text
from qmd.memory.reflecting.triggers import MOST_EVIDENCE, TASK_CHECK, History, Trigger, evidence
from qmd.memory.reflecting.wording import share_found, telling_terms
from qmd.memory.selection import hits_at
from qmd.memory.workspace import Workspace
from qmd.operations.search_passages import shortest_path
from retrieval.reply.text_form import cite

_TASK_IDLE = timedelta(days=1)
_ITEM_IDLE = timedelta(days=7)
_ITEM_GIVEN_UP = timedelta(days=30)
_SHARED_BY_A_MENTION = 0.5
_TASK_LINE = re.compile(
    r"(?:[\[【](?:active|pending|blocked|进行中|待办|阻塞)[\]】]\s*(?:(?:Processing|Decision)\s*[:：])?"
    r"|active_task\s*[=:：]|\*\*User said:\*\*)\s*[\"“]?(?P<task>[^\s\"“].*?)[\"”]?$",
    re.IGNORECASE | re.MULTILINE,
)
_NO_TASK = re.compile(r"\W*(?:none|null|idle|n/a|无|暂无|<.*>)?\W*", re.IGNORECASE)


class _Task(NamedTuple):
    citation: str
    text: str
    touched: datetime
    is_overdue: bool = False


def _tasks_at_hand(
    workspace: Workspace, catalog: Catalog, documents: dict[str, Document], now: datetime
) -> list[_Task]:
    """One without a date is as old as the last change to its file."""
    ids = tuple(documents[path].id for path in (WORKING, ACTIVE) if path in documents)
    if not ids:
        return []
    tasks = []
    for hit in hits_at(workspace.index, catalog, catalog.entry_ids(Filters(documents=ids))):
        entry = hit.entry
        found = _TASK_LINE.search(masked_text(workspace, catalog, hit))
        if not found or _NO_TASK.fullmatch(found["task"]):
            continue
        touched = latest_moment(entry.day, entry.time, now) if entry.day else last_changed(workspace, hit.document)
        citation = cite(shortest_path(workspace.index, hit.document), entry.start_line, entry.end_line)
        tasks.append(_Task(citation, found["task"], touched))
    return tasks


def _listed_tasks(
    workspace: Workspace, items: list[OpenItem], documents: dict[str, Document], now: datetime
) -> list[_Task]:
    """Less the steps of the task at hand, and what is not due yet."""
    tasks = []
    for item in items:
        due = (any_stamp(item.text) or Stamp()).day
        if item.path == ACTIVE or item.path not in documents or (due and due >= now.date()):
            continue
        touched = latest_moment(item.day, None, now) if item.day else last_changed(workspace, documents[item.path])
        tasks.append(_Task(item.citation, item.text, touched, is_overdue=bool(due and due > touched.date())))
    return tasks


def _is_mention(task_terms: frozenset[str], event: Event, event_terms: frozenset[str]) -> bool:
    if any(share_found(telling_terms(name), task_terms) == 1 for name in event.entities):
        return True
    is_telling = len(task_terms & event_terms) >= min(len(task_terms), 2)
    return is_telling and share_found(task_terms, event_terms) >= _SHARED_BY_A_MENTION


def _idle(history: History, tasks: list[_Task], span: timedelta) -> list[_Task]:
    """Those that have been neither written, mentioned nor raised within the span, the most recent first."""
    since = history.now - span
    untouched = [task for task in tasks if task.touched <= since]
    if not untouched or history.was_raised(TASK_CHECK, since):
        return []
    recent = [(event, telling_terms(event.text)) for event in history.within(span) if not event.is_status_line]
    idle = []
    for task in untouched:
        terms = telling_terms(task.text)
        if not any(_is_mention(terms, event, event_terms) for event, event_terms in recent):
            idle.append(task)
    return sorted(idle, key=lambda task: task.touched, reverse=True)


def _trigger(importance: int, summary: str, tasks: list[_Task]) -> Trigger:
    shown = [evidence(task.citation, f"{task.touched:%Y-%m-%d}", task.text) for task in tasks[:MOST_EVIDENCE]]
    return Trigger(TASK_CHECK, importance, summary, shown)


def idle_task(
    workspace: Workspace, catalog: Catalog, documents: dict[str, Document], history: History
) -> list[Trigger]:
    idle = _idle(history, _tasks_at_hand(workspace, catalog, documents, history.now), _TASK_IDLE)
    if not idle:
        return []
    return [_trigger(6, "The task at hand has been neither updated nor mentioned for over a day.", idle)]


def idle_items(
    workspace: Workspace, items: list[OpenItem], documents: dict[str, Document], history: History
) -> list[Trigger]:
    tasks = _listed_tasks(workspace, items, documents, history.now)
    idle = _idle(history, [task for task in tasks if task.touched >= history.now - _ITEM_GIVEN_UP], _ITEM_IDLE)
    if not idle:
        return []
    subject = "An open item has" if len(idle) == 1 else f"{len(idle)} open items have"
    summary = f"{subject} not been mentioned for over a week."
    if not any(task.is_overdue for task in idle):
        return [_trigger(4, summary, idle)]
    idle.sort(key=lambda task: not task.is_overdue)
    return [_trigger(5, f"{summary} The first is past its date.", idle)]
