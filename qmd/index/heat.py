"""Heat: how much each note is read. It cannot be rebuilt from the notes, so it is stored outside the cache."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.sources.collection import Collection
from indexer.store.catalog import Document
from indexer.support.atomic import touch_private
from indexer.support.digests import sha256_hex
from qmd.config.tree import TreeConfig, load_tree_config
from qmd.index.opened import Index

FORMAT = 1
_DAY = 86_400
_READ_WAIT = 10.0
_ACCESS_WAIT = 0.1
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS heat (
    file TEXT PRIMARY KEY, digest TEXT NOT NULL, inode TEXT NOT NULL,
    value REAL NOT NULL, accessed REAL NOT NULL, accesses INTEGER NOT NULL);
PRAGMA user_version = {FORMAT};
"""


class Heat(NamedTuple):
    value: float = 0.0
    accessed: float | None = None
    """Seconds since the epoch."""
    accesses: int = 0

    def at(self, now: float, config: TreeConfig) -> "Heat":
        idle_days = max(now - (self.accessed or now), 0) / _DAY
        return self._replace(value=self.value * 0.5 ** (idle_days / config.half_life_days))

    def band(self, config: TreeConfig) -> str:
        if self.value > config.high_heat:
            return "hot"
        if self.value >= config.low_heat:
            return "warm"
        return "cold"

    def idle_days(self, now: datetime) -> float | None:
        return None if self.accessed is None else (now.timestamp() - self.accessed) / _DAY


@contextmanager
def _store(index: Index, wait: float = _READ_WAIT, *, as_copy: bool = False) -> Iterator[sqlite3.Connection]:
    file = index.environment.data_folder / "heat.sqlite"
    try:
        with closing(_copy_of(file, wait) if as_copy else _connect(file, wait)) as db:
            (found,) = db.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise QmdError(f"{file} has format {found}, but this qmd reads up to {FORMAT}; upgrade qmd")
            if not found:
                db.executescript(_SCHEMA)
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("BEGIN IMMEDIATE")
            with db:
                yield db
    except (sqlite3.Error, OSError) as error:
        raise QmdError(f"cannot use the heat store {file}: {error}") from error


def _connect(file: Path, wait: float) -> sqlite3.Connection:
    touch_private(file)
    return sqlite3.connect(file, timeout=wait, isolation_level=None)


def _copy_of(file: Path, wait: float) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None)
    if file.exists():
        with closing(_connect(file, wait)) as original:
            original.executescript("BEGIN; SELECT 1 FROM sqlite_master")  # `backup` would wait for a lock for ever
            original.backup(copy)
    return copy


def _key(collection: Collection, path: str) -> str:
    return os.path.join(os.path.realpath(collection.root), path)


def _inode(file: str) -> str:
    try:
        status = os.stat(file)
    except OSError:
        return ""
    return f"{status.st_dev}:{status.st_ino}:{os.path.basename(file)}"


def _look_up(db: sqlite3.Connection, file: str, digest: str) -> Heat:
    """A note with no heat of its own takes over that of a vanished one with the same text, or name and inode."""
    row = db.execute("SELECT value, accessed, accesses FROM heat WHERE file = ?", (file,)).fetchone()
    if row:
        return Heat(*row)
    sql = "SELECT file, value, accessed, accesses FROM heat WHERE digest = ? OR inode = ?"
    for old_file, *values in db.execute(sql, (digest, _inode(file) or None)).fetchall():
        if not os.path.lexists(old_file):
            db.execute("UPDATE heat SET file = ? WHERE file = ?", (file, old_file))
            return Heat(*values)
    return Heat()


def _save(db: sqlite3.Connection, file: str, digest: str, heat: Heat) -> None:
    db.execute("INSERT OR REPLACE INTO heat VALUES (?, ?, ?, ?, ?, ?)", (file, digest, _inode(file), *heat))


def record_access(index: Index, collection: Collection, path: str, text: str) -> None:
    """Adds one read to a note's heat. A failure or a busy store gives a notice, and does not stop the read."""
    if not index.environment.flag("QMD_TRACK_ACCESS", default=True):
        return
    try:
        config = load_tree_config(Path(collection.root))
        now = index.environment.now().timestamp()
        file = _key(collection, path)
        digest = sha256_hex(text)
        with _store(index, _ACCESS_WAIT) as db:
            old = _look_up(db, file, digest).at(now, config)
            value = old.value * config.decay_factor + config.heat_increment
            _save(db, file, digest, Heat(value, now, old.accesses + 1))
    except QmdError as error:
        index.monitor.notify(f"this access was not recorded: {error}")


def heat_of(index: Index, documents: Iterable[Document]) -> dict[int, Heat]:
    """The present heat of each document, by its id."""
    documents = list(documents)
    try:
        return _heat_of(index, documents, _store(index, _ACCESS_WAIT))
    except QmdError:  # on a full or read-only disk, what is learnt of moved notes can wait
        return _heat_of(index, documents, _store(index, as_copy=True))


def _heat_of(
    index: Index, documents: list[Document], store: AbstractContextManager[sqlite3.Connection]
) -> dict[int, Heat]:
    now = index.environment.now().timestamp()
    found = {}
    configs = {name: load_tree_config(Path(collection.root)) for name, collection in index.collections.items()}
    with store as db:
        for document in documents:
            file = _key(index.collections[document.collection], document.path)
            found[document.id] = _look_up(db, file, document.digest).at(now, configs[document.collection])
            # Kept current, so that the note is known again if it is moved by hand.
            db.execute("UPDATE heat SET digest = ?1 WHERE file = ?2 AND digest != ?1", (document.digest, file))
    return found


def follow_moves(index: Index, collection: Collection, moves: Mapping[str, str]) -> None:
    """Carries heat to the new paths of moved notes. Where two notes become one, their heat adds up."""
    config = load_tree_config(Path(collection.root))
    now = index.environment.now().timestamp()
    with _store(index) as db:
        for source, target in moves.items():
            files = _key(collection, source), _key(collection, target)
            rows = db.execute(
                "SELECT digest, value, accessed, accesses FROM heat WHERE file IN (?, ?)", files
            ).fetchall()
            if rows:
                latest = min(max(row[2] for row in rows), now)
                value = sum(Heat(*row[1:]).at(latest, config).value for row in rows)
                db.execute("DELETE FROM heat WHERE file = ?", files[:1])
                _save(db, files[1], rows[0][0], Heat(value, latest, sum(row[3] for row in rows)))
