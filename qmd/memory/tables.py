"""The tables of `.brain/SEMANTIC.md`, and how their confidence decays."""

import re
from datetime import date
from typing import NamedTuple

from indexer.dates.stamps import any_stamp
from indexer.errors import QmdError
from indexer.notes.corrected import with_the_mark_of, without_the_mark
from qmd.memory.notefile import NoteFile

CONFLICTS = "Conflicts"
"""The section in which `memory fact` lists the values that disagree."""
DAILY_DECAY = {"user": 0.98, "project": 0.90, "temporary": 0.70}
DATED_COLUMNS = ("Confidence", "Updated", "Last Verified")
COLUMNS = {
    "Entities": ("Entity", "Type", "Properties", "Confidence", "Updated"),
    "Relations": ("Subject", "Relation", "Object", "Context", "Confidence"),
    "Facts": ("Fact", "Evidence Count", "Confidence", "Last Verified"),
}


class Row(NamedTuple):
    line: int
    """The line, counted from 0."""
    cells: dict[str, str]

    @property
    def kind(self) -> str:
        """The kind of decay: named in the confidence cell, else implied by an entity's type."""
        hint = f"{self.cells.get('Confidence', '')} {self.cells.get('Type', '')}".lower()
        named = re.search("user|project|temporary", hint)
        return named[0] if named else "user"

    @property
    def stated(self) -> float | None:
        number = re.match(r"[01](?:\.\d+)?", self.cells.get("Confidence", ""))
        return float(number[0]) if number else None

    def confidence(self, today: date) -> float | None:
        """The confidence after its decay. None without a number, or without a date to count from."""
        stamps = (any_stamp(self.cells.get(column, "")) for column in DATED_COLUMNS)
        since = next((stamp.day for stamp in stamps if stamp), None)
        if self.stated is None or since is None:
            return None
        return self.stated * DAILY_DECAY[self.kind] ** max((today - since).days, 0)


def confidence_cell(value: float, kind: str, today: date) -> str:
    return f"{value:.3g} ({kind}, {today})" if value >= 0.001 else f"0 ({kind}, {today})"


def split_row(line: str) -> list[str]:
    """The cells of a row, without the stamp of a correction."""
    cells = re.findall(r"((?:\\.|[^|\\])*)(?:\||$)", without_the_mark(line).strip().removeprefix("|"))
    return [cell.strip() for cell in cells[:-1]]


def join_row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def row_of(header: str, line: str, number: int = 0) -> Row:
    return Row(number, dict(zip(split_row(header), split_row(line), strict=False)))


def read_properties(text: str) -> dict[str, str]:
    pairs = (item.partition("=") for item in re.split(r",\s*(?=[^,=\[\]]+=)", text) if item.strip())
    return {key.strip(): value.strip() for key, _, value in pairs}


def read_rows(note: NoteFile, section: str | None = None) -> list[Row]:
    """The rows of one section's table, or of every table."""
    start = 0
    end = len(note.lines)
    if section:
        start, end = note.section(section) or (0, 0)
    rows = []
    header = ""
    for block in note.blocks():
        if block.kind == "header":
            header = note.lines[block.start]
        elif block.kind == "row" and start <= block.start < end:
            rows.append(row_of(header, note.lines[block.start], block.start))
    return rows


def add_row(note: NoteFile, section: str, cells: dict[str, str]) -> int:
    """Add a row in the order of the table's own columns, starting the table if need be."""
    start, end = note.section(section) or (0, 0)
    table = [block for block in note.blocks() if start <= block.start < end and block.kind in ("header", "row")]
    if not table:
        columns = COLUMNS[section]
        lines = [join_row(list(columns)), "|" + "---|" * len(columns), join_row([cells[name] for name in columns])]
        gap = "\n" if end > start else ""  # a table cannot follow text directly
        return note.add_to_section(section, gap + "\n".join(lines)) + 2 + len(gap)
    own = split_row(note.lines[table[0].start])
    missing = [name for name in cells if name not in own]
    if missing:
        raise QmdError(f"the {section} table of {note.path} lacks the column {missing[0]}; add it")
    after = table[-1].end
    if table[-1].kind == "header":
        after += 1  # the rule under it
    return note.splice(after, after, join_row([cells.get(name, "") for name in own]))


def change_row(note: NoteFile, row: Row, cells: dict[str, str]) -> int:
    line = join_row([cells.get(name, old) for name, old in row.cells.items()])
    return note.splice(row.line, row.line + 1, with_the_mark_of(note.lines[row.line], line))


def lists_conflicts(headings: str) -> bool:
    return re.search(rf"(?i)(?:^|> )\W*{CONFLICTS}", headings) is not None
