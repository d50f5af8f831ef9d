"""Finding a note's section by its heading, typed as people and agents type it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from indexer.dates.stamps import without_leading_stamp
from indexer.notes.blocks import BOLD_LINE_LEVEL, Container, read_blocks
from indexer.notes.entry import CUT, HEADING_SEPARATOR, is_a_bold_line
from indexer.notes.frontmatter import read_front_matter

_LITERAL, _SAME_WORDS, _PARTIAL, _NO_MATCH = range(4)
_LONGEST_HEADING = 500
_MOST_PARTS = 12
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_LINK_TARGET_OR_TAG = re.compile(r"(?<=\])\([^()]*\)|</?[a-zA-Z][^<>]*>")


@dataclass
class Section:
    titles: tuple[str, ...]
    """The headings above it, and then its own."""
    level: int
    first_line: int
    last_line: int
    anchor: str
    """The section's anchor on GitHub, where the second `Notes` is `notes-1`."""
    container: Container | None
    """The list item or quote at whose end the section ends."""
    items: list[str] = field(default_factory=list)
    """The first line of each list item that stands directly under its heading."""


def read_sections(text: str) -> list[Section]:
    lines = text.removesuffix("\n").split("\n")
    sections: list[Section] = []
    enclosing: list[Section] = []
    slugs: Counter[str] = Counter()
    for block in read_blocks(lines, read_front_matter(text).line_count):
        while enclosing and enclosing[-1].last_line <= block.start:
            enclosing.pop()
        if block.kind == "text" and block.level and enclosing:
            enclosing[-1].items.append(lines[block.start])
        if block.kind == "text" and not block.level and is_a_bold_line(lines[block.start]):
            block = block._replace(level=BOLD_LINE_LEVEL, title=lines[block.start].strip())
        elif block.kind not in ("heading", "inner_heading"):
            continue
        while enclosing and enclosing[-1].container == block.container and enclosing[-1].level >= block.level:
            enclosing.pop().last_line = block.start
        above = enclosing[-1].titles if enclosing else ()
        slug = _slug(block.title[:_LONGEST_HEADING])
        anchor = f"{slug}-{slugs[slug]}" if slugs[slug] else slug
        slugs[slug] += 1
        last_line = block.container.end if block.container else len(lines)
        titles = (*above, block.title)
        enclosing.append(Section(titles, block.level, block.start + 1, last_line, anchor, block.container))
        sections.append(enclosing[-1])
    return sections


def find_sections(sections: Sequence[Section], heading: str) -> list[Section]:
    """The sections that match, best first. Partial matches count only where there is no exact one."""
    parts = _parts(heading)
    fits = [(_section_fit(parts, section), section) for section in sections]
    best = min((fit for fit, _ in fits), default=_NO_MATCH)
    if best == _NO_MATCH:
        return _holding_item(sections, parts)
    fits.sort(key=lambda pair: pair[0])
    return [section for fit, section in fits if fit <= max(best, _SAME_WORDS)]


def _parts(heading: str) -> list[str]:
    """Splits `Parent > Child`. A link's `%20` is decoded, and the hashes of `## Heading` are dropped."""
    parts = unquote(heading).split(HEADING_SEPARATOR, _MOST_PARTS)
    return [part.lstrip("# ").strip()[:_LONGEST_HEADING] for part in parts]


def _holding_item(sections: Sequence[Section], parts: list[str]) -> list[Section]:
    """The sections that hold the list item after the headings, since a reply cites `Heading > Parent item`."""
    for count in range(len(parts) - 1, 0, -1):
        found = [
            section
            for section in sections
            if _path_fit(parts[:count], section.titles) != _NO_MATCH
            and any(_title_fit(parts[count], item) != _NO_MATCH for item in section.items)
        ]
        if found:
            return found
    return []


def _section_fit(parts: list[str], section: Section) -> int:
    if parts == [section.anchor]:
        return _LITERAL
    return _path_fit(parts, section.titles)


def _path_fit(parts: Sequence[str], titles: Sequence[str]) -> int:
    """The last title must match, and any of those above it may be left out. A title may itself hold a ` > `."""
    best = _NO_MATCH
    for start in range(max(len(parts) - 1 - titles[-1].count(HEADING_SEPARATOR), 0), len(parts)):
        fit = _title_fit(HEADING_SEPARATOR.join(parts[start:]), titles[-1])
        if start and fit != _NO_MATCH:
            above = (_path_fit(parts[:start], titles[:count]) for count in range(1, len(titles)))
            fit = max(fit, min(above, default=_NO_MATCH))
        best = min(best, fit)
    return best


def _title_fit(typed: str, title: str) -> int:
    title = title[:_LONGEST_HEADING]
    if typed.casefold() == title.casefold():
        return _LITERAL
    wanted = _words(typed)
    if not wanted:
        return _PARTIAL if typed and typed in title else _NO_MATCH
    plain = _LINK_TARGET_OR_TAG.sub("", title)
    unstamped = without_leading_stamp(plain)
    forms = [_words(form) for form in (title, plain, unstamped, _slug(plain), _slug(unstamped))]
    is_cut = typed.endswith((CUT, "..."))
    if wanted in forms or (is_cut and any(form.startswith(wanted) for form in forms)):
        return _SAME_WORDS
    # "deploy" finds "Deployment", but "log" is not in "Catalog", nor "step 1" in "Step 10".
    sought = f" {wanted} " if wanted[-1].isdecimal() and not is_cut else f" {wanted}"
    return _PARTIAL if any(sought in f" {form} " for form in forms) else _NO_MATCH


def _words(text: str) -> str:
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def _slug(title: str) -> str:
    return re.sub(r"[^\w -]", "", _LINK_TARGET_OR_TAG.sub("", title).lower()).replace(" ", "-")
