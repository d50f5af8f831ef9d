"""The entry: the unit that is indexed, ranked and returned."""

import re
from datetime import date
from typing import NamedTuple

from indexer.notes.omissions import Omission, in_lead, in_text, moved, omit, shown_lead, shown_text
from indexer.support.digests import short_hash
from indexer.text.token_cost import count_tokens, is_mostly_cjk

DEFAULT_ENTRY_TOKENS = 128
HEADING_SEPARATOR = " > "
CUT = "…"
FACT_SEPARATOR = "§"
"""Alone on a line, it stands between two facts, as in the memory of Hermes."""
SUPERSEDED_BY = "superseded by "
_LONGEST_STATUS_LINE = 400
_BOLD_LINE = r"[^\w\s*>+-]{0,3} ?(\*\*|__)(?:(?!\1).){1,100}(?<![.!。！])\1(?: ?[(（][^()（）]{1,60}[)）])? ?[:：]?\s*"
_STAMP = r"\d{4}[-/年]\d\d?[-/月]\d\d?[日T]?|\d\d?:\d\d(?::[\d.]+Z?)?"


class Entry(NamedTuple):
    lead: str
    """What stands between the entry before and this one: blank lines, headings, rules, comments, a table's header.

    The leads and texts of a note's entries, joined, are the note.
    """
    text: str
    start_line: int
    end_line: int
    headings: str
    """The headings and parent list items above it. One that was too long ends in `CUT`."""
    header: str
    """For a table row, the table's header row."""
    day: date | None
    time: str | None
    tags: tuple[str, ...]
    cut_before: bool = False
    cut_after: bool = False
    """Whether it starts, or ends, inside a long line."""
    retired: str = ""
    """Why it no longer holds, such as `deprecated`, `struck out` or `superseded by NAME`. Empty if it is in force."""

    @property
    def successor(self) -> str:
        """What has taken its place, as its note names that."""
        return self.retired.partition(SUPERSEDED_BY)[2]


def has_content(text: str) -> bool:
    """False for rules, bare bullets and other markup."""
    if text.isascii():
        return any(map(str.isalnum, text))
    return text.strip() != FACT_SEPARATOR


def is_a_bold_line(line: str) -> bool:
    """As people write in place of a heading. A sentence in bold is only emphasised."""
    return ("**" in line or "__" in line) and re.fullmatch(_BOLD_LINE, line) is not None


def shown_tokens(entry: Entry) -> int:
    return count_tokens(shown_text(entry.text))


def shown_in_place(entry: Entry, masked: str) -> str:
    """What is shown of its lead and text, given a copy as long as they are. Every line keeps its number."""
    omitted = in_lead(entry.lead) + moved(in_text(entry.text), len(entry.lead))
    source = entry.lead + entry.text
    keeping_lines = [Omission(start, end, mark + "\n" * source.count("\n", start, end)) for start, end, mark in omitted]
    return omit(masked, keeping_lines)


def searchable_text(entry: Entry) -> str:
    """What the keyword index reads of the entry and its lead."""
    return shown_lead(entry.lead, " ") + shown_text(entry.text, " ")


def embedded_text(entry: Entry) -> str:
    """Without the stamps in its headings: they cost a model many tokens, and dates have a signal of their own."""
    headings = " ".join(re.sub(rf"{_STAMP}|{CUT}(?= > |$)", "", entry.headings).split()).strip("> ")
    return "\n".join(part for part in (headings, entry.header, shown_text(entry.text, CUT).strip()) if part)


def vector_key(entry: Entry) -> int:
    """Names the entry's vector by what is embedded, so that edits elsewhere and moves reuse it. 0: none."""
    if not has_content(entry.text):
        return 0
    return short_hash(embedded_text(entry)) or 1


def shape_key(entry: Entry) -> int:
    """The same for dated lines that, with their nearest heading, differ only in numbers and marks. 0: none."""
    if not entry.day or len(entry.text) > _LONGEST_STATUS_LINE or not has_content(entry.text):
        return 0
    nearest_heading = entry.headings.rpartition(HEADING_SEPARATOR)[2]
    return short_hash(re.sub(r"[\W\d]+", "", f"{nearest_heading}{entry.text}")) or 1


def is_in_cjk(entry: Entry) -> bool:
    """Whether it is in Chinese, Japanese or Korean. A terse line is in the language of its heading."""
    return is_mostly_cjk(entry.headings.rpartition(HEADING_SEPARATOR)[2] + shown_text(entry.text, ""))
