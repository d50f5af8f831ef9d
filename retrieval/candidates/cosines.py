"""The similarity of a question to the stored vectors, once the mean that all of them share is taken off."""

from abc import ABC, abstractmethod
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from indexer.models.interface import Floats
from indexer.store.keys import Keys, joined, places_in
from indexer.store.snapshots import LargeTable, Snapshot

_LEAST_SPREAD = 0.06
_LEAST_LENGTH = 1e-3
_LEAST_SQUARED_LENGTH = 1e-6
CENTRING_PRIOR = 4  # a handful of vectors says little about their mean
_COSINE_OF_A_GOOD_HIT = 0.4
_ROWS_AT_A_TIME = 16_384


class _Centre(NamedTuple):
    mean: Floats
    distances: Floats
    """The distance of each vector from the mean."""

    @classmethod
    def of(cls, blocks: list[Floats], mean: Floats) -> "_Centre":
        squared_lengths = 1 - 2 * _products(blocks, mean) + mean @ mean
        return cls(mean, np.sqrt(np.maximum(squared_lengths, _LEAST_SQUARED_LENGTH)))

    def cosines(self, plain: Floats, question: Floats) -> Floats:
        """Returns the vectors' centred cosines with the question, given their plain ones."""
        centred_question = question - self.mean
        question_length = max(float(np.linalg.norm(centred_question)), _LEAST_LENGTH)
        # Each row's product with the mean follows from its distance, which spares a second pass.
        along_mean = (1 + self.mean @ self.mean - self.distances**2) / 2
        centred = plain - along_mean - self.mean @ centred_question
        return np.asarray(centred / (self.distances * question_length), np.float32)


def _products(blocks: list[Floats], vector: Floats) -> Floats:
    return np.concatenate([block @ vector for block in blocks])


def _standardised(cosines: Floats, usual: Floats) -> Floats:
    scores: Floats = (cosines - usual.mean()) / max(float(usual.std()), _LEAST_SPREAD)
    return scores


class Similarity(ABC):
    """The similarity of each row of a table of vectors to one question."""

    _vectors: Snapshot
    _mean: Floats

    @abstractmethod
    def scores(self, rows: Keys) -> Floats:
        """Returns standard deviations above the mean, which makes models and languages comparable."""

    @abstractmethod
    def plain_cosines(self, rows: Keys) -> Floats: ...

    def centred(self, rows: Keys) -> Floats:
        """The vectors, less the mean of all."""
        if not len(rows):
            return np.empty((0, len(self._mean)), np.float32)
        return self._vectors.vectors_at(rows) - self._mean


_centres: WeakKeyDictionary[Snapshot, _Centre] = WeakKeyDictionary()


class HeldSimilarity(Similarity):
    """The question is compared with every vector at once."""

    def __init__(self, vectors: Snapshot, question: Floats) -> None:
        centre = _centres.get(vectors)
        if centre is None:
            total = np.sum([np.ones(len(block), np.float32) @ block for block in vectors.held], axis=0)
            centre = _Centre.of(vectors.held, (total / (vectors.count + CENTRING_PRIOR)).astype(np.float32))
            _centres[vectors] = centre
        self._vectors = vectors
        self._mean = centre.mean
        self._plain = _products(vectors.held, question)
        cosines = centre.cosines(self._plain, question)
        self._scores = _standardised(cosines, cosines)

    def scores(self, rows: Keys) -> Floats:
        return self._scores[rows]

    def plain_cosines(self, rows: Keys) -> Floats:
        return self._plain[rows]


class IndexedSimilarity(Similarity):
    """A vector is read when its score is first asked for, and a sample says what is usual."""

    def __init__(self, vectors: Snapshot, table: LargeTable, question: Floats) -> None:
        self._table = table
        self._question = question
        self._fresh_keys = vectors.fresh.keys
        self._vectors = vectors
        self._mean = table.mean
        sample = _Centre.of([table.sample], table.mean)
        self._usual = sample.cosines(table.sample @ question, question)
        # The index goes by distance, and we by the angle at the mean. From this far out on the question's line, a good
        # hit's own distance from the mean hardly counts, so the two orders agree.
        direction = question - table.mean
        direction /= max(float(np.linalg.norm(direction)), _LEAST_LENGTH)
        self._viewpoint = table.mean + direction * sample.distances.mean() / _COSINE_OF_A_GOOD_HIT
        self._rows = joined([])
        self._plain = np.empty(0, np.float32)
        self._scores = np.empty(0, np.float32)
        if len(self._fresh_keys):
            self._learn(np.arange(len(table.keys), vectors.count), vectors.fresh.vectors)

    def nearest(self, count: int) -> Keys:
        """The keys of the fresh vectors, which the index does not know, and of its best ones, about in order."""
        return joined([self._fresh_keys, self._table.nearest(self._viewpoint, count)])

    @property
    def fresh_count(self) -> int:
        return len(self._fresh_keys)

    def scores(self, rows: Keys) -> Floats:
        places = self._places(rows)
        return self._scores[places]

    def plain_cosines(self, rows: Keys) -> Floats:
        places = self._places(rows)
        return self._plain[places]

    def _places(self, rows: Keys) -> Keys:
        unread = np.setdiff1d(rows, self._rows)
        for start in range(0, len(unread), _ROWS_AT_A_TIME):
            part = unread[start : start + _ROWS_AT_A_TIME]
            self._learn(part, self._table.vectors_at(part))
        return places_in(self._rows, rows)

    def _learn(self, rows: Keys, vectors: Floats) -> None:
        plain = vectors @ self._question
        cosines = _Centre.of([vectors], self._table.mean).cosines(plain, self._question)
        self._rows = joined([self._rows, rows])
        self._plain = np.concatenate([self._plain, plain])
        self._scores = np.concatenate([self._scores, _standardised(cosines, self._usual)])


def similarity_to(question: Floats, vectors: Snapshot) -> Similarity:
    if isinstance(vectors.stored, LargeTable):
        return IndexedSimilarity(vectors, vectors.stored, question)
    return HeldSimilarity(vectors, question)
