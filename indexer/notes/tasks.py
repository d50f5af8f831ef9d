"""To-do items: which lines are tasks, and which of them a later line has closed.

A task that is wrongly listed costs a glance, and one that is wrongly hidden is lost. So in doubt a task is open.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from indexer.dates.patterns import ISO_DAY, WEEKDAY_NAME
from indexer.notes.corrected import without_the_mark
from indexer.notes.entry import HEADING_SEPARATOR, Entry
from indexer.notes.statements import BOX, BULLET, TAG, words_key

_CLOSED_BOXES = tuple("xX✓✔√-")
_CLOSED_KEYWORDS = ("DONE", "CANCELED", "CANCELLED")
_KEYWORDS = "|".join(("TODO", "DOING", "NOW", "LATER", "WAITING", "WAIT", "IN-PROGRESS", *_CLOSED_KEYWORDS))
_TASK = re.compile(
    rf"[\s>]*+(?:(?:{BULLET}[ \t]*+){{1,3}}|(?=TODO|DOING))(?P<state>{BOX}|(?:{_KEYWORDS})(?=[\s:：]))(?:[:：](?!:))?"
)
_DUE = rf"(?:📅|due::?|deadline: <) ?({ISO_DAY})"
_METADATA = (
    rf"(?im)[📅⏳🛫➕✅❌]\ufe0f? ?{ISO_DAY}|[🔺⏫🔼🔽⏬✅]|🔁[ a-z\d,]*|[🆔⛔🏁] ?[\w,-]+"  # Obsidian Tasks
    r"|[\[(][\w -]{1,40}::[^\])\n]{0,200}[\])]|(?<!\S)\^[\w-]+$"  # Dataview's fields, and a block id
    r"|\[#[abc]\]|^[ \t>]*+(?:[\w-]++::|scheduled:|deadline:|clock:|:logbook:|:end:).*"  # Logseq
    rf"|(?<!\S)(?:@(?:done|due|cancelled|started)(?:\([^)\n]{{0,40}}\))?|due:{ISO_DAY})"
)
_TAG_OR_TARGET = rf"({TAG})|\]\(([^()\s]{{1,1000}})\)"
STRUCK = r"~~(?:(?!~~).)++~~"
_NO_SUBJECT = (
    r"\b(?:to ?dos?|to do|tasks?|items?|lists?|checklist|actions?|next|steps?|follow ?ups?|open|pending|backlog|inbox"
    r"|done|completed?|finished|progress|doing|cancell?ed|carried|over|plans?|planned|status|updates?|summary|notes?"
    r"|logs?|daily|weekly|journals?|diary|memory|archive|sessions?|today|tomorrow|yesterday|this|week|morning"
    r"|afternoon|evening|for|in|of|the|and|s)\b"
    r"|待[办辦]|待处理|[已未]?完成|进行中|已?取消|事[项項]|任[务務]|清[单單]|计划|下一步|后续|跟进|进[展度]|[总小]结|记录"
    rf"|日[志记]|[今明昨每][日天]|[本下]周|[上下]午|晚上|{WEEKDAY_NAME}"
)
"""Words of a heading or a path that say when an item was written or what state it is in, and not what it is about."""

Subject = tuple[str, ...]


class Task(NamedTuple):
    words: str
    """What follows its box or keyword."""
    is_open: bool


class Item(NamedTuple):
    """A task in its place."""

    id: int
    """Ids grow in reading order within a note."""
    collection: str
    path: str
    entry: Entry


class TaskList(NamedTuple):
    open: dict[int, list[Item]]
    """The ids of the open items, in the order given, each with the items of earlier days that it was copied from."""
    closed_by: dict[int, Item]
    """By the id of an unticked item, the later one that closes it."""


def read_task(text: str) -> Task | None:
    """The task that the text is, if it opens with a checkbox or a keyword such as TODO."""
    match = _TASK.match(text)
    if not match:
        return None
    state = match["state"]
    words = text[match.end() :].strip()
    is_struck = "~~" in words and not re.search(
        r"\w", re.sub(f"{STRUCK}|{_TAG_OR_TARGET}", "", _without_metadata(words))
    )
    return Task(words, not (state in _CLOSED_KEYWORDS or state[1:-1] in _CLOSED_BOXES or is_struck))


def is_task(text: str) -> bool:
    """The catalog stores this, so a change needs a new `schema.FORMAT`."""
    return _TASK.match(text) is not None


def is_open(text: str) -> bool:
    task = read_task(text)
    return task is not None and task.is_open


def ticked(line: str) -> str:
    """The line of an open task, marked as done in its own style."""
    match = _TASK.match(line)
    assert match, "only a task can be ticked"
    done = "DONE" if match["state"][0].isalpha() else "[x]"
    return line[: match.start("state")] + done + line[match.end("state") :]


def _without_metadata(words: str) -> str:
    return re.sub(_METADATA, "", without_the_mark(words))


@lru_cache(maxsize=4096)
def _subject_of(path: str, headings: str) -> Subject:
    """The folders, note and headings that say what an item is about, outermost first."""
    from indexer.dates.paths import periods_named  # slow to import, and most searches meet no task
    from indexer.dates.stamps import without_stamps

    name = path.rpartition(".")[0]
    if periods_named(path):
        name = re.sub(r"(?i)(?<![a-z])[wqh]?\d+[年月日]?", " ", without_stamps(name))
    parts = [*name.split("/"), *map(without_stamps, headings.split(HEADING_SEPARATOR))]
    words = (re.sub(_NO_SUBJECT, "", re.sub(r"[\W_]+", " ", part.casefold())).replace(" ", "") for part in parts)
    return tuple(dict.fromkeys(filter(None, words)))


def _identity(item: Item, task: Task) -> tuple[tuple[str, str], Subject]:
    """What the item says, and what it is about: its note, headings and parent items, then its tags and links."""
    words = _without_metadata(task.words)
    marks = sorted(words_key(tag[1:] or target) for tag, target in re.findall(_TAG_OR_TARGET, words))
    subject = (*_subject_of(item.path, item.entry.headings), *marks)
    text = words_key(re.sub(_TAG_OR_TARGET, "", words))
    if item.entry.cut_after or not text:  # the rest of it is in another entry, so it equals no other
        text = f"{item.id} "
    return (item.collection, text), tuple(dict.fromkeys(subject))


def _moment(item: Item) -> tuple[date, str, int]:
    return *item.entry.moment, item.id


def _is_later(tick: Item, item: Item) -> bool:
    """A tick in the item's own list is of another task, and so is one of an earlier round of a recurring task."""
    tick_due, item_due = (re.search(_DUE, each.entry.text, re.IGNORECASE) for each in (tick, item))
    if not (tick.entry.day and item.entry.day) or (tick_due and item_due and tick_due[1] < item_due[1]):
        return False
    if tick.entry.day != item.entry.day:
        return tick.entry.day > item.entry.day
    if tick.entry.time and item.entry.time and tick.entry.time != item.entry.time:
        return tick.entry.time > item.entry.time
    return tick.path == item.path and tick.id > item.id and tick.entry.headings != item.entry.headings


