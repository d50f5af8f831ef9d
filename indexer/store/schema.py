"""The catalog's tables, its format version, and upgrading or rebuilding it in place."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from indexer.errors import DamagedIndexError, QmdError
from indexer.sources.collection import TRANSCRIPT_MARK
from indexer.support.atomic import touch_private

FORMAT = 8
_BUSY_SECONDS = 120
_SPARED_COLUMNS = "(key INTEGER PRIMARY KEY)"
_BOOKMARK_COLUMNS = """(
    document INTEGER PRIMARY KEY, key TEXT NOT NULL, name TEXT NOT NULL, folder TEXT NOT NULL, source TEXT NOT NULL,
    bytes_read INTEGER NOT NULL, newlines INTEGER NOT NULL, sample TEXT NOT NULL, unknown TEXT NOT NULL,
    undone TEXT NOT NULL, conversation TEXT NOT NULL)"""
_TABLES = {
    "qmd_meta": "(name TEXT PRIMARY KEY, value NOT NULL)",
    # OpenClaw reads collection, path, hash, active and modified_at. A skipped file has a row that is not active.
    "documents": """(
        id INTEGER PRIMARY KEY, collection TEXT NOT NULL, path TEXT NOT NULL, title TEXT NOT NULL,
        hash TEXT NOT NULL, active INTEGER NOT NULL, modified_at TEXT NOT NULL, digest TEXT NOT NULL,
        signature TEXT NOT NULL, recipe TEXT NOT NULL, layer TEXT NOT NULL, size INTEGER NOT NULL,
        line_count INTEGER NOT NULL, entry_count INTEGER NOT NULL, tail TEXT NOT NULL, problem TEXT,
        UNIQUE (collection, path))""",
    "qmd_entries": """(
        id INTEGER PRIMARY KEY, key INTEGER NOT NULL, day INTEGER, time TEXT, tags TEXT NOT NULL,
        start_line INTEGER NOT NULL, end_line INTEGER NOT NULL, headings TEXT NOT NULL, header TEXT NOT NULL,
        cut_before INTEGER NOT NULL, cut_after INTEGER NOT NULL, lead TEXT NOT NULL, text TEXT NOT NULL,
        shape INTEGER NOT NULL, retired TEXT NOT NULL, is_task INTEGER NOT NULL)""",
    "qmd_dirty": "(document INTEGER PRIMARY KEY)",
    "qmd_vectors": "(space TEXT NOT NULL, key INTEGER NOT NULL, PRIMARY KEY (space, key)) WITHOUT ROWID",
    "qmd_spared": _SPARED_COLUMNS,
    "qmd_bookmarks": _BOOKMARK_COLUMNS,
}
_SHAPE_INDEX = "CREATE INDEX qmd_entries_shape ON qmd_entries (shape, day, time) WHERE shape != 0"
_INDEXES_OF_FORMAT_8 = (
    "CREATE INDEX qmd_entries_day ON qmd_entries (day) WHERE key",
    "CREATE INDEX qmd_entries_tasks ON qmd_entries (day) WHERE is_task",
    "CREATE INDEX qmd_documents_entries ON documents (collection, entry_count)",  # every update sums them
)
_UPGRADES = {
    1: (
        "ALTER TABLE qmd_entries ADD COLUMN shape INTEGER NOT NULL DEFAULT 0",
        _SHAPE_INDEX,
    ),
    2: (f"CREATE TABLE qmd_spared {_SPARED_COLUMNS}",),
    3: (f"CREATE TABLE qmd_bookmarks {_BOOKMARK_COLUMNS}",),
    4: ("DROP INDEX IF EXISTS qmd_documents_modified",),
    5: ("ALTER TABLE qmd_entries ADD COLUMN retired TEXT NOT NULL DEFAULT ''",),
    6: ("DROP TABLE qmd_bookmarks", f"CREATE TABLE qmd_bookmarks {_BOOKMARK_COLUMNS}"),
    7: (
        "ALTER TABLE qmd_entries ADD COLUMN is_task INTEGER NOT NULL DEFAULT 0",
        "UPDATE qmd_entries SET is_task = 1 WHERE reads_as_a_task(text)",
        *_INDEXES_OF_FORMAT_8,
    ),
}
"""The SQL that gives each released format the tables of the next."""
_PEER_TABLES = ("documents_fts", "content", "content_vectors", "llm_cache", "store_collections", "store_config")


class UnbuiltIndexError(DamagedIndexError):
    """There is no catalog in the current format yet."""


class OlderFormatError(DamagedIndexError):
    """The catalog is whole, and needs `upgrade`."""


def connect(file: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(file, timeout=_BUSY_SECONDS, isolation_level=None)
    try:
        connection.execute("PRAGMA synchronous = NORMAL")
    except sqlite3.DatabaseError:
        connection.close()
        raise
    return connection


def connect_to_read(file: Path) -> sqlite3.Connection:
    """Even a reader makes a shared-memory file, which a full or read-only disk refuses."""
    try:
        return connect(file)
    except sqlite3.OperationalError as error:
        lacks_room = error.sqlite_errorname.startswith("SQLITE_IOERR_SHM")
        if not lacks_room and not error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
            raise
        log = Path(f"{file}-wal")
        if not log.exists() or not log.stat().st_size:
            return sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True, isolation_level=None)
        if not lacks_room:
            raise
    connection = sqlite3.connect(file, timeout=_BUSY_SECONDS, isolation_level=None)
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # which keeps that memory in this process
    return connection


@contextmanager
def sqlite_errors(file: Path) -> Iterator[None]:
    """Tell damage, which a rebuild cures, from a busy or full disk, which it does not."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or str(error).startswith(
            ("no such", "Could not decode")
        ):
            raise DamagedIndexError(f"the catalog {file} is damaged ({str(error)[:80]})") from error
        raise QmdError(f"cannot use the index {file}: {error}; check its permissions and the free space") from error


