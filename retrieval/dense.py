"""Vector evidence: an exact comparison of the question with every entry."""

import threading
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from indexer.errors import DamagedIndexError
from indexer.models.interface import Embedder, Floats, unit_length
from indexer.store.catalog import ORDINAL_BITS, Catalog, Filters
from indexer.store.vectors import Keys, VectorTable
from indexer.writers.embed import EntryKeys, entry_keys

_MOST_CACHED_BYTES = 256 * 1024**2
"""Beyond this, a search streams the vectors from LanceDB rather than holding them."""
_MOST_SNAPSHOTS = 8
_READ_ATTEMPTS = 3
_LEAST_SPREAD = 0.06
_LEAST_LENGTH = 1e-3
_LEAST_SQUARED_LENGTH = 1e-6
_CENTRING_PRIOR = 4  # a handful of vectors says little about their mean


class Snapshot:
    """One version of a vector table. Vectors are compared after their mean is taken off, which all of them share."""

    def __init__(self, table: VectorTable) -> None:
        self.version = table.version()
        self._table = table
        self._held: list[tuple[Keys, Floats]] = []
        key_blocks = [np.empty(0, np.int64)]
        sums = []
        total_bytes = 0
        for keys, vectors in table.blocks():
            key_blocks.append(keys.copy())
            sums.append(vectors.sum(axis=0))
            total_bytes += vectors.nbytes
            self._held.append((keys, vectors))
            if total_bytes > _MOST_CACHED_BYTES:
                self._held.clear()
        self.size = total_bytes if self._held else 0
        self.keys = np.concatenate(key_blocks)
        self._order = np.argsort(self.keys)
        self.count = len(self.keys)
        self._mean: Floats = (np.sum(sums, axis=0) / (self.count + _CENTRING_PRIOR)).astype(np.float32)
        if self.count:
            squared_lengths = 1 - 2 * self._products(self._mean) + self._mean @ self._mean
            self._centred_lengths = np.sqrt(np.maximum(squared_lengths, _LEAST_SQUARED_LENGTH))
        self._rows: tuple[str, EntryKeys, Keys] | None = None

    def _products(self, vectors: Floats) -> Floats:
        blocks: Iterable[tuple[Keys, Floats]] = self._held or self._table.blocks()
        products: Floats = np.concatenate([block @ vectors for _, block in blocks])
        if not self._held and self._table.version() != self.version:
            raise DamagedIndexError("the vectors changed during the search")
        return products

    def similarities(self, vector: Floats) -> tuple[Floats, Floats]:
        """Each row's centred cosine with `vector`, and its plain one."""
        plain = self._products(vector)
        centred_question = vector - self._mean
        question_length = max(float(np.linalg.norm(centred_question)), _LEAST_LENGTH)
        # Each row's product with the mean follows from its centred length, which spares a second pass.
        along_mean = (1 + self._mean @ self._mean - self._centred_lengths**2) / 2
        centred = plain - along_mean - self._mean @ centred_question
        return centred / (self._centred_lengths * question_length), plain

    def rows(self, catalog: Catalog) -> tuple[EntryKeys, Keys]:
        """The catalog's entries, and the row of each; -1 if it has no vector."""
        cached = self._rows  # read once, as another thread may replace it
        if cached is not None and cached[0] == catalog.generation:
            return cached[1:]
        entries = entry_keys(catalog)
        places = np.searchsorted(self.keys, entries.keys, sorter=self._order)
        nearest = self._order[np.minimum(places, self.count - 1)]
        rows = np.where(self.keys[nearest] == entries.keys, nearest, -1)
        self._rows = (catalog.generation, entries, rows)
        return entries, rows


_snapshots: dict[tuple[Path, str], Snapshot] = {}
_lock = threading.Lock()


def snapshot(folder: Path, space: str) -> Snapshot:
    """The table as it is now, whoever wrote it."""
    table = VectorTable(folder, space)
    with _lock:
        found = _snapshots.pop((folder, space), None)
        if found is None or found.version != table.version():
            found = _read(table)
        _snapshots[folder, space] = found
        while len(_snapshots) > _MOST_SNAPSHOTS or sum(each.size for each in _snapshots.values()) > _MOST_CACHED_BYTES:
            least_recently_used = next(iter(_snapshots))
            del _snapshots[least_recently_used]
        return found


def _read(table: VectorTable) -> Snapshot:
    """A writer may compact the version that is being read, which looks like damage."""
    for _ in range(_READ_ATTEMPTS - 1):
        version = table.version()
        try:
            return Snapshot(table)
        except DamagedIndexError:
            if version == table.version():
                raise
    return Snapshot(table)


def embed_question(embedder: Embedder, meanings: Sequence[str]) -> Floats:
    """The first meaning counts double."""
    vectors = [embedder.embed_query(text) for text in meanings]
    return unit_length(np.sum([vectors[0], *vectors], axis=0))


class VectorSearch:
    """Scores are standard deviations above the mean, which makes models and languages comparable."""

    def __init__(
        self, vectors: Snapshot, catalog: Catalog, vector: Floats, filters: Filters, barred: Collection[int]
    ) -> None:
        entries, rows = vectors.rows(catalog)
        centred, plain = vectors.similarities(vector)
        self._ids = entries.ids
        self._days = entries.days
        self._shapes = entries.shapes
        self._embedded = rows >= 0
        spread = max(float(centred.std()), _LEAST_SPREAD)
        self._scores = (centred[rows] - centred.mean()) / spread
        documents = [document for document in catalog.document_ids(filters) if document not in barred]
        allowed = np.isin(self._ids >> ORDINAL_BITS, documents)
        if filters.tags:
            allowed &= np.isin(self._ids, catalog.entry_ids(filters))
        days = filters.day_range()
        if days:
            allowed &= self._within([days])
        self.missing = int((allowed & ~self._embedded).sum())
        self._allowed = allowed & self._embedded
        self.closest = float(plain[rows[self._allowed]].max(initial=0))
        """The best plain cosine."""

    def _within(self, days: Sequence[tuple[int, int]]) -> NDArray[np.bool_]:
        inside = np.zeros(len(self._days), np.bool_)
        for first, last in days:
            inside |= (self._days >= first) & (self._days <= last)
        return inside

    def best(
        self,
        limit: int,
        days: Sequence[tuple[int, int]] = (),
        outside: Collection[int] = (),
        unlike: Collection[int] = (),
    ) -> dict[int, float]:
        """Within `days`, in no document of `outside`, and of no shape in `unlike`."""
        allowed = self._allowed
        if unlike:
            allowed = allowed & ~np.isin(self._shapes, list(unlike))
        if days:
            allowed = allowed & self._within(days)
        places = np.flatnonzero(allowed)
        if outside:
            places = places[~np.isin(self._ids[places] >> ORDINAL_BITS, list(outside))]
        if len(places) > limit:
            places = places[np.argpartition(-self._scores[places], limit)[:limit]]
        places = places[np.argsort(-self._scores[places], kind="stable")]
        return dict(zip(self._ids[places].tolist(), self._scores[places].tolist(), strict=True))

    def inspect(self, ids: Collection[int]) -> dict[int, float]:
        """The scores of those of these entries that have a vector."""
        wanted = np.fromiter(ids, np.int64)
        places = np.minimum(np.searchsorted(self._ids, wanted), len(self._ids) - 1)
        places = places[(self._ids[places] == wanted) & self._embedded[places]]
        return dict(zip(self._ids[places].tolist(), self._scores[places].tolist(), strict=True))
