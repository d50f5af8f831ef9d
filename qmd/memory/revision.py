"""The lines that a correction or a removal changes in a note, by the kind of block that the words stand in."""

import re
from datetime import date
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.notes.comments import may_hold_comments
from indexer.notes.corrected import with_the_mark
from indexer.notes.entry import has_content
from indexer.notes.stamps import field_value, line_stamp
from qmd.memory import plaintext, statements, tables, wording
from qmd.memory.audit.claims import UNVERIFIED
from qmd.memory.citations import CitedNote, cite_lines
from qmd.memory.notefile import NoteFile
from qmd.memory.wording import MARKER, STAMP, Span

_UNVERIFIED = rf" *(?:⚠\ufe0f?)? *{UNVERIFIED.pattern}"
_ENDING = re.compile(rf"(?:{_UNVERIFIED}| +#[^\W\d][\w/-]*| +\^[\w-]+| *<!--.*?-->|[ \t])*+\Z")
"""What follows an entry's words: tags, a block id, a comment, a mark of doubt."""
_CELL = re.compile(r"(?:\\.|[^|\\])+")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_TABLE = ("header", "row")
_HEADINGS = ("heading", "inner_heading")


class Revision(NamedTuple):
    lines: range
    """Counted from 0."""
    new_lines: list[str]
    taken: Span
    """The text that goes."""
    remarks: tuple[str, ...] = ()


