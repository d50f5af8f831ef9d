"""What is neither indexed nor shown: comments, and machine data.

Notes are cut so that a comment lies whole in a lead, and a run of data whole in one lead or entry. Both can then be
found again without the rest of the note.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from indexer.notes.comments import BLANK, comment_spans, may_hold_comments, with_blanks
from indexer.notes.machine_data import data_spans, may_hold_data

DATA_MARK = "[data omitted]"
_LONG_TEXT_CHARS = 4000
# A search asks about the same entries many times, and a long one may be a pasted image of megabytes.
_spans_of_a_long_text = lru_cache(maxsize=16)(data_spans)
_spans_of_a_short_text = lru_cache(maxsize=1024)(data_spans)


class Omission(NamedTuple):
    start: int
    end: int
    mark: str
    """What is shown in place of the omitted text."""


def in_text(text: str, mark: str = DATA_MARK) -> list[Omission]:
    """The omissions in an entry's text, where whatever looks like a comment is code or prose."""
    if not may_hold_data(text):
        return []
    find = _spans_of_a_long_text if len(text) > _LONG_TEXT_CHARS else _spans_of_a_short_text
    return [Omission(start, end, mark) for start, end in find(text)]


def in_lead(lead: str, mark: str = DATA_MARK) -> list[Omission]:
    if not may_hold_comments(lead):
        return in_text(lead, mark)
    comments = list(comment_spans(lead))
    data = in_text(with_blanks(lead, comments, BLANK), mark)
    return sorted(data + [Omission(start, end, "") for start, end in comments])


def moved(omissions: Iterable[Omission], distance: int) -> list[Omission]:
    return [Omission(start + distance, end + distance, mark) for start, end, mark in omissions]


def omit(text: str, omissions: Sequence[Omission]) -> str:
    if not omissions:
        return text
    parts = []
    position = 0
    for start, end, mark in omissions:
        parts += [text[position:start], mark]
        position = end
    return "".join(parts) + text[position:]


def shown_text(text: str, mark: str = DATA_MARK) -> str:
    if not may_hold_data(text):
        return text
    return omit(text, in_text(text, mark))


def shown_lead(lead: str, mark: str = DATA_MARK) -> str:
    if lead.isspace():
        return lead
    return omit(lead, in_lead(lead, mark))


class Abridged:
    """An entry's text with one character for each run of data, so that no cut in it falls inside one."""

    def __init__(self, source: str, mark: str) -> None:
        self._omissions = in_text(source, mark)
        self.text = omit(source, self._omissions)
        self._mark_offsets = []
        saved = 0
        for start, end, _ in self._omissions:
            self._mark_offsets.append(start - saved)
            saved += end - start - 1

    def in_source(self, offset: int) -> int:
        marks_before = bisect_left(self._mark_offsets, offset)
        if not marks_before:
            return offset
        return self._omissions[marks_before - 1].end + offset - self._mark_offsets[marks_before - 1] - 1

    def omissions_within(self, start: int, end: int) -> list[Omission]:
        """The omissions in a slice of the source, with offsets from the start of the slice."""
        return moved((each for each in self._omissions if start <= each.start < end), -start)
