"""A note's text, cut into entries."""

import re
from collections.abc import Iterator
from datetime import tzinfo
from itertools import chain, pairwise
from typing import NamedTuple

from indexer.dates import stamps
from indexer.dates.note_dates import NoteDates
from indexer.dates.stamps import Stamp
from indexer.notes.blocks import BOLD_LINE_LEVEL, Block, Container, parse_blocks
from indexer.notes.entry import (
    CUT,
    DEFAULT_ENTRY_TOKENS,
    FACT_SEPARATOR,
    HEADING_SEPARATOR,
    Entry,
    has_content,
    is_a_bold_line,
)
from indexer.notes.frontmatter import FrontMatter, read_front_matter
from indexer.notes.page import Page, Piece
from indexer.notes.retirement import STRUCK_OUT, is_struck_out, with_retirements
from indexer.notes.tags import field_tags, inline_tags, split_tags, with_parents

_CONTEXT_CHARS = 120
_PARENT_ITEM_CHARS = 60
_HEADER_CHARS = 400
_FIELD_LINES = 15
_RULE = re.compile(r" {0,3}(?:[-*_] *){3,}")
_BULLET = re.compile(r"^(?:[-*+]\s+)+")
_EMPHASIS = re.compile(r"(?<![\w*`])(\*{1,3}|_{1,3}(?![a-z]+__))(?=[^\s*_])(.{1,120}?)(?<=\S)\1(?![*_`a-zA-Z\d])")


class Note(NamedTuple):
    title: str
    entries: list[Entry]
    tail: str
    """White space and comments after the last entry."""
    dated: bool
    """Whether the note as a whole is of one day."""
    zoned: bool
    """Whether an entry's date depends on the local time zone."""
    problem: str | None


class _Section(NamedTuple):
    level: int
    path: tuple[str, ...]
    stamp: Stamp
    tags: tuple[str, ...]
    container: Container | None = None
    """The list item or quote whose end also ends the section."""
    parents: tuple[tuple[str, Stamp], ...] = ()
    """The list items above that container, which `path` includes."""


def parse_note(text: str, path: str, zone: tzinfo | None = None, entry_tokens: int = DEFAULT_ENTRY_TOKENS) -> Note:
    front = read_front_matter(text)
    page = Page(text, front.line_count)
    head = _head(page)
    own_title = next((line for line in head if line.startswith("# ")), front.first("title"))
    date_fields = [front.first("date", "日期", "created"), *map(stamps.field_value, head)]
    dating = NoteDates("\n".join(page.lines), path, own_title, date_fields, zone)
    stamp = dating.of_the_note
    root = _Section(0, (), stamp, _note_tags(front, head))
    cutter = _Cutter(page, zone, entry_tokens, root, dating)
    cutter.add(0, page.body_start, stamp)
    cutter.code.update(range(len(cutter.entries)))
    blocks = _with_gaps(parse_blocks(page.lines, page.body_start), page.lines, page.body_start)
    for block, following in pairwise(chain(blocks, [None])):
        if block:
            cutter.take(block, following)
    tail = cutter.finish()
    name = path.rpartition("/")[2]
    title = front.first("title")[:_CONTEXT_CHARS] or cutter.title or name.rpartition(".")[0] or name
    problem = front.problem or dating.problem
    entries = with_retirements(cutter.entries, text, path, front, cutter.code)
    return Note(" ".join(title.split()), entries, tail, dating.is_of_one_day, cutter.zoned, problem)


def _head(page: Page) -> list[str]:
    """The lines above the first section. Only there does a field line speak for the whole note."""
    opening = "\n".join(page.lines[page.body_start : page.body_start + _FIELD_LINES])
    head = re.split(r"\n#{2,} ", opening, maxsplit=1)[0].split("\n")
    return [] if FACT_SEPARATOR in map(str.strip, head) else head


def _note_tags(front: FrontMatter, head: list[str]) -> tuple[str, ...]:
    tags = []
    for name in ("tags", "tag", "标签"):
        for value in front.fields.get(name, []):
            tags += split_tags(value)
    return with_parents(tags + field_tags(head))


def _with_gaps(blocks: Iterator[Block], lines: list[str], position: int) -> Iterator[Block]:
    """Add the lines that the parser passes over, such as those nested too deeply."""
    for block in chain(blocks, [Block("text", len(lines), len(lines))]):
        for number in range(position, block.start):
            if lines[number].strip() and has_content(lines[number]):
                yield Block("text", number, number + 1)
        if block.end > block.start:
            yield block
        position = max(position, block.end)


