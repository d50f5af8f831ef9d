"""What stands above and under a line of a note, and what goes when lines are taken out."""

import re
from functools import cached_property

from indexer.dates.patterns import CLOCK, ISO_DAY
from indexer.notes.blocks import BOLD_LINE_LEVEL, Block
from indexer.notes.entry import FACT_SEPARATOR, is_a_bold_line
from indexer.notes.statements import TAG, without_marker
from qmd.memory.notefile import NoteFile

_ONLY_A_STAMP = re.compile(rf"(?:{ISO_DAY}|{CLOCK}|[\[\] T]|{TAG})++")


def indentation(line: str) -> str:
    """The spaces and quote marks that open a line."""
    return line.removesuffix(line.lstrip(" \t>"))


def _depth(line: str) -> int:
    return len(indentation(line).expandtabs(4))


def _is_blank(line: str) -> bool:
    return not line.strip(" \t>")


def is_a_separator(line: str) -> bool:
    return line.strip() == FACT_SEPARATOR


class Outline:
    """A snapshot of a note's lines and blocks. Lines count from 0."""

    def __init__(self, note: NoteFile) -> None:
        self.lines = list(note.lines)
        self.blocks = note.blocks()

    @cached_property
    def _sections(self) -> list[tuple[Block, int]]:
        """Each heading, or bold line above a list, with the line at which what it heads stops."""
        sections = []
        opened: list[Block] = []
        end_of_the_last = 0
        for block, following in zip(self.blocks, [*self.blocks[1:], None], strict=False):
            between = range(end_of_the_last, block.start)
            separator = next((number for number in between if is_a_separator(self.lines[number])), None)
            end_of_the_last = block.end
            is_a_paragraph = block.kind == "text" and not block.level
            level = block.level if block.kind == "heading" else BOLD_LINE_LEVEL + (not is_a_paragraph)
            while opened and (separator is not None or opened[-1].level >= level):
                sections.append((opened.pop(), block.start if separator is None else separator))
            heads_a_list = following and following.kind != "heading" and (following.kind != "text" or following.level)
            if block.kind == "heading":
                opened.append(block)
            elif is_a_paragraph and heads_a_list and is_a_bold_line(self.lines[block.start]):
                opened.append(block._replace(level=BOLD_LINE_LEVEL))
        return sorted([*sections, *((block, len(self.lines)) for block in opened)], key=lambda each: each[0].start)

    def headings_above(self, line: int) -> list[Block]:
        return [block for block, stop in self._sections if block.end <= line < stop]

    def parents(self, line: int) -> list[str]:
        """The list items that the line is nested in."""
        found = []
        depth = _depth(self.lines[line])
        for above in reversed(self.lines[:line] if depth else []):
            if not _is_blank(above) and _depth(above) < depth:
                depth = _depth(above)
                found.append(above)
        return found

    def nested(self, entry: range, *, is_a_parent: bool) -> range:
        """The lines that stand under a heading or, if it `is_a_parent`, are indented below the entry."""
        lines = self.lines
        stop = next((stop for block, stop in self._sections if block.start == entry.start), entry.stop)
        quotes = indentation(lines[entry.start]).count(">")
        depth = min(_depth(lines[number]) for number in entry)
        while is_a_parent and stop < len(lines):
            # Only the entry's own quote marks indent a line. One more opens a quote beside it.
            opening = re.match(rf"(?:[ \t]*+>){{{quotes}}}[ \t]*+", lines[stop])
            if not opening or (opening.end() < len(lines[stop]) and _depth(opening[0]) <= depth):
                break
            stop += 1
        while stop > entry.stop and _is_blank(lines[stop - 1]):
            stop -= 1
        return range(entry.stop, stop)

    def with_what_it_leaves_empty(self, gone: range, *, whole: bool) -> range:
        """Widen lines that go by a fact's `§`, a spare blank line, and an emptied heading if `whole` or a stamp."""
        lines = self.lines
        start, stop = gone.start, gone.stop
        for heading, end in reversed(self._sections):
            if heading.level > 1 and heading.end <= start < end:
                may_go = whole or _ONLY_A_STAMP.fullmatch(without_marker(lines[heading.start]))
                if may_go and all(map(_is_blank, lines[heading.end : start] + lines[stop:end])):
                    start = heading.start
                break
        above = next((number for number in reversed(range(start)) if lines[number].strip()), None)
        below = next((number for number in range(stop, len(lines)) if lines[number].strip()), None)
        if below is not None and is_a_separator(lines[below]) and (above is None or is_a_separator(lines[above])):
            stop = below + 1
        elif below is None and above is not None and is_a_separator(lines[above]):
            start = above
        if start and not lines[start - 1].strip() and (stop == len(lines) or not lines[stop].strip()):
            start -= 1
        return range(start, stop)
