"""Where a note lies on disk, and reading it from there."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.notes.frontmatter import is_private
from indexer.notes.listing import BEGIN, without_withheld
from indexer.sources.collection import Collection
from indexer.sources.decode import decode
from qmd.index.opened import Index


class Place(NamedTuple):
    collection: Collection
    path: str

    @property
    def file(self) -> str:
        return os.path.join(self.collection.root, self.path)


def spellings(path: str) -> list[str]:
    return list(dict.fromkeys([path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)]))


def places_on_disk(index: Index, file: Path) -> Iterator[Place]:
    """The collections that hold an absolute path, innermost first."""
    for collection in sorted(index.collections.values(), key=lambda each: -len(each.root)):
        for root in dict.fromkeys([Path(collection.root), Path(collection.root).resolve()]):
            if file.is_relative_to(root):
                yield Place(collection, file.relative_to(root).as_posix())


def read_note(index: Index, place: Place) -> str | None:
    """The note's text from the disk, or None if there is no such note. A private note is refused."""
    try:
        text, _, _, doubt = decode(place.collection.read(place.path)[0])
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, QmdError) as error:
        raise QmdError(f"cannot read '{place.path}': {getattr(error, 'strerror', None) or error}") from error
    refuse_if_private(place.path, text)
    if doubt:
        index.warn(f"{place.path}: {doubt}", "doubtful_file")
    return as_served(index, place, text)


def refuse_if_private(path: str, text: str) -> None:
    if is_private(text):
        raise QmdError(f"'{path}' is refused: it is marked `private: true`")


def as_served(index: Index, place: Place, text: str) -> str:
    served = without_withheld(place.collection, place.path, text)
    if served != text:
        remedy = "; `qmd memory index` rebuilds the list" if BEGIN in text else ""
        index.warn(f"{place.path} lists notes that are private or gone, and their lines are left out{remedy}", "cut")
    return served


def refuse_if_indexed(index: Index, name: str, what: str) -> None:
    """Refuses to write a file, or through a link to one, that a collection would read back as a note."""
    typed = index.environment.path(name)
    for file in (typed, Path(os.path.realpath(typed))):
        for collection, path in places_on_disk(index, file):
            if collection.admits(path):
                raise QmdError(f"{name} would be indexed as a note; write the {what} outside '{collection.name}'")
