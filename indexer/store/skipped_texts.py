"""The texts that an embedder has failed on, by their vectors' keys. No search waits for those vectors."""

import json
from collections.abc import Iterable

from indexer.store.catalog import Catalog


def skipped_keys(catalog: Catalog, space: str) -> frozenset[int]:
    return frozenset(json.loads(catalog.meta(f"skipped {space}") or "[]"))


def record_skipped_keys(catalog: Catalog, space: str, keys: Iterable[int]) -> None:
    catalog.set_meta(f"skipped {space}", json.dumps(sorted(keys)))
