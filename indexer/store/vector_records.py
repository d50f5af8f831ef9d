"""What the catalog records of the vectors, so that it can be asked without LanceDB. Imports nothing heavy."""

import json
from collections.abc import Iterable, Iterator

from indexer.store.catalog import Catalog, id_range


def record(catalog: Catalog, space: str, added: Iterable[int] = (), removed: Iterable[int] = ()) -> None:
    with catalog.transaction():
        catalog.execute_many("DELETE FROM qmd_vectors WHERE space = ? AND key = ?", ((space, key) for key in removed))
        catalog.execute_many("INSERT OR IGNORE INTO qmd_vectors VALUES (?, ?)", ((space, key) for key in added))


def recorded_count(catalog: Catalog, space: str) -> int:
    return int(catalog.execute("SELECT count(*) FROM qmd_vectors WHERE space = ?", space).fetchone()[0])


def recorded_keys(catalog: Catalog, space: str) -> Iterator[int]:
    return (key for (key,) in catalog.execute("SELECT key FROM qmd_vectors WHERE space = ?", space))


def has_any(catalog: Catalog, space: str) -> bool:
    return catalog.execute("SELECT 1 FROM qmd_vectors WHERE space = ? LIMIT 1", space).fetchone() is not None


def counts(catalog: Catalog, space: str) -> tuple[int, int]:
    """How many of the entries' distinct texts have a vector in this space, and how many lack one."""
    sql = (
        "SELECT count(*), count(space) FROM (SELECT DISTINCT key FROM qmd_entries WHERE key) AS wanted"
        " LEFT JOIN qmd_vectors ON space = ? AND qmd_vectors.key = wanted.key"
    )
    total, embedded = catalog.execute(sql, space).fetchone()
    return embedded, total - embedded


def forget_other_spaces(catalog: Catalog, space: str) -> None:
    catalog.execute("DELETE FROM qmd_vectors WHERE space != ?", space)


def spare(catalog: Catalog, document_id: int) -> None:
    """Keep the vectors of a document that is about to be removed, in case it returns."""
    sql = "INSERT OR IGNORE INTO qmd_spared SELECT key FROM qmd_entries WHERE id BETWEEN ? AND ?"
    catalog.execute(sql, *id_range(document_id))


def spared_keys(catalog: Catalog) -> list[int]:
    return [key for (key,) in catalog.execute("SELECT key FROM qmd_spared")]


def forget_spared_keys_in_use(catalog: Catalog) -> None:
    # The `+` has SQLite go through the spared keys, of which there are mostly none, and not the entries.
    catalog.execute("DELETE FROM qmd_spared WHERE +key IN (SELECT key FROM qmd_entries)")


def forget_spared_keys(catalog: Catalog) -> None:
    catalog.execute("DELETE FROM qmd_spared")


def skipped_keys(catalog: Catalog, space: str) -> frozenset[int]:
    """The keys of the texts that the embedder has failed on. No search waits for their vectors."""
    return frozenset(json.loads(catalog.meta(f"skipped {space}") or "[]"))


def record_skipped_keys(catalog: Catalog, space: str, keys: Iterable[int]) -> None:
    catalog.set_meta(f"skipped {space}", json.dumps(sorted(keys)))
