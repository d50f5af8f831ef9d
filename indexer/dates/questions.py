"""Finding the days that a question speaks of."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from typing import NamedTuple

from indexer.dates import patterns, periods
from indexer.dates.relative import Context
from indexer.dates.rules import RULES, Rule
from indexer.dates.spans import Span
from indexer.text.analysis import fold

__all__ = ["Span", "TimeReading", "read_times"]

_CLAIMED = "\0"
# A word that a number follows opens a second date, as in "March 2025-April 2026".
_YEAR_FIRST = rf"{patterns.YEAR}(?:[-_./]?\d|(?:[-_./][a-z]|[wqh]\d)[a-z\d]*+(?!\.?,? \d))"
_YEAR_LAST = rf"\d\d?[-_./][\w./-]{{0,10}}{patterns.YEAR}"
_MAYBE_A_DATE = rf"(?<![\da-z#._-])(?={_YEAR_FIRST}|{_YEAR_LAST})(?=([\w./-]+))"
"""A quick test, which spares most questions the full patterns. Its group is the whole word."""
_DAY_SPELLINGS = (
    patterns.NUMERIC_DAY,
    rf"{patterns.COMPACT_DAY}(?![a-z])",  # before a letter, it is more often a hash
    patterns.YEAR_LAST_DAY,
    patterns.NAMED_DAY,
)
"""The parts of `WRITTEN_DAY`, one by one, so that the usual spelling compiles no other."""
_MONTH_AND_DAY_AS_AN_END = rf"{patterns.RANGE_LINK}\d\d?[-/.]\d\d?(?![-/.]?\d)"
"""Any other end of a range is an expression of its own, or a bare number that may count anything."""


class TimeReading(NamedTuple):
    spans: tuple[Span, ...]
    rest: str
    """The folded text without its time expressions."""


class _Expression(NamedTuple):
    start: int
    end: int
    read: Callable[[Context], list[Span]]


def read_times(text: str, today: date) -> TimeReading:
    folded = fold(text).replace(_CLAIMED, " ")
    lowered = "".join(char.lower()[0] for char in folded)
    spans: list[Span] = []
    rest = ""
    position = 0
    previous = None
    for start, end, read in _expressions(lowered, today):
        readings = read(Context(today, previous))
        if not readings:
            continue
        before = lowered[:start]
        if previous and _links_a_range(before[position:].strip(), before):
            del spans[spans.index(previous) :]
            readings = [_joined(previous, readings)]
        elif before.endswith("since ") or lowered.startswith(("以来", "至今"), end):
            readings = [Span(readings[0].first, max(today, readings[0].last))]
        spans += readings
        rest += folded[position:start] + " "
        position = end
        previous = readings[0]
    return TimeReading(tuple(dict.fromkeys(spans)), rest + folded[position:])


def _links_a_range(words: str, before: str) -> bool:
    if words == "and":
        return "between" in before
    return words in ("till", "一直到") or re.fullmatch(patterns.RANGE_LINK, words) is not None


def _joined(start: Span, ends: list[Span]) -> Span:
    """The range between two expressions. In "November to February 2024" the start moves back to the year before."""
    last = next((end.last for end in ends if end.last >= start.first), ends[0].last)
    first = start.first
    while first > last:
        if (first.month, first.day) == (2, 29):
            first = first.replace(day=28)
        first = first.replace(year=first.year - 1)
    return Span(first, last)


def _expressions(text: str, today: date) -> list[_Expression]:
    """The time expressions in reading order. Each claims its text, which hides it from the rules after it."""
    found = list(_absolute_dates(text))
    for expression in found:
        text = _claimed(text, expression)
    new_year = today.replace(month=1, day=1)
    stand_in = Context(today, Span(new_year, new_year))  # the previous expression is not known yet
    for rule in RULES:
        if not any(cue in text for cue in rule.cues.split("|")):
            continue
        # ASCII word boundaries let English stand right against Chinese.
        for match in re.finditer(rule.pattern, text, re.ASCII):
            expression = _Expression(*match.span(), partial(_read, rule, match))
            if rule.accepts(match) and expression.read(stand_in):
                found.append(expression)
                text = _claimed(text, expression)
    return sorted(found, key=lambda expression: expression.start)


def _claimed(text: str, expression: _Expression) -> str:
    start, end, _ = expression
    return text[:start] + _CLAIMED * (end - start) + text[end:]


def _read(rule: Rule, match: re.Match[str], context: Context) -> list[Span]:
    groups = {name: words for name, words in match.groupdict().items() if words}
    try:
        return rule.read(groups, context)
    except (ValueError, OverflowError):
        return []


def _absolute_dates(text: str) -> Iterator[_Expression]:
    """The days and periods that are written in one word, as in a note's name: `2026-03-05`, `2026-W13`.

    A date of several words is left to the rules, since prose such as "in 2025, May said" only looks like one.
    """
    if "19" not in text and "20" not in text:
        return
    end = 0
    for word in re.finditer(_MAYBE_A_DATE, text, re.ASCII):
        found = word.start() >= end and (_day_at(word) or _period_at(word))
        if found:
            span, end = found
            yield _Expression(word.start(), end, partial(_fixed, span))


def _fixed(span: Span, _: Context) -> list[Span]:
    return [span]


def _day_at(word: re.Match[str]) -> tuple[Span, int] | None:
    """The day or range that a word opens with, and where it ends. An ambiguous day is none, as in a note."""
    from indexer.dates.days import possible_days, range_from

    matches = (re.compile(spelling).match(word.string, word.start()) for spelling in _DAY_SPELLINGS)
    match = next(filter(None, matches), None)
    days = possible_days(match[0]) if match else []
    if not match or len(days) != 1:
        return None
    if re.match(_MONTH_AND_DAY_AS_AN_END, word.string[match.end() :]):
        return range_from(days[0], match)
    return Span(days[0], days[0]), match.end()


def _period_at(word: re.Match[str]) -> tuple[Span, int] | None:
    """The period that a word opens with, and where it ends. `2024.10` is more often a version."""
    for spelling in periods.IN_DIGITS + periods.IN_WORDS:
        match = periods.compiled(spelling).match(word.string, *word.span(1))
        if match and "." not in match[0]:
            return periods.period_of(int(match["year"]), match.groupdict()), match.end()
    return None
