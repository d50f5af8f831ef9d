"""The words of the logs: how telling each is, which lines hold it, and which stand together in one event."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from indexer.text.analysis import is_cjk
from qmd.memory.reviewing.lines import Line

_MOST_LINES_IN_AN_EVENT = 12
_FEWEST_LINES = 200
"""In fewer lines than this, no word has shown itself to be common."""
_TERMS_OF_A_SHORT_EVENT = 16
_NEWEST_HOLDERS = 10
_TERMS_LOOKED_UP = 6

Weights = dict[str, float]


def _event_of(line: Line) -> tuple[object, ...]:
    return line.document.id, line.entry.day, line.entry.time or line.entry.headings


class LogWords:
    def __init__(self, logs: Sequence[Line]) -> None:
        self._holders: defaultdict[str, list[int]] = defaultdict(list)
        for place in sorted(range(len(logs)), key=lambda place: logs[place].day):
            for term in logs[place].claim.terms:
                self._holders[term].append(place)
        count = max(len(logs), _FEWEST_LINES)
        self._most_worth = math.log(count / 2)
        self._worth: defaultdict[str, float] = defaultdict(lambda: self._most_worth)
        for term, places in self._holders.items():
            self._worth[term] = math.log(count / min(len(places) + 1, count))
        self._totals: dict[frozenset[str], float] = {}
        self._events: list[frozenset[str]] = []
        for _, grouped in groupby(logs, _event_of):
            lines = list(grouped)
            for start in range(0, len(lines), _MOST_LINES_IN_AN_EVENT):
                event = lines[start : start + _MOST_LINES_IN_AN_EVENT]
                terms = frozenset().union(*(line.claim.terms | line.claim.heading_terms for line in event))
                self._events += [terms] * len(event)
        self._lengths: dict[frozenset[str], float] = {}

    def coverage(self, wanted: frozenset[str], held: frozenset[str]) -> float:
        """The share of the wanted terms that are held, by their worth."""
        shared = wanted & held
        if not shared:
            return 0.0
        if wanted not in self._totals:
            self._totals[wanted] = max(sum(map(self._worth.__getitem__, wanted)), 1.0)
        return sum(map(self._worth.__getitem__, shared)) / self._totals[wanted]

    def holders(self, terms: Iterable[str]) -> set[int]:
        """The newest lines that hold the rarest of these terms."""
        known = sorted((len(self._holders[term]), term) for term in terms if term in self._holders)
        return {place for _, term in known[:_TERMS_LOOKED_UP] for place in self._holders[term][-_NEWEST_HOLDERS:]}

    def subject(self, terms: frozenset[str], sources: Sequence[int]) -> Weights:
        """Of unit length. Half is the terms, and half the events in which the source lines stand."""
        around: defaultdict[str, float] = defaultdict(float)
        for place in sources:
            event = self._events[place]
            length = self._length(event)
            for term in event:
                around[term] += self._worth[term] / length
        weights = _unit_length(around)
        for term, weight in _unit_length({term: self._worth[term] for term in terms}).items():
            weights[term] = weights.get(term, 0.0) + weight
        return _unit_length(weights)

    def similarity(self, subject: Weights, place: int) -> float:
        """The cosine of a subject with the event in which a line stands."""
        event = self._events[place]
        product = 0.0
        for term in event.intersection(subject):
            product += subject[term] * self._worth[term] * _worth_of_a_match(term)
        return product / self._length(event)

    def _length(self, event: frozenset[str]) -> float:
        """It has a floor, or one word shared with a very short event would count for much."""
        if event not in self._lengths:
            floor = math.sqrt(_TERMS_OF_A_SHORT_EVENT) * self._most_worth
            self._lengths[event] = max(math.hypot(*map(self._worth.__getitem__, event)), floor)
        return self._lengths[event]


def _worth_of_a_match(term: str) -> float:
    """About every second pair of Chinese characters straddles two words, and so matches nothing."""
    if is_cjk(term):
        return 2.0
    return 1.0


def _unit_length(weights: Weights) -> Weights:
    length = math.hypot(*weights.values()) or 1.0
    return {term: weight / length for term, weight in weights.items()}
