"""The triggers of `memory reflect`, which are reasons to speak up, and the level at which to do so.

Triggers go by what was recorded of an event: its type, entities, mood, importance and time. An event's words are never
interpreted; they are cited, for the agent to judge.
"""

import calendar
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from indexer.dates.stamps import Stamp, any_stamp
from indexer.notes import layers
from indexer.notes.entry import CUT
from indexer.store.catalog import Catalog, Document, Filters
from indexer.text.analysis import analyse, fold, name_key
from indexer.text.token_cost import shortened
from qmd.config.layouts import ACTIVE, SEMANTIC, WORKING
from qmd.memory import tables
from qmd.memory.events import SPEAKERS, USER_NAMES, Event, last_changed, latest_moment, local_now, masked_text
from qmd.memory.open_items import OpenItem
from qmd.memory.selection import hits_at, only
from qmd.memory.workspace import Workspace
from qmd.operations.search_passages import path_finder
from qmd.secrets.masking import MASK
from retrieval.hits import Hit
from retrieval.reply.text_form import cite

HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
WEEK = timedelta(weeks=1)
HABIT_SPAN = 4 * WEEK

# The importance from which each level is due.
_NUDGE = 5
_SUGGESTION = 7
_URGENT = 9

_TIMES = 3
"""How often something must happen to be a blocker, a trend or a habit."""
_USUAL_SHARE = 0.75
_ITEM_GIVEN_UP = 30 * DAY
_MOST_LISTED = 3
_MOST_MENTIONS_READ = 50
_EVIDENCE_TOKENS = 24
_NAME_TOKENS = 12

_TAG = re.compile(
    r"(?i:TASK_CHECK|BLOCKER_HELP|MOOD_SUPPORT|KNOWLEDGE_GAP|PATTERN_DETECTED)|(?:(?<=\[\[)|(?<=[Rr]aised ))URGENT"
)
_ERROR_TYPE = re.compile("(?<![a-z])(?:error|fail|block|frustrat|bug|crash|incident)|错误|报错|失败|故障|阻塞")
_FIX_TYPE = re.compile(
    "(?<![a-z])(?:complet|breakthrough|(?:bug)?fix|(?:re)?solved|success)|(?<!未)(?:完成|解决|修复|突破)"
)
_TASK_LINE = re.compile(
    r"(?:[\[【](?:active|pending|blocked|进行中|待办|阻塞)[\]】]\s*(?:(?:Processing|Decision)\s*[:：])?"
    r"|active_task\s*[=:：]|\*\*User said:\*\*)\s*[\"“]?(?P<task>[^\s\"“].*?)[\"”]?$",
    re.IGNORECASE | re.MULTILINE,
)
_NO_TASK = re.compile(r"\W*(?:none|null|idle|n/a|无|暂无|<.*>)?\W*", re.IGNORECASE)
_HOURS = re.compile(r"(\d\d?)(?::(\d\d))? ?[-–~到至] ?(\d\d?)(?::(\d\d))?")
_PARTS_OF_THE_DAY = {"morning|上午|早上": (6, 12), "afternoon|下午": (12, 18), "evening|night|晚上": (18, 24)}


class Evidence(NamedTuple):
    citation: str
    when: str
    text: str


class Trigger(NamedTuple):
    tag: str
    importance: int
    summary: str
    evidence: list[Evidence]
    is_lasting: bool = False
    """Whether this is a habit of three weeks running."""

    def __str__(self) -> str:
        cited = (f"- {each.citation} ({each.when}) {each.text}" for each in self.evidence)
        return "\n".join([f"[[{self.tag}]] {self.summary} (importance {self.importance})", *cited])

    def to_json(self) -> dict[str, Any]:
        evidence = [each._asdict() for each in self.evidence]
        return {"tag": self.tag, "importance": self.importance, "summary": self.summary, "evidence": evidence}


