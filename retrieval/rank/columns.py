"""What features are made from: the candidates, columns of values over them, and the register of features."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property

from indexer.notes.entry import shown_tokens
from indexer.store.catalog import document_of
from indexer.text.analysis import fold
from indexer.text.token_cost import count_tokens
from retrieval.candidates.evidence import Evidence, Match
from retrieval.query import cues
from retrieval.rank.weights import TUNED

Column = list[float]
"""A value for each candidate."""

_HIGH_SIMILARITY = 4.0


class Candidates:
    """The evidence, and what several features derive from it. `candidates[function]` is a cached column."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.question = evidence.question
        self.ids = [each.id for each in evidence.candidates]
        self.entries = [each.entry for each in evidence.candidates]
        self.notes = list(map(document_of, self.ids))
        self.zeros = [0.0] * len(self.ids)
        self._columns: dict[Feature, Column] = {}

    def __getitem__(self, feature: "Feature") -> Column:
        if feature not in self._columns:
            self._columns[feature] = feature(self)
        return self._columns[feature]

    def trust_in(self, match: Match) -> float:
        """Stray matches must not bury a hit in other words, or in another language."""
        return min(match.strength / TUNED.convincing_match, 1.0) if self.evidence.similarities else 1.0

    @cached_property
    def trust(self) -> float:
        return sum(map(self.trust_in, self.evidence.matches)) / max(len(self.evidence.matches), 1)

    @cached_property
    def story(self) -> float:
        """How far, from 0 to 1, the question asks for a story that many entries tell between them.

        A long question does, most of all one that names a time. No single entry is much like it, so the models'
        scores count less.
        """
        length = min(excess_length(self.question.text), 1.0)
        return length if self.question.spans else length / 2

    @cached_property
    def tokens(self) -> list[int]:
        return list(map(shown_tokens, self.entries))

    def by_wording(self, values: Callable[[Match], Iterable[float]]) -> list[Column]:
        """Returns a column for each wording, scaled by how far its matches are trusted."""
        trusted = ((match, self.trust_in(match)) for match in self.evidence.matches)
        return [[trust * value for value in values(match)] for match, trust in trusted] or [self.zeros]

    def terms_held(self, match: Match) -> list[int]:
        """Returns a bit mask for each candidate, of the terms in it and its headings."""
        return list(map(match.terms_of, self.ids))

    @cached_property
    def shares_held(self) -> list[Column]:
        return self.by_wording(lambda match: map(idf_share(match), self.terms_held(match)))

    def bm25(self, step: int = 0) -> list[Column]:
        """Returns, for each wording, the BM25 of the entry that lies `step` places after each candidate."""
        return self.by_wording(lambda match: [match.scores.get(each + step, 0.0) for each in self.ids])

    def similarity(self, step: int = 0) -> Column:
        scores = self.evidence.mean_similarity
        return [scores.get(each + step, 0.0) / _HIGH_SIMILARITY for each in self.ids]

    def asks(self, pattern: str) -> bool:
        return re.search(pattern, fold(self.question.text).lower()) is not None

    @cached_property
    def asks_about_the_past(self) -> bool:
        return self.asks(cues.ASKING_ABOUT_THE_PAST)

    @property
    def wants_the_newest(self) -> bool:
        """True unless the question names a time or asks about the past."""
        return not self.question.spans and not self.asks_about_the_past


Feature = Callable[[Candidates], Column]
FEATURES: dict[str, Feature] = {}
SPEECH_FEATURES: list[str] = []


def feature(function: Feature) -> Feature:
    """Registers a feature under its function's name. It counts once `weights.json` or the config gives it a weight."""
    if function.__name__ in FEATURES:
        raise ValueError(f"two features are named {function.__name__}")
    FEATURES[function.__name__] = function
    return function


def speech_feature(function: Feature) -> Feature:
    """Registers a feature that is 0 for a note. It is fitted on conversations, on top of the other features."""
    SPEECH_FEATURES.append(function.__name__)
    return feature(function)


def mean(columns: Sequence[Column]) -> Column:
    return columns[0] if len(columns) == 1 else [sum(row) / len(columns) for row in zip(*columns, strict=True)]


def scaled(column: Iterable[float], factor: float) -> Column:
    return [factor * value for value in column]


def product(first: Iterable[float], second: Iterable[float]) -> Column:
    return [one * other for one, other in zip(first, second, strict=True)]


def as_shares(column: Column) -> Column:
    """Divides by the best value, which makes memories of all sizes comparable."""
    best = max(column, default=0.0)
    return scaled(column, 1 / best) if best > 0 else column


def best_first(column: Column) -> list[int]:
    """Returns the places of the candidates, the highest value first."""
    return sorted(range(len(column)), key=lambda place: -column[place])


def idf_share(match: Match) -> Callable[[int], float]:
    """Returns a function from a bit mask of terms to their share of the wording's IDF."""
    whole = sum(match.idfs.values()) or 1.0

    @cache
    def share(mask: int) -> float:
        return sum(idf for bit, idf in enumerate(match.idfs.values()) if mask >> bit & 1) / whole

    return share


def is_question(text: str) -> bool:
    return text.rstrip(" \"'”」)）*").endswith(("?", "？"))


def excess_length(question: str) -> float:
    """The logarithm of how much longer than a short question it is."""
    return math.log(max(count_tokens(question) / TUNED.short_question_tokens, 1))
