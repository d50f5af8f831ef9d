"""The SQLite catalog: every note's entries, and the commit point of the index."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from indexer.notes.entry import Entry
from indexer.sources.collection import TRANSCRIPT_MARK
from indexer.store import schema
from indexer.support.digests import sha256_hex

SCHEME = "qmd://"
ORDINAL_BITS = 32
"""An entry's id is its document's id, then this many bits for its place, so neighbours differ by one."""
_SHORTEST_DOCID = 6
_ENTRY_COLUMNS = (
    "id, key, shape, lead, text, start_line, end_line, headings, header, day, time, tags, cut_before, cut_after,"
    " retired"
)
_ENTRY_PLACEHOLDERS = ", ".join("?" for _ in _ENTRY_COLUMNS.split(","))
IN_LIST = "IN (SELECT value FROM json_each(?))"


class Document(NamedTuple):
    id: int
    collection: str
    path: str
    title: str = ""
    hash: str = ""
    """The digest, unless an identical note has taken it."""
    active: bool = False
    modified_at: str = ""
    digest: str = ""
    signature: str = ""
    recipe: str = ""
    """The settings under which the note was cut into entries."""
    layer: str = ""
    size: int = 0
    line_count: int = 0
    entry_count: int = 0
    tail: str = ""
    """What follows the last entry: white space, comments and generated text."""
    problem: str | None = None

    @property
    def is_a_transcript(self) -> bool:
        return self.recipe.endswith(TRANSCRIPT_MARK)

    @property
    def uri(self) -> str:
        return uri_of(self.collection, self.path)

    @property
    def last_entry_id(self) -> int:
        return first_entry_id(self.id) + self.entry_count - 1


class FileState(NamedTuple):
    id: int
    signature: str
    recipe: str
    active: bool
    problem: str | None


class StoredEntry(NamedTuple):
    id: int
    key: int
    shape: int
    entry: Entry


class Filters(NamedTuple):
    """Which entries a search may return. An empty field sets no limit.

    An entry must have all of `tags`, and a date if either bound is set.
    """

    collections: tuple[str, ...] = ()
    layers: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None
    documents: tuple[int, ...] = ()

    def day_range(self) -> tuple[int, int] | None:
        if not (self.since or self.until):
            return None
        return (self.since or date.min).toordinal(), (self.until or date.max).toordinal()


def document_of(entry_id: int) -> int:
    return entry_id >> ORDINAL_BITS


def uri_of(collection: str, path: str) -> str:
    return f"{SCHEME}{collection}/{path}"


def first_entry_id(document_id: int) -> int:
    return document_id << ORDINAL_BITS


def id_range(document_id: int) -> tuple[int, int]:
    """The first and last id that a document's entries can have."""
    return first_entry_id(document_id), first_entry_id(document_id + 1) - 1


def _stored(row: Sequence[Any]) -> StoredEntry:
    entry_id, key, shape, *text_and_place, day, time, tags, cut_before, cut_after, retired = row
    day = day and date.fromordinal(day)
    entry = Entry._make((*text_and_place, day, time, tuple(tags.split()), cut_before, cut_after, retired))
    return StoredEntry(entry_id, key, shape, entry)


def _row(stored: StoredEntry) -> tuple[Any, ...]:
    *text_and_place, day, time, tags, cut_before, cut_after, retired = stored.entry
    # With a space on either side of each tag, `instr` finds only whole ones.
    spaced_tags = f" {' '.join(tags)} " if tags else ""
    entry = (*text_and_place, day and day.toordinal(), time, spaced_tags, cut_before, cut_after, retired)
    return (stored.id, stored.key, stored.shape, *entry)


def _document_condition(filters: Filters) -> tuple[str, list[str]]:
    """The filters on documents as SQL, with its parameters."""
    clauses = ["active"]
    parameters = []
    for column, values in (("collection", filters.collections), ("layer", filters.layers), ("id", filters.documents)):
        if values:
            clauses.append(f"documents.{column} {IN_LIST}")
            parameters.append(json.dumps(values))
    return " AND ".join(clauses), parameters


def _of_a_document_that(condition: str) -> str:
    """A condition on documents as one on entries, for a query that meets few entries."""
    return f"EXISTS (SELECT 1 FROM documents WHERE documents.id = qmd_entries.id >> {ORDINAL_BITS} AND {condition})"


