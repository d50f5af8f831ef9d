"""The spellings of a day, and of a range of days."""

import re
import unicodedata
from contextlib import suppress
from datetime import date
from typing import NamedTuple

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_NAME = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
YEAR = r"(?:19|20)\d\d"
DAY = r"\d\d?(?:st|nd|rd|th)?"
NOT_IN_A_NUMBER = r"(?<!\d)(?<!\d\.)(?<!\bv)"
_GAP = r"(?:\.?,? |[-_./])"
DATE = (
    rf"{NOT_IN_A_NUMBER}(?:"
    rf"(?P<numeric>{YEAR}(?:[-/._]\d\d?[-/._]\d\d?(?!\d)| ?[年년] ?\d\d? ?[月월] ?\d\d?(?!\d)(?: ?[日号號일])?))"
    rf"|(?P<compact>{YEAR}[01]\d[0-3]\d)(?!\d)"
    rf"|(?P<year_last>\d\d?(?P<mark>[-/._])\d\d?(?P=mark){YEAR})(?![-/.]?\d\d?[-/.]\d|\d)"
    rf"|(?<![a-z])(?P<named>(?:{MONTH_NAME}){_GAP}{DAY}{_GAP}{YEAR}"
    rf"|{DAY}(?: of |{_GAP})?(?:{MONTH_NAME}){_GAP}?{YEAR}"
    rf"|{YEAR}{_GAP}?(?:{MONTH_NAME}){_GAP}?{DAY}(?!:\d|, {YEAR}))(?!\d))"
)
"""For use without regard to case."""

_UP_TO = r" ?(?:[~〜→至到]|[-–—]{1,2}|\.\.|[-_]?(?:to|through|until)[-_]?|_) ?"
_SHORT_END = (
    rf"(?P<end>(?:{MONTH_NAME})\.? {DAY}|{DAY} (?:{MONTH_NAME})|(?:\d\d? ?月 ?)?\d\d? ?[日号號]"
    rf"|(?P<bare>(?:\d\d?(?P<mark>[-/.]))?{DAY}))(?:,? (?P<year>{YEAR}))?(?![a-z\d%点時时月]|[-/.:]\d| ?[ap]m\b)"
)
_MOST_DAYS_INTO_A_NEW_YEAR = 184


class Period(NamedTuple):
    first: date
    last: date

    @property
    def middle(self) -> date:
        return self.first + (self.last - self.first) // 2


class RangeEnd(NamedTuple):
    """As it is written: what it leaves out is as at the start of its range."""

    year: int | None
    month: int | None
    day: int
    position: int
    """Where the text goes on after it."""

    def after(self, first: date) -> date | None:
        """None if it makes no range with that day."""
        with suppress(ValueError):
            last = date(self.year or first.year, self.month or first.month, self.day)
            if last >= first:
                return last
            if self.month and not self.year:
                last = last.replace(year=first.year + 1)
                if (last - first).days <= _MOST_DAYS_INTO_A_NEW_YEAR:
                    return last
        return None


def narrow(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def numbers_in(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def month_named_in(text: str) -> int | None:
    lowered = text.lower()
    return next((number for number, name in enumerate(MONTHS, 1) if name in lowered), None)


def readings(match: re.Match[str]) -> list[date]:
    """The days that a match of `DATE` may mean: none for `2026-02-30`, and two for `03-04-2026`."""
    days = set()
    for numbers in _years_months_and_days(match):
        with suppress(ValueError):
            days.add(date(*numbers))
    return sorted(days)


def _years_months_and_days(match: re.Match[str]) -> list[tuple[int, int, int]]:
    compact = match["compact"]
    if compact:
        return [(int(compact[:4]), int(compact[4:6]), int(compact[6:]))]
    if match["named"]:
        day, year = sorted(numbers_in(match["named"]))
        return [(year, month_named_in(match["named"]) or 0, day)]
    first, second, third = numbers_in(match["numeric"] or match["year_last"])
    if match["numeric"]:
        return [(first, second, third)]
    return [(third, first, second), (third, second, first)]


def range_end(start: re.Match[str]) -> RangeEnd | None:
    """What follows a date that opens a range: `~ 2026-04-20`, `to 04-20`, `–20` or `至20日`."""
    text = start.string
    link = re.compile(_UP_TO, re.IGNORECASE).match(text, start.end())
    if not link:
        return None
    full = re.compile(DATE, re.IGNORECASE).match(text, link.end())
    days = readings(full) if full else []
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
    """As against the time in `2026-04-13-10-12`, or the count in `Mar 2 — 3 fixes`."""
    if link == "_" or (link == "-" and re.search("[-_]", start)):
        return False
    if bare["mark"] and bare["mark"] not in start:
        return False
    is_an_aside = link.startswith((" -", " –", " —"))
    return not (is_an_aside and re.match(r" ?\w", bare.string[bare.end() :]))


def days_from(first: date, start: re.Match[str]) -> tuple[Period, int]:
    """The range that a date opens, else that one day; and where the text goes on after it."""
    end = range_end(start)
    last = end and end.after(first)
    if end and last:
        return Period(first, last), end.position
    return Period(first, first), start.end()
