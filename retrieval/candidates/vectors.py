"""Vector evidence: the entries that are most like the question, among those that the filters admit."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from indexer.errors import QmdError
from indexer.models.interface import Floats, unit_length
from indexer.store.catalog import ORDINAL_BITS, Catalog, Filters
from indexer.store.keys import Keys, Mask, matches
from indexer.store.snapshots import Located, Snapshot
from retrieval.candidates.cosines import IndexedSimilarity, similarity_to
from retrieval.candidates.subset import EVERYTHING, Days, Subset

_FEW_ENTRIES = 8192
"""Up to this many entries are all compared exactly, however large the table."""
_FIRST_LOOK = 1024
_WIDENING = 4
_LEAST_CONTENDERS = 240
_CONTENDERS_FOR_A_PLACE = 2
_MOST_SCOPES = 4


class _Scope(NamedTuple):
    """The entries that pass the filters and have a vector."""

    holds: Mask
    places: Keys
    missing: Keys
    """The keys of the entries that pass the filters and have no vector."""


_scopes: WeakKeyDictionary[Snapshot, dict[object, _Scope]] = WeakKeyDictionary()


def _scope(vectors: Snapshot, located: Located, catalog: Catalog, filters: Filters, barred: Collection[int]) -> _Scope:
    """Caches the last few scopes, since most searches have the filters of the one before."""
    known = _scopes.get(vectors, {})
    name = (located.generation, filters, frozenset(barred))
    if name in known:
        return known[name]
    entries = located.entries
    documents = np.setdiff1d(catalog.document_ids(filters), list(barred), assume_unique=True).astype(np.int64)
    allowed = np.isin(entries.ids >> ORDINAL_BITS, documents)
    if filters.tags:
        allowed &= entries.has_tags(filters.tags)
    days = filters.day_range()
    if days:
        allowed &= _within(entries.days, [days])
    holds = allowed & (located.rows >= 0)
    places = np.flatnonzero(holds)
    scope = _Scope(holds, places, entries.keys[allowed & ~holds])
    _scopes[vectors] = dict([*known.items(), (name, scope)][-_MOST_SCOPES:])
    return scope


def _within(days: Keys, ranges: Days) -> Mask:
    inside = np.zeros(len(days), np.bool_)
    for first, last in ranges:
        inside |= (days >= first) & (days <= last)
    return inside


def _raise(error: QmdError) -> None:
    raise error


class _Nearest(NamedTuple):
    """The entries whose vectors the index offers, with the rank of each one's vector."""

    places: Keys
    ranks: Keys


