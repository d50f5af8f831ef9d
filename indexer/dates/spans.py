"""A span of days, and calendar arithmetic."""

from datetime import date, timedelta
from typing import NamedTuple


class Span(NamedTuple):
    """The days from `first` to `last`, both included."""

    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def middle(self) -> date:
        return self.first + (self.last - self.first) // 2

    def part(self, begin: float, end: float) -> "Span":
        """The stretch between two fractions of this span."""
        first = self.first + timedelta(round(self.days * begin))
        last = self.first + timedelta(round(self.days * end) - 1)
        return Span(first, max(first, last))


def day(when: date) -> Span:
    return Span(when, when)


def week(within: date, offset: int = 0) -> Span:
    """The week, from Monday to Sunday, that lies `offset` weeks from a day's own."""
    monday = within + timedelta(weeks=offset, days=-within.weekday())
    return Span(monday, monday + timedelta(6))


def months(year: int, month: int, count: int = 1) -> Span:
    """`count` months from this one. `month` may run past either end of the year."""
    return Span(_first_of(year, month), _first_of(year, month + count) - timedelta(1))


def _first_of(year: int, month: int) -> date:
    more_years, months_in = divmod(month - 1, 12)
    return date(year + more_years, months_in + 1, 1)


def latest_weekday(until: date, weekday: int) -> Span:
    """The last such weekday up to and including a day. Monday is 0."""
    return day(until - timedelta((until.weekday() - weekday) % 7))
