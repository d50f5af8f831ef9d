"""The links from a note to other notes: `[[wikilinks]]`, and those of ordinary Markdown."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from indexer.notes.blocks import blank_comments, code_lines
from indexer.notes.comments import CODE_SPAN
from indexer.notes.entry import HEADING_SEPARATOR
from indexer.notes.frontmatter import read_front_matter

# A Chinese keyboard types the full-width forms.
_WIKILINK = r"[!！]?[\[［]{2}(?P<inside>[^\[\]［］\n]{1,1000})[\]］]{2}"
_DESTINATION = r"(?:<(?P<bracketed>[^<>\n]{1,1000})>|(?P<bare>(?:[^\s()]|\([^\s()]*\)){1,1000}))"
_INLINE_LINK = rf"!?\[(?:[^\[\]\n]|\[[^\[\]\n]*\]){{0,1000}}\]\([ \t]*{_DESTINATION}(?:[ \t]+[\"'][^\n)]*)?[ \t]*\)"
_DEFINITION = r"^ {0,3}\[[^\[\]\n^]{1,1000}\]:[ \t]*(?P<defined>\S{1,1000}\.(?:md|markdown)(?:#\S*)?)[ \t]*$"
_LINK = re.compile(rf"(?<!\\)(?:{_WIKILINK}|{_INLINE_LINK}|{_DEFINITION})", re.MULTILINE)
_URL = re.compile(r"[a-zA-Z][a-zA-Z\d+.-]*:|//")


class Link(NamedTuple):
    note: str
    """A name, an alias or a path. Empty for a link within the note."""
    heading: str = ""
    """A heading in that note, or the `^id` of a block."""
    is_a_path: bool = False
    """True for a Markdown link, whose path starts at the folder of the linking note."""


def _wikilink(inside: str) -> Link:
    target = re.split(r"\\?[|｜]", inside)[0]  # in a table, the bar has a backslash
    note, *headings = (part.strip() for part in re.split("[#＃]", target))
    return Link(note, HEADING_SEPARATOR.join(filter(None, headings)))


def as_wikilink(text: str) -> Link | None:
    """The link, if the whole text is one wikilink."""
    found = re.fullmatch(_WIKILINK, text.strip())
    if not found:
        return None
    return _wikilink(found["inside"])


def find_links(text: str) -> Iterator[tuple[Link, int, int]]:
    """Every link with its start and end, even in code and comments."""
    for found in _LINK.finditer(text):
        if found["inside"]:
            yield _wikilink(found["inside"]), *found.span()
            continue
        destination = found["bracketed"] or found["bare"] or found["defined"]
        if not _URL.match(destination):
            path, _, heading = destination.partition("#")
            yield Link(unquote(path), unquote(heading), is_a_path=True), *found.span()


def links_in(text: str) -> list[Link]:
    """A note's links to other notes, outside code and comments."""
    if not any(find_links(text)):  # spares most notes the Markdown parser
        return []
    body_start = read_front_matter(text).line_count
    lines = blank_comments(text, body_start).split("\n")
    for number in code_lines(lines, body_start):
        lines[number] = ""
    prose = re.sub(CODE_SPAN, "`", "\n".join(lines))
    return [link for link, _, _ in find_links(prose) if link.note]
