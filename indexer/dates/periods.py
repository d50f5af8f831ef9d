"""Spelling and reading a week, month, quarter, half or year."""

import re
from collections.abc import Mapping
from datetime import date

from indexer.dates import spans
from indexer.dates.numerals import number
from indexer.dates.patterns import MONTH_NAME, NOT_IN_A_NUMBER, YEAR
from indexer.dates.spans import Span

# A period without its year. The name of the group says what the number counts.
MONTH = rf"(?P<month>{MONTH_NAME})"
QUARTER = r"q(?P<quarter>[1-4])"
CHINESE_MONTH = r"(?P<month>1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九]) ?月"
CHINESE_QUARTER = r"第?(?P<quarter>[1-4一二三四])季"
CHINESE_HALF = r"(?P<half>[上下])半年"
_WEEK_NUMBER = r"(?P<week>[1-4]\d|5[0-3]|0?[1-9])"
_WEEK = rf"w(?:ee)?k?[-_ ]?{_WEEK_NUMBER}"
_MONTH_NUMBER = r"(?P<month>0[1-9]|1[0-2])"

_YEAR = rf"(?P<year>{YEAR})"
_GAP = r"(?: - |, |[-_. ]| ?年 ?)?"
IN_WORDS = (
    rf"{_YEAR}(?:-\d\d(?=-w\d\d))?{_GAP}{_WEEK}",
    rf"(?<![a-z]){_WEEK}(?!\d){_GAP}{_YEAR}",
    rf"{_YEAR}{_GAP}第 ?{_WEEK_NUMBER} ?[周週]",
    rf"{_YEAR}{_GAP}{QUARTER}",
    rf"(?<![a-z]){QUARTER}{_GAP}{_YEAR}",
    rf"{_YEAR}{_GAP}{CHINESE_QUARTER}度?",
    rf"{_YEAR}{_GAP}h(?P<half>[12])",
    rf"{_YEAR}{_GAP}{CHINESE_HALF}",
    rf"{_YEAR}{_GAP}{CHINESE_MONTH}",
    rf"{_YEAR}{_GAP}{MONTH}(?![a-z])",
    rf"(?<![a-z]){MONTH}{_GAP}{_YEAR}",
)
IN_DIGITS = (rf"{_YEAR}[-_./]{_MONTH_NUMBER}", rf"(?<!\d[-_/]){_MONTH_NUMBER}[-_./]{_YEAR}")
# Anywhere but at the start of a name, and outside these years, such a number is more often a serial number.
_OPENING_A_NAME = (
    rf"^(?=20[0-3]){_YEAR}{_MONTH_NUMBER}",
    rf"^(?=20[0-3]){_YEAR}(?:年?$|年?年[度终終]|[-_ ](?:year|annual|review|summary))",
)
_MONTHS_IN = {"month": 1, "quarter": 3, "half": 6}


def period_of(year: int, groups: Mapping[str, str]) -> Span:
    """The period that a match's named groups give within a year. With none of them, it is the whole year."""
    if "week" in groups:
        return spans.week(date.fromisocalendar(year, 1, 1), number(groups["week"]) - 1)
    for unit, length in _MONTHS_IN.items():
        if unit in groups:
            return spans.months(year, (number(groups[unit]) - 1) * length + 1, length)
    return spans.months(year, 1, 12)


def compiled(spelling: str) -> re.Pattern[str]:
    """The pattern for one spelling, which no other number may touch."""
    return re.compile(rf"{NOT_IN_A_NUMBER}{spelling}(?![-_./]?\d)", re.IGNORECASE)


def period_in(name: str, *, alone: bool = False) -> Span | None:
    """The period in a file's name or a heading. With `alone`, the name may hold nothing else."""
    if not re.search(YEAR, name):
        return None
    for pattern in map(compiled, IN_WORDS + IN_DIGITS + _OPENING_A_NAME):
        match = pattern.fullmatch(name) if alone else pattern.search(name)
        if match:
            return period_of(int(match["year"]), match.groupdict())
    return None
