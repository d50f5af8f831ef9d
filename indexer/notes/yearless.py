"""Dates in headings that leave out the year, such as `Mail (Apr 3)` and `早饭（8月17日更新）`."""

import re
import unicodedata
from contextlib import suppress
from datetime import date

from indexer.notes.stamps import MONTH_NAME, MONTHS, dates_its_heading

_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEARLESS = re.compile(
    rf"(?<![a-z\d/.:年])(?:(?P<named>(?:{MONTH_NAME})\.? {_DAY}|{_DAY} (?:{MONTH_NAME}))"
    r"|\d\d? ?月 ?\d\d? ?[日号號]"
    # "1/2" and "24/7" are no dates, so a single digit needs a Chinese word after it.
    r"|(?P<slashed>\d\d/\d\d|\d\d?/\d\d?(?= ?[\u4e00-\u9fff])))(?![a-z\d/]|:\d|,? \d{4})",
    re.IGNORECASE,
)
_LONGEST_HEADING = 300
_MOST_DAYS_APART = 270


def month_and_day(heading: str) -> tuple[int, int] | None:
    """None also where the order is in doubt, as in an English `03/04`."""
    match = _YEARLESS.search(unicodedata.normalize("NFKC", heading[:_LONGEST_HEADING]))
    if not match or not dates_its_heading(match):
        return None
    numbers = [int(number) for number in re.findall(r"\d+", match[0])]
    if match["named"]:
        month = next(number for number, name in enumerate(MONTHS, 1) if name in match["named"].lower())
        return month, numbers[0]
    first, second = numbers
    if not match["slashed"] or second > len(MONTHS) or re.search(r"[\u4e00-\u9fff]", heading):
        return first, second
    return (second, first) if first > len(MONTHS) else None


def day_near(month_and_day: tuple[int, int], reference: date) -> date | None:
    """In the reference's year, unless the two stand on either side of a new year."""
    for year in (reference.year, reference.year - 1, reference.year + 1):
        with suppress(ValueError):
            day = date(year, *month_and_day)
            if abs((day - reference).days) <= _MOST_DAYS_APART:
                return day
    return None