def _shortened(text: str, most_chars: int) -> str:
    mark = CUT if text[most_chars:].strip() else ""
    return text[:most_chars].strip() + mark


def _is_a_paragraph(block: Block) -> bool:
    return block.kind == "text" and not block.level


def _as_a_heading(line: str, most_chars: int) -> str:
    """A parent item or a bold line, without its bullet, its emphasis and the colon that goes with that."""
    words = _BULLET.sub("", line.strip())
    plain = words
    if "*" in words or "_" in words:  # every list item comes here
        plain = _EMPHASIS.sub(r"\2", words[: 4 * most_chars]) + words[4 * most_chars :]
    if plain != words:
        return _shortened(plain.rstrip(":： "), most_chars)
    return _BULLET.sub("", _shortened(line, most_chars))


class _Cutter:
    """Walks the blocks in order, tracking the section, list item and table that each stands in."""

    def __init__(self, page: Page, zone: tzinfo | None, entry_tokens: int, root: _Section, dating: NoteDates) -> None:
        self.entries: list[Entry] = []
        self.code: set[int] = set()
        """The indexes of the entries that are code or front matter."""
        self.title = ""
        self.zoned = False
        self._page = page
        self._text = page.text
        self._lines = page.lines
        self._zone = zone
        self._entry_tokens = entry_tokens
        self._sections = [root]
        self._dating = dating
        self._parents: list[tuple[str, Stamp]] = []
        self._header = ""
        self._position = 0
        self._line = 1
        self._end_of_the_last = 0

    def take(self, block: Block, following: Block | None) -> None:
        if self._sections[-1].container:
            self._leave_containers(block.start)
        self._leave_what_ends_above(block)
        if self._heads_a_list(block, following):
            title = _as_a_heading(self._lines[block.start], len(self._lines[block.start]))
            block = block._replace(kind="heading", level=BOLD_LINE_LEVEL, title=title)
        if block.container:
            self._take_inner_heading(block, block.container)
            return
        if block.kind == "heading":
            self._take_heading(block, following)
            return
        # An item's own text takes the place of its last sibling's, while its code or table stands under it.
        depth = block.level - self._depth_of_the_section
        self._keep_parents(depth - 1 if block.kind == "text" else depth)
        outer = self._stamp_above
        if block.kind == "header" and following and following.kind == "row":
            self._header = self._lines[block.start].strip()[:_HEADER_CHARS]
        elif block.kind == "code":
            self.add(block.start, block.end, outer, is_code=True)
        else:
            stamp = self._take_lines(block, outer)
            if block.kind == "text" and depth:
                self._parents.append((_as_a_heading(self._lines[block.start], _PARENT_ITEM_CHARS), stamp))

    def _heads_a_list(self, block: Block, following: Block | None) -> bool:
        """Whether a block is a bold line above a list, a table or code."""
        if not _is_a_paragraph(block) or block.end > block.start + 1 or not is_a_bold_line(self._lines[block.start]):
            return False
        if following is None or following.kind == "heading" or _is_a_paragraph(following):
            return False
        return not any(line.strip() for line in self._lines[block.end : following.start])

    def _leave_what_ends_above(self, block: Block) -> None:
        """A bold line heads nothing after a rule or a paragraph, and no heading reaches into the next fact."""
        between = self._lines[self._end_of_the_last : block.start]
        self._end_of_the_last = block.end
        if FACT_SEPARATOR in map(str.strip, between):
            del self._sections[1:]
        elif self._sections[-1].level == BOLD_LINE_LEVEL and (
            _is_a_paragraph(block) or any(map(_RULE.fullmatch, between))
        ):
            self._leave_section()

    @property
    def _depth_of_the_section(self) -> int:
        container = self._sections[-1].container
        return container.depth if container else 0

    @property
    def _stamp_above(self) -> Stamp:
        return self._parents[-1][1] if self._parents else self._sections[-1].stamp

    def _keep_parents(self, count: int) -> None:
        del self._parents[max(count, 0) :]

    def _leave_section(self) -> None:
        self._parents = list(self._sections.pop().parents)

    def _leave_containers(self, line: int) -> None:
        while self._sections[-1].container and self._sections[-1].container.end <= line:
            self._leave_section()

    def _take_inner_heading(self, block: Block, container: Container) -> None:
        """A heading inside an item or quote opens a section and, like a parent item, is an entry too."""
        while self._sections[-1].container == container and self._sections[-1].level >= block.level:
            self._leave_section()
        opens_an_item = container.is_an_item and container.start == block.start
        self._keep_parents(container.depth - self._depth_of_the_section - opens_an_item)
        stamp = self._dating.of_a_heading(block.title).within(self._stamp_above)
        self.add(block.start, block.end, stamp)
        self._enter_section(block, stamp)

    def _take_heading(self, block: Block, following: Block | None) -> None:
        self._parents.clear()
        while self._sections[-1].level >= block.level:
            self._sections.pop()
        stamp = self._dating.of_a_heading(block.title).within(self._stamp_above)
        is_empty = following is None or (following.kind == "heading" and following.level <= block.level)
        title = block.title[:_CONTEXT_CHARS]
        if is_empty or title != block.title:
            self.add(block.start, block.end, stamp)
        self._enter_section(block, stamp)
        if block.level <= 2 and self.title in ("", "Notes"):
            self.title = title

    def _enter_section(self, heading: Block, stamp: Stamp) -> None:
        outer = self._sections[-1]
        path = (*outer.path, *(item for item, _ in self._parents), _shortened(heading.title, _CONTEXT_CHARS))
        tags = with_parents([*outer.tags, *inline_tags(heading.title[:_CONTEXT_CHARS])])
        self._sections.append(_Section(heading.level, path, stamp, tags, heading.container, tuple(self._parents)))
        self._parents = []

    def _take_lines(self, block: Block, outer: Stamp) -> Stamp:
        """Stamped lines in a row parse as one paragraph, but each is an entry. So is a line that is struck out."""
        start = block.start
        stamp = outer
        was_struck = False
        for number in range(block.start, block.end):
            line = self._lines[number]
            is_in_a_section = len(self._sections) > 1
            dated = is_in_a_section and stamps.field_stamp(line, self._zone)
            if dated:
                stamp = outer = dated
                self._sections[-1] = self._sections[-1]._replace(stamp=dated)
            own = stamps.line_stamp(line, self._zone)
            is_struck = is_struck_out(line)
            if number > start and (own or is_struck != was_struck):
                self.add(start, number, stamp)
                start = number
            was_struck = is_struck
            if own:
                stamp = own.within(outer)
        self.add(start, block.end, stamp, self._header if block.kind == "row" else "")
        return stamp

    def add(self, start: int, end: int, stamp: Stamp, header: str = "", *, is_code: bool = False) -> None:
        while end > start and not self._lines[end - 1].strip():
            end -= 1
        if start >= end:
            return
        tags = self._sections[-1].tags
        text = "\n".join(self._lines[start:end])
        own_tags = [] if is_code else inline_tags(text)
        if own_tags:
            tags = with_parents([*tags, *own_tags])
        begin = max(self._page.offsets[start], self._position)
        pieces = self._page.pieces(begin, self._page.offsets[end] - 1, self._entry_tokens)
        if is_code:
            self.code.update(range(len(self.entries), len(self.entries) + len(pieces)))
        self._add_pieces(pieces, stamp, tags, header, STRUCK_OUT if not is_code and is_struck_out(text) else "")

    def _add_pieces(
        self, pieces: list[Piece], stamp: Stamp, tags: tuple[str, ...], header: str = "", retired: str = ""
    ) -> None:
        above = self._sections[-1].path
        if self._parents:
            above += tuple(item for item, _ in self._parents)
        headings = HEADING_SEPARATOR.join(filter(None, above))
        self.zoned |= stamp.zoned
        for begin, stop, cut_before, cut_after in pieces:
            lead = self._text[self._position : begin]
            text = self._text[begin:stop]
            start_line = self._line + lead.count("\n")
            end_line = start_line + text.count("\n")
            self.entries.append(
                Entry(
                    lead,
                    text,
                    start_line,
                    end_line,
                    headings,
                    header,
                    stamp.day,
                    stamp.time,
                    tags,
                    cut_before,
                    cut_after,
                    retired,
                )
            )
            self._position = stop
            self._line = end_line

    def finish(self) -> str:
        """Make an entry of any markup after the last one, and return the tail."""
        section = self._sections[-1]
        if not self.entries:  # a note of nothing but comments is read for what they say
            self._page.reveal_comments()
        pieces = self._page.pieces(self._position, len(self._text.rstrip()), self._entry_tokens)
        if not pieces and not self.entries:  # an empty note is found by its name, and a hit needs an entry
            pieces = [Piece(0, 0, False, False)]
        self._add_pieces(pieces, section.stamp, section.tags)
        return self._text[self._position :]
