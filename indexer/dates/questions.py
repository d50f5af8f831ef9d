"""Finding the days that a question speaks of, in Chinese and English."""

import re
from datetime import date
from typing import NamedTuple

from indexer.dates import chinese, english, numeric
from indexer.dates.spans import Context, Rule, Span
from indexer.text.analysis import fold

__all__ = ["Span", "TimeReading", "read_times"]

_RULES = [*numeric.RULES, *chinese.RULES, *english.RULES]
_CLAIMED = "\0"
_RANGE_WORDS = frozenset(("到", "至", "-", "~", "—", "–", "to", "through", "until", "till", "一直到"))


class TimeReading(NamedTuple):
    spans: tuple[Span, ...]
    rest: str
    """The folded text without its time expressions."""


def read_times(text: str, today: date) -> TimeReading:
    folded = fold(text).replace(_CLAIMED, " ")
    lowered = "".join(char.lower()[0] for char in folded)
    spans: list[Span] = []
    rest = ""
    position = 0
    previous = None
    for match, rule in _matches(lowered, today):
        readings = _read(rule, match, Context(today, previous))
        if not readings:
            continue
        before = lowered[: match.start()]
        between = before[position:].strip()
        is_range = between in _RANGE_WORDS or (between == "and" and "between" in before)
        if previous and is_range:
            del spans[spans.index(previous) :]
            readings = [_joined(previous, readings)]
        elif before.endswith("since ") or lowered.startswith(("以来", "至今"), match.end()):
            readings = [Span(readings[0].first, max(today, readings[0].last))]
        spans += readings
        rest += folded[position : match.start()] + " "
        position = match.end()
        previous = readings[0]
    return TimeReading(tuple(dict.fromkeys(spans)), rest + folded[position:])


def _joined(start: Span, ends: list[Span]) -> Span:
    """A range whose start took a later year than its end ("November to February 2024") moves back to it."""
    last = next((end.last for end in ends if end.last >= start.first), ends[0].last)
    first = start.first
    while first > last:
        if (first.month, first.day) == (2, 29):
            first = first.replace(day=28)
        first = first.replace(year=first.year - 1)
    return Span(first, last)


def _read(rule: Rule, match: re.Match[str], context: Context) -> list[Span]:
    try:
        return rule.read(match, context)
    except (ValueError, OverflowError):
        return []


def _matches(text: str, today: date) -> list[tuple[re.Match[str], Rule]]:
    """Earlier rules claim their text first."""
    found = []
    new_year = today.replace(month=1, day=1)
    context = Context(today, Span(new_year, new_year))  # a stand-in, as the matches are not in order yet
    for rule in _RULES:
        if not any(cue in text for cue in rule.cues.split("|")):
            continue
        # ASCII word boundaries let English stand right against Chinese.
        for match in list(re.finditer(rule.pattern, text, re.ASCII)):
            if _read(rule, match, context):
                found.append((match, rule))
                text = text[: match.start()] + _CLAIMED * len(match[0]) + text[match.end() :]
    return sorted(found, key=lambda pair: pair[0].start())
