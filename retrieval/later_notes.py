"""A second look, for what later notes say on the subject of the best hits. They often say it in other words.

docs/retrieval.md says how the constants were set.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from indexer.store.catalog import StoredEntry
from retrieval.candidates.pool import REACH, Evidence
from retrieval.hits import NARROW_LEAD, Hit, in_order
from retrieval.query import stopwords
from retrieval.rank.features import worth_of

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
_USUAL_ENTRIES = 2000
_FOR_A_SMALL_MEMORY = 0.7
_MOST_FOR_A_SMALL_MEMORY = 3.0

_LIKELY = 0.0
"""With one entry above this, there is an update."""
_LEADING_GAP = 3.0
_LIKENESS_OF_ONE_SUBJECT = 0.4
"""As a part of the best hits' likeness to the question."""
_COVERAGE_OF_ONE_SUBJECT = 0.6
_SHOWN = -4.0
_SHOWN_GAP = 5.0
_MOST_LEADING = 3
_MOST_SHOWN = 5
_SHOWN_BEHIND_BEST = 1.5

_KINDS_OF_VALUE = {
    "money": r"[$£€¥￥]\s?\d|\d\s?(?:元|块|美元|dollars?|usd|eur)",
    "clock": r"\b\d\d?:\d\d\b|\d\s?[ap]m\b|[\d一二三四五六七八九十两]点",
    "weekday": stopwords.WEEKDAYS,
    "share": r"\d\s?[%％折]",
}
_UNIT = r"\d\s?(°[cf]|(?!to|in|on|of|at|as)[a-z]{1,2}\b|min|sec|hour|day|week|month|year|(?![月日号])[^\W\da-z_])"


def kinds_of_value(text: str) -> set[str]:
    """Such as a price, a time of day, or a number of grams."""
    text = text.lower()
    return {kind for kind, pattern in _KINDS_OF_VALUE.items() if re.search(pattern, text)} | set(
        re.findall(_UNIT, text)
    )


def _holds_a_number(text: str) -> bool:
    return any(map(str.isdigit, text))


def _day_of(hit: Hit) -> date | None:
    """A status line's day says nothing of when its subject last changed."""
    return None if hit.repeats else hit.entry.day


class Chance(NamedTuple):
    odds: float
    """The log-odds that the entry holds the current value."""
    is_on_the_subject: bool
    """Any later price that has changed looks like an update. Only one on the question's subject may lead."""


class SecondLook:
    def __init__(self, hits: list[Hit], likeness: Mapping[int, float]) -> None:
        self._hits = hits
        best = hits[0].relevance
        self._anchors = [hit for hit in hits[:_ANCHORS] if best - hit.relevance < _ANCHORS_GAP]
        self.since = max(filter(None, map(_day_of, self._anchors)), default=date.min)
        """The day of the newest of the best hits."""
        self._best_likeness = max(likeness.get(hit.id, 0.0) for hit in self._anchors)
        self._kinds = Counter(kind for hit in self._anchors for kind in kinds_of_value(hit.entry.text))
        shares = [(_day_of(hit), math.exp((hit.relevance - best) / _WITNESS_SCALE)) for hit in hits[:_WITNESSES]]
        self._witnesses = [(day, share) for day, share in shares if day]

    def _base(self, question: str, entry_count: int) -> float:
        # Among few entries, none stands far above the mean, and few can pass for an update by chance.
        smallness = max(math.log(_USUAL_ENTRIES / max(entry_count, 1)), 0.0)
        return (
            _BASE
            + _ASKS_ABOUT_NOW * bool(re.search(stopwords.ASKING_ABOUT_NOW, question.lower()))
            + _ASKS_ABOUT_THE_PAST * bool(re.search(stopwords.ASKING_ABOUT_THE_PAST, question.lower()))
            + min(_FOR_A_SMALL_MEMORY * smallness, _MOST_FOR_A_SMALL_MEMORY)
        )

    def judge(self, evidence: Evidence, entry_count: int) -> dict[int, Chance]:
        """For each candidate that may well hold the current value."""
        base = self._base(evidence.question.text, entry_count)
        likeness = evidence.vector or {}
        coverage_of = _coverage_of_its_event(evidence)
        chances = {}
        for each in evidence.candidates:
            if not each.entry.day or each.id not in likeness or each.shape in evidence.repeats:
                continue
            coverage = coverage_of(each)
            odds = base + _LIKENESS * likeness[each.id] + _COVERAGE * coverage + self._lateness(each.entry.day)
            if odds + _SAME_KIND_OF_VALUE + _TELLS_OF_A_CHANGE > _SHOWN:  # reading the text takes most of the time
                odds += self._wording(each.entry.text)
            if odds > _SHOWN:
                is_alike = likeness[each.id] >= _LIKENESS_OF_ONE_SUBJECT * self._best_likeness
                chances[each.id] = Chance(odds, is_alike or coverage >= _COVERAGE_OF_ONE_SUBJECT)
        return chances

    def _lateness(self, day: date) -> float:
        later = sum(share for witnessed, share in self._witnesses if witnessed > day)
        outdated = later and later / sum(share for _, share in self._witnesses)
        return _AFTER_EVERY_ANCHOR * (day > self.since) + _OUTDATED * outdated

    def _wording(self, text: str) -> float:
        kinds = kinds_of_value(text) if self._kinds else ()
        same_kind = max((self._kinds[kind] for kind in kinds), default=0) / len(self._anchors)
        tells_of_a_change = re.search(stopwords.TELLING_OF_A_CHANGE, text.lower()) is not None
        return _SAME_KIND_OF_VALUE * same_kind + _TELLS_OF_A_CHANGE * tells_of_a_change

    def _could_replace_the_best(self, hit: Hit) -> bool:
        """Later news of a server is no new value for its port."""
        return _holds_a_number(hit.entry.text) or not all(_holds_a_number(each.entry.text) for each in self._anchors)

    def lift(self, later: Sequence[Hit], chances: Mapping[int, Chance]) -> list[Hit]:
        """The likely updates lead, newest first. The possible ones follow the best hits."""
        odds = {entry_id: chance.odds for entry_id, chance in chances.items()}
        known = {hit.id: hit for hit in self._hits}
        shown = sorted((known.get(hit.id, hit) for hit in later), key=lambda hit: -odds[hit.id])
        if not shown:
            return self._hits
        top = odds[shown[0].id]
        shown = [hit for hit in shown[:_MOST_SHOWN] if top - odds[hit.id] < _SHOWN_GAP]
        likely = [hit for hit in shown[:_MOST_LEADING] if top > _LIKELY and top - odds[hit.id] < _LEADING_GAP]
        leading = [hit for hit in likely if chances[hit.id].is_on_the_subject and self._could_replace_the_best(hit)]
        best = self._hits[0].relevance
        targets = {hit.id: best - _SHOWN_BEHIND_BEST for hit in shown}
        for step, hit in enumerate(sorted(leading, key=lambda hit: (hit.entry.day, odds[hit.id])), 1):
            targets[hit.id] = best + step * NARROW_LEAD
        lifted = {hit.id: hit.plus("later", max(targets[hit.id] - hit.relevance, 0.0)) for hit in shown}
        return in_order((known | lifted).values())


def _coverage_of_its_event(evidence: Evidence) -> Callable[[StoredEntry], float]:
    """How much of the question is held by an entry, its headings, and its neighbours of the same day and time."""
    worth = worth_of(evidence)
    whole = evidence.worth_of_all_terms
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
