"""What a review finds in the long-term memory, likeliest first."""

from datetime import date
from typing import NamedTuple

from indexer.dates.stamps import any_stamp
from indexer.notes.entry import HEADING_SEPARATOR
from indexer.notes.omissions import in_text, omit
from indexer.store.catalog import Catalog
from qmd.index import freshness
from qmd.index.masked_notes import MaskedNote
from qmd.memory.reviewing.claims import UNVERIFIED
from qmd.memory.reviewing.lines import LEAST_ODDS, Kind, Line, Lines, Pair, read_lines
from qmd.memory.workspace import Workspace
from retrieval.reply.text_form import cite

_MOST_DAYS_UNVERIFIED = 14
_ODDS_OF_A_MARK = 0.0


class Side(NamedTuple):
    path: str
    """From the top of the workspace."""
    line: int
    text: str
    """As it stands in the note, with secrets covered."""
    citation: str
    day: date | None
    heading: str
    """The nearest heading or parent item, with secrets covered."""


class Finding(NamedTuple):
    kind: Kind
    """One of `overtaken`, `conflict`, `duplicate` and `unverified`."""
    fact: Side
    """The line of the long-term memory that may need mending. Of two facts, it is the older."""
    other: Side | None
    """The line that it clashes with. None where the fact is `unverified`."""


def findings(workspace: Workspace, limit: int) -> list[Finding]:
    """The index's warnings say if vectors were lacking."""
    documents = workspace.documents()
    freshness.catch_up_vectors(workspace.index)

    def work(catalog: Catalog) -> list[Finding]:
        found = []
        for pair in _likeliest(_pairs(workspace, read_lines(workspace, catalog, documents)))[:limit]:
            other = _side(workspace, catalog, pair.other) if pair.other else None
            found.append(Finding(pair.kind, _side(workspace, catalog, pair.fact), other))
        return found

    return workspace.index.read(work)


def _pairs(workspace: Workspace, lines: Lines) -> list[Pair]:
    # These load NumPy, which no other verb should wait for.
    from qmd.memory.reviewing.clashes import clashes
    from qmd.memory.reviewing.meanings import read_meanings
    from qmd.memory.reviewing.overtaken import overtaken

    pairs = [Pair("unverified", line, None, _ODDS_OF_A_MARK) for line in lines.marked if _is_overdue(workspace, line)]
    if lines.facts:
        meanings = read_meanings(workspace.index, lines.facts, lines.logs)
        pairs += clashes(lines.facts, meanings.facts)
        pairs += overtaken(lines, meanings, workspace.today)
    return pairs


def _is_overdue(workspace: Workspace, line: Line) -> bool:
    stamps = map(any_stamp, UNVERIFIED.findall(line.entry.text))
    return any(stamp and stamp.day and (workspace.today - stamp.day).days > _MOST_DAYS_UNVERIFIED for stamp in stamps)


def _likeliest(pairs: list[Pair]) -> list[Pair]:
    """A line is listed once for each kind, with its likeliest partner. So are its copies."""
    listed: set[tuple[object, ...]] = set()
    chosen = []
    for pair in sorted(pairs, key=lambda pair: -pair.odds):
        if pair.odds < LEAST_ODDS:
            break
        places = {(pair.kind, line.claim.text) for line in (pair.fact, pair.other) if line}
        if listed.isdisjoint(places):
            listed |= places
            chosen.append(pair)
    return chosen


def _side(workspace: Workspace, catalog: Catalog, line: Line) -> Side:
    entry = line.entry
    note = MaskedNote(workspace.index.masker, catalog, line.document)
    text = omit(note.part(entry.text, line.id), in_text(entry.text))
    heading = note.above(entry.headings.rpartition(HEADING_SEPARATOR)[2], line.id)
    citation = cite(line.path, entry.start_line, entry.end_line)
    return Side(line.path, entry.start_line, text, citation, entry.day, heading)