class History:
    """The recent memory in which triggers are sought."""

    def __init__(
        self,
        workspace: Workspace,
        catalog: Catalog,
        documents: dict[str, Document],
        events: list[Event],
        fresh: timedelta,
    ) -> None:
        self.workspace = workspace
        self.catalog = catalog
        self.documents = documents
        self.now = local_now(workspace)
        self.fresh_since = self.now - fresh
        """A trigger's latest evidence must be no older than this."""
        # An event that names a trigger's tag is the agent's record of having raised it, and no evidence for one.
        self.events = [event for event in events if not _tags_in(event) and event.type not in SPEAKERS]
        self._raised = [event for event in events if _tags_in(event) and event.type != "system"]
        stored = catalog.entries_of(documents[SEMANTIC].id) if SEMANTIC in documents else ()
        rows = (tables.row_of(each.entry.header, each.entry.text).cells for each in stored)
        self.entity_rows = [cells for cells in rows if "Entity" in cells]
        self._path_of = path_finder(workspace.index)

    def within(self, span: timedelta) -> list[Event]:
        return [event for event in self.events if event.moment >= self.now - span]

    def was_raised(self, tag: str, since: datetime, subject: str = "") -> bool:
        later = (event for event in self._raised if event.moment >= since)
        return any(tag in _tags_in(event) and subject.casefold() in event.text.casefold() for event in later)

    def citation(self, hit: Hit) -> str:
        return cite(self._path_of(hit.document), hit.entry.start_line, hit.entry.end_line)

    def evidence(self, events: list[Event]) -> list[Evidence]:
        """Cite the latest few of the events."""
        found = []
        for event in events[-_MOST_LISTED:]:
            when = f"{event.moment:%Y-%m-%d %H:%M}" if event.has_time else f"{event.moment:%Y-%m-%d}"
            found.append(
                Evidence(self.citation(event.hit), when, shortened(event.text or event.type, _EVIDENCE_TOKENS))
            )
        return found


def find_triggers(history: History, items: list[OpenItem], message: str, *, with_habits: bool) -> list[Trigger]:
    """All triggers, the most important first. `message` is what the user has just said, masked."""
    triggers = [
        *_blockers(history),
        *_falling_mood(history),
        *_idle_task(history),
        *_knowledge_gaps(history, message),
        *_old_items(history, items),
        *(_habits(history)[:_MOST_LISTED] if with_habits else ()),
    ]
    return sorted(triggers, key=lambda trigger: -trigger.importance)


def _tags_in(event: Event) -> set[str]:
    return {tag.upper() for tag in _TAG.findall(f"{event.type} {event.text}")}


@lru_cache(maxsize=4096)
def _terms(text: str) -> str:
    return f" {' '.join(analyse(text).sequence)} "


def _names(text: str, entity: str) -> bool:
    """Whether the text holds the entity's name, in whole words."""
    return not _terms(entity).isspace() and _terms(entity) in _terms(text)


def _by_subject(events: list[Event], subjects: Callable[[Event], Iterable[str]]) -> list[tuple[str, list[Event]]]:
    """Group the events by each of their subjects, the largest group first."""
    groups: defaultdict[str, dict[int, Event]] = defaultdict(dict)
    spellings = {}
    for event in events:
        for subject in subjects(event):
            groups[name_key(subject)][event.hit.id] = event
            spellings[name_key(subject)] = shortened(subject, _NAME_TOKENS)
    found = [(spellings[key], list(group.values())) for key, group in groups.items()]
    return sorted(found, key=lambda pair: -len(pair[1]))


def _ids(events: Iterable[Event]) -> set[int]:
    return {event.hit.id for event in events}


# BLOCKER_HELP and URGENT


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


def _blockers(history: History) -> Iterator[Trigger]:
    errors = _unfixed_errors(history)
    counted: set[int] = set()
    for subject, group in _by_subject(errors, lambda event: event.entities or [event.type]):
        latest = group[-1].moment
        if len(group) < _TIMES or latest < history.fresh_since or _ids(group) <= counted:
            continue
        counted |= _ids(group)
        if not history.was_raised("BLOCKER_HELP", latest):
            importance = _URGENT if group[-_TIMES].moment >= history.now - DAY else _SUGGESTION
            summary = f'{len(group)} errors under "{subject}" since {group[0].moment:%Y-%m-%d}, and no fix is recorded.'
            yield Trigger("BLOCKER_HELP", importance, summary, history.evidence(group))

    def is_grave(error: Event) -> bool:
        is_news = not any(history.was_raised(tag, error.moment) for tag in ("URGENT", "BLOCKER_HELP"))
        return (error.importance or 0) >= _URGENT and error.moment >= history.now - 4 * HOUR and is_news

    grave = [error for error in errors if error.hit.id not in counted and is_grave(error)]
    if grave:
        importance = min(max(error.importance or 0 for error in grave), 10)
        yield Trigger("URGENT", importance, "A grave error, and no fix is recorded.", history.evidence(grave))


