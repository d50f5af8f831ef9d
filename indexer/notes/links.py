"""The links from a note to other notes: `[[wikilinks]]`, and those of ordinary Markdown."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from indexer.notes.blocks import blank_comments, parse_blocks
from indexer.notes.entry import HEADING_SEPARATOR
from indexer.notes.frontmatter import read_front_matter

# A Chinese keyboard types the full-width forms.
_WIKILINK = r"[!！]?[\[［]{2}(?P<inside>[^\[\]［］\n]{1,1000})[\]］]{2}"
_DESTINATION = r"(?:<(?P<bracketed>[^<>\n]{1,1000})>|(?P<bare>(?:[^\s()]|\([^\s()]*\)){1,1000}))"
_INLINE_LINK = rf"!?\[(?:[^\[\]\n]|\[[^\[\]\n]*\]){{0,1000}}\]\([ \t]*{_DESTINATION}(?:[ \t]+[\"'][^\n)]*)?[ \t]*\)"
_DEFINITION = r"^ {0,3}\[[^\[\]\n^]{1,1000}\]:[ \t]*(?P<defined>\S{1,1000}\.(?:md|markdown)(?:#\S*)?)[ \t]*$"
_LINK = re.compile(rf"(?<!\\)(?:{_WIKILINK}|{_INLINE_LINK}|{_DEFINITION})", re.MULTILINE)
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`).*?(?<!`)\1(?!`)")
_URL = re.compile(r"[a-zA-Z][a-zA-Z\d+.-]*:|//")
_MARKS_OF_CODE = ("```", "~~~", "    ", "\t")


class Link(NamedTuple):
    note: str
    """A name, an alias or a path. Empty for a link within the note."""
    heading: str = ""
    """Or `^id`, for a block."""
    is_a_path: bool = False
    """That of a Markdown link, which starts at the folder of its note."""


def _wikilink(inside: str) -> Link:
    target = re.split(r"\\?[|｜]", inside)[0]  # in a table, the bar has a backslash
    note, *headings = (part.strip() for part in re.split("[#＃]", target))
    return Link(note, HEADING_SEPARATOR.join(filter(None, headings)))


def as_wikilink(text: str) -> Link | None:
    """None unless the whole text is one."""
    found = re.fullmatch(_WIKILINK, text.strip())
    if not found:
        return None
    return _wikilink(found["inside"])


def find_links(text: str) -> Iterator[tuple[Link, int, int]]:
    """Each with its start and end, wherever it stands."""
    for found in _LINK.finditer(text):
        if found["inside"]:
            yield _wikilink(found["inside"]), *found.span()
            continue
        destination = found["bracketed"] or found["bare"] or found["defined"]
        if not _URL.match(destination):
            path, _, heading = destination.partition("#")
            yield Link(unquote(path), unquote(heading), is_a_path=True), *found.span()


def links_in(text: str) -> list[Link]:
    """Those of a whole note to others, outside code and comments."""
    if not any(find_links(text)):  # spares most notes the Markdown parser
        return []
    body_start = read_front_matter(text).line_count
    lines = blank_comments(text, body_start).split("\n")
    if any(mark in text for mark in _MARKS_OF_CODE):
        for block in parse_blocks(lines, body_start):
            if block.kind == "code":
                lines[block.start : block.end] = [""] * (block.end - block.start)
    prose = _CODE_SPAN.sub("`", "\n".join(lines))
    return [link for link, _, _ in find_links(prose) if link.note]
