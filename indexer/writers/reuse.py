"""Copying vectors from other indexes, which is far quicker than embedding the same texts again."""

from collections.abc import Iterable, Iterator

import numpy as np

from indexer.errors import DamagedIndexError
from indexer.monitor import Monitor
from indexer.store import vector_records
from indexer.store.block_file import Block, merged
from indexer.store.catalog import open_catalog
from indexer.store.entry_columns import entry_columns
from indexer.store.keys import Keys, is_among
from indexer.store.paths import IndexPaths
from indexer.store.vectors import VectorTable
from indexer.support.locks import file_lock
from indexer.writers.embed import stored_keys


def reuse_vectors(paths: IndexPaths, space: str, donors: Iterable[IndexPaths], monitor: Monitor) -> None:
    """Fill in the vectors that an index lacks, as far as the donors have them. The donors are only read."""
    with (
        file_lock(paths.embed_lock, while_waiting=monitor.check),
        open_catalog(paths.catalog, snapshot=False) as catalog,
    ):
        table = VectorTable(paths.vectors, space)
        _, entries = entry_columns(catalog)
        lacking = np.setdiff1d(entries.keys, stored_keys(catalog, table, monitor))
        for donor in dict.fromkeys(donors):
            if not len(lacking):
                return
            try:
                # All are read before any is written, so that a table which proves damaged gives nothing.
                keys, vectors = merged(_blocks_with(VectorTable(donor.vectors, space), lacking, monitor))
            except (DamagedIndexError, OSError) as problem:
                monitor.notify(f"cannot reuse the vectors of {donor.catalog}, so they are embedded again: {problem}")
                continue
            if len(keys):
                table.add(keys, vectors)
                vector_records.record(catalog, space, keys.tolist())
                monitor.notify(f"reused {len(keys)} of {len(lacking)} vectors from {donor.catalog}")
                lacking = np.setdiff1d(lacking, keys)


def _blocks_with(table: VectorTable, wanted: Keys, monitor: Monitor) -> Iterator[Block]:
    for keys, vectors in table.blocks():
        monitor.check()
        is_wanted = is_among(keys, wanted)
        yield Block(keys[is_wanted], vectors[is_wanted])
