"""A second look, for what later notes say on the subject of the best hits. They often say it in other words.

docs/retrieval.md says how the constants were set.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date

from indexer.notes.entry import Entry
from indexer.store.catalog import StoredEntry
from retrieval import stopwords
from retrieval.candidates import REACH, Evidence
from retrieval.ranking import Hit, in_order
from retrieval.signals import worth_of

_ANCHORS = 5
_ANCHORS_GAP = 3.0
_WITNESSES = 8
_WITNESS_SCALE = 2.0
# The log-odds that an entry holds the current value, against there being no newer one.
_LIKENESS = 1.6
_COVERAGE = 5.0
_SAME_KIND_OF_VALUE = 2.8
_TELLS_OF_A_CHANGE = 2.3
_AFTER_EVERY_ANCHOR = 3.3
_OUTDATED = -4.4
_ASKS_ABOUT_NOW = 3.4
_ASKS_ABOUT_THE_PAST = -3.8
_BASE = -13.5

_LIKELY = 0.0
"""With one entry above this, there is an update."""
_LEADING_GAP = 3.0
_SHOWN = -3.5
_SHOWN_GAP = 5.0
_MOST_LEADING = 3
_MOST_SHOWN = 5
_NARROW_LEAD = 0.05
_SHOWN_BEHIND_BEST = 1.5

_KINDS_OF_VALUE = {
    "money": r"[$£€¥￥]\s?\d|\d\s?(?:元|块|美元|dollars?|usd|eur)",
    "clock": r"\b\d\d?:\d\d\b|\d\s?[ap]m\b|[\d一二三四五六七八九十两]点",
    "weekday": stopwords.WEEKDAYS,
    "share": r"\d\s?[%％折]",
}
_UNIT = r"\d\s?(°[cf]|(?!to|in|on|of|at|as)[a-z]{1,2}\b|min|sec|hour|day|week|month|year|(?![月日号])[^\W\da-z_])"


def _kinds_of_value(text: str) -> set[str]:
    """Such as a price, a time of day, or a number of grams."""
    text = text.lower()
    return {kind for kind, pattern in _KINDS_OF_VALUE.items() if re.search(pattern, text)} | set(
        re.findall(_UNIT, text)
    )


def _day_of(hit: Hit) -> date | None:
    """A status line's day says nothing of when its subject last changed."""
    return None if hit.repeats else hit.entry.day


class SecondLook:
    def __init__(self, hits: list[Hit]) -> None:
        self._hits = hits
        best = hits[0].relevance
        self._anchors = [hit for hit in hits[:_ANCHORS] if best - hit.relevance < _ANCHORS_GAP]
        self.since = max(filter(None, map(_day_of, self._anchors)), default=date.min)
        """The day of the newest of the best hits."""
        self._kinds = Counter(kind for hit in self._anchors for kind in _kinds_of_value(hit.entry.text))
        shares = [(_day_of(hit), math.exp((hit.relevance - best) / _WITNESS_SCALE)) for hit in hits[:_WITNESSES]]
        self._witnesses = [(day, share) for day, share in shares if day]

    def odds(self, evidence: Evidence) -> dict[int, float]:
        """For each candidate that could hold the current value, the log-odds that it does."""
        asked = evidence.question.text.lower()
        base = _BASE + _ASKS_ABOUT_NOW * bool(re.search(stopwords.ASKING_ABOUT_NOW, asked))
        base += _ASKS_ABOUT_THE_PAST * bool(re.search(stopwords.ASKING_ABOUT_THE_PAST, asked))
        likeness = evidence.vector or {}
        coverage = _coverage_of_its_event(evidence)
        return {
            each.id: base + _LIKENESS * likeness[each.id] + _COVERAGE * coverage(each) + self._newness(each.entry, day)
            for each in evidence.candidates
            if (day := each.entry.day) and each.id in likeness and each.shape not in evidence.repeats
        }

    def _newness(self, entry: Entry, day: date) -> float:
        same_kind = max((self._kinds[kind] for kind in _kinds_of_value(entry.text)), default=0) / len(self._anchors)
        later = sum(share for witnessed, share in self._witnesses if witnessed > day)
        outdated = later and later / sum(share for _, share in self._witnesses)
        return (
            _SAME_KIND_OF_VALUE * same_kind
            + _TELLS_OF_A_CHANGE * bool(re.search(stopwords.TELLING_OF_A_CHANGE, entry.text.lower()))
            + _AFTER_EVERY_ANCHOR * (day > self.since)
            + _OUTDATED * outdated
        )

    def lift(self, later: Sequence[Hit], odds: Mapping[int, float]) -> list[Hit]:
        """The likely updates lead, newest first. The possible ones follow the best hits."""
        known = {hit.id: hit for hit in self._hits}
        shown = sorted((hit for hit in later if odds.get(hit.id, -math.inf) > _SHOWN), key=lambda hit: -odds[hit.id])
        if not shown:
            return self._hits
        top = odds[shown[0].id]
        shown = [known.get(hit.id, hit) for hit in shown[:_MOST_SHOWN] if top - odds[hit.id] < _SHOWN_GAP]
        leading = [hit for hit in shown[:_MOST_LEADING] if top > _LIKELY and top - odds[hit.id] < _LEADING_GAP]
        best = self._hits[0].relevance
        targets = {hit.id: best - _SHOWN_BEHIND_BEST for hit in shown}
        for step, hit in enumerate(sorted(leading, key=lambda hit: (hit.entry.day, odds[hit.id])), 1):
            targets[hit.id] = best + step * _NARROW_LEAD
        lifted = {hit.id: hit.plus("later", max(targets[hit.id] - hit.relevance, 0.0)) for hit in shown}
        return in_order((known | lifted).values())


def _coverage_of_its_event(evidence: Evidence) -> Callable[[StoredEntry], float]:
    """How much of the question is held by an entry, its headings, and its neighbours of the same day and time."""
    worth = worth_of(evidence)
    whole = sum(term.value for term in evidence.terms) or 1.0
    moments = {
        each.id: (each.entry.day, each.entry.time) for each in evidence.candidates if each.shape not in evidence.repeats
    }

    def coverage(each: StoredEntry) -> float:
        mask = evidence.heading_masks.get(each.id, 0)
        for near in range(each.id - REACH, each.id + REACH + 1):
            if moments.get(near) == moments[each.id]:
                mask |= evidence.masks.get(near, 0)
        return worth(mask) / whole

    return coverage
