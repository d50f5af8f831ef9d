"""The structure around an entry: its children, the list that it opens or stands in, and its section."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from indexer.notes.entry import (
    FACT_SEPARATOR,
    HEADING_SEPARATOR,
    Entry,
    is_a_bold_line,
    is_a_lead_in,
    nearest_heading,
    shown_tokens,
)
from indexer.notes.omissions import shown_lead
from retrieval.query import cues
from retrieval.rank.weights import TUNED

_HEADING_LINE = re.compile(r"^ {0,3}#{1,6}[ \t]|[^\s|-][ \t]*\n {0,3}(?:=+|-+)[ \t]*$", re.MULTILINE)
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s|\s*\d+、")
_STEP = re.compile(r"\s*\d+(?:[.)]\s|、)")


class Extent(NamedTuple):
    """Places in a run of entries."""

    needed: range
    """The entries without which the hit would mislead."""
    topic: range
    """The entries that are worth reading with the hit."""


def _within(entry: Entry, headings: str) -> bool:
    """True if the entry stands under these headings, at any depth."""
    return f"{entry.headings}{HEADING_SEPARATOR}".startswith(f"{headings}{HEADING_SEPARATOR}") or not headings


def _spanning(*ranges: range) -> range:
    return range(min(each.start for each in ranges), max(each.stop for each in ranges))


def _extended(place: int, bounds: range, continues: Callable[[int], bool]) -> range:
    """Returns the longest run around a place in which each entry `continues` the one before it."""
    start = place
    while start > bounds.start and continues(start):
        start -= 1
    stop = place + 1
    while stop < bounds.stop and continues(stop):
        stop += 1
    return range(start, stop)


def _is_a_part(headings: str) -> bool:
    """True if the last heading names a part of a record, such as "Cause" or 解决, and not a subject."""
    words = re.sub(r"[\W\d_]+", " ", nearest_heading(headings)).strip().casefold()
    return re.fullmatch(cues.PARTS_OF_A_RECORD, words) is not None


class Structure:
    """The structure of a run of entries that follow each other in a note."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self._all = range(len(entries))

    def _lead(self, place: int) -> str:
        return shown_lead(self._entries[place].lead)

    def _opens_a_section(self, place: int) -> bool:
        if self._entries[place].lead.isspace():
            return False
        lead = self._lead(place)
        if _HEADING_LINE.search(lead):
            return True
        return any(is_a_bold_line(line) or line.strip() == FACT_SEPARATOR for line in lead.split("\n"))

    def extent(self, place: int, *, is_named: bool) -> Extent:
        """`is_named` says that the question names the entry's heading, which then brings all that stands under it."""
        section = self._section(place)
        needed = _spanning(self._block(place, section), self._with_children(place, section), self._line(place))
        record = self._record(section)
        if is_named:
            return Extent(needed, _spanning(record, self._with_subsections(section)))
        if record != section or self._is_one_short_note(section):
            return Extent(needed, record)
        return Extent(needed, self._family(place, section, needed))

    def _is_one_short_note(self, section: range) -> bool:
        """Lines with stamps of their own are separate events."""
        stamps = {(self._entries[place].day, self._entries[place].time) for place in section}
        return len(stamps) == 1 and self._tokens(section) <= TUNED.short_section_tokens

    def _tokens(self, places: range) -> int:
        return sum(shown_tokens(self._entries[place]) for place in places)

    def _line(self, place: int) -> range:
        """The parts of a line that comments divide."""
        return _extended(place, self._all, self._follows_a_comment)

    def _follows_a_comment(self, place: int) -> bool:
        entry = self._entries[place]
        return bool(entry.cut_before and entry.lead.strip())

    def _section(self, place: int) -> range:
        """The entries from one heading to the next, of whatever level."""
        return _extended(place, self._all, lambda each: not self._opens_a_section(each))

    def _with_subsections(self, section: range) -> range:
        headings = self._entries[section.start].headings
        further = range(section.stop - 1, self._all.stop)
        return _spanning(section, _extended(further.start, further, lambda each: self._is_below(each, headings)))

    def _is_below(self, place: int, headings: str) -> bool:
        return self._entries[place].headings.startswith(f"{headings}{HEADING_SEPARATOR}")

    def _record(self, section: range) -> range:
        """A section with the parts that go with it: a problem with its cause and its fix."""
        own = self._entries[section.start].headings
        subject = own.rpartition(HEADING_SEPARATOR)[0] if _is_a_part(own) else own
        parts = [section]
        for step in (-1, 1):
            parts += self._further_parts(section, subject, step)
        return _spanning(*parts)

    def _further_parts(self, section: range, subject: str, step: int) -> list[range]:
        """One section of another kind may stand between two parts."""
        parts = []
        others = 0
        while others <= 1 and (step > 0 or self._entries[section.start].headings != subject):
            place = section.stop if step > 0 else section.start - 1
            if not 0 <= place < len(self._entries) or not _within(self._entries[place], subject):
                break
            section = self._section(place)
            headings = self._entries[section.start].headings
            if headings == subject and step > 0:
                break
            if headings == subject or _is_a_part(headings):
                parts.append(section)
            else:
                others += 1
        return parts

    def _with_children(self, place: int, section: range) -> range:
        headings = self._entries[place].headings
        return _extended(place, range(place, section.stop), lambda each: self._is_below(each, headings))

    def _family(self, place: int, section: range, needed: range) -> range:
        """A nested item's parent with all of its children, if they are few."""
        parent = place
        while parent > section.start and not self._is_below(place, self._entries[parent - 1].headings):
            parent -= 1
        if parent == section.start:
            return needed
        family = _spanning(needed, self._with_children(parent - 1, section))
        return family if self._tokens(family) <= TUNED.short_section_tokens else needed

    def _continues(self, place: int) -> bool:
        """True if the entry belongs to the same list, table or code block as the one before."""
        before = self._entries[place - 1]
        entry = self._entries[place]
        if _ITEM.match(entry.text):
            return bool(_ITEM.match(before.text) or before.text[0].isspace()) and not self._is_lead_in(place - 1)
        return entry.text[0].isspace() or (self._lead(place).count("\n") <= 1 and not self._is_lead_in(place - 1))

    def _is_lead_in(self, place: int) -> bool:
        text = self._entries[place].text
        return is_a_lead_in(text) and not _ITEM.match(text)

    def _block(self, place: int, section: range) -> range:
        """A sentence that ends in a colon with what it opens, the steps of a numbered list, or a whole code block."""
        alone = range(place, place + 1)
        if self._is_lead_in(place) and place + 1 < section.stop:
            return _spanning(alone, _extended(place + 1, section, self._continues))
        run = _extended(place, section, self._continues)
        if run.start > section.start and self._is_lead_in(run.start - 1):
            return range(run.start - 1, run.stop)
        opening = self._entries[run.start].text.lstrip()
        return run if _STEP.match(opening) or opening.startswith(("```", "~~~")) else alone
