"""What a workspace holds, and how much each note is used."""

from collections import Counter
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, NamedTuple

from indexer.notes.layers import SEMANTIC
from indexer.store.catalog import Document
from qmd.config.layouts import LAYOUTS, PENDING, TREE
from qmd.index.heat import heat_of
from qmd.memory.registry import Reply, verb
from qmd.memory.titles import titles_of
from qmd.memory.verbs.tree import folder_prefixes
from qmd.memory.workspace import Workspace

_REPORTED = 10
_TOPIC_FOLDERS = tuple(layout.archive.topics for layout in LAYOUTS.values() if layout.archive)
_MARKS = {"hot": "🔥", "warm": "🔶", "cold": "❄️"}


class NoteHeat(NamedTuple):
    path: str
    heat: float
    band: str
    accesses: int
    idle_days: int
    """Since it was last read or, by its own dates or else its file's, written."""

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "heat": round(self.heat, 2),
            "band": self.band,
            "accesses": self.accesses,
            "idleDays": self.idle_days,
        }

    def __str__(self) -> str:
        return f"{_MARKS[self.band]} {self.heat:5.1f}  {self.path}  (read {self.accesses}×, idle {self.idle_days} d)"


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
            day = date.fromisoformat(document.modified_at[:10])
        last_written = (workspace.today - day).days if day else None
        idle_days = min(age for age in (last_read, last_written) if age is not None)
        notes.append(NoteHeat(path, heat.value, heat.band(workspace.config), heat.accesses, max(int(idle_days), 0)))
    return notes


def long_cold(workspace: Workspace, documents: Mapping[str, Document]) -> list[NoteHeat]:
    """Branch and topic notes that could be archived. Logs, and the files that a layout needs, never are."""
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


@verb(tool=True, layout=TREE)
def heat(workspace: Workspace) -> Reply:
    """Report the ten hottest and the ten coldest notes, and those cold for long enough to archive."""
    documents = workspace.documents()
    notes = sorted(note_heats(workspace, documents), key=lambda note: (-note.heat, note.idle_days, note.path))
    groups = {
        "hottest": [note for note in notes if note.accesses][:_REPORTED],
        "coldest": notes[::-1][:_REPORTED],
        "archivable": long_cold(workspace, documents),
    }
    titles = (
        "Hottest",
        "Coldest",
        f"Cold for {workspace.config.archive_after_days:g} days (qmd memory archive --cold)",
    )
    parts = [
        "\n".join([title, *map(str, group)]) for title, group in zip(titles, groups.values(), strict=True) if group
    ]
    return Reply(
        "\n\n".join(parts) or "There are no notes yet.",
        {name: [note.to_json() for note in group] for name, group in groups.items()},
    )


@verb("list", tool=True, layout=TREE)
def list_notes(workspace: Workspace, folder: Annotated[str | None, "Only this folder or branch."] = None) -> Reply:
    """Show the notes as a tree, with their heat."""
    prefixes = folder_prefixes(folder)
    documents = {path: each for path, each in sorted(workspace.documents().items()) if path.startswith(prefixes)}
    notes = note_heats(workspace, documents)
    lines = []
    previous: list[str] = []
    for note in notes:
        *folders, name = note.path.split("/")
        lines += [
            f"{'  ' * level}{part}/"
            for level, part in enumerate(folders)
            if folders[: level + 1] != previous[: level + 1]
        ]
        lines.append(f"{'  ' * len(folders)}{name}  {_MARKS[note.band]} {note.heat:.0f}")
        previous = folders
    titles = titles_of(workspace, documents)
    return Reply(
        "\n".join(lines) or "There are no notes there.",
        {"notes": [{**note.to_json(), "title": titles[note.path]} for note in notes]},
    )


@verb()
def stats(workspace: Workspace) -> Reply:
    """Count the notes, by layer and by heat."""
    documents = workspace.documents()
    notes = note_heats(workspace, documents)
    size = sum(document.size for document in documents.values())
    if size > workspace.config.max_size:
        workspace.index.warn(
            f"the notes are over the limit of {workspace.config.max_size:,.0f} bytes; move old ones elsewhere"
        )
    data: dict[str, Any] = {
        "notes": len(documents),
        "entries": sum(document.entry_count for document in documents.values()),
        "bytes": size,
        "layers": dict(Counter(document.layer for document in documents.values())),
        "heat": dict(Counter(note.band for note in notes)),
        "accesses": sum(note.accesses for note in notes),
        "pending": sum(path.startswith(f"{PENDING}/") for path in documents),
    }
    shown = {
        name: ", ".join(f"{count} {key}" for key, count in value.items()) if isinstance(value, dict) else value
        for name, value in data.items()
    }
    return Reply("\n".join(f"{name.capitalize() + ':':10}{value}" for name, value in shown.items()), data)


@verb()
def report(
    workspace: Workspace,
    *,
    html: Annotated[str, "The file to write. Only an earlier report is replaced."],
    language: Annotated[str | None, "That of the page's own words: en or zh. By default, that of the notes."] = None,
) -> Reply:
    """Write one web page that shows what the memory holds: growth, heat, links, open items and what to review."""
    from qmd.memory.reporting.page import write_page  # its libraries are slow to import

    file, counts = write_page(workspace, html, language)
    noun = "note" if counts["notes"] == 1 else "notes"
    return Reply(f"✓ Wrote a report on {counts['notes']:,} {noun} to {html}", {"path": str(file), **counts})
