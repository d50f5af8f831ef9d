"""Which entries a conversation, or a plan, has shown already. The record holds short hashes, and no text."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from indexer.notes.entry import Entry
from indexer.store.catalog import Document
from indexer.support.atomic import touch_private
from indexer.support.digests import sha256_hex
from qmd.index.opened import Index

_MARK_CHARS = 10
_KEPT_SECONDS = 30 * 24 * 3600


def short_mark(text: str) -> str:
    return sha256_hex(text)[:_MARK_CHARS]


def mark_of(document: Document, entry: Entry) -> str:
    """A short hash of an entry. It stays the same when lines move, and changes when the entry is edited."""
    place = (document.collection, document.path, entry.headings, entry.text)
    return short_mark(repr(place))


class Given:
    """The hashes of what one conversation has been shown. A conversation without an id has no record."""

    def __init__(self, index: Index, session_id: str) -> None:
        self._index = index
        self._has_an_id = bool(session_id)
        self._folder = index.paths.beside("given")
        self._file = self._folder / sha256_hex(repr(session_id))[:32]

    def marks(self) -> set[str]:
        with self._warning_of_errors():
            if self._file.exists():
                return set(self._file.read_text(errors="replace").split())
        return set()

    def add(self, marks: Iterable[str]) -> None:
        if not self._has_an_id:
            return
        self._index.monitor.check()  # a caller that has left will print nothing
        with self._warning_of_errors():
            if not self._file.exists():
                touch_private(self._file)
                self._drop_old_records()
            with self._file.open("a") as file:
                file.write("".join(f"{mark}\n" for mark in marks))

    def forget(self) -> None:
        with self._warning_of_errors():
            self._file.unlink(missing_ok=True)

    def _drop_old_records(self) -> None:
        for file in self._folder.iterdir():
            if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                file.unlink(missing_ok=True)

    @contextmanager
    def _warning_of_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._index.warn(f"cannot keep track of the lines that were given: {self._folder}: {error.strerror}")
