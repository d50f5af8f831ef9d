"""Scores entries by a sum over terms. Rare terms are scored in full, which is quicker than looking up each entry."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from tantivy import Occur, Query

from indexer.store.lexical import LexicalReader, any_of

OCCURRENCES_FOR_AN_ID = 3
"""Tantivy scores about this many occurrences in the time that it takes to look up one entry by its id."""


class Summand(NamedTuple):
    query: Query
    frequency: int
    """An upper bound on the number of entries that the query matches."""


class TermSum:
    def __init__(self, reader: LexicalReader, summands: Iterable[Summand], required: Query | None = None) -> None:
        """An entry must match `required`, whose score counts too."""
        self._reader = reader
        summands = [each for each in summands if each.frequency]
        self._occurrences = sum(each.frequency for each in summands)
        self._is_a_plain_sum = required is None
        self.query = any_of(each.query for each in summands)
        if required is not None:
            self.query = Query.boolean_query([(Occur.Must, required), (Occur.Should, self.query)])
        self.keys: dict[int, int] = {}
        """The vector key that Tantivy holds for each hit, by which the catalog knows it for the same entry."""
        self._scores: dict[int, float] = {}
        self._looked_up: set[int] = set()
        self._has_scored_all = False

    def of(self, ids: Collection[int]) -> dict[int, float]:
        """Returns the scores of the given entries that match. No entry is scored twice."""
        new = set(ids) - self._looked_up
        if new and not self._has_scored_all:
            if self._is_a_plain_sum and self._occurrences <= OCCURRENCES_FOR_AN_ID * len(new):
                self._scores = self.best((), self._occurrences)
                self._has_scored_all = True
            else:
                self._scores |= self.best([self._reader.among("id", new)], len(new))
                self._looked_up |= new
        return {entry_id: score for entry_id, score in self._scores.items() if entry_id in ids}

    def best(self, conditions: Sequence[Query], limit: int) -> dict[int, float]:
        found = self._reader.search(self.query, conditions, limit)
        self.keys.update(zip(found.ids, found.keys, strict=True))
        return dict(zip(found.ids, found.scores, strict=True))
