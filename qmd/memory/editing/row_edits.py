"""Correcting and forgetting in a row of a table."""

import re
from collections import Counter
from datetime import date

from indexer.dates.patterns import ISO_DAY
from indexer.errors import QmdError
from indexer.notes.corrected import UNVERIFIED, with_the_mark, without_the_mark
from indexer.notes.statements import without_marker
from qmd.memory import plaintext, tables
from qmd.memory.editing import removing
from qmd.memory.editing.doubts import DoubtError, Offer
from qmd.memory.editing.replacing import Correction, words_of
from qmd.memory.editing.spans import Span, has_words
from qmd.memory.editing.target import Revision, Target

_CELL = re.compile(r"(?:\\.|[^|\\])+")


def _cells(row: Target) -> list[Span]:
    """The cells, without the mark of an earlier correction unless the words name it."""
    text = row.text
    cells = [Span(*cell.span()).trimmed(text) for cell in _CELL.finditer(text, *row.content.trimmed(text))]
    bare = (Span(cell.end - len(without_the_mark(cell.of(text))), cell.end) for cell in cells)
    return [each if each.start <= row.words.start else cell for cell, each in zip(cells, bare, strict=True)]


def _rest(row: Target, span: Span) -> str:
    return without_the_mark(row.content.spliced(span, " ", row.text))


def _columns(row: Target) -> list[str]:
    headers = (block.start for block in row.outline.blocks if block.kind == "header")
    header = row.outline.lines[max(start for start in headers if start <= row.lines.start)]
    return tables.split_row(without_marker(header))


def correct(row: Target, text: str, *, whole: bool, day: date | None) -> Revision:
    """A text with as many cells as the row replaces the row. Any other goes into the cells of the words."""
    line = plaintext.joined(text)
    cells = tables.split_row(f"{line} " if line.endswith("\\") else line)
    width = len(tables.split_row(row.content.of(row.text)))
    if len(cells) == width and (line.startswith("|") or width > 1 or whole):
        revision = _replace_the_row(row, line, cells, whole=whole)
    else:
        touched = [each for each in _cells(row) if each.overlaps(row.words)]
        if whole or line.startswith("|") or not touched or len(touched) not in (1, len(cells)):
            raise DoubtError(
                f"it is a table row of {width} cells; give as many, as in `| a | b |`, or words that lie in one cell"
                " and the text for that cell",
                *[Offer("To replace only this cell", each, whole=False) for each in touched[:1] if len(cells) == 1],
            )
        revision = _replace_in(row, touched[0].joined(touched[-1]), line if touched[1:] else _as_one_cell(line))
    if day and row.kind == "row":
        return revision._replace(new_lines=[_dated(row, revision.new_lines[0], text, day)])
    return revision


def _as_one_cell(line: str) -> str:
    return re.sub(r"(?<!\\)\|", r"\\|", line)


def _replace_the_row(row: Target, line: str, cells: list[str], *, whole: bool) -> Revision:
    if not whole and Counter(words_of(_rest(row, row.words))) - Counter(words_of(line)):
        offers = [Offer("To replace the row", whole=True)]
        if not line.startswith("|"):
            offers.append(Offer("To put the text in one cell", text=_as_one_cell(line)))
        raise DoubtError("the new row lacks words of the old one", *offers)
    span = row.content.trimmed(row.text)
    return Revision(row.lines, row.lines_with(span, tables.join_row(cells)), span)


def _replace_in(row: Target, cells: Span, new: str) -> Revision:
    words = Span(max(cells.start, row.words.start), min(cells.end, row.words.end))
    span, new = Correction(row.text, cells, cells, words, new).replacement()
    if new.endswith("\\") and row.text.startswith("|", span.end):  # or it would escape the bar
        new += " "
    return Revision(row.lines, row.lines_with(span, new), span, rest_stays=has_words(_rest(row, span)))


def _dated(row: Target, new_line: str, text: str, day: date) -> str:
    """Mark the row, and renew the dates from which the brain's confidence decays, unless the text sets them."""
    content = new_line[len(row.marker) :]
    old = tables.split_row(row.content.of(row.text))
    new = tables.split_row(content)
    if new == old:
        return row.old_lines[0]
    columns = _columns(row)
    dated = list(new)
    for place, (column, before, after) in enumerate(zip(columns, old, new, strict=False)):
        if "Confidence" in columns and column in tables.DATED_COLUMNS and before == after:
            dated[place] = re.sub(ISO_DAY, str(day), after)
    if dated != new:
        content = tables.join_row(dated)
    return row.marker + (content if UNVERIFIED.search(text) else with_the_mark(content, day))


def forget(row: Target, *, whole: bool) -> Revision:
    if row.kind == "header":
        raise QmdError(f"{row.citation} is the header of a table; forget its rows, or correct it")
    if whole or not has_words(_rest(row, row.words)):
        return Revision(row.lines, [], row.span)
    cells = _cells(row)
    cell = next((each for each in cells if each.holds(row.words)), None)
    the_row = Offer("To forget the row", whole=True)
    if cell is None:
        raise DoubtError("the words lie in several cells of a row", the_row)
    try:
        rest = removing.without(row.text, cell, row.words)
    except DoubtError as doubt:
        raise DoubtError(str(doubt), *doubt.offers, the_row) from None
    columns = _columns(row)
    needed = columns.index("Relation") + 2 if "Relation" in columns else 1  # a subject, its verb and its object
    if not rest and cell in cells[:needed]:
        raise DoubtError("the rest of the row would say nothing without that cell", the_row)
    return Revision(row.lines, row.lines_with(cell, rest), row.words, rest_stays=True)
