"""What the catalog knows of a transcript: how far it was read, and which entries each of its lines gave."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from indexer.store.catalog import Catalog, first_entry_id


class Bookmark(NamedTuple):
    bytes_read: int = 0
    newlines: int = 0
    sample: str = ""
    """Of the bytes that were read."""
    unknown: Mapping[str, int] = {}
    """How many lines of each kind were not understood."""


class Turn(NamedTuple):
    """One message."""

    line: int
    first_id: int
    last_id: int
    chars: int


def bookmark_of(catalog: Catalog, document_id: int) -> Bookmark | None:
    sql = "SELECT bytes_read, newlines, sample, unknown FROM qmd_bookmarks WHERE document = ?"
    for bytes_read, newlines, sample, unknown in catalog.execute(sql, document_id):
        return Bookmark(bytes_read, newlines, sample, json.loads(unknown))
    return None


def save_bookmark(catalog: Catalog, document_id: int, bookmark: Bookmark) -> None:
    *place, unknown = bookmark
    sql = "INSERT OR REPLACE INTO qmd_bookmarks VALUES (?, ?, ?, ?, ?)"
    catalog.execute(sql, document_id, *place, json.dumps(unknown))


def forget_bookmark(catalog: Catalog, document_id: int) -> None:
    catalog.execute("DELETE FROM qmd_bookmarks WHERE document = ?", document_id)


def unknown_lines(catalog: Catalog, collection: str) -> dict[str, int]:
    """By kind, the most frequent first."""
    counts: Counter[str] = Counter()
    sql = "SELECT unknown FROM qmd_bookmarks JOIN documents ON id = document WHERE collection = ?"
    for (unknown,) in catalog.execute(sql, collection):
        counts.update(json.loads(unknown))
    return dict(counts.most_common())


def turns_of(catalog: Catalog, document_id: int) -> list[Turn]:
    sql = (
        "SELECT start_line, min(id), max(id), sum(length(lead) + length(text)) FROM qmd_entries"
        " WHERE id >= ? AND id < ? GROUP BY start_line ORDER BY start_line"
    )
    return list(map(Turn._make, catalog.execute(sql, first_entry_id(document_id), first_entry_id(document_id + 1))))