def _indentation(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t>"))].expandtabs(4))


def _is_blank(line: str) -> bool:
    return not line.strip(" \t>")


class Entry:
    """The list item, paragraph, heading, table row or line of code in which the words stand."""

    def __init__(self, note: NoteFile, cited: CitedNote, words: Span) -> None:
        self._note = note
        self._cited = cited
        self._text = cited.text
        self._words = words
        self._blocks = note.blocks()
        lines = cited.lines_of(words)
        touched = [block for block in self._blocks if block.start < lines.stop and lines.start < block.end]
        kinds = {block.kind for block in touched}
        if len(kinds) > 1 or (len(touched) > 1 and kinds != {"text"}):
            raise QmdError(f"the words run over several entries of {cite_lines(note.path, lines)}; take one at a time")
        self._kind = touched[0].kind if touched else "code"  # front matter goes line by line too
        self.lines = lines
        if self._kind == "text":
            self.lines = self._between_stamps(range(touched[0].start, touched[-1].end), lines)
        self._block = touched[0] if touched else None
        self._span = cited.span_of(self.lines)
        if self._kind == "code" and any(_FENCE.match(note.lines[number]) for number in lines):
            raise QmdError(f"{self._citation} holds the fence of a code block; give words from inside the block")

    @property
    def _citation(self) -> str:
        return cite_lines(self._note.path, self.lines)

    def _between_stamps(self, block: range, lines: range) -> range:
        """Stamped lines in a row are one paragraph to Markdown, but each is an entry."""
        starts = [number for number in block if line_stamp(self._note.lines[number], None)]
        first = max((number for number in starts if number <= lines.start), default=block.start)
        stop = min((number for number in starts if number >= lines.stop), default=block.stop)
        return range(first, stop)

    def _after_marker(self) -> int:
        line = self._note.lines[self.lines.start]
        if self._kind == "code":
            return self._span.start + len(line) - len(line.lstrip())
        return self._span.start + len(line) - len(MARKER.sub("", line, count=1))

    def _body(self, *, keeps_the_stamp: bool = True) -> Span:
        """What it says, between its marker or stamp and its tags."""
        start = self._after_marker()
        stamp = STAMP.match(self._text, start)
        if stamp and keeps_the_stamp and stamp.end() <= self._words.start:
            start = stamp.end()
        ending = _ENDING.search(self._text, start, self._span.end)
        end = ending.start() if ending else self._span.end
        return Span(start, end).joined(self._words)

    def _cells(self) -> list[Span]:
        cells = _CELL.finditer(self._text, *wording.trimmed(self._text, self._span))
        return [wording.trimmed(self._text, Span(*cell.span())) for cell in cells]

    def _cell(self) -> Span | None:
        """None if the words lie in several."""
        return next((cell for cell in self._cells() if cell.holds(self._words)), None)

    def _nested(self) -> range:
        """The lines that belong to a list item or a heading, after its own."""
        lines = self._note.lines
        stop = self.lines.stop
        if self._kind == "heading" and self._block:
            level = self._block.level
            later = (each.start for each in self._blocks if each.kind == "heading" and each.level <= level)
            stop = next((start for start in later if start >= stop), len(lines))
        elif self._text[self._span.start : self._after_marker()].strip(" \t>"):
            depth = _indentation(lines[self.lines.start])
            while stop < len(lines) and (_is_blank(lines[stop]) or _indentation(lines[stop]) > depth):
                stop += 1
        while stop > self.lines.stop and _is_blank(lines[stop - 1]):
            stop -= 1
        return range(self.lines.stop, stop)

    def _with(self, span: Span, new: str) -> list[str]:
        return (self._text[self._span.start : span.start] + new + self._text[span.end : self._span.end]).split("\n")

    def corrected(self, text: str, *, whole: bool, day: date | None) -> Revision:
        """With `day`, a list item or paragraph is stamped with it, and so is a row that has a column for that."""
        if not whole:
            self._words = statements.old_value(self._text, self._words, text.strip())
        if self._kind in _TABLE:
            return self._verified(self._corrected_row(text, whole=whole), day)
        if self._kind == "code":
            return self._corrected_code(text, whole=whole)
        new = plaintext.inline(self._without_own_marker(text))
        stamp = STAMP.match(new)
        body = self._body(keeps_the_stamp=not stamp)
        span = body if whole else statements.replaced_by(self._text, body, self._words, new)
        if stamp and STAMP.match(self._text, body.start) and span.start > body.start:
            body = self._body()
            new = new[stamp.end() :]
            span = statements.replaced_by(self._text, body, self._words, new)
        following = self._text[span.end : self._span.end]
        # What was marked as doubtful has just been settled.
        following = re.sub(rf"^([.。]?){_UNVERIFIED}", r"\1", following)
        new_lines = self._with(Span(span.start, self._span.end), statements.fitted(new, self._text, span) + following)
        is_changed = new_lines != self._note.lines[self.lines.start : self.lines.stop]
        if day and is_changed and self._kind == "text" and not re.search(_UNVERIFIED, new):
            new_lines[0] = _stamped(new_lines[0], day)
        remarks = self._remarks(body, span, new, whole=whole)
        if self._kind == "text" and self._nested():
            remarks.append(f"What is nested under it stays: {cite_lines(self._note.path, self._nested())}.")
        return Revision(self.lines, new_lines, span, tuple(remarks))

    def _without_own_marker(self, text: str) -> str:
        """The entry keeps its own. A number that opens a sentence is no marker."""
        has_a_marker = self._after_marker() > self._span.start
        if has_a_marker or text.lstrip()[:1] in "-*+":
            return wording.without_marker(text.strip()) if not text.lstrip().startswith(">") else text
        return text

    def _remarks(self, body: Span, span: Span, new: str | None, *, whole: bool) -> list[str]:
        """`new` is None for a removal."""
        if whole:
            return []
        remarks = []
        if new is None and statements.other_clauses(self._text, span, self._words):
            remarks.append("The whole sentence goes. To take only one of its clauses, give all the words of that one.")
        if new and statements.unnamed_loss(self._text, span, self._words, new):
            remarks.append("More goes than the words that you gave; check that the new text has all that should stay.")
        if re.search(r"\w", self._text[body.start : span.start] + self._text[span.end : body.end]):
            remarks.append("The rest of the entry stays; --whole takes all of it.")
        return remarks

    def _corrected_row(self, text: str, *, whole: bool) -> Revision:
        cell = self._cell()
        row = wording.trimmed(self._text, self._span)
        wanted = len(tables.split_row(row.of(self._text)))
        cells = tables.split_row(" ".join(text.split()))
        is_a_row = text.lstrip().startswith("|") or len(cells) == wanted > 1
        if cell and not whole and not is_a_row:
            new = plaintext.cell(text)
            span = statements.replaced_by(self._text, cell, self._words, new)
            new_lines = self._with(span, statements.fitted(new, self._text, span))
            return Revision(self.lines, new_lines, span, tuple(self._remarks(row, span, new, whole=False)))
        if len(cells) != wanted:
            raise QmdError(
                f"{self._citation} is a table row of {wanted} cells; give as many, as in `| a | b |`, or words that"
                " lie in one cell and the text for that cell"
            )
        new_row = tables.join_row([plaintext.cell(each.replace("\\|", "|")) for each in cells])
        return Revision(self.lines, self._with(row, new_row), row)

    def _columns(self) -> list[str]:
        header = max(each.start for each in self._blocks if each.kind == "header" and each.start <= self.lines.start)
        return tables.split_row(self._note.lines[header])

    def _verified(self, revision: Revision, day: date | None) -> Revision:
        """The brain's confidence decays from these dates. One that the correction itself sets is left alone."""
        old = tables.split_row(self._note.lines[self.lines.start])
        new = tables.split_row(revision.new_lines[0])
        if day is None or new == old:
            return revision
        dated = list(new)
        for place, (column, before, after) in enumerate(zip(self._columns(), old, new, strict=False)):
            if column in tables.DATED_COLUMNS and before == after:
                dated[place] = re.sub(r"\d{4}-\d\d-\d\d", str(day), after)
        if dated == new:
            return revision
        return revision._replace(new_lines=[tables.join_row(dated)])

    def _corrected_code(self, text: str, *, whole: bool) -> Revision:
        new = " ".join(text.strip().splitlines())
        if _FENCE.match(new) or not new.isprintable():
            new = plaintext.inline(new)
        line = Span(self._after_marker(), self._span.end).joined(self._words)
        opening = re.search(r"\w+", self._text[line.start : self._words.start])
        restates_the_line = opening is not None and re.match(rf"\W*{opening[0]}\b", new) is not None
        span = line if whole or restates_the_line else self._words
        return Revision(self.lines, self._with(span, new), span)

    def forgotten(self, *, whole: bool) -> Revision:
        if self._kind == "header":
            raise QmdError(f"{self._citation} is the header of a table; forget its rows, or correct it")
        if self._kind == "row":
            return self._forgotten_in_a_row(whole=whole)
        if self._kind == "code":
            if may_hold_comments(self._span.of(self._text)) or "-->" in self._span.of(self._text):
                return Revision(self.lines, self._with(self._words, ""), self._words)
            return Revision(self.lines, [], self._span)
        body = self._body()
        span = body
        if not whole and self._kind not in _HEADINGS:
            span = statements.forgotten(self._text, body, self._words)
        remarks = self._remarks(body, span, None, whole=whole)
        if span != body:
            return Revision(self.lines, self._with(span, ""), span, tuple(remarks))
        nested = self._nested()
        if nested and not whole:
            raise QmdError(
                f"{cite_lines(self._note.path, nested)} stands under {self._citation}, and would lose its subject;"
                " add --whole to forget it too, or use `correct`"
            )
        return Revision(self._with_what_it_leaves_empty(range(self.lines.start, nested.stop)), [], body, tuple(remarks))

    def _forgotten_in_a_row(self, *, whole: bool) -> Revision:
        cell = self._cell()
        subject, *details = self._cells()
        if cell and not whole:
            span = statements.forgotten(self._text, cell, self._words)
            has_other_details = any(has_content(each.of(self._text)) for each in details if each != cell)
            is_needed = cell == subject or self._is_a_relations(cell)
            if span != cell or (has_other_details and not is_needed):
                remark = "The rest of the row stays; --whole takes all of it."
                return Revision(self.lines, self._with(span, ""), span, (remark,))
        return Revision(self.lines, [], cell or self._span, ("The whole row goes.",))

    def _is_a_relations(self, cell: Span) -> bool:
        """A relation says nothing without its verb or its object."""
        columns = self._columns()
        return "Relation" in columns and cell in self._cells()[: columns.index("Relation") + 2]

    def _with_what_it_leaves_empty(self, gone: range) -> range:
        """A heading with nothing under it would be found as an entry, and two blank lines are one too many."""
        lines = self._note.lines
        start = gone.start
        stop = gone.stop
        above = next((block for block in reversed(self._blocks) if block.end <= start), None)
        below = next((block for block in self._blocks if block.start >= stop), None)
        if above and above.kind == "heading" and above.level > 1 and self._kind != "heading":
            between = lines[above.end : start] + lines[stop : below.start if below else len(lines)]
            is_last = below is None or (below.kind == "heading" and below.level <= above.level)
            if is_last and all(map(_is_blank, between)):
                start = above.start
        if start and not lines[start - 1].strip() and (stop == len(lines) or not lines[stop].strip()):
            start -= 1
        return range(start, stop)


def _stamped(line: str, day: date) -> str:
    """The date makes the line newer than the logs that hold the old value."""
    words = wording.without_marker(line)
    if field_value(words) or words.startswith("[!"):  # a note's own date, or a callout
        return line
    marker = line[: len(line) - len(words)]
    return marker + with_the_mark(words, day)
