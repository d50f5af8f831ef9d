"""The notes as the page shows them, and their tree of folders."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from indexer.store.catalog import Document
from qmd.memory.note_heat import note_heats
from qmd.memory.reporting.quoting import Quoter
from qmd.memory.titles import titles_of
from qmd.memory.workspace import Workspace


class Note(NamedTuple):
    """A note, with the secrets in its path and title masked."""

    path: str
    title: str
    heat: float
    band: str
    accesses: int
    idle_days: int

    @property
    def file_name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass
class Folder:
    name: str
    folders: dict[str, "Folder"] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    bands: Counter[str] = field(default_factory=Counter)
    """How many notes are hot, warm and cold, here and below."""


def shown_notes(workspace: Workspace, documents: Mapping[str, Document], quoter: Quoter) -> dict[str, Note]:
    """The notes, by their unmasked paths."""
    titles = titles_of(workspace, documents)
    notes = {}
    for heat in note_heats(workspace, documents):
        path = quoter.path(heat.path)
        title = titles[heat.path]
        if title == PurePosixPath(heat.path).stem:  # then a folder's name may be what marks it as a secret
            title = path.rpartition("/")[2][: len(title)]
        notes[heat.path] = Note(path, quoter.text(title), heat.heat, heat.band, heat.accesses, heat.idle_days)
    return notes


def tree_of(notes: Iterable[Note]) -> Folder:
    """The top folder. In each folder the hottest notes come first, and then the most recent."""
    top = Folder("")
    for note in sorted(notes, key=lambda each: (-round(each.heat), each.idle_days, each.path)):
        folder = top
        folder.bands[note.band] += 1
        for name in note.path.split("/")[:-1]:
            folder = folder.folders.setdefault(name, Folder(name))
            folder.bands[note.band] += 1
        folder.notes.append(note)
    return top
