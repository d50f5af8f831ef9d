"""PATTERN_DETECTED: something that keeps happening at one hour, or on one weekday."""

import calendar
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from indexer.dates.stamps import heading_stamp, line_stamp, without_leading_stamp
from indexer.notes.entry import CUT, HEADING_SEPARATOR
from qmd.memory.reflecting.events import Event, told_by_people
from qmd.memory.reflecting.triggers import PATTERN_DETECTED, History, Trigger, evidence_of
from qmd.memory.reflecting.wording import shortened, telling_terms

_LEAST_DAYS = 3
_USUAL_SHARE = 0.75
_HOUR = 60
_MINUTES_IN_A_DAY = 24 * _HOUR
_WEEK = timedelta(days=7)
_QUIET_ONCE_RAISED = timedelta(days=28)
_MOST_HABITS = 3
_SUBJECT_TOKENS = 12


class _Habit(NamedTuple):
    subject: str
    events: list[Event]
    """One for each day."""
    minute: int | None
    """Of the day."""
    weekday: int | None


def _subjects(event: Event, lines_in_section: int) -> list[str]:
    subjects = [_timed_title(event), event.kind, *event.entities]
    # One line of a longer section, such as "Status: done", is no event of its own.
    if event.is_in_brain or lines_in_section == 1 or line_stamp(event.hit.entry.text, None):
        subjects.append(event.text)
    if event.mood:
        subjects.append("low mood" if event.mood < 0 else "good mood")
    return subjects


def _timed_title(event: Event) -> str:
    """That of a section such as `## 07:30 Run`."""
    heading = event.hit.entry.headings.rpartition(HEADING_SEPARATOR)[2]
    stamp = heading_stamp(heading, None)
    if event.is_in_brain or not stamp or not stamp.time:
        return ""
    return without_leading_stamp(heading)


def _minute(moment: datetime) -> int:
    return moment.hour * _HOUR + moment.minute


def _minutes_from(start: int, end: int) -> int:
    return (end - start) % _MINUTES_IN_A_DAY


def _one_a_day(events: list[Event]) -> list[Event]:
    return list({event.moment.date(): event for event in events}.values())


def _is_usual(some: list[Event], events: list[Event]) -> bool:
    return len(_one_a_day(some)) >= _LEAST_DAYS and len(some) >= _USUAL_SHARE * len(events)


def _came(events: list[Event], times: int, *, within: timedelta) -> bool:
    """Whether its last days lie that close. Rare things share an hour or a weekday by chance."""
    days = [event.moment.date() for event in _one_a_day(events)]
    return len(days) >= times and days[-1] - days[-times] <= within


def _in_the_busiest_hour(events: list[Event]) -> list[Event]:
    counts = Counter(_minute(event.moment) for event in events if event.has_time)
    if not counts:
        return []
    start = max(
        counts, key=lambda minute: sum(counts[(minute + step) % _MINUTES_IN_A_DAY] for step in range(_HOUR + 1))
    )
    return [event for event in events if event.has_time and _minutes_from(start, _minute(event.moment)) <= _HOUR]


def _middle_minute(events: list[Event]) -> int:
    start = _minute(events[0].moment) - _HOUR  # so that an hour across midnight stays in order
    minutes = sorted((_minute(event.moment) for event in events), key=lambda minute: _minutes_from(start, minute))
    return minutes[len(minutes) // 2]


def _habit(subject: str, events: list[Event]) -> _Habit | None:
    days = _one_a_day(events)
    if len(days) < _LEAST_DAYS:
        return None
    commonest, _ = Counter(event.moment.weekday() for event in days).most_common(1)[0]
    on_that_day = [event for event in events if event.moment.weekday() == commonest]
    weekday = None
    if _is_usual(_one_a_day(on_that_day), days) and _came(on_that_day, _LEAST_DAYS, within=3 * _WEEK):
        weekday = commonest
        events = on_that_day
    in_that_hour = _in_the_busiest_hour(events)
    is_frequent = _came(in_that_hour, _LEAST_DAYS, within=_WEEK) or _came(in_that_hour, 4, within=2 * _WEEK)
    if _is_usual(in_that_hour, events) and (is_frequent or weekday is not None):
        return _Habit(subject, _one_a_day(in_that_hour), _middle_minute(in_that_hour), weekday)
    if weekday is None:
        return None
    return _Habit(subject, _one_a_day(events), None, weekday)


def _habits(events: list[Event]) -> list[_Habit]:
    groups: defaultdict[frozenset[str], dict[int, Event]] = defaultdict(dict)
    spellings = {}
    lines = Counter(event.section for event in events)
    for event in told_by_people(events):
        for subject in _subjects(event, lines[event.section]):
            key = frozenset(term for term in telling_terms(subject) if not term.isdigit())
            if key:
                groups[key][event.hit.id] = event
                spellings[key] = subject
    found = (_habit(spellings[key], list(group.values())) for key, group in groups.items())
    return sorted(filter(None, found), key=lambda habit: -len(habit.events))


def _is_due(habit: _Habit, now: datetime) -> bool:
    """Its hour has come, and it has not happened yet."""
    if habit.minute is None or habit.events[-1].moment.date() == now.date():
        return False
    is_its_hour = _minutes_from(habit.minute - _HOUR // 2, _minute(now)) <= _HOUR
    return is_its_hour and habit.weekday in (None, now.weekday())


def _is_lasting(habit: _Habit) -> bool:
    """It has held in each of the three weeks up to its last day."""
    last_day = habit.events[-1].moment.date()
    weeks_back = {(last_day - event.moment.date()) // _WEEK for event in habit.events}
    return weeks_back >= {0, 1, 2}


def _trigger(habit: _Habit, subject: str, now: datetime) -> Trigger:
    when = []
    if habit.weekday is not None:
        when.append(f"on {calendar.day_name[habit.weekday]}s")
    if habit.minute is not None:
        when.append(f"at about {habit.minute // _HOUR:02}:{habit.minute % _HOUR:02}")
    summary = f'"{subject}" comes {" ".join(when)}: {len(habit.events)} days since {habit.events[0].moment:%Y-%m-%d}.'
    importance = 4
    if _is_due(habit, now):
        summary += " It is due now."
        importance = 5
    return Trigger(PATTERN_DETECTED, importance, summary, evidence_of(habit.events), _is_lasting(habit))


def habits(history: History) -> list[Trigger]:
    triggers = []
    explained: set[int] = set()
    for habit in _habits(history.events):
        ids = {event.hit.id for event in habit.events}
        has_lapsed = habit.events[-1].moment.date() < history.now.date() - _WEEK
        if ids <= explained or has_lapsed:  # one habit shows in its words, its type and its entities
            continue
        explained |= ids
        subject = shortened(habit.subject, _SUBJECT_TOKENS)
        if not history.was_raised(PATTERN_DETECTED, history.now - _QUIET_ONCE_RAISED, subject.removesuffix(CUT)):
            triggers.append(_trigger(habit, subject, history.now))
    return triggers[:_MOST_HABITS]