def _wider(subject: Subject) -> list[Subject]:
    """The subject, and those that it is a part of."""
    return [subject[:length] for length in range(len(subject) + 1)]


def _closings(items: list[tuple[Item, Subject]], ticks: list[tuple[Item, Subject]]) -> dict[int, Item]:
    """The tick that closes each item, by id, among items and ticks that all have the same words.

    A tick with a wider or narrower subject closes an item only if no other subject could be meant.
    """
    of_subject: dict[Subject, Item] = {}
    within_subject: dict[Subject, Item] = {}
    for tick, subject in sorted(ticks, key=lambda each: _moment(each[0])):
        of_subject[subject] = tick
        within_subject |= dict.fromkeys(_wider(subject), tick)
    open_within: defaultdict[Subject, set[Subject]] = defaultdict(set)
    for _, subject in items:
        for wider in _wider(subject):
            open_within[wider].add(subject)
    closings = {}
    for item, subject in items:
        candidates = [of_subject.get(wider) for wider in _wider(subject) if len(open_within[wider]) == 1]
        candidates.append((within_subject if len(open_within[subject]) == 1 else of_subject).get(subject))
        later = [tick for tick in candidates if tick and _is_later(tick, item)]
        if later:
            closings[item.id] = max(later, key=_moment)
    return closings


def task_list(items: Iterable[Item]) -> TaskList:
    """Sort out which items are open. They must come newest day first; entries that are no tasks are skipped."""
    unticked = []
    by_text: defaultdict[tuple[tuple[str, str], bool], list[tuple[Item, Subject]]] = defaultdict(list)
    for item in items:
        task = read_task(item.entry.text)
        if task and (task.words or item.entry.cut_after):
            text, subject = _identity(item, task)
            by_text[text, task.is_open].append((item, subject))
            if task.is_open:
                unticked.append((item, task.words, (text, subject)))
    closed_by: dict[int, Item] = {}
    for (text, are_open), alike in by_text.items():
        if are_open and (text, False) in by_text:
            closed_by |= _closings(alike, by_text[text, False])
    listed: dict[int, list[Item]] = {}
    newest: dict[object, Item] = {}
    for item, words, identity in unticked:
        if item.id in closed_by:
            continue
        # With its metadata, since two rounds of a task that recurs differ only there.
        copy = newest.setdefault((identity, words_key(words)), item) if item.entry.day else item
        if copy.entry.day != item.entry.day:
            listed[copy.id].append(item)
        else:
            listed[item.id] = []
    return TaskList(listed, closed_by)