# MOOD_SUPPORT


def _is_a_fall(moods: list[int]) -> bool:
    if len(moods) < _TIMES or moods[-1] >= 0:
        return False
    if moods[0] < 0:
        return all(later <= earlier for earlier, later in pairwise(moods))
    return all(later < earlier for earlier, later in pairwise(moods))


def _falling_mood(history: History) -> Iterator[Trigger]:
    scored = [event for event in history.events if event.mood is not None]
    # An episode has a mood of 0 if it was given none, so a 0 neither breaks a fall nor ends one.
    felt = [event for event in scored if event.mood]
    for run in (felt[-_TIMES:], scored[-_TIMES:]):
        moods = [event.mood or 0 for event in run]
        if not _is_a_fall(moods) or run[-1].moment - run[0].moment > 3 * DAY:
            continue
        if run[-1].moment >= history.fresh_since and not history.was_raised("MOOD_SUPPORT", run[-1].moment):
            summary = f"The mood has gone {' → '.join(f'{mood:+}' for mood in moods)}."
            yield Trigger("MOOD_SUPPORT", 7 if moods[-1] <= -2 else 6, summary, history.evidence(run))
            return


# TASK_CHECK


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
    idle = [task for task in tasks if task.written <= since and not any(_names(task.text, name) for name in entities)]
    return sorted(idle, key=lambda task: (task.is_overdue, task.written), reverse=True)


def _task_check(importance: int, summary: str, tasks: list[_Task]) -> Trigger:
    shown = [
        Evidence(task.citation, f"{task.written:%Y-%m-%d}", shortened(task.text, _EVIDENCE_TOKENS))
        for task in tasks[:_MOST_LISTED]
    ]
    return Trigger("TASK_CHECK", importance, summary, shown)


def _idle_task(history: History) -> Iterator[Trigger]:
    workspace, catalog = history.workspace, history.catalog
    notes = only(history.documents[path] for path in (WORKING, ACTIVE) if path in history.documents)
    tasks = []
    for hit in hits_at(workspace.index, catalog, catalog.entry_ids(notes)):
        found = _TASK_LINE.search(masked_text(workspace, catalog, hit))
        if found and not _NO_TASK.fullmatch(found["task"]):
            day = hit.entry.day
            written = latest_moment(day, hit.entry.time, history.now) if day else last_changed(workspace, hit.document)
            tasks.append(_Task(history.citation(hit), found["task"], written))
    idle = _idle(history, tasks, DAY)
    if idle:
        yield _task_check(6, "The task at hand has not been updated for over a day.", idle)


def _old_items(history: History, items: list[OpenItem]) -> Iterator[Trigger]:
    """The steps of the task at hand do not count, nor does an item that is not due yet."""
    tasks = []
    for item in items:
        due = (any_stamp(item.text) or Stamp()).day
        if item.path == ACTIVE or item.path not in history.documents or (due and due >= history.now.date()):
            continue
        document = history.documents[item.path]
        written = latest_moment(item.day, None, history.now) if item.day else last_changed(history.workspace, document)
        if written >= history.now - _ITEM_GIVEN_UP:
            tasks.append(_Task(item.citation, item.text, written, is_overdue=bool(due and due > written.date())))
    idle = _idle(history, tasks, WEEK)
    if idle:
        summary = f"{'An item has' if len(idle) == 1 else f'{len(idle)} items have'} been open for over a week."
        if idle[0].is_overdue:
            yield _task_check(5, f"{summary} The first is past its date.", idle)
        else:
            yield _task_check(4, summary, idle)


# KNOWLEDGE_GAP


def _is_blank(cells: dict[str, str]) -> bool:
    """Whether a row only names an entity, as the one that `memory event` adds does."""
    return "Entity" in cells and not cells.get("Type") and not cells.get("Properties")


def _unknown(history: History, names: list[str]) -> list[str]:
    """The names that the semantic layer holds nowhere but in a blank row."""
    from indexer.store.lexical import LexicalReader  # Tantivy is slow to import

    index, catalog = history.workspace.index, history.catalog
    reader = LexicalReader(index.paths.lexical, catalog)
    conditions = reader.conditions(Filters(collections=index.scope(), layers=(layers.SEMANTIC,)))

    def is_unknown(name: str) -> bool:
        terms = analyse(name).sequence
        if not terms or MASK in name:
            return False
        hits = hits_at(index, catalog, reader.search(reader.phrase(terms), conditions, _MOST_MENTIONS_READ).ids)
        return all(_is_blank(tables.row_of(hit.entry.header, hit.entry.text).cells) for hit in hits)

    return list(filter(is_unknown, names))


