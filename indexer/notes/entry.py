"""The entry: the unit that is indexed, ranked and returned."""

import re
from datetime import date
from typing import NamedTuple

from indexer.support.digests import short_hash

DEFAULT_ENTRY_TOKENS = 128
HEADING_SEPARATOR = " > "
_STAMP = r"\d{4}[-/年]\d\d?[-/月]\d\d?[日T]?|\d\d?:\d\d(?::[\d.]+Z?)?"


class Entry(NamedTuple):
    lead: str
    """What stands between the entry before and this one: blank lines, headings, rules, a table's header.

    The leads and texts of a note's entries, joined, are the note.
    """
    text: str
    start_line: int
    end_line: int
    headings: str
    """The headings and parent list items above it."""
    header: str
    """For a table row, the table's header row."""
    day: date | None
    time: str | None
    tags: tuple[str, ...]
    cut_before: bool = False
    cut_after: bool = False
    """Whether it starts, or ends, inside a long line."""


def has_content(text: str) -> bool:
    """False for rules, bare bullets and other markup."""
    return not text.isascii() or any(map(str.isalnum, text))


def embedded_text(entry: Entry) -> str:
    """Without the stamps in its headings: they cost a model many tokens, and dates have a signal of their own."""
    headings = " ".join(re.sub(_STAMP, "", entry.headings).split()).strip("> ")
    return "\n".join(part for part in (headings, entry.header, entry.text.strip()) if part)


def vector_key(entry: Entry) -> int:
    """Names the entry's vector by what is embedded, so that edits elsewhere and moves reuse it. 0: none."""
    if not has_content(entry.text):
        return 0
    return short_hash(embedded_text(entry)) or 1
