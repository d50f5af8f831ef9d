"""Spans of days, and the calendar arithmetic that both languages share."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

_LOOK_AHEAD = timedelta(days=45)
_YEARS_BACK = 4  # far enough to meet a 29 February
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "winter": 12}


class Span(NamedTuple):
    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def part(self, begin: float, end: float) -> "Span":
        """The stretch between two fractions of this span."""
        first = self.first + timedelta(round(self.days * begin))
        last = self.first + timedelta(round(self.days * end) - 1)
        return Span(first, max(first, last))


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


EARLY = (0.0, 1 / 3)
MIDDLE = (1 / 3, 2 / 3)
LATE = (2 / 3, 1.0)


def day(when: date) -> Span:
    return Span(when, when)


def months(year: int, month: int, count: int = 1) -> Span:
    """`month` may run past either end of the year."""
    return Span(_first_of(year, month), _first_of(year, month + count) - timedelta(1))


def _first_of(year: int, month: int) -> date:
    more_years, months_in = divmod(month - 1, 12)
    return date(year + more_years, months_in + 1, 1)


def week(today: date, offset: int = 0) -> Span:
    monday = today + timedelta(weeks=offset, days=-today.weekday())
    return Span(monday, monday + timedelta(6))


def weekend(today: date, offset: int) -> Span:
    return week(today, offset).part(5 / 7, 1)


def latest_weekday(until: date, weekday: int) -> Span:
    return day(until - timedelta((until.weekday() - weekday) % 7))


def nth_weekday(month: Span, number: int | None, weekday: int) -> Span:
    """None means the last."""
    return latest_weekday(month.first.replace(day=7 * number) if number else month.last, weekday)


def shifted(today: date, unit: str, count: int) -> Span:
    """The day, week, month or year that lies `count` of them from today."""
    if unit == "day":
        return day(today + timedelta(count))
    if unit == "week":
        return week(today, count)
    if unit == "month":
        return months(today.year, today.month + count)
    return months(today.year + count, 1, 12)


def trailing(today: date, unit: str, count: int) -> Span:
    return Span(today - timedelta(count * _DAYS_IN[unit]), today)


def in_some_year(build: Callable[[int], Span], year: int | None, context: Context) -> list[Span]:
    """With no year named: the latest one that has begun, and the next if it is close."""
    today = context.today
    if year is not None:
        return [build(year)]
    if context.previous and context.previous.first.year != today.year:
        return [build(context.previous.first.year)]
    spans = []
    for candidate in range(today.year - _YEARS_BACK, today.year + 2):
        with suppress(ValueError):  # 29 February
            spans.append(build(candidate))
    begun = [span for span in spans if span.first <= today]
    close_ahead = [span for span in spans if today < span.first <= today + _LOOK_AHEAD]
    return begun[-1:] + close_ahead


def season(year: int, name: str) -> Span:
    return months(year, _SEASON_STARTS[name], 3)
