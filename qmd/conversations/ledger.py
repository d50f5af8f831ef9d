"""Which transcripts have been read, and whose they are. If it is lost, they are all read again."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.support.atomic import make_private_folder, touch_private
from indexer.support.strings import encodable
from qmd.config.environment import Environment
from qmd.conversations import folders


class Row(NamedTuple):
    place: str
    project: str
    signature: str = ""
    """Empty until the transcript has been read whole."""
    copy: str = ""
    """The copy's path in the project's folder of conversations."""
    is_cited: bool = False
    unknown: str = "{}"
    """How many lines of each kind were not understood, as JSON."""


class Ledger:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def rows(self) -> dict[str, Row]:
        return {row[0]: Row._make(row) for row in self._db.execute("SELECT * FROM transcripts")}

    def row(self, place: str) -> Row | None:
        return next(map(Row._make, self._db.execute("SELECT * FROM transcripts WHERE place = ?", (place,))), None)

    def save(self, rows: Iterable[Row]) -> None:
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?, ?)", rows)

    def drop(self, place: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM transcripts WHERE place = ?", (place,))

    def unknown_lines(self, project: Path) -> Counter[str]:
        own = (row for row in self.rows().values() if row.project == str(project))
        return sum((Counter(json.loads(row.unknown)) for row in own), Counter())


@contextmanager
def open_ledger(environment: Environment) -> Iterator[Ledger]:
    file = folders.all_conversations(environment) / ".ledger.sqlite"
    make_private_folder(file.parent)
    touch_private(file)
    try:
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute(
                f"CREATE TABLE IF NOT EXISTS transcripts (place PRIMARY KEY, {', '.join(Row._fields[1:])})"
            )
            yield Ledger(connection)
    except sqlite3.DatabaseError as error:
        raise QmdError(f"cannot use {file} ({error}); if it is damaged, delete it, and nothing is lost") from error


def copy_of(file: Path, environment: Environment) -> Path | None:
    """The copy of a client's transcript. Given a copy, returns that."""
    kept = folders.all_conversations(environment)
    if file.is_relative_to(kept):
        return file
    if not kept.is_dir():
        return None
    with open_ledger(environment) as ledger:
        row = ledger.row(encodable(str(file)))
    return folders.conversations_of(Path(row.project), environment) / row.copy if row and row.copy else None