class _Mention(NamedTuple):
    name: str
    evidence: Evidence
    is_by_the_user: bool


def _mentions(history: History, message: str) -> Iterator[_Mention]:
    """The blank entities that the message names, and then the entities of fresh events, the latest first."""
    for name in (cells["Entity"] for cells in history.entity_rows if _is_blank(cells)):
        is_news = not history.was_raised("KNOWLEDGE_GAP", history.fresh_since, name)
        if is_news and name.casefold() not in USER_NAMES and _names(message, name):
            yield _Mention(name, Evidence("the message", "now", shortened(message, _EVIDENCE_TOKENS)), True)
    for event in reversed(history.events):
        if event.moment < history.fresh_since or history.was_raised("KNOWLEDGE_GAP", event.moment):
            return
        for name in event.entities:
            yield _Mention(name, history.evidence([event])[0], event.type == "user_request")


def _knowledge_gaps(history: History, message: str) -> Iterator[Trigger]:
    mentions: dict[str, _Mention] = {}
    for mention in sorted(_mentions(history, message), key=lambda each: not each.is_by_the_user):
        mentions.setdefault(name_key(mention.name), mention)
    names = _unknown(history, [each.name for each in mentions.values()]) if mentions else []
    if names:
        shown = [mentions[name_key(name)] for name in names[:_MOST_LISTED]]
        listed = ", ".join(shortened(each.name, _NAME_TOKENS) for each in shown)
        if len(names) > len(shown):
            listed += f" and {len(names) - len(shown)} more"
        evidence = list(dict.fromkeys(each.evidence for each in shown))
        importance = 5 if shown[0].is_by_the_user else 4
        yield Trigger("KNOWLEDGE_GAP", importance, f"Long-term memory says nothing about {listed}.", evidence)


# PATTERN_DETECTED


class _Habit(NamedTuple):
    days: list[Event]
    """One event for each day."""
    weekday: int | None
    usual_time: datetime | None


def _one_a_day(events: list[Event]) -> list[Event]:
    return list({event.moment.date(): event for event in events}.values())


def _is_usual(some: list[Event], events: list[Event]) -> bool:
    return len(_one_a_day(some)) >= _TIMES and len(some) >= _USUAL_SHARE * len(events)


def _on_the_clock(start: datetime, end: datetime) -> timedelta:
    """The time from one time of day to the next occurrence of the other, across midnight if need be."""
    return (end - start) % DAY


def _in_the_busiest_hour(events: list[Event]) -> list[Event]:
    timed = [event for event in events if event.has_time]
    if not timed:
        return []
    times = sorted(_on_the_clock(datetime.min, event.moment) for event in timed)
    twice = times + [each + DAY for each in times]
    first = max(range(len(times)), key=lambda at: bisect_right(twice, times[at] + HOUR) - at)
    return [event for event in timed if _on_the_clock(datetime.min + times[first], event.moment) <= HOUR]


