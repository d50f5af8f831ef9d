"""Vector evidence: an exact comparison of the question with every entry."""

import threading
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np

from indexer.errors import DamagedIndexError
from indexer.models.interface import Embedder, Floats, unit_length
from indexer.store.catalog import ORDINAL_BITS, Catalog, Filters
from indexer.store.vectors import Keys, VectorTable
from indexer.writers.embed import EntryKeys, entry_keys

_MOST_CACHED_BYTES = 256 * 1024**2
"""Beyond this, a search streams the vectors from LanceDB rather than holding them."""
_MOST_SNAPSHOTS = 8
_LEAST_SPREAD = 0.06
_CENTRING_PRIOR = 4  # a handful of vectors says little about their mean


class Snapshot:
    """One version of a vector table. Vectors are compared after their mean is taken off, which all of them share."""

    def __init__(self, table: VectorTable) -> None:
        self.version, self._table = table.version(), table
        held: list[tuple[Keys, Floats]] = []
        keys, sums, self.size = [np.empty(0, np.int64)], [], 0
        for block in table.blocks():
            keys.append(block[0].copy())
            sums.append(block[1].sum(axis=0))
            self.size += block[1].nbytes
            held = [*held, block] if self.size <= _MOST_CACHED_BYTES else []
        self._held, self.size = held, self.size if held else 0
        self.keys = np.concatenate(keys)
        self._order = np.argsort(self.keys)
        self.count = len(self.keys)
        self._mean: Floats = (np.sum(sums, axis=0) / (self.count + _CENTRING_PRIOR)).astype(np.float32)
        if self.count:
            self._lengths = np.sqrt(np.maximum(1 - 2 * self._products(self._mean) + self._mean @ self._mean, 1e-6))
        self._entries: tuple[str, EntryKeys, Keys] | None = None

    def _products(self, vectors: Floats) -> Floats:
        blocks: Iterable[tuple[Keys, Floats]] = self._held or self._table.blocks()
        products: Floats = np.concatenate([block @ vectors for _, block in blocks])
        if not self._held and self._table.version() != self.version:
            raise DamagedIndexError("the vectors changed during the search")
        return products

    def similarities(self, vector: Floats) -> tuple[Floats, Floats]:
        """Each row's centred cosine with `vector`, and its plain one."""
        plain = self._products(vector)
        along_mean = (1 + self._mean @ self._mean - self._lengths**2) / 2
        centred = plain - along_mean - self._mean @ (vector - self._mean)
        return centred / (self._lengths * max(float(np.linalg.norm(vector - self._mean)), 1e-3)), plain

    def rows(self, catalog: Catalog) -> tuple[EntryKeys, Keys]:
        """The catalog's entries, and the row of each; -1 if it has no vector."""
        cached = self._entries
        if cached is None or cached[0] != catalog.generation:
            entries = entry_keys(catalog)
            places = np.searchsorted(self.keys, entries.keys, sorter=self._order)
            rows = self._order[np.minimum(places, self.count - 1)]
            cached = self._entries = (catalog.generation, entries, np.where(self.keys[rows] == entries.keys, rows, -1))
        return cached[1:]


_snapshots: dict[tuple[Path, str], Snapshot] = {}
_lock = threading.Lock()


def snapshot(folder: Path, space: str) -> Snapshot:
    """The table as it is now, whoever wrote it."""
    table = VectorTable(folder, space)
    with _lock:
        found = _snapshots.pop((folder, space), None)
        attempts = 3
        while found is None or found.version != table.version():
            version = table.version()
            try:
                found = Snapshot(table)
                break
            except DamagedIndexError:  # or a writer compacted the version being read
                if version == table.version() or not (attempts := attempts - 1):
                    raise
        _snapshots[folder, space] = found
        while len(_snapshots) > _MOST_SNAPSHOTS or sum(each.size for each in _snapshots.values()) > _MOST_CACHED_BYTES:
            del _snapshots[next(iter(_snapshots))]
        return found


def embed_question(embedder: Embedder, meanings: Sequence[str]) -> Floats:
    vectors = [embedder.embed_query(text) for text in meanings]
    return unit_length(np.sum([vectors[0], *vectors], axis=0))


class VectorSearch:
    """Scores are standard deviations above the mean, which makes models and languages comparable."""

    def __init__(
        self, vectors: Snapshot, catalog: Catalog, vector: Floats, filters: Filters, barred: Collection[int]
    ) -> None:
        entries, rows = vectors.rows(catalog)
        centred, plain = vectors.similarities(vector)
        self._ids, self._days, self._embedded = entries.ids, entries.days, rows >= 0
        self._scores = ((centred - centred.mean()) / max(float(centred.std()), _LEAST_SPREAD))[rows]
        documents = [document for document in catalog.document_ids(filters) if document not in barred]
        allowed = np.isin(self._ids >> ORDINAL_BITS, documents)
        if filters.tags:
            allowed &= np.isin(self._ids, catalog.entry_ids(filters))
        if days := filters.day_range():
            allowed &= self._within([days])
        self.missing = int((allowed & ~self._embedded).sum())
        self._allowed = allowed & self._embedded
        self.closest = float(plain[rows[self._allowed]].max(initial=0))
        """The best plain cosine."""

    def _within(self, days: Sequence[tuple[int, int]]) -> "np.typing.NDArray[np.bool_]":
        return np.logical_or.reduce([(self._days >= first) & (self._days <= last) for first, last in days])  # type: ignore[no-any-return]

    def best(self, limit: int, days: Sequence[tuple[int, int]] = (), outside: Collection[int] = ()) -> dict[int, float]:
        places = np.flatnonzero(self._allowed & self._within(days) if days else self._allowed)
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
