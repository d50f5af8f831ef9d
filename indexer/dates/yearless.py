"""Dates in headings that leave out the year, such as `Mail (Apr 3)` and `早饭（8月17日更新）`."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from indexer.dates.days import RangeEnd, range_end
from indexer.dates.numerals import month_named_in, numbers_in
from indexer.dates.patterns import DAY_OF_MONTH, MONTH_NAME, MONTHS
from indexer.dates.stamps import dates_its_heading, opening_of

_CHINESE = r"[\u4e00-\u9fff]"
_YEARLESS = re.compile(
    r"(?<![a-z\d/.年])(?<!\d:)(?:"
    rf"{MONTH_NAME}\.? {DAY_OF_MONTH}|{DAY_OF_MONTH} (?:of )?{MONTH_NAME}"
    r"|\d\d? ?月 ?\d\d?(?: ?[日号號]|(?=[-–—~至到]\d\d?[日号號]))"
    # "1/2" and "24/7" are no dates, so a single digit needs a Chinese word or the end of a range after it.
    rf"|(?P<numbers>\d\d/\d\d|\d\d?/\d\d?(?= ?{_CHINESE}| ?[-–—~] ?\d\d?/\d)"
    r"|(?<=[(\[【])0\d-\d\d(?!-\d)|^0\d-\d\d(?=$| ?~))"
    r")(?![a-z\d/]|[:.]\d|,? \d{4})",
    re.IGNORECASE,
)
_COUNTED = (
    r"(?:\b(?:part|step|page|chapter|round|day|week|score|rating|progress|tests?|passed|done)"
    r"|进度|步骤|得分|评分|比例|完成度?|通过|第)\W*$"
)
_UNIT = r" ?(?:[个页分项题人杯勺步]|的(?:用户|人)|通过|(?:done|passed|complete)\b)"
_MAY_AS_A_VERB = r"\d may [a-z]|\d (?i:may (?:be|have|not|need|also)\b)|\bmay \d+ [a-z]|^May \d+ [a-z].*\?$"
_MOST_DAYS_APART = 270


class Yearless(NamedTuple):
    month: int
    day: int
    end: RangeEnd | None

    def near(self, reference: date | None) -> date | None:
        """The day in the reference's year, or across a new year that lies between them. A range gives its last day."""
        if self.end and self.end.year:  # Apr 13-20, 2026
            with suppress(ValueError):
                return date(self.end.year, self.end.month or self.month, self.end.day)
        if not reference:
            return None
        for year in (reference.year, reference.year - 1, reference.year + 1):
            with suppress(ValueError):
                first = date(year, self.month, self.day)
                if abs((first - reference).days) <= _MOST_DAYS_APART:
                    return (self.end and self.end.after(first)) or first
        return None


def yearless_date(heading: str) -> Yearless | None:
    """The month and day that date a heading. None if their order is ambiguous, as in an English `03/04`."""
    heading = opening_of(heading)
    end_of_the_last = 0
    for match in _YEARLESS.finditer(heading):
        if match.start() < end_of_the_last:
            continue
        end = range_end(match)
        end_of_the_last = end.position if end else match.end()
        before = heading[: match.start()]
        after = heading[end_of_the_last:]
        if dates_its_heading(before, after) and not _means_something_else(match, before, after):
            return _read(match, end)
    return None


def _means_something_else(match: re.Match[str], before: str, after: str) -> bool:
    if match["numbers"]:
        return bool(re.search(_COUNTED, before, re.IGNORECASE) or re.match(_UNIT, after, re.IGNORECASE))
    return "may" in match[0].lower() and bool(re.search(_MAY_AS_A_VERB, match.string))


def _read(match: re.Match[str], end: RangeEnd | None) -> Yearless | None:
    numbers = numbers_in(match[0])
    month = month_named_in(match[0])
    if month:
        return Yearless(month, numbers[0], end)
    first, second = numbers
    ends_month_first = end and end.month and end.day > len(MONTHS)
    if second > len(MONTHS) or ends_month_first or re.search(_CHINESE, match.string):
        return Yearless(first, second, end)
    if first <= len(MONTHS):
        return None
    if end and end.month:
        end = end._replace(month=end.day, day=end.month)
    return Yearless(second, first, end)
