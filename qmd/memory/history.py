"""The history of corrected and forgotten text: a note for each month, in the raw layer."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from indexer.notes.layers import RAW, layer_of
from indexer.notes.listing import RECORD, SOURCE, linked_path
from qmd.config.layouts import LAYOUTS, history_stem_of
from qmd.index.places import places_on_disk
from qmd.memory import plaintext
from qmd.memory.notefile import NoteFile
from qmd.memory.workspace import Workspace

_TITLE = "# Text that was corrected or forgotten, and no longer holds"
_STEMS = [layout.history_stem for layout in LAYOUTS.values() if layout.history_stem]


class Record(NamedTuple):
    path: str
    lines: range
    source: str
    """The note that the text was in."""
    text: str
    """The headings that it stood under, and the old lines."""


def current_path(workspace: Workspace) -> str:
    return f"{history_stem_of(workspace.root)}-{workspace.today:%Y-%m}.md"


def is_history(path: str) -> bool:
    return any(re.fullmatch(rf"{re.escape(stem)}-\d{{4}}-\d\d\.md", path) for stem in _STEMS)


def _records_in(note: NoteFile) -> Iterator[Record]:
    text = note.text
    for record in re.finditer(RECORD, text):
        first = text.count("\n", 0, record.start())
        lines = record[0].split("\n")
        stop = min(first + len(lines), len(note.lines))
        old = [line.removeprefix(">").removeprefix(" ") for line in lines[1:] if not line.startswith("## ")]
        headings = [line.partition(" > ")[2] for line in lines if line.startswith("## ")]
        source = linked_path(note.path, record[1])
        yield Record(note.path, range(first, stop), source, "\n".join([*headings, *old]))


def records(workspace: Workspace) -> list[Record]:
    """Those of every layout's history, since a workspace may have taken up another."""
    files = (file for stem in _STEMS for file in sorted(workspace.root.glob(f"{stem}-*.md")))
    paths = filter(is_history, (file.relative_to(workspace.root).as_posix() for file in files))
    return [record for path in paths for record in _records_in(workspace.load(path, blind=True))]


def keep(workspace: Workspace, source: str, action: str, headings: list[str], old_lines: list[str]) -> None:
    """Call it before the note is changed. A kill between the two then leaves a record, which a second try reuses."""
    path = current_path(workspace)
    link = quote(posixpath.relpath(source, posixpath.dirname(path)))
    place = plaintext.inline(" > ".join([source, *headings]))
    body = f"{action} in {place}\n\n" + "\n".join(f"> {line}".rstrip() for line in old_lines)
    with workspace.editing(path, _TITLE, blind=True) as note:
        if not note.text.endswith(f" {body}\n"):
            note.append(f"{SOURCE}{link} -->\n## {workspace.now:%Y-%m-%d %H:%M} {body}")
    _warn_unless_raw(workspace, path)


def _warn_unless_raw(workspace: Workspace, path: str) -> None:
    index = workspace.index
    for collection, inner_path in places_on_disk(index, workspace.root / path):
        if layer_of(collection, inner_path, dated=False, custom=index.config.layer_rules) != RAW:
            index.warn(
                f"`layers` in {index.location.config} takes {path} out of the raw layer, so searches return the old"
                " text; put a rule for it first",
                "config",
            )


def without(workspace: Workspace, doomed: list[Record]) -> list[NoteFile]:
    """The notes that hold these records, with them taken out, but not saved."""
    notes = {record.path: workspace.load(record.path, blind=True) for record in doomed}
    for record in reversed(doomed):
        notes[record.path].splice(record.lines.start, record.lines.stop, None)
    return list(notes.values())
