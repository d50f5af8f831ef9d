"""The dates that a question writes in one word, as a note's name does: `2026-03-05`, `2026-W13`.

A date of several words is left to `rules`, since prose such as "in 2025, May said" only looks like one.
"""

import re
from collections.abc import Iterator

from indexer.dates import periods
from indexer.dates.days import possible_days, range_from
from indexer.dates.patterns import COMPACT_DAY, NAMED_DAY, NUMERIC_DAY, RANGE_LINK, YEAR, YEAR_LAST_DAY
from indexer.dates.spans import Span

# Letters that a number follows open a second date, as in "March 2025-April 2026".
_YEAR_FIRST = rf"{YEAR}(?:[-_./]?\d|(?:[-_./][a-z]|[wqh]\d)[a-z\d]*+(?!\.?,? \d))"
_YEAR_LAST = rf"\d\d?[-_./][\w./-]{{0,10}}{YEAR}"
_MAYBE_A_DATE = rf"(?<![\da-z#._-])(?={_YEAR_FIRST}|{_YEAR_LAST})(?=([\w./-]+))"
"""A quick test, which spares most questions the full patterns. Its group is the whole word."""
_DAY_SPELLINGS = (NUMERIC_DAY, rf"{COMPACT_DAY}(?![a-z])", YEAR_LAST_DAY, NAMED_DAY)  # 20260305ab is a hash
"""The parts of `WRITTEN_DAY`, one by one, so that the usual spelling compiles no other."""
_UP_TO_A_MONTH_AND_DAY = rf"{RANGE_LINK}\d\d?[-/.]\d\d?(?![-/.]?\d)"
"""Any other end of a range is an expression of its own, or a bare number that may count anything."""


def find_dates(text: str) -> Iterator[tuple[Span, int, int]]:
    """Each date in a lower-case text, with its start and end."""
    end = 0
    for word in re.finditer(_MAYBE_A_DATE, text, re.ASCII):
        found = word.start() >= end and (_day_at(word) or _period_at(word))
        if found:
            span, end = found
            yield span, word.start(), end


def _day_at(word: re.Match[str]) -> tuple[Span, int] | None:
    """The day or range that a word opens with, and where it ends. An ambiguous day is none, as in a note."""
    matches = (re.compile(spelling).match(word.string, word.start()) for spelling in _DAY_SPELLINGS)
    match = next(filter(None, matches), None)
    days = possible_days(match[0]) if match else []
    if not match or len(days) != 1:
        return None
    if re.match(_UP_TO_A_MONTH_AND_DAY, word.string[match.end() :]):
        return range_from(days[0], match)
    return Span(days[0], days[0]), match.end()


def _period_at(word: re.Match[str]) -> tuple[Span, int] | None:
    """The period that a word opens with, and where it ends. `2024.10` is more often a version."""
    for spelling in periods.IN_DIGITS + periods.IN_WORDS:
        match = periods.compiled(spelling).match(word.string, *word.span(1))
        if match and "." not in match[0]:
            return periods.period_of(int(match["year"]), match.groupdict()), match.end()
    return None
