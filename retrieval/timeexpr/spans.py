"""Spans of days, and the calendar arithmetic that both languages share."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

_LOOK_AHEAD = timedelta(days=45)


class Span(NamedTuple):
    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def part(self, begin: float, end: float) -> "Span":
        """The stretch between two fractions of this span."""
        first = self.first + timedelta(round(self.days * begin))
        return Span(first, max(first, self.first + timedelta(round(self.days * end) - 1)))


class Context(NamedTuple):
    today: date
    previous: Span | None
    """The expression before this one, which lends its year and month."""


class Rule(NamedTuple):
    cues: str
    """Substrings, set apart by `|`, one of which the text must hold. Compiling every pattern would slow a search."""
    pattern: str
    read: Callable[[re.Match[str], Context], list[Span]]
    """The match's readings, likeliest first. None, or a `ValueError`, rejects it."""


EARLY, MIDDLE, LATE = (0.0, 1 / 3), (1 / 3, 2 / 3), (2 / 3, 1.0)


def day(when: date) -> Span:
    return Span(when, when)


def months(year: int, month: int, count: int = 1) -> Span:
    """`month` may run past either end of the year."""
    first, after = (date(year + (number - 1) // 12, (number - 1) % 12 + 1, 1) for number in (month, month + count))
    return Span(first, after - timedelta(1))


def week(today: date, offset: int = 0) -> Span:
    monday = today + timedelta(weeks=offset, days=-today.weekday())
    return Span(monday, monday + timedelta(6))


def weekend(today: date, offset: int) -> Span:
    return week(today, offset).part(5 / 7, 1)


def latest_weekday(until: date, weekday: int) -> Span:
    return day(until - timedelta((until.weekday() - weekday) % 7))


def shifted(today: date, unit: str, count: int) -> Span:
    """The day, week, month or year that lies `count` of them from today."""
    if unit == "day":
        return day(today + timedelta(count))
    if unit == "week":
        return week(today, count)
    return months(today.year, today.month + count) if unit == "month" else months(today.year + count, 1, 12)


def trailing(today: date, unit: str, count: int) -> Span:
    return Span(today - timedelta(count * {"day": 1, "week": 7, "month": 30, "year": 365}[unit]), today)


def in_some_year(build: Callable[[int], Span], year: int | None, context: Context) -> list[Span]:
    """With no year named: the latest one that has begun, and the next if it is close."""
    if year is not None:
        return [build(year)]
    spans = []
    for candidate in range(context.today.year + 1, context.today.year - 5, -1):
        try:
            spans.append(build(candidate))
        except ValueError:  # 29 February
            continue
    past = [span for span in spans if span.first <= context.today]
    if context.previous and context.previous.first.year != context.today.year:
        return [build(context.previous.first.year)]
    return past[:1] + [span for span in spans if context.today < span.first <= context.today + _LOOK_AHEAD]


def season(year: int, name: str) -> Span:
    return months(year, {"spring": 3, "summer": 6, "autumn": 9, "winter": 12}[name], 3)
