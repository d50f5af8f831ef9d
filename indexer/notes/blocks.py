"""The block structure of Markdown, as line ranges."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from indexer.notes.comments import BLANK, comment_spans, may_hold_comments, with_blanks
from indexer.notes.entry import FACT_SEPARATOR, is_a_bold_line
from indexer.notes.tasks import read_task

BOLD_LINE_LEVEL = 7
"""The level of a bold line that serves as a heading: below every real one."""
_WINDOW_LINES = 4000
_ONE_LINE = "one_line_paragraph"
_OPENS_NO_BLOCK = re.compile(r"[^\s\d#>*+_`~-]|\*\*\w|`\w")
_LONGEST_UNDERLINED_HEADING = 80


class Container(NamedTuple):
    """A list item or a quote."""

    start: int
    end: int
    depth: int
    """How many list items enclose what it holds."""
    is_an_item: bool


class Block(NamedTuple):
    kind: Literal["heading", "inner_heading", "text", "code", "header", "row"]
    """An inner heading stands in a list item or a quote, and heads only the rest of that."""
    start: int
    end: int
    """Lines count from 0, and `end` is exclusive."""
    level: int = 0
    """A heading's rank, or how many list items enclose the block."""
    title: str = ""
    container: Container | None = None
    """The item or quote that an inner heading stands in."""


@cache
def _parser() -> MarkdownIt:
    # `reference` swallows "[09:30]: deployed", and `html_block` the headings that follow a tag.
    parser = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join", "reference", "html_block"])
    parser.block.ruler.before("table", _ONE_LINE, _one_line_paragraph)
    return parser


