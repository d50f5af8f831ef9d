"""The vectors as a search sees them: held in memory if they are few, and else looked up in LanceDB."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from indexer.errors import DamagedIndexError, QmdError
from indexer.models.interface import Floats
from indexer.store import lance, vector_index, vectors
from indexer.store.block_file import NOTHING, Block, Contents, merged
from indexer.store.catalog import Catalog
from indexer.store.entry_columns import EntryColumns, entry_columns
from indexer.store.keys import Keys, joined, places_in
from indexer.store.vectors import VectorTable

Result = TypeVar("Result")

_MOST_SNAPSHOTS = 8
_READ_ATTEMPTS = 3
_SAMPLE_ROWS = 1024


class LargeTable:
    """One version of a table, of which only the keys and a sample are held."""

    def __init__(self, table: VectorTable, version: bytes, earlier: "LargeTable | None") -> None:
        self._table = table
        self._version = version
        self._connection: Any = table.connect()
        self._opened = self._connection.open_table(table.space)
        self._training: vector_index.Training | None = vector_index.training_of(self._opened)
        if earlier and earlier._training and earlier._training == self._training:
            self._connection = earlier._connection  # which has the index in its cache
            self._opened = self._connection.open_table(table.space)
        listed = self._opened.search().select(["key"]).with_row_id(True).limit(None).to_arrow()
        row_ids = vector_index.row_ids_of(listed)
        order = np.argsort(row_ids, kind="stable")  # quick, as they come in order
        self._row_ids = row_ids[order]
        self.keys: Keys = listed["key"].to_numpy()[order]
        self.sample: Floats = self._sample(earlier)
        self.mean: Floats = self.sample.mean(axis=0)
        if self._training:
            self.mean = np.array(self._training.mean, np.float32)

    def _sample(self, earlier: "LargeTable | None") -> Floats:
        if earlier and earlier._connection is self._connection:
            return earlier.sample
        rows = np.linspace(0, len(self.keys) - 1, min(_SAMPLE_ROWS, len(self.keys)), dtype=np.int64)
        return self._take(rows)

    def nearest(self, point: Floats, count: int) -> Keys:
        """The keys of the nearest vectors, roughly in order."""

        def search(state: LargeTable) -> Keys:
            row_ids = vector_index.nearest(state._opened, point, count)
            return state.keys[np.searchsorted(state._row_ids, row_ids)]

        return self._retrying(search)

    def vectors_at(self, rows: Keys) -> Floats:
        """The vectors in these rows. One that was deleted since this version is the mean, which matches nothing."""

        def take(state: LargeTable) -> Floats:
            if state is self:
                return self._take(rows)
            moved = places_in(state.keys, self.keys[rows])
            remains = moved >= 0
            found = np.tile(self.mean, (len(rows), 1))
            if remains.any():
                found[remains] = state._take(moved[remains])
            return found

        return self._retrying(take)

    def _take(self, rows: Keys) -> Floats:
        row_ids = self._row_ids[rows]
        query = self._opened.take_row_ids(row_ids.tolist()).select(["vector"]).with_row_id()
        batches = [batch for batch in query.to_batches() if batch.num_rows]
        found = merged(Block(vector_index.row_ids_of(batch), lance.vectors_in(batch)) for batch in batches)
        places = places_in(found.keys, row_ids)
        if (places < 0).any():
            raise ValueError("a row is missing")
        return found.vectors[places]

    def _retrying(self, work: "Callable[[LargeTable], Result]") -> Result:
        """Run the work on this version, or on the latest if a writer has compacted this one away."""
        with self._table.errors():
            try:
                return work(self)
            except Exception:
                if self._table.version() == self._version:
                    raise
        return _on_one_version(self._table, lambda version: work(LargeTable(self._table, version, self)))


class Located(NamedTuple):
    """The entries of one state of the catalog, and where their vectors are."""

    generation: str
    entries: EntryColumns
    rows: Keys
    """-1 for an entry that has no vector."""


class Snapshot:
    """One state of a space's vectors. The table's rows come first, and the fresh ones after them."""

    def __init__(
        self, version: tuple[bytes, bytes], stored: Contents | LargeTable, fresh: Block, earlier: "Snapshot | None"
    ) -> None:
        self.version = version
        self.has_a_table = bool(version[0])
        self.stored = stored
        held: tuple[Block, ...] = ()
        if isinstance(stored, LargeTable):
            stored_keys = stored.keys
        else:
            held = stored.blocks
            stored_keys = joined([block.keys for block in held])
        self.fresh = fresh.without(stored_keys)
        self.keys = joined([stored_keys, self.fresh.keys])
        self.count = len(self.keys)
        self.held = [block.vectors for block in (*held, self.fresh) if len(block.keys)]
        self.size = sum(block.nbytes for block in self.held)
        self._located: Located | None = None
        self._hint: Located | None = (earlier._located or earlier._hint) if earlier else None
        """Where an earlier snapshot had the vectors."""

    def vectors_at(self, rows: Keys) -> Floats:
        """The vectors in these rows, of which there must be at least one."""
        parts: list[tuple[Keys, Floats]] = []
        start = 0
        if isinstance(self.stored, LargeTable):
            start = len(self.stored.keys)
            places = np.flatnonzero(rows < start)
            if len(places):
                parts.append((places, self.stored.vectors_at(rows[places])))
        for block in self.held:
            places = np.flatnonzero((rows >= start) & (rows < start + len(block)))
            parts.append((places, block[rows[places] - start]))
            start += len(block)
        found = np.empty((len(rows), parts[0][1].shape[1]), np.float32)
        for places, part in parts:
            found[places] = part
        return found

    def check_dimensions(self, dimensions: int) -> None:
        """A server can give another model under the same name."""
        examples = [self.stored.sample] if isinstance(self.stored, LargeTable) else self.held
        if examples and examples[0].shape[1] != dimensions:
            raise QmdError(
                f"the model gives vectors of {dimensions} dimensions, but the stored ones have"
                f" {examples[0].shape[1]}; if it has changed, run `qmd embed -f`"
            )

    def locate(self, catalog: Catalog) -> Located:
        known = self._located  # read once, as another thread may replace it
        if known and known.generation == catalog.generation:
            return known
        generation, entries = entry_columns(catalog)
        rows = self._unmoved_rows(entries, known or self._hint)
        unknown = np.flatnonzero(rows < 0)
        rows[unknown] = places_in(self.keys, entries.keys[unknown])
        located = Located(generation, entries, rows)
        self._located = located
        self._hint = None
        return located

    def _unmoved_rows(self, entries: EntryColumns, earlier: Located | None) -> Keys:
        """Each entry's earlier row if that still holds its vector, or -1. Checking is far quicker than searching."""
        if not earlier or not len(earlier.rows) or not self.count:
            return np.full(len(entries.ids), -1)
        rows = earlier.rows
        if entries is not earlier.entries:
            rows = rows.take(np.searchsorted(earlier.entries.ids, entries.ids), mode="clip")
        is_right = (rows < self.count) & (self.keys.take(rows, mode="clip") == entries.keys)
        return np.where(is_right, rows, -1)


