"""Reading a written day, and the end of a range that it opens."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from indexer.dates.numerals import month_named_in, numbers_in
from indexer.dates.patterns import DAY_OF_MONTH, MONTH_NAME, RANGE_LINK, WRITTEN_DAY, YEAR
from indexer.dates.spans import Span

_SHORT_END = (
    rf"(?P<end>{MONTH_NAME}\.? {DAY_OF_MONTH}|{DAY_OF_MONTH} {MONTH_NAME}|(?:\d\d? ?月 ?)?\d\d? ?[日号號]"
    rf"|(?P<bare>(?:\d\d?(?P<mark>[-/.]))?{DAY_OF_MONTH}))"
    rf"(?:,? (?P<year>{YEAR}))?(?![a-z\d%点時时月]|[-/.:]\d| ?[ap]m\b)"
)
_MOST_DAYS_INTO_A_NEW_YEAR = 184


class RangeEnd(NamedTuple):
    """The end of a range as it is written. A year or month that it leaves out is that of the start."""

    year: int | None
    month: int | None
    day: int
    position: int
    """Where the text goes on after the range."""

    def after(self, first: date) -> date | None:
        """The last day of the range that starts on `first`. None if the two make no range."""
        with suppress(ValueError):
            last = date(self.year or first.year, self.month or first.month, self.day)
            if last >= first:
                return last
            if self.month and not self.year:
                last = last.replace(year=first.year + 1)
                if (last - first).days <= _MOST_DAYS_INTO_A_NEW_YEAR:
                    return last
        return None


def possible_days(written: str) -> list[date]:
    """The days that a match of `WRITTEN_DAY` may mean: none for `2026-02-30`, and two for `03-04-2026`."""
    numbers = numbers_in(written)
    month = month_named_in(written)
    if month:
        orders = [(max(numbers), month, min(numbers))]
    elif written.isdecimal():
        orders = [(int(written[:4]), int(written[4:6]), int(written[6:]))]
    else:
        first, second, third = numbers
        orders = [(first, second, third)] if first > third else [(third, first, second), (third, second, first)]
    days = set()
    for year_month_day in orders:
        with suppress(ValueError):
            days.add(date(*year_month_day))
    return sorted(days)


def range_end(start: re.Match[str]) -> RangeEnd | None:
    """The end of the range that a matched date opens: `~ 2026-04-20`, `to 04-20`, `–20` or `至20日`."""
    text = start.string
    link = re.compile(RANGE_LINK, re.IGNORECASE).match(text, start.end())
    if not link:
        return None
    full = re.compile(WRITTEN_DAY).match(text, link.end())
    days = possible_days(full[0]) if full else []
    if full and len(days) == 1:
        return RangeEnd(days[0].year, days[0].month, days[0].day, full.end())
    short = re.compile(_SHORT_END, re.IGNORECASE).match(text, link.end())
    if not short or (short["bare"] and not _is_a_day(short, start[0], link[0])):
        return None
    *months, day = numbers_in(short["end"])
    month = months[0] if months else month_named_in(short["end"])
    year = int(short["year"]) if short["year"] else None
    return RangeEnd(year, month, day, short.end())


def _is_a_day(bare: re.Match[str], start: str, link: str) -> bool:
    """Whether a bare number ends a range, unlike the time in `2026-04-13-10-12` or the count in `Mar 2 — 3 fixes`."""
    if link == "_" or (link == "-" and re.search("[-_]", start)):
        return False
    if bare["mark"] and bare["mark"] not in start:
        return False
    is_an_aside = link.startswith((" -", " –", " —"))
    return not (is_an_aside and re.match(r" ?\w", bare.string[bare.end() :]))


def range_from(first: date, start: re.Match[str]) -> tuple[Span, int]:
    """The range that a matched date opens, else that one day; and where the text goes on after it."""
    end = range_end(start)
    last = end and end.after(first)
    if end and last:
        return Span(first, last), end.position
    return Span(first, first), start.end()
