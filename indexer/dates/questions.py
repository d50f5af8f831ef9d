"""Finding the days that a question speaks of."""

import re
from collections.abc import Callable
from datetime import date
from functools import partial
from typing import NamedTuple

from indexer.dates.patterns import RANGE_LINK
from indexer.dates.relative import Context
from indexer.dates.rules import RULES, Rule
from indexer.dates.spans import Span
from indexer.text.analysis import fold

_CLAIMED = "\0"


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
    return words in ("till", "一直到") or re.fullmatch(RANGE_LINK, words) is not None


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
    found = _one_word_dates(text)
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


def _one_word_dates(text: str) -> list[_Expression]:
    if "19" not in text and "20" not in text:  # spares most searches the import
        return []
    from indexer.dates.one_word import find_dates

    return [_Expression(start, end, partial(_fixed, span)) for span, start, end in find_dates(text)]


def _fixed(span: Span, _: Context) -> list[Span]:
    return [span]