_snapshots: dict[tuple[Path, str], Snapshot] = {}
_lock = threading.Lock()


def snapshot(folder: Path, space: str) -> Snapshot:
    """The vectors as they are now, whoever wrote them."""
    table = VectorTable(folder, space)
    with _lock, table.errors():
        found = _current(table, _snapshots.pop((folder, space), None))
        _snapshots[folder, space] = found
        while len(_snapshots) > 1 and _hold_too_much():
            least_recently_used = next(iter(_snapshots))
            del _snapshots[least_recently_used]
        return found


def _hold_too_much() -> bool:
    held_bytes = sum(each.size for each in _snapshots.values())
    return len(_snapshots) > _MOST_SNAPSHOTS or held_bytes > vectors.MOST_HELD_BYTES


def _current(table: VectorTable, earlier: Snapshot | None) -> Snapshot:
    # The fresh ones first: a writer puts them into the table before it takes them out of their file.
    fresh_version = table.fresh_version()
    if earlier and earlier.version[1] == fresh_version and earlier.version[0] == table.version():
        return earlier
    fresh = table.fresh()
    version = table.version()
    if not version:
        return Snapshot((version, fresh_version), Contents(), NOTHING, None)
    stored = earlier.stored if earlier else Contents()
    if not earlier or earlier.version[0] != version:
        version, stored = _read_stored(table, version, stored)
    return Snapshot((version, fresh_version), stored, fresh, earlier)


def _read_stored(
    table: VectorTable, version: bytes, earlier: Contents | LargeTable
) -> tuple[bytes, Contents | LargeTable]:
    """The table's vectors, and the version that they are of."""
    copied = _read_copy(table, earlier)
    if copied.label == version:
        return version, copied
    with ExitStack() as stack:
        may_write = is_being_written = False
        with suppress(OSError):
            may_write = stack.enter_context(table.lock(wait=False))
            is_being_written = not may_write
        copied = _read_copy(table, copied)
        is_about_to_be_current = is_being_written and copied.blocks and copied.label
        if is_about_to_be_current or copied.label == table.version():
            return copied.label, copied
        return _on_one_version(table, lambda version: (version, _read_table(table, version, earlier, may_write)))


def _read_copy(table: VectorTable, earlier: Contents | LargeTable) -> Contents:
    with suppress(OSError):  # the table holds the same
        return table.copy.read(earlier if isinstance(earlier, Contents) else None)
    return Contents()


def _read_table(
    table: VectorTable, version: bytes, earlier: Contents | LargeTable, may_write: bool
) -> Contents | LargeTable:
    opened = table.open()
    if vectors.is_large(opened):
        return LargeTable(table, version, earlier if isinstance(earlier, LargeTable) else None)
    blocks = tuple(lance.blocks_of(opened))
    if may_write:
        with suppress(OSError):  # a disk that is full or read-only only makes the next cold search slower
            table.copy.replace(blocks, version)
    return Contents(blocks)


def _on_one_version(table: VectorTable, work: Callable[[bytes], Result]) -> Result:
    """Run the work on the table's version. A writer may compact that away, which looks like damage, so try again."""
    for _ in range(_READ_ATTEMPTS - 1):
        version = table.version()
        try:
            with table.errors():
                return work(version)
        except DamagedIndexError:
            if version == table.version():
                raise
    with table.errors():
        return work(table.version())