def _habit(events: list[Event]) -> _Habit | None:
    days = _one_a_day(events)
    commonest, _ = Counter(event.moment.weekday() for event in days).most_common(1)[0]
    on_that_day = [event for event in events if event.moment.weekday() == commonest]
    weekday = None
    if _is_usual(_one_a_day(on_that_day), days):
        weekday, events = commonest, on_that_day
    in_that_hour = _in_the_busiest_hour(events)
    if _is_usual(in_that_hour, events):
        days = _one_a_day(in_that_hour)
        # Rare things share an hour by chance.
        if weekday is not None or days[-1].moment.date() - days[-_TIMES].moment.date() <= WEEK:
            times = sorted((each.moment for each in days), key=lambda each: _on_the_clock(days[0].moment - HOUR, each))
            return _Habit(days, weekday, times[len(times) // 2])
    return None if weekday is None else _Habit(_one_a_day(events), weekday, None)


def _pattern(history: History, subject: str, habit: _Habit) -> Trigger:
    days, now = habit.days, history.now
    when = "" if habit.weekday is None else f" on {calendar.day_name[habit.weekday]}s"
    is_due = False
    if habit.usual_time:
        when += f" at about {habit.usual_time:%H:%M}"
        is_its_hour = _on_the_clock(habit.usual_time - HOUR / 2, now) <= HOUR
        is_due = is_its_hour and habit.weekday in (None, now.weekday()) and days[-1].moment.date() < now.date()
    summary = f'"{subject}" comes{when}: {len(days)} days since {days[0].moment:%Y-%m-%d}.'
    if is_due:
        summary += " It is due now."
    weeks_back = {(days[-1].moment.date() - event.moment.date()) // WEEK for event in days}
    return Trigger("PATTERN_DETECTED", 5 if is_due else 4, summary, history.evidence(days), weeks_back >= {0, 1, 2})


def _habits(history: History) -> list[Trigger]:
    def subjects(event: Event) -> Iterator[str]:
        yield from filter(None, [*event.entities, event.type])
        if event.mood:
            yield "low mood" if event.mood < 0 else "good mood"

    triggers = []
    explained: set[int] = set()  # one habit shows in its entities, its type and its mood
    for subject, events in _by_subject(history.events, subjects):
        habit = _habit(events)
        if not habit or _ids(habit.days) <= explained or history.now.date() - habit.days[-1].moment.date() > WEEK:
            continue
        explained |= _ids(habit.days)
        if not history.was_raised("PATTERN_DETECTED", history.now - HABIT_SPAN, subject.removesuffix(CUT)):
            triggers.append(_pattern(history, subject, habit))
    return triggers


# Levels


class Level(NamedTuple):
    number: int
    reason: str

    @property
    def tag(self) -> str:
        return ("SILENT", "GENTLE_NUDGE", "PROACTIVE_SUGGESTION", "URGENT", "STRATEGY_PROPOSAL")[self.number - 1]

    def __str__(self) -> str:
        return f"[[{self.tag}]] Level {self.number}: {self.reason}."


def _user_properties(history: History) -> dict[str, str]:
    """The properties of the entity `User`. A later row overrides an earlier one."""
    properties: dict[str, str] = {}
    for cells in history.entity_rows:
        if cells["Entity"].casefold() in USER_NAMES:
            properties |= tables.read_properties(fold(cells.get("Properties", "")).lower())
    return properties


def _is_focused(user: dict[str, str], now: datetime) -> bool:
    stated = user.get("peak_focus") or user.get("focus_time", "")
    spans: list[tuple[float, float]] = []
    for start, start_minute, end, end_minute in _HOURS.findall(stated):
        spans.append((int(start) + int(start_minute or 0) / 60, int(end) + int(end_minute or 0) / 60))
    if not spans:
        spans = [span for words, span in _PARTS_OF_THE_DAY.items() if re.search(words, stated)]
    hour = now.hour + now.minute / 60
    return any((hour - start) % 24 < (end - start) % 24 for start, end in spans)


def _takes_nudges(user: dict[str, str]) -> bool:
    rate = re.match(r"\d*\.?\d+", user.get("acceptance_rate", ""))
    if not rate:
        return user.get("interruption_sensitivity") not in ("high", "高")
    share = float(rate[0])
    return (share / 100 if share > 1 else share) > 0.5


def level_of(history: History, triggers: list[Trigger], *, is_busy: bool, is_deep: bool) -> Level:
    """The most important trigger sets the level, and what is known of the user tempers it."""
    if not triggers:
        return Level(1, "nothing has triggered")
    importance = max(trigger.importance for trigger in triggers)
    user = _user_properties(history)
    if importance >= _URGENT:
        return Level(4, "tell the user at once")
    if is_busy:
        return Level(1, "the user is busy, so only update memory")
    if importance >= _SUGGESTION and not _is_focused(user, history.now):
        return Level(3, "suggest something, and say why")
    if is_deep and any(trigger.is_lasting for trigger in triggers):
        return Level(5, "a habit has held for three weeks; ask before you change how you work")
    if importance < _NUDGE:
        return Level(1, "nothing is worth a message, so only update memory")
    if not _takes_nudges(user):
        return Level(1, "the user seldom welcomes a nudge, so only update memory")
    if importance >= _SUGGESTION:
        return Level(2, "these are the user's hours of focus, so a light remark at most")
    return Level(2, "a light remark, which the user may ignore")
