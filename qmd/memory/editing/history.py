"""The history of corrected and forgotten text: a note for each month, in the raw layer."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from indexer.notes.corrected import without_the_mark
from indexer.notes.entry import HEADING_SEPARATOR, is_a_bold_line
from indexer.notes.layers import RAW, layer_of
from indexer.notes.listing import RECORD, SOURCE, linked_path
from indexer.notes.statements import folded, without_marker
from indexer.support.digests import sha256_hex
from qmd.config.layouts import LAYOUTS, history_stem_of
from qmd.index.places import places_on_disk
from qmd.memory import plaintext
from qmd.memory.editing.outline import is_a_separator
from qmd.memory.editing.spans import has_words
from qmd.memory.notefile import NoteFile
from qmd.memory.workspace import Workspace

_TITLE = "# Text that was corrected or forgotten, and no longer holds"
_STEMS = [layout.history_stem for layout in LAYOUTS.values() if layout.history_stem]
_BECAME = "#became="
_DIGEST_CHARS = 8


class Origin(NamedTuple):
    """Lines of a note, with their secrets masked."""

    source: str
    """The note that they were in."""
    headings: list[str]
    lines: list[str]

    @property
    def place(self) -> str:
        return plaintext.inline(HEADING_SEPARATOR.join([self.source, *self.headings]))


class Record(NamedTuple):
    path: str
    lines: range
    origin: Origin
    became: str
    """The digest of a line that the change left in their place. Empty if they went."""

    @property
    def text(self) -> str:
        return "\n".join([*self.origin.headings, *self.origin.lines])


def _digest(line: str) -> str:
    """A hash that survives a tick, an indent or a new mark. Histories store it, so it must not change."""
    return sha256_hex(folded(without_the_mark(without_marker(line))))[:_DIGEST_CHARS]


def _digests(lines: list[str]) -> set[str]:
    return {_digest(line) for line in lines if has_words(line)}


def _is_a_heading(line: str) -> bool:
    return line.lstrip().startswith("#") or is_a_bold_line(line)


def of_the_entry(records: list[Record], entry: Origin) -> list[Record]:
    """The records of earlier states of the lines, and of what stood under a heading among them. Oldest first."""
    own = _digests(entry.lines)
    titles = {without_marker(line).strip() for line in entry.lines if _is_a_heading(line)}
    above = entry.place.split(HEADING_SEPARATOR)[1:]
    known = set(own)
    found = []
    for record in reversed(records):
        headings = record.origin.headings
        outer, inner = headings[: len(above)], headings[len(above) :]
        if (record.origin.source, outer) != (entry.source, above) or not titles.issuperset(inner):
            continue
        old = _digests(record.origin.lines)
        if record.became in known or old <= own or inner:
            known |= old
            found.append(record)
    return found[::-1]


def current_path(workspace: Workspace) -> str:
    return f"{history_stem_of(workspace.root)}-{workspace.today:%Y-%m}.md"


def is_history(path: str) -> bool:
    return any(re.fullmatch(rf"{re.escape(stem)}-\d{{4}}-\d\d\.md", path) for stem in _STEMS)


def _records_in(note: NoteFile) -> Iterator[Record]:
    text = note.text
    first = position = 0
    for record in re.finditer(RECORD, text):
        first += text.count("\n", position, record.start())
        position = record.start()
        lines = record[0].split("\n")
        stop = min(first + len(lines), len(note.lines))
        old = [line.removeprefix(">").removeprefix(" ") for line in lines[1:] if not line.startswith("## ")]
        title = next((line for line in lines if line.startswith("## ")), "")
        origin = Origin(linked_path(note.path, record[1]), title.split(HEADING_SEPARATOR)[1:], old)
        yield Record(note.path, range(first, stop), origin, record[1].partition(_BECAME)[2])


def records(workspace: Workspace) -> list[Record]:
    """The records of every layout's history, since a workspace may have taken up another."""
    files = (file for stem in _STEMS for file in sorted(workspace.root.glob(f"{stem}-*.md")))
    paths = filter(is_history, (file.relative_to(workspace.root).as_posix() for file in files))
    return [record for path in paths for record in _records_in(workspace.load(path, blind=True))]


def keep(workspace: Workspace, origin: Origin, action: str, new_lines: list[str]) -> None:
    """Record old lines, before the note is saved. A kill in between leaves a record, which a second try reuses."""
    path = current_path(workspace)
    link = quote(posixpath.relpath(origin.source, posixpath.dirname(path)))
    left = [line for line in new_lines if has_words(line)]
    if left:
        link += _BECAME + _digest(next((line for line in left if line not in origin.lines), left[0]))
    old = "\n".join(line for line in origin.lines if not is_a_separator(line)).strip("\n")
    body = f"{action} in {origin.place}\n\n" + "\n".join(f"> {line}".rstrip() for line in old.split("\n"))
    with workspace.editing(path, _TITLE, blind=True) as note:
        if not (note.text.endswith(f" {body}\n") and note.text.rpartition(SOURCE)[2].startswith(f"{link} ")):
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


def without(workspace: Workspace, erased: list[Record]) -> list[NoteFile]:
    """The notes that hold these records, with them taken out, but not saved."""
    notes = {record.path: workspace.load(record.path, blind=True) for record in erased}
    for record in reversed(erased):
        notes[record.path].splice(record.lines.start, record.lines.stop, None)
    return list(notes.values())