class VectorSearch:
    """The search for one wording. Scores are standard deviations above the mean."""

    def __init__(
        self,
        vectors: Snapshot,
        catalog: Catalog,
        vector: Floats,
        filters: Filters,
        barred: Collection[int],
        on_failure: Callable[[QmdError], None] = _raise,
        skipped: Collection[int] = (),
    ) -> None:
        """A large table is read as the search goes on. If that fails, `on_failure` is told, and nothing is found.

        The keys in `skipped` will get no vector, so they do not count as missing.
        """
        vectors.check_dimensions(len(vector))
        located = vectors.locate(catalog)
        self._entries = located.entries
        self._rows = located.rows
        self._scope = _scope(vectors, located, catalog, filters, barred)
        self._similarity = similarity_to(vector, vectors)
        self._row_count = vectors.count
        self._nearest: dict[int, _Nearest] = {}
        self._on_failure = on_failure
        self.missing = int(np.count_nonzero(~np.isin(self._scope.missing, list(skipped))))
        contenders = self._contenders(EVERYTHING, 1)
        self.closest = float(self._similarity.plain_cosines(self._rows[contenders]).max(initial=0))
        """The best plain cosine."""

    def best(self, limit: int, subset: Subset = EVERYTHING) -> dict[int, float]:
        """Returns the scores of the most similar entries, best first."""
        try:
            places = self._contenders(subset, limit)
            scores = self._similarity.scores(self._rows[places])
        except QmdError as error:
            self._on_failure(error)
            return {}
        chosen = np.arange(len(places))
        if len(places) > limit:
            chosen = np.argpartition(-scores, limit)[:limit]
        chosen = chosen[np.argsort(-scores[chosen], kind="stable")]
        return dict(zip(self._entries.ids[places[chosen]].tolist(), scores[chosen].tolist(), strict=True))

    def inspect(self, ids: Collection[int]) -> dict[int, float]:
        """Returns the scores of the given entries that have a vector."""
        rows = self._rows_of(ids)
        try:
            scores = self._similarity.scores(rows[rows >= 0])
        except QmdError as error:
            self._on_failure(error)
            return {}
        return dict(zip(np.fromiter(ids, np.int64)[rows >= 0].tolist(), scores.tolist(), strict=True))

    def cosines_between(self, ids: Sequence[int], others: Sequence[int]) -> list[list[float]]:
        """Returns each entry's centred cosine with each of the others. An entry without a vector has 0."""
        rows = self._rows_of([*ids, *others])
        cosines = np.zeros((len(ids), len(others)), np.float32)
        try:
            found = unit_length(self._similarity.centred(rows[rows >= 0]))
        except QmdError as error:
            self._on_failure(error)
        else:
            vectors = np.zeros((len(rows), found.shape[1]), np.float32)
            vectors[rows >= 0] = found
            cosines = vectors[: len(ids)] @ vectors[len(ids) :].T
        listed: list[list[float]] = cosines.tolist()
        return listed

    def _rows_of(self, ids: Collection[int]) -> Keys:
        """Returns each entry's row among the vectors, or -1 if it has none."""
        known = self._entries.ids
        wanted = np.fromiter(ids, np.int64)
        places = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
        return np.where(known[places] == wanted, self._rows[places], -1)

    def _admitted(self, subset: Subset, places: Keys) -> Keys:
        entries = self._entries
        if subset.days:
            places = places[_within(entries.days[places], subset.days)]
        if subset.without_shapes:
            places = places[~np.isin(entries.shapes[places], list(subset.without_shapes))]
        if subset.without_documents:
            places = places[~np.isin(entries.ids[places] >> ORDINAL_BITS, list(subset.without_documents))]
        return places

    def _contenders(self, subset: Subset, limit: int) -> Keys:
        """The admitted entries that are worth comparing exactly. The index is asked until it has offered enough."""
        similarity = self._similarity
        if not isinstance(similarity, IndexedSimilarity) or len(self._scope.places) <= _FEW_ENTRIES:
            return self._admitted(subset, self._scope.places)
        wanted = max(_CONTENDERS_FOR_A_PLACE * limit, _LEAST_CONTENDERS) + similarity.fresh_count
        found = self._offered(similarity, _FIRST_LOOK, subset, wanted)
        if found is not None:
            return found
        everything = self._admitted(subset, self._scope.places)
        if len(everything) <= _FEW_ENTRIES:
            return everything
        count = _FIRST_LOOK * _WIDENING
        # Reading a vector takes several times as long as having it offered.
        while count < min(self._row_count, _WIDENING * len(everything)):
            is_promising = count * len(everything) >= wanted * len(self._rows)
            if is_promising:
                found = self._offered(similarity, count, subset, wanted)
            if found is not None:
                return found
            count *= _WIDENING
        return everything

    def _offered(self, similarity: IndexedSimilarity, count: int, subset: Subset, wanted: int) -> Keys | None:
        """The admitted entries of the first `wanted` vectors that have any. None if the nearest `count` hold fewer."""
        if count not in self._nearest:
            places, ranks = matches(similarity.nearest(count), self._entries.keys)
            is_in_scope = self._scope.holds[places]
            self._nearest[count] = _Nearest(places[is_in_scope], ranks[is_in_scope])
        nearest = self._nearest[count]
        places = self._admitted(subset, nearest.places)
        ranks = nearest.ranks[np.searchsorted(nearest.places, places)]
        distinct = np.unique(ranks)
        if len(distinct) < wanted:
            return None
        is_early: Mask = ranks <= distinct[wanted - 1]
        return places[is_early]
