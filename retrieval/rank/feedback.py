"""What the first ranking and the reranker say of the candidates, for the features of the second ranking."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import cache, cached_property, lru_cache

from indexer.dates.patterns import CLOCK, WEEKDAY_NAME
from retrieval.rank.columns import Candidates, Column, best_first, scaled
from retrieval.rank.weights import TUNED

_KINDS_OF_VALUE = {
    "money": r"[$£€¥￥]\s?\d|\d\s?(?:元|块|美元|dollars?|usd|eur)",
    "clock": rf"\b{CLOCK}\b|\d\s?[ap]m\b|[\d一二三四五六七八九十两]点",
    "weekday": WEEKDAY_NAME,
    "share": r"\d\s?[%％折]",
}
_UNIT = r"\d\s?(°[cf]|(?!to|in|on|of|at|as)[a-z]{1,2}\b|min|sec|hour|day|week|month|year|(?![月日号])[^\W\da-z_])"

Cosines = Callable[[Sequence[int], Sequence[int]], list[Column]]
"""Takes two lists of entries, and returns the cosine of each of the first with each of the second."""


@lru_cache(maxsize=4096)
def kinds_of_value(text: str) -> frozenset[str]:
    """Returns the kinds of value in a text, such as a price, a time of day, or a number of grams."""
    text = text.lower()
    kinds = [kind for kind, pattern in _KINDS_OF_VALUE.items() if re.search(pattern, text)]
    return frozenset(kinds + re.findall(_UNIT, text))


class Feedback:
    def __init__(
        self,
        candidates: Candidates,
        chances: Column,
        logits: Mapping[int, float],
        cosines: Cosines | None,
        *,
        for_files: bool,
    ) -> None:
        self.candidates = candidates
        self.logits = logits
        self._cosines = cosines
        self._trust_in_logits = TUNED.rerank_for_files if for_files else 1.0
        places = best_first(chances)[: TUNED.leaders]
        total = sum(chances[place] for place in places)
        self.leaders = {place: chances[place] / total for place in places}
        """The place of each leader among the candidates, and its share of their probability."""
        days = ((candidates.entries[place].day, share) for place, share in self.leaders.items())
        self.days = [(day, share) for day, share in days if day]

    def by_day(self, value: Callable[[date], float], undated: float = 0.0) -> Column:
        value = cache(value)
        return [value(entry.day) if entry.day else undated for entry in self.candidates.entries]

    @cached_property
    def lateness(self) -> Column:
        """The share of the leaders that are older than the entry."""
        if self.candidates.question.spans:
            return self.candidates.zeros
        return self.by_day(lambda own: sum(share for day, share in self.days if day < own))

    @cached_property
    def same_kind(self) -> Column:
        """The share of the other leaders that hold a kind of value that the entry holds."""
        entries = self.candidates.entries
        wanted = [(place, share, kinds_of_value(entries[place].text)) for place, share in self.leaders.items()]
        if not any(kinds for *_, kinds in wanted):
            return self.candidates.zeros
        return [
            sum(share for place, share, kinds in wanted if place != own and kinds & held)
            for own, held in enumerate(kinds_of_value(entry.text) for entry in entries)
        ]

    @cached_property
    def similarity(self) -> Column:
        """The entry's mean cosine with the other leaders."""
        if not self._cosines:
            return self.candidates.zeros
        ids = self.candidates.ids
        rows = self._cosines(ids, [ids[place] for place in self.leaders])
        means = []
        for own, row in enumerate(rows):
            others = [
                (share, cosine)
                for (place, share), cosine in zip(self.leaders.items(), row, strict=True)
                if place != own
            ]
            means.append(sum(share * cosine for share, cosine in others) / (sum(share for share, _ in others) or 1.0))
        return means

    def of_logits(self, value: Callable[[float], float]) -> Column:
        """The entries left unread are taken to be like the average of those read."""
        values = {entry_id: value(logit) for entry_id, logit in self.logits.items()}
        usual = sum(values.values()) / max(len(values), 1)
        trust = self._trust_in_logits * (1 - self.candidates.story)
        return scaled((values.get(each, usual) - usual for each in self.candidates.ids), trust)


FEEDBACK_FEATURES: dict[str, Callable[[Feedback], Column]] = {}


def feedback_feature(function: Callable[[Feedback], Column]) -> Callable[[Feedback], Column]:
    """Registers a feature that only the second ranking has."""
    FEEDBACK_FEATURES[function.__name__] = function
    return function
