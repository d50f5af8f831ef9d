"""What the catalog records of the vectors, so that it can be asked without LanceDB. Imports nothing heavy."""

from collections.abc import Iterable

from indexer.store.catalog import Catalog, id_range


def record(catalog: Catalog, space: str, added: Iterable[int] = (), removed: Iterable[int] = ()) -> None:
    with catalog.transaction():
        catalog.execute_many("DELETE FROM qmd_vectors WHERE space = ? AND key = ?", ((space, key) for key in removed))
        catalog.execute_many("INSERT OR IGNORE INTO qmd_vectors VALUES (?, ?)", ((space, key) for key in added))


def recorded_count(catalog: Catalog, space: str) -> int:
    return int(catalog.execute("SELECT count(*) FROM qmd_vectors WHERE space = ?", space).fetchone()[0])


def spare(catalog: Catalog, document_id: int) -> None:
    """Keep the vectors of a document that is about to be removed, in case it returns."""
    sql = "INSERT OR IGNORE INTO qmd_spared SELECT key FROM qmd_entries WHERE id BETWEEN ? AND ?"
    catalog.execute(sql, *id_range(document_id))


def spared_keys(catalog: Catalog) -> list[int]:
    return [key for (key,) in catalog.execute("SELECT key FROM qmd_spared")]


def forget_spared_keys_in_use(catalog: Catalog) -> None:
    # The `+` has SQLite go through the spared keys, of which there are mostly none, and not the entries.
    catalog.execute("DELETE FROM qmd_spared WHERE +key IN (SELECT key FROM qmd_entries)")