def _table_names(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _format_of(connection: sqlite3.Connection) -> Any:
    (found,) = connection.execute("SELECT value FROM qmd_meta WHERE name = 'format'").fetchone() or (0,)
    return found


def check_format(connection: sqlite3.Connection, file: Path) -> None:
    tables = _table_names(connection)
    if "qmd_meta" not in tables:
        raise UnbuiltIndexError(f"{file} was written by another program" if "documents" in tables else "no index yet")
    found = _format_of(connection)
    if isinstance(found, int) and found > FORMAT:
        raise QmdError(
            f"{file} has format {found}, but this qmd reads up to {FORMAT}; upgrade qmd or use another --index"
        )
    if found != FORMAT:
        error = OlderFormatError if found in _UPGRADES else DamagedIndexError
        raise error(f"{file} has the older format {found}")
    if not tables >= _TABLES.keys():
        raise DamagedIndexError(f"the catalog {file} lacks tables")


def upgrade(file: Path) -> None:
    """Upgrade in place, under the update lock. The old entries answer until an update has cut each note again."""
    from indexer.notes.tasks import is_task

    with sqlite_errors(file), closing(connect(file)) as connection:
        connection.create_function("reads_as_a_task", 1, is_task)
        connection.execute("BEGIN IMMEDIATE")
        for version in range(_format_of(connection), FORMAT):
            for statement in _UPGRADES[version]:
                connection.execute(statement)
        # A transcript is known by its recipe's mark, and must not pass for a note until it is cut again.
        connection.execute(
            "UPDATE documents SET recipe = CASE WHEN recipe LIKE '%' || :mark THEN :mark ELSE '' END",
            {"mark": TRANSCRIPT_MARK},
        )
        connection.execute("DELETE FROM qmd_meta WHERE name LIKE 'folders:%'")
        connection.execute("UPDATE qmd_meta SET value = ? WHERE name = 'format'", (FORMAT,))
        connection.execute("COMMIT")


def reset(file: Path, notify: Callable[[str], None]) -> None:
    """Empty the catalog, under the update lock. The file stays: OpenClaw keeps it open, with a table of its own."""
    touch_private(file)
    try:
        with sqlite_errors(file), closing(connect(file)) as connection:
            _copy_foreign_index_aside(connection, file, notify)
            _create_tables(connection)
    except DamagedIndexError:
        aside = _free_name(file, "damaged")
        os.replace(file, aside)
        for suffix in ("-wal", "-shm"):
            Path(f"{file}{suffix}").unlink(missing_ok=True)
        notify(f"the unreadable catalog was moved to {aside}")
        touch_private(file)
        with sqlite_errors(file), closing(connect(file)) as connection:
            _create_tables(connection)
    file.chmod(0o600)


def _free_name(file: Path, label: str) -> Path:
    names = (file.with_name(f"{file.name}.{label}{number or ''}") for number in range(1000))
    return next(name for name in names if not name.exists())


def _copy_foreign_index_aside(connection: sqlite3.Connection, file: Path, notify: Callable[[str], None]) -> None:
    tables = _table_names(connection)
    if "documents" not in tables or "qmd_meta" in tables:
        return
    aside = _free_name(file, "before-qmd-memory")
    touch_private(aside)
    with closing(sqlite3.connect(aside)) as copy:
        connection.backup(copy)
    notify(f"the index that another qmd left at {file} was copied to {aside}")
    for table in _PEER_TABLES:
        connection.execute(f"DROP TABLE IF EXISTS {table}")


def _create_tables(connection: sqlite3.Connection) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("BEGIN IMMEDIATE")
    for name, columns in _TABLES.items():
        connection.execute(f"DROP TABLE IF EXISTS {name}")
        connection.execute(f"CREATE TABLE {name} {columns}")
    connection.execute("CREATE INDEX qmd_documents_hash ON documents (hash)")
    for statement in (_SHAPE_INDEX, *_INDEXES_OF_FORMAT_8):
        connection.execute(statement)
    connection.executemany(
        "INSERT INTO qmd_meta VALUES (?, ?)", [("format", FORMAT), ("generation", os.urandom(8).hex())]
    )
    connection.execute("COMMIT")
    if connection.execute("PRAGMA quick_check").fetchone() != ("ok",):
        raise DamagedIndexError("damage outside our tables")
