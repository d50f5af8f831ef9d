"""The lines most similar to each fact, by the stored vectors and by BM25."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from indexer.errors import QmdError
from indexer.models.interface import Floats, unit_length
from indexer.monitor import Coded
from indexer.notes.omissions import shown_text
from indexer.store.catalog import Catalog
from indexer.store.keys import places_in
from indexer.store.lexical import LexicalReader, any_of, none_of
from indexer.store.snapshots import snapshot
from indexer.text.analysis import analyse
from qmd.index import freshness
from qmd.index.opened import Index
from qmd.memory.reviewing.lines import Line
from retrieval.candidates.cosines import CENTRING_PRIOR

_NEIGHBOURS = 30
_MOST_TERMS = 16
"""A fact is sought by its rarest terms, as in Lucene's MoreLikeThis. The common ones take most of the time."""
_KEYWORD_HITS = 100
_FACTS_AT_A_TIME = 256


class Neighbours:
    """Lines go by their places in the sequence given."""

    def __init__(self, index: Index, catalog: Catalog, lines: Sequence[Line]) -> None:
        self._lines = lines
        self._places = defaultdict(list)
        for place, line in enumerate(lines):
            self._places[line.id].append(place)
        self._sections = np.array([hash((line.path, line.entry.headings)) for line in lines])
        self._vectors = _centred(_vectors(index, lines), np.array([line.is_a_fact for line in lines]))
        self._reader = LexicalReader(index.paths.lexical, catalog)
        self._frequency = cache(self._reader.frequency)
        # Guides and skills must not crowd the hits. They are mostly few, so ruling them out is the quicker way.
        others = {each.id for each in catalog.documents()} - {line.document.id for line in lines}
        self._scope = [none_of(self._reader.among("document", others))] if others else []

    def of(self, facts: list[int]) -> Iterator[dict[int, float]]:
        """For each fact, its neighbours in order of place, with their similarities from 0 to 1."""
        for start in range(0, len(facts), _FACTS_AT_A_TIME):
            batch = facts[start : start + _FACTS_AT_A_TIME]
            for fact, cosines in zip(batch, self._vectors[batch] @ self._vectors.T, strict=True):
                # A vector includes its entry's headings, so those of one section are close whatever they say.
                cosines[self._sections == self._sections[fact]] = 0
                similarities = (np.maximum(cosines, 0) + self._keyword_scores(self._lines[fact])) / 2
                similarities[self._places[self._lines[fact].id]] = 0
                best = np.argpartition(-similarities, min(_NEIGHBOURS, len(similarities) - 1))[:_NEIGHBOURS]
                best = np.sort(best[similarities[best] > 0])
                yield dict(zip(best.tolist(), similarities[best].tolist(), strict=True))

    def _keyword_scores(self, fact: Line) -> Floats:
        """BM25 scores as shares of the best. The query leaves out numbers, which are what an update changes."""
        terms = fact.terms.union(analyse(shown_text(fact.entry.text, " ")).compounds)
        by_frequency = sorted((self._frequency(term), term) for term in terms if not term[0].isdigit())
        query = any_of(self._reader.term(term) for _, term in by_frequency[:_MOST_TERMS])
        hits = self._reader.search(query, self._scope, _KEYWORD_HITS)
        scores = np.zeros(len(self._lines), np.float32)
        for entry_id, score in zip(hits.ids, hits.scores, strict=True):
            places = self._places.get(entry_id, [])
            if len(places) > 1:  # the score goes to the fact that earned it
                places = [max(places, key=lambda place: len(fact.terms & self._lines[place].terms))]
            for place in places:
                scores[place] = score
        return scores / (float(scores.max()) or 1.0)


def _centred(vectors: Floats, is_a_fact: NDArray[np.bool_]) -> Floats:
    """Facts share a title and a manner, and so do logs. Neither is their subject, so each group's mean is taken off."""
    has_a_vector = vectors.any(axis=1)
    mean = vectors.sum(axis=0) / max(np.count_nonzero(has_a_vector), 1)
    for group in (has_a_vector & is_a_fact, has_a_vector & ~is_a_fact):
        total = vectors[group].sum(axis=0) + CENTRING_PRIOR * mean
        vectors[group] -= total / (np.count_nonzero(group) + CENTRING_PRIOR)
    return unit_length(vectors)


def _vectors(index: Index, lines: Sequence[Line]) -> Floats:
    """A row for each line. A line without a vector gets zeros, and the caller is warned."""

    def warn(problem: str) -> None:
        collections = tuple(sorted({line.document.collection for line in lines}))
        freshness.pass_on_warnings(index, [Coded(f"{problem}; run `qmd embed`", "vectors_missing")], collections)

    try:
        stored = snapshot(index.paths.vectors, index.space)
        rows = places_in(stored.keys, np.array([line.vector_key for line in lines], np.int64))
        if (rows < 0).all():
            raise QmdError("there are no vectors yet")
        distinct, places = np.unique(rows[rows >= 0], return_inverse=True)
        found = stored.vectors_at(distinct)[places]
    except QmdError as error:
        warn(f"this review compares words alone: {error}")
        return np.zeros((len(lines), 1), np.float32)
    if len(found) < len(lines):
        warn(f"{len(lines) - len(found)} entries have no vector yet and are compared by words alone")
    vectors = np.zeros((len(lines), found.shape[1]), np.float32)
    vectors[rows >= 0] = found
    return vectors
