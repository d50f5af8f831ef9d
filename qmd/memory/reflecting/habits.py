"""PATTERN_DETECTED: events that keep coming at one hour, or on one weekday."""

import calendar
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from indexer.notes.entry import CUT
from qmd.memory.events import Event
from qmd.memory.reflecting.history import (
    DAY,
    HABIT_SPAN,
    HOUR,
    TIMES,
    WEEK,
    History,
    Trigger,
    by_subject,
    hit_ids,
)

_USUAL_SHARE = 0.75


class _Habit(NamedTuple):
    days: list[Event]
    """One event for each day."""
    weekday: int | None
    usual_time: datetime | None


def _one_a_day(events: list[Event]) -> list[Event]:
    return list({event.moment.date(): event for event in events}.values())


def _is_usual(some: list[Event], events: list[Event]) -> bool:
    return len(_one_a_day(some)) >= TIMES and len(some) >= _USUAL_SHARE * len(events)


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
        if weekday is not None or days[-1].moment.date() - days[-TIMES].moment.date() <= WEEK:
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


def habits(history: History) -> list[Trigger]:
    def subjects(event: Event) -> Iterator[str]:
        yield from filter(None, [*event.entities, event.type])
        if event.mood:
            yield "low mood" if event.mood < 0 else "good mood"

    triggers = []
    explained: set[int] = set()  # one habit shows in its entities, its type and its mood
    for subject, events in by_subject(history.events, subjects):
        habit = _habit(events)
        if not habit or hit_ids(habit.days) <= explained or history.now.date() - habit.days[-1].moment.date() > WEEK:
            continue
        explained |= hit_ids(habit.days)
        if not history.was_raised("PATTERN_DETECTED", history.now - HABIT_SPAN, subject.removesuffix(CUT)):
            triggers.append(_pattern(history, subject, habit))
    return triggers
