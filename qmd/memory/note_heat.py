"""How much each note of a workspace is used, and which have gone cold."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from indexer.notes.layers import SEMANTIC
from indexer.store.catalog import Document
from qmd.config.layouts import LAYOUTS
from qmd.index.heat import heat_of
from qmd.memory.workspace import Workspace

_TOPIC_FOLDERS = tuple(layout.archive.topics for layout in LAYOUTS.values() if layout.archive)


class NoteHeat(NamedTuple):
    path: str
    heat: float
    band: str
    accesses: int
    idle_days: int
    """The days since the note was last read or written."""

    def to_json(self) -> dict[str, Any]:
        path, heat, band, accesses, idle_days = self
        return {"path": path, "heat": round(heat, 2), "band": band, "accesses": accesses, "idleDays": idle_days}


def note_heats(workspace: Workspace, documents: Mapping[str, Document]) -> list[NoteHeat]:
    heats = heat_of(workspace.index, documents.values())
    written = workspace.index.read(
        lambda catalog: {path: catalog.latest_day(each.id, workspace.today) for path, each in documents.items()}
    )
    notes = []
    for path, document in documents.items():
        heat = heats[document.id]
        last_read = heat.idle_days(workspace.now)
        day = written[path]
        if day is None and last_read is None:
            # A file's time counts only where nothing better is known: a clone or a sync resets it.
            day = workspace.last_changed(document).date()
        last_written = (workspace.today - day).days if day else None
        idle_days = min(age for age in (last_read, last_written) if age is not None)
        notes.append(NoteHeat(path, heat.value, heat.band(workspace.config), heat.accesses, max(int(idle_days), 0)))
    return notes


def long_cold(workspace: Workspace, documents: Mapping[str, Document]) -> list[NoteHeat]:
    """The branch and topic notes that could be archived. Logs and a layout's own files never are."""
    topics = {
        path: document
        for path, document in documents.items()
        if document.layer == SEMANTIC and path.startswith(_TOPIC_FOLDERS) and "/archive/" not in path
    }
    return [
        note
        for note in note_heats(workspace, topics)
        if note.band == "cold" and note.idle_days >= workspace.config.archive_after_days
    ]
