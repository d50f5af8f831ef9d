"""Erasing from the disk what no note needs any more."""

import numpy as np

from indexer.monitor import Monitor
from indexer.store import vector_records
from indexer.store.catalog import Catalog, open_catalog
from indexer.store.entry_columns import entry_columns
from indexer.store.keys import is_among
from indexer.store.paths import IndexPaths
from indexer.store.vectors import VectorTable
from indexer.support.locks import file_lock
from indexer.writers.embed import delete_vectors, stored_keys
from indexer.writers.repair import rebuild_lexical


def orphan_count(catalog: Catalog, space: str) -> int:
    """How many stored vectors belong to no entry."""
    recorded = np.fromiter(vector_records.recorded_keys(catalog, space), np.int64)
    _, entries = entry_columns(catalog)
    return int((~is_among(recorded, entries.keys)).sum())


def erase_unused(paths: IndexPaths, space: str, monitor: Monitor) -> None:
    """Erases the orphans, the vectors of other models, and what deleted text has left in the other stores."""
    table = VectorTable(paths.vectors, space)
    with (
        file_lock(paths.embed_command_lock),
        file_lock(paths.embed_lock),
        file_lock(paths.update_lock),
        open_catalog(paths.catalog, snapshot=False) as catalog,
    ):
        stored = stored_keys(catalog, table, monitor, check=True)
        _, entries = entry_columns(catalog)
        delete_vectors(catalog, table, stored, ~is_among(stored, entries.keys))
        table.upkeep(erase=True)
        table.drop_other_spaces()
        vector_records.forget_other_spaces(catalog, space)
        vector_records.forget_spared_keys(catalog)
        rebuild_lexical(paths, catalog)
        catalog.vacuum()
