"""Dates written in digits."""

import re
from datetime import date

from indexer.dates.spans import Context, Rule, Span, day, months


def _date(match: re.Match[str], _: Context) -> list[Span]:
    return [day(date(int(match[1]), int(match[2]), int(match[3])))]


def _month(match: re.Match[str], _: Context) -> list[Span]:
    return [months(int(match[1]), int(match[2]))]


_YEAR = r"(?<![\da-z#._-])((?:19|20)\d\d)"
RULES = [
    Rule("19|20", rf"{_YEAR}[-/.](\d\d?)[-/.](\d\d?)(?!\d)", _date),
    Rule("19|20", rf"{_YEAR}([01]\d)([0-3]\d)(?![\da-z])", _date),
    Rule("19|20", rf"{_YEAR}[-/](0[1-9]|1[0-2])(?![\d/-])", _month),
]