def _one_line_paragraph(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """A shortcut for the commonest block, which the parser would try nine other rules on. It changes no result."""
    if state.is_code_block(line) or not _OPENS_NO_BLOCK.match(state.src, state.bMarks[line] + state.tShift[line]):
        return False
    after = line + 1
    if after < state.lineMax and not state.isEmpty(after):
        is_outside_the_item = 0 <= state.sCount[after] < state.blkIndent and state.sCount[after] <= state.listIndent
        if not is_outside_the_item or not state.src.startswith(("- ", "* "), state.bMarks[after] + state.tShift[after]):
            return False
    state.push(_ONE_LINE, "p", 0).map = [line, after]
    state.line = after
    return True


def read_blocks(lines: list[str], start: int = 0) -> Iterator[Block]:
    """The blocks outside comments, from line `start` on."""
    text = "\n".join(lines)
    blanked = blank_comments(text, start).split("\n")
    firsts = []
    ends = []
    line = 0
    begin = 0
    for each in blanked:  # a comment's line ends are blank too, so one of these may be several lines of the note
        stop = begin + len(each)
        firsts.append(line + text.count("\n", begin, stop - len(each.lstrip(BLANK))))
        line += text.count("\n", begin, stop) + 1
        ends.append(line)
        begin = stop + 1
    for block in parse_blocks([each.replace(BLANK, "") for each in blanked], start):
        container = block.container
        if container:
            container = container._replace(start=firsts[container.start], end=ends[container.end - 1])
        yield block._replace(start=firsts[block.start], end=ends[block.end - 1], container=container)


def blank_comments(text: str, start: int) -> str:
    """The text with `BLANK` for each character of the comments from line `start` on, their line ends included."""
    if not may_hold_comments(text):
        return text
    lines = text.split("\n")
    for number in [*range(start), *code_lines(lines, start)]:
        lines[number] = lines[number].replace("<!--", "<!..").replace("%%", "%.")
    return with_blanks(text, comment_spans("\n".join(lines)), BLANK)


def code_lines(lines: list[str], start: int) -> list[int]:
    """The numbers of the lines in code blocks, from line `start` on."""
    text = "\n".join(lines)
    if not any(mark in text for mark in ("```", "~~~", "    ", "\t")):  # spares most notes the parser
        return []
    code = (block for block in parse_blocks(lines, start) if block.kind == "code")
    return [number for block in code for number in range(block.start, block.end)]


def parse_blocks(lines: list[str], start: int) -> Iterator[Block]:
    """Parse a window of lines at a time, since tokens take many times the memory of their text."""
    lines = ["" if line.strip() == FACT_SEPARATOR else line for line in lines]
    size = _WINDOW_LINES
    while start < len(lines):
        tokens = _parser().parse("\n".join(lines[start : start + size]) + "\n")
        if start + size < len(lines):
            cut = _last_restart(tokens)
        elif _blank_unclosed_fences(tokens, lines, start):
            size = _WINDOW_LINES
            continue
        else:
            cut = len(lines) - start
        for block in _leaves(tokens, start, cut):
            if block.kind == "code" or block.end > block.start + 1:
                yield from _with_tasks_apart(block, lines)
            else:
                yield block
        start += cut
        size = _WINDOW_LINES if cut else size * 2


def _with_tasks_apart(block: Block, lines: list[str]) -> Iterator[Block]:
    """Split off the tasks and bold lines that Markdown takes for code, or for the rest of the paragraph above."""
    if block.kind == "code" and read_task(lines[block.start]):
        block = block._replace(kind="text")
    if block.kind != "text" or block.end == block.start + 1:
        yield block
        return
    starts = [number for number in range(block.start + 1, block.end) if read_task(lines[number])]
    end = block.end - is_a_bold_line(lines[block.end - 1])
    for start, stop in pairwise([block.start, *starts, end]):
        yield block._replace(start=start, end=stop)
    if end < block.end:
        yield Block("text", end, block.end)


def _last_restart(tokens: list[Token]) -> int:
    """The last line at which parsing can begin afresh."""
    for token in reversed(tokens):
        if token.map and (token.level == 0 or (token.level == 1 and token.type == "list_item_open")):
            return token.map[0]
    return 0


def _blank_unclosed_fences(tokens: list[Token], lines: list[str], offset: int) -> bool:
    """Blank a fence that is never closed, so that it does not swallow the rest of the note."""
    fence = tokens[-1] if tokens else None
    if fence is None or fence.type != "fence" or not fence.map:
        return False
    first = offset + fence.map[0]
    last = offset + fence.map[1] - 1
    if last > first and re.fullmatch(rf" {{0,3}}{fence.markup}+\s*", lines[last]):
        return False
    for number in range(first, len(lines)):
        if lines[number].lstrip().startswith(fence.markup):
            lines[number] = ""
    return True


def _leaves(tokens: list[Token], offset: int, cut: int) -> Iterator[Block]:
    depth = 0
    containers: list[Token] = []
    for position, token in enumerate(tokens):
        if token.tag == "li":
            depth += token.nesting
        if token.tag in ("li", "blockquote"):
            if token.nesting > 0:
                containers.append(token)
            else:
                containers.pop()
            continue
        if not token.map or token.type == "inline":
            continue
        if token.map[0] >= cut:
            return
        start = offset + token.map[0]
        end = offset + token.map[1]
        if token.type in ("paragraph_open", _ONE_LINE):
            yield Block("text", start, end, depth)
        elif token.type in ("fence", "code_block"):
            yield Block("code", start, end, depth)
        elif token.type == "tr_open":
            yield Block("header" if tokens[position - 1].type == "thead_open" else "row", start, end, depth)
        elif token.type == "heading_open":
            title = tokens[position + 1].content
            # Notes often put a rule right under a paragraph or a list, meaning no heading by it.
            if token.markup in "-=" and ("\n" in title or len(title) > _LONGEST_UNDERLINED_HEADING or depth):
                yield Block("text", start, end - 1, depth)
            elif containers:
                first, last = containers[-1].map or token.map
                container = Container(offset + first, offset + last, depth, containers[-1].tag == "li")
                yield Block("inner_heading", start, end, int(token.tag[1]), title, container)
            else:
                yield Block("heading", start, end, int(token.tag[1]), title)
