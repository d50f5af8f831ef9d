"""The verbs that show what a workspace holds: `heat`, `list`, `stats` and `report`."""

from collections import Counter
from typing import Annotated, Any

from qmd.config.layouts import PENDING, TREE
from qmd.memory.note_heat import NoteHeat, long_cold, note_heats
from qmd.memory.registry import Group, Reply, verb
from qmd.memory.titles import titles_of
from qmd.memory.tree import folder_prefixes
from qmd.memory.workspace import Workspace

_REPORTED = 10
_MARKS = {"hot": "🔥", "warm": "🔶", "cold": "❄️"}


def _line(note: NoteHeat) -> str:
    return f"{_MARKS[note.band]} {note.heat:5.1f}  {note.path}  (read {note.accesses}×, idle {note.idle_days} d)"


@verb(group=Group.INSPECT, tool=True, layout=TREE)
def heat(workspace: Workspace) -> Reply:
    """Report the ten hottest and the ten coldest notes, and those cold for long enough to archive."""
    documents = workspace.documents()
    notes = sorted(note_heats(workspace, documents), key=lambda note: (-note.heat, note.idle_days, note.path))
    groups = {
        "hottest": [note for note in notes if note.accesses][:_REPORTED],
        "coldest": notes[::-1][:_REPORTED],
        "archivable": long_cold(workspace, documents),
    }
    titles = {
        "hottest": "Hottest",
        "coldest": "Coldest",
        "archivable": f"Cold for {workspace.config.archive_after_days:g} days (qmd memory archive --cold)",
    }
    parts = ["\n".join([titles[name], *map(_line, group)]) for name, group in groups.items() if group]
    data = {name: [note.to_json() for note in group] for name, group in groups.items()}
    return Reply("\n\n".join(parts) or "There are no notes yet.", data)


@verb("list", group=Group.INSPECT, tool=True, layout=TREE)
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


@verb(group=Group.INSPECT)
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


@verb(group=Group.INSPECT)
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
