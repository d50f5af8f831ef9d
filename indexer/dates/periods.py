"""The spellings of a week, month, quarter, half or year."""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import date, timedelta

from indexer.dates.days import MONTH_NAME, NOT_IN_A_NUMBER, YEAR, Period, month_named_in

_YEAR = rf"(?P<year>{YEAR})"
_GAP = r"(?: - |, |[-_. ]| ?年 ?)?"
_MONTH = r"(?P<number>0[1-9]|1[0-2])"
_WEEK = r"(?P<number>[1-4]\d|5[0-3]|0?[1-9])"
_WEEK_WORD = r"w(?:ee)?k?[-_ ]?"
_CHINESE_NUMBERS = {"上": 1, "下": 2} | {
    word: number for number, word in enumerate([*"一二三四五六七八九十", "十一", "十二"], 1)
}


def _week(year: int, number: int) -> Period:
    monday = date.fromisocalendar(year, 1, 1) + timedelta(weeks=number - 1)
    return Period(monday, monday + timedelta(days=6))


def _months(count: int) -> Callable[[int, int], Period]:
    def nth(year: int, number: int) -> Period:
        last = number * count
        return Period(date(year, last - count + 1, 1), date(year, last, monthrange(year, last)[1]))

    return nth


_SPELLINGS = (
    (rf"{_YEAR}(?:-\d\d(?=-w\d\d))?{_GAP}{_WEEK_WORD}{_WEEK}", _week),
    (rf"(?<![a-z]){_WEEK_WORD}{_WEEK}(?!\d){_GAP}{_YEAR}", _week),
    (rf"{_YEAR}{_GAP}第 ?{_WEEK} ?[周週]", _week),
    (rf"{_YEAR}{_GAP}q(?P<number>[1-4])", _months(3)),
    (rf"(?<![a-z])q(?P<number>[1-4]){_GAP}{_YEAR}", _months(3)),
    (rf"{_YEAR}{_GAP}第?(?P<number>[1-4一二三四])季度?", _months(3)),
    (rf"{_YEAR}{_GAP}h(?P<number>[12])", _months(6)),
    (rf"{_YEAR}{_GAP}(?P<number>[上下])半年", _months(6)),
    (rf"{_YEAR}{_GAP}(?P<number>1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九]) ?月", _months(1)),
    (rf"{_YEAR}{_GAP}(?P<number>{MONTH_NAME})(?![a-z])", _months(1)),
    (rf"(?<![a-z])(?P<number>{MONTH_NAME}){_GAP}{_YEAR}", _months(1)),
    (rf"{_YEAR}[-_./]{_MONTH}", _months(1)),
    (rf"(?<!\d[-_/]){_MONTH}[-_./]{_YEAR}", _months(1)),
    (rf"^(?=20[0-3]){_YEAR}{_MONTH}", _months(1)),
    # Other numbers of four digits are more often a title or a serial number.
    (rf"^(?=20[0-3]){_YEAR}(?:年?$|年?年[度终終]|[-_ ](?:year|annual|review|summary))", _months(12)),
)


def period_in(text: str, *, alone: bool = False) -> Period | None:
    """With `alone`, the text may hold nothing else."""
    if not re.search(YEAR, text):
        return None
    find = re.fullmatch if alone else re.search
    for spelling, period in _SPELLINGS:
        match = find(rf"{NOT_IN_A_NUMBER}{spelling}(?![-_./]?\d)", text, re.IGNORECASE)
        if match:
            return period(int(match["year"]), _number(match.groupdict().get("number", "1")))
    return None


def _number(word: str) -> int:
    return _CHINESE_NUMBERS.get(word) or month_named_in(word) or int(word)
