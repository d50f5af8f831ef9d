"""The entry that an edit is aimed at, and the revision of its lines that the edit comes to."""

import re
from typing import NamedTuple

from indexer.dates.stamps import line_stamp
from indexer.errors import QmdError
from indexer.notes.statements import without_marker
from qmd.memory.editing.citations import CitedNote, cite_lines
from qmd.memory.editing.outline import Outline
from qmd.memory.editing.spans import Span

FENCE = re.compile(r"\s*(?:```|~~~)")


class Revision(NamedTuple):
    lines: range
    """The lines that are replaced, counted from 0."""
    new_lines: list[str]
    taken: Span
    """The text that goes, without the headings and blank lines that it only leaves empty."""
    rest_stays: bool = False
    """True if the entry keeps other words."""
    nested: range = range(0)
    """The lines under a corrected entry, which stay."""


class Target:
    """The list item, paragraph, heading, table row or line of code in which the named words stand."""

    def __init__(self, outline: Outline, cited: CitedNote, words: Span) -> None:
        self.outline = outline
        self.cited = cited
        self.text = cited.text
        """The whole note, into which every span points."""
        self.lines = cited.lines_of(words)
        touched = [block for block in outline.blocks if block.start < self.lines.stop and self.lines.start < block.end]
        self.is_several = len(touched) > 1
        if self.is_several and any(block.kind != "text" for block in touched):
            raise QmdError(f"the words run over several entries of {self.citation}; take one at a time")
        self.block = touched[0] if touched else None
        """None in front matter and comments, which are edited line by line, as code is."""
        self.kind = self.block.kind if self.block else "code"
        if self.kind == "text":
            self.lines = self._between_stamps(range(touched[0].start, touched[-1].end))
        self.span = cited.span_of(self.lines)
        self.old_lines = outline.lines[self.lines.start : self.lines.stop]
        if self.kind == "code" and any(map(FENCE.match, self.old_lines)):
            raise QmdError(f"{self.citation} holds the fence of a code block; give words from inside the block")
        first = self.old_lines[0]
        self.marker = first.removesuffix(first.lstrip() if self.kind == "code" else without_marker(first))
        self.content = Span(self.span.start + len(self.marker), self.span.end)
        """All that follows the marker."""
        self.words = Span(max(words.start, self.content.start), words.end)
        if words.end <= self.content.start:
            raise QmdError(f"the words are only the marker of {self.citation}; give words of its text")

    @property
    def citation(self) -> str:
        return cite_lines(self.cited.path, self.lines)

    def lines_with(self, span: Span, new: str) -> list[str]:
        """The entry's lines, with `new` in place of the span."""
        return self.span.spliced(span, new, self.text).split("\n")

    def _between_stamps(self, block: range) -> range:
        """Stamped lines in a row are one paragraph to Markdown, but each is an entry."""
        starts = [number for number in block if line_stamp(self.outline.lines[number], None)]
        first = max((number for number in starts if number <= self.lines.start), default=block.start)
        stop = min((number for number in starts if number >= self.lines.stop), default=block.stop)
        return range(first, stop)
