"""The entry: the unit that is indexed, ranked and returned."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from indexer.notes.omissions import Omission, in_lead, in_text, moved, omit, shown_lead, shown_text
from indexer.support.digests import short_hash
from indexer.text.token_cost import count_tokens, is_mostly_cjk

DEFAULT_ENTRY_TOKENS = 128
HEADING_SEPARATOR = " > "
CUT = "…"
FACT_SEPARATOR = "§"
"""The line that stands between two facts in the memory of Hermes."""
SUPERSEDED_BY = "superseded by "
_LONGEST_STATUS_LINE = 400
_BOLD_LINE = r"[^\w\s*>+-]{0,3} ?(\*\*|__)(?:(?!\1).){1,100}(?<![.!。！])\1(?: ?[(（][^()（）]{1,60}[)）])? ?[:：]?\s*"
# Vector keys depend on this pattern, so it must not follow `indexer.dates.patterns`.
_STAMP_NOT_EMBEDDED = r"\d{4}[-/年]\d\d?[-/月]\d\d?[日T]?|\d\d?:\d\d(?::[\d.]+Z?)?"


class Entry(NamedTuple):
    lead: str
    """What stands between the entry before and this one: blank lines, headings, rules, comments, a table's header.

    The leads and texts of a note's entries, joined, are the note.
    """
    text: str
    start_line: int
    end_line: int
    headings: str
    """The headings and parent list items above the entry. One that was too long ends in `CUT`."""
    header: str
    """The header row of the table, if the entry is a row."""
    day: date | None
    time: str | None
    tags: tuple[str, ...]
    cut_before: bool = False
    cut_after: bool = False
    """Whether the entry starts, or ends, inside a long line."""
    retired: str = ""
    """Why the entry no longer holds, such as `deprecated`, `struck out` or `superseded by NAME`. Else empty."""

    @property
    def successor(self) -> str:
        """The name of what supersedes the entry, as its note writes it."""
        return self.retired.partition(SUPERSEDED_BY)[2]

    @property
    def moment(self) -> tuple[date, str]:
        """The day and time, for sorting. An entry without either comes first."""
        return self.day or date.min, self.time or ""


def nearest_heading(headings: str) -> str:
    return headings.rpartition(HEADING_SEPARATOR)[2]


def is_a_lead_in(text: str) -> bool:
    """Whether a text ends in a colon, and so introduces what follows it."""
    return text.rstrip("*_ \t\r\n").endswith((":", "："))


def has_content(text: str) -> bool:
    """Whether a text is more than a rule, a bare bullet or other markup."""
    if text.isascii():
        return any(map(str.isalnum, text))
    return text.strip() != FACT_SEPARATOR


def is_a_bold_line(line: str) -> bool:
    """Whether a line is bold in place of a heading. A sentence in bold is only emphasised."""
    return ("**" in line or "__" in line) and re.fullmatch(_BOLD_LINE, line) is not None


def shown_tokens(entry: Entry) -> int:
    return count_tokens(shown_text(entry.text))


def shown_in_place(entry: Entry, masked: str) -> str:
    """An entry's lead and text as shown, given a masked copy of the same length. Every line keeps its number."""
    omitted = in_lead(entry.lead) + moved(in_text(entry.text), len(entry.lead))
    source = entry.lead + entry.text
    keeping_lines = [Omission(start, end, mark + "\n" * source.count("\n", start, end)) for start, end, mark in omitted]
    return omit(masked, keeping_lines)


def searchable_text(entry: Entry) -> str:
    """What the keyword index reads of the entry and its lead."""
    return shown_lead(entry.lead, " ") + shown_text(entry.text, " ")


def embedded_text(entry: Entry) -> str:
    """What the embedder reads."""
    parts = _embedded_headings(entry.headings), entry.header, shown_text(entry.text, CUT).strip()
    return "\n".join(filter(None, parts))


@lru_cache(maxsize=16)  # neighbours mostly share them
def _embedded_headings(headings: str) -> str:
    """Stamps are left out: they cost many tokens, and dates are ranked apart."""
    return " ".join(re.sub(rf"{_STAMP_NOT_EMBEDDED}|{CUT}(?= > |$)", "", headings).split()).strip("> ")


def vector_key(entry: Entry) -> int:
    """A hash of the embedded text, so that moves and edits elsewhere reuse the vector. 0 if there is none."""
    if not has_content(entry.text):
        return 0
    return short_hash(embedded_text(entry)) or 1


def shape_key(entry: Entry) -> int:
    """A hash shared by dated lines that, with their nearest heading, differ only in numbers and marks. Else 0."""
    if not entry.day or len(entry.text) > _LONGEST_STATUS_LINE or not has_content(entry.text):
        return 0
    return short_hash(re.sub(r"[\W\d]+", "", nearest_heading(entry.headings) + entry.text)) or 1


def is_in_cjk(entry: Entry) -> bool:
    """Whether an entry is in Chinese, Japanese or Korean. A terse line is in the language of its heading."""
    return is_mostly_cjk(nearest_heading(entry.headings) + shown_text(entry.text, ""))