@contextmanager
def open_catalog(file: Path, *, snapshot: bool = True) -> Iterator["Catalog"]:
    """With `snapshot`, every read sees the same commit, whatever writers do meanwhile."""
    if not file.exists():
        raise schema.UnbuiltIndexError("no index yet")
    connect = schema.connect_to_read if snapshot else schema.connect
    with schema.sqlite_errors(file), closing(connect(file)) as connection:
        if snapshot:
            connection.execute("BEGIN")
        schema.check_format(connection, file)
        yield Catalog(connection)


class Catalog:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def execute(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        """Only the other modules of the store write SQL."""
        return self._db.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._db.executemany(sql, rows)

    def _value(self, sql: str, *parameters: Any) -> Any:
        row = self._db.execute(sql, parameters).fetchone()
        return row[0] if row else None

    def _documents(self, clause: str, *parameters: Any) -> list[Document]:
        return [Document(*row) for row in self._db.execute(f"SELECT * FROM documents WHERE {clause}", parameters)]

    def meta(self, name: str) -> Any:
        return self._value("SELECT value FROM qmd_meta WHERE name = ?", name)

    @property
    def generation(self) -> str:
        """A random name for the state of the entries, which every commit of entries replaces."""
        return str(self.meta("generation"))

    def documents(self, collection: str | None = None) -> list[Document]:
        return self._documents("active AND collection = coalesce(?, collection) ORDER BY collection, path", collection)

    def documents_with_tasks(self) -> list[Document]:
        with_tasks = f"SELECT id >> {ORDINAL_BITS} FROM qmd_entries WHERE is_task"
        return self._documents(f"id IN ({with_tasks}) ORDER BY collection, path")

    def documents_by_id(self, ids: Iterable[int]) -> dict[int, Document]:
        return {document.id: document for document in self._documents(f"id {IN_LIST}", json.dumps(list(ids)))}

    def document_at(self, collection: str, path: str) -> Document | None:
        return next(iter(self._documents("collection = ? AND path = ?", collection, path)), None)

    def documents_in(self, collection: str, folder: str) -> list[Document]:
        """The documents directly in a folder, whose path is empty or ends in a slash."""
        clause = (
            "active AND collection = ?1 AND path BETWEEN ?2 AND ?3 AND NOT instr(substr(path, length(?2) + 1), '/')"
        )
        return self._documents(clause, collection, folder, folder + chr(0x10FFFF))

    def documents_with_hash(self, prefix: str) -> list[Document]:
        return self._documents("hash >= ? AND hash < ? AND active", prefix, prefix + "g")

    def documents_with_recipe(self, collection: str, recipe: str) -> list[Document]:
        return self._documents("collection = ? AND recipe = ? AND active", collection, recipe)

    def signatures(self, collection: str) -> Iterator[tuple[str, str]]:
        """Each file's path and signature."""
        return self._db.execute("SELECT path, signature FROM documents WHERE collection = ?", (collection,))

    def docid(self, document: Document) -> str:
        """The shortest prefix of its hash that names this document alone."""
        rivals = self.documents_with_hash(document.hash[:_SHORTEST_DOCID])
        others = [rival.hash for rival in rivals if rival.id != document.id]
        length = _SHORTEST_DOCID
        while length < len(document.hash) and any(other.startswith(document.hash[:length]) for other in others):
            length += 1
        return document.hash[:length]

    def collection_summaries(self) -> dict[str, tuple[int, int, str]]:
        """Each collection's count of documents and of entries, and its latest change."""
        rows = self._db.execute(
            "SELECT collection, sum(active), sum(entry_count), max(modified_at) FROM documents GROUP BY collection"
        )
        return {name: (documents, entries, modified) for name, documents, entries, modified in rows}

    def file_states(self, collection: str, paths: Iterable[str] | None = None) -> dict[str, FileState]:
        """Those of all files, or of the ones with these paths."""
        sql = "SELECT path, id, signature, recipe, active, problem FROM documents WHERE collection = ?"
        if paths is None:
            rows = self._db.execute(sql, (collection,))
        else:
            rows = self._db.execute(f"{sql} AND path {IN_LIST}", (collection, json.dumps(list(paths))))
        return {row[0]: FileState._make(row[1:]) for row in rows}

    def sound_signatures(self, collection: str, recipes: Iterable[str]) -> dict[str, str | None]:
        """Each file's signature by its path. None unless it was indexed with no problem, under one of the recipes."""
        signature = f"CASE WHEN active AND problem IS NULL AND recipe {IN_LIST} THEN signature END"
        sql = f"SELECT path, {signature} FROM documents WHERE collection = ?"
        return dict(self._db.execute(sql, (json.dumps(list(recipes)), collection)))

    def collection_names(self) -> set[str]:
        return {name for (name,) in self._db.execute("SELECT DISTINCT collection FROM documents")}

    def entry_count(self) -> int:
        return self._value("SELECT sum(entry_count) FROM documents") or 0

    def has_entries(self) -> bool:
        return self._value("SELECT 1 FROM qmd_entries LIMIT 1") is not None

    def entries(self, ids: Iterable[int]) -> dict[int, StoredEntry]:
        rows = self._db.execute(
            f"SELECT {_ENTRY_COLUMNS} FROM qmd_entries WHERE id {IN_LIST}", (json.dumps(list(ids)),)
        )
        return {row[0]: _stored(row) for row in rows}

    def entries_of(self, document_id: int) -> Iterator[StoredEntry]:
        sql = f"SELECT {_ENTRY_COLUMNS} FROM qmd_entries WHERE id BETWEEN ? AND ? ORDER BY id"
        return map(_stored, self._db.execute(sql, id_range(document_id)))

    def latest_day(self, document_id: int, until: date) -> date | None:
        sql = "SELECT max(day) FROM qmd_entries WHERE id BETWEEN ? AND ? AND day <= ?"
        day = self._value(sql, *id_range(document_id), until.toordinal())
        return date.fromordinal(day) if day else None

    def body(self, document: Document) -> str:
        rows = self._db.execute("SELECT lead || text FROM qmd_entries WHERE id BETWEEN ? AND ?", id_range(document.id))
        return "".join(text for (text,) in rows) + document.tail

    def leads_and_texts(self, document: Document) -> list[str]:
        """The lead and then the text of each entry."""
        rows = self._db.execute("SELECT lead, text FROM qmd_entries WHERE id BETWEEN ? AND ?", id_range(document.id))
        return [piece for row in rows for piece in row]

    def long_notes(self, size: int) -> list[Document]:
        return [each for each in self._documents("active AND size >= ?", size) if not each.is_a_transcript]

    def entry_keys(self, document_id: int | None = None) -> Iterator[tuple[int, int, int, int, int]]:
        """The id, vector key, day (0 if none), shape and length of tags of each entry that can have a vector, by id."""
        sql = "SELECT id, key, coalesce(day, 0), shape, length(tags) FROM qmd_entries WHERE key"
        if document_id is None:
            return self._db.execute(f"{sql} ORDER BY id")
        return self._db.execute(f"{sql} AND id BETWEEN ? AND ? ORDER BY id", id_range(document_id))

    def tags_of(self, ids: list[int]) -> list[str]:
        """Each entry's tags, with spaces between them, by id."""
        sql = f"SELECT tags FROM qmd_entries WHERE id {IN_LIST} ORDER BY id"
        return [tags for (tags,) in self._db.execute(sql, (json.dumps(ids),))]

    def document_ids(self, filters: Filters) -> list[int]:
        condition, parameters = _document_condition(filters)
        return [row[0] for row in self._db.execute(f"SELECT id FROM documents WHERE {condition}", parameters)]

    def entry_ids(self, filters: Filters, limit: int = -1) -> list[int]:
        """The matching entries: newest day first, and in reading order within a day."""
        condition, listed = _document_condition(filters)
        if days := filters.day_range():
            source = f"qmd_entries WHERE day BETWEEN ? AND ? AND {_of_a_document_that(condition)}"
        else:
            first = f"(documents.id << {ORDINAL_BITS})"
            own = f"qmd_entries.id BETWEEN {first} AND {first} + {2**ORDINAL_BITS - 1}"
            source = f"documents CROSS JOIN qmd_entries ON {own} WHERE {condition}"
        has_the_tags = " AND instr(tags, ?)" * len(filters.tags)
        sql = f"SELECT qmd_entries.id FROM {source} AND key{has_the_tags} ORDER BY day DESC, qmd_entries.id LIMIT ?"
        tags = (f" {tag} " for tag in filters.tags)
        return [row[0] for row in self._db.execute(sql, (*(days or ()), *listed, *tags, limit))]

    def tasks(self, filters: Filters) -> list[StoredEntry]:
        """The tasks, open or not, of the documents that pass the filters: the undated, then the newest day first."""
        condition, listed = _document_condition(filters)
        sql = (
            f"SELECT {_ENTRY_COLUMNS} FROM qmd_entries WHERE is_task AND {_of_a_document_that(condition)}"
            " ORDER BY day DESC NULLS FIRST, id"
        )
        return list(map(_stored, self._db.execute(sql, listed)))

    def repeats(self, shapes: Iterable[int], least: int) -> dict[int, int]:
        """At how many moments a line of each shape was written, where those are at least `least`."""
        moments = f"SELECT DISTINCT shape, day, time FROM qmd_entries WHERE shape != 0 AND shape {IN_LIST}"
        sql = f"SELECT shape, count(*) FROM ({moments}) GROUP BY shape HAVING count(*) >= ?"
        return dict(self._db.execute(sql, (json.dumps(list(shapes)), least)))

    def newest_of_shapes(self, shapes: Collection[int], filters: Filters) -> list[int]:
        """The id of the last entry of each shape, within the filters' documents and days."""
        if not shapes:
            return []
        condition, listed = _document_condition(filters)
        newest = (
            "SELECT id FROM qmd_entries WHERE shape != 0 AND shape = wanted.value AND day BETWEEN ? AND ?"
            f" AND {_of_a_document_that(condition)} ORDER BY day DESC, time DESC, id DESC LIMIT 1"
        )
        days = filters.day_range() or (1, date.max.toordinal())
        parameters = (*days, *listed, json.dumps(list(shapes)))
        rows = self._db.execute(f"SELECT ({newest}) FROM json_each(?) AS wanted", parameters)
        return [entry_id for (entry_id,) in rows if entry_id]

    def dirty(self) -> list[int]:
        """Documents that a writer set out to change and has not committed."""
        return [row[0] for row in self._db.execute("SELECT document FROM qmd_dirty")]

    def last_document_id(self) -> int:
        return self._value("SELECT max(id) FROM documents") or 0

    def damage(self) -> str | None:
        verdict = self._value("PRAGMA integrity_check(1)")
        return None if verdict == "ok" else " ".join(verdict.split())

    @contextmanager
    def one_state(self) -> Iterator[None]:
        """The reads inside see the same commit, also in a catalog that was opened without `snapshot`."""
        if self._db.in_transaction:
            yield
            return
        self._db.execute("BEGIN")
        with self._db:
            yield

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def cache_up_to(self, megabytes: int) -> None:
        self._db.execute(f"PRAGMA cache_size = -{megabytes * 1024}")

    def set_meta(self, name: str, value: str | int) -> None:
        if self.meta(name) != value:
            self._db.execute("INSERT OR REPLACE INTO qmd_meta VALUES (?, ?)", (name, value))

    def remove(self, document_id: int) -> None:
        self._db.execute("DELETE FROM documents WHERE id = ?", (document_id,))
        self._db.execute("DELETE FROM qmd_entries WHERE id BETWEEN ? AND ?", id_range(document_id))

    def add(self, document: Document, entries: Iterable[StoredEntry]) -> None:
        """Add a document with its entries. If it is there already, its old entries stay before these."""
        from indexer.notes.tasks import is_task  # few searches need it

        self._db.execute("DELETE FROM documents WHERE id = ?", (document.id,))
        name = document.digest
        while name and self._value("SELECT 1 FROM documents WHERE hash = ?", name):
            name = sha256_hex(f"{name}/{document.collection}/{document.path}")
        placeholders = ", ".join("?" for _ in document)
        self._db.execute(f"INSERT INTO documents VALUES ({placeholders})", document._replace(hash=name))
        self._db.executemany(
            f"INSERT INTO qmd_entries ({_ENTRY_COLUMNS}, is_task) VALUES ({_ENTRY_PLACEHOLDERS}, ?)",
            ((*_row(each), is_task(each.entry.text)) for each in entries),
        )

    def touch(self, document: Document) -> None:
        """Record a new signature for unchanged text."""
        self._db.execute(
            "UPDATE documents SET signature = ?, modified_at = ?, line_count = ?, problem = ? WHERE id = ?",
            (document.signature, document.modified_at, document.line_count, document.problem, document.id),
        )

    def vacuum(self) -> None:
        """Leave no deleted text in the file or its log."""
        self._db.execute("VACUUM")
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
