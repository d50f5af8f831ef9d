"""A transcript as readable text. The source is the index, which holds only what was said, and never the file."""

from collections.abc import Sequence
from typing import NamedTuple

from indexer.notes.entry import CUT, HEADING_SEPARATOR, Entry
from indexer.store.transcripts import Turn, turns_of
from qmd.index.masked_notes import MaskedNote
from retrieval.reply.quoting import quoted

_TURNS_AROUND = 3


class Page(NamedTuple):
    text: str
    first_line: int
    last_line: int
    next_line: int | None
    """The next line on which something was said."""
    is_cut: bool
    """True if the text is only the start of one long turn."""


class Conversation:
    def __init__(self, note: MaskedNote) -> None:
        self._note = note
        self._turns = turns_of(note.catalog, note.document.id)

    def between(self, first: int, last: int) -> list[Turn]:
        """The turns on these lines of the file."""
        return [turn for turn in self._turns if first <= turn.line <= last]

    def _around(self, first: int, last: int, most_chars: int) -> list[Turn]:
        """The turns on these lines, and as many of the nearest on either side as fit."""
        turns = self.between(first, last)
        room = most_chars - sum(turn.chars for turn in turns)
        before = self.between(1, first - 1)[::-1][:_TURNS_AROUND]
        after = [turn for turn in self._turns if turn.line > last][:_TURNS_AROUND]
        for distance in range(_TURNS_AROUND):
            for side in (after, before):
                if distance < len(side) and side[distance].chars <= room:
                    turns.append(side[distance])
                    room -= side[distance].chars
                else:
                    side.clear()  # so that no gap is left
        return sorted(turns)

    def page(self, first: int, last: int, most_chars: int, room_for_neighbours: int) -> Page:
        """The turns on these lines, as far as they fit. Neighbours are added while the whole stays within that room."""
        asked_for = self.between(first, last)
        turns = _fitting(asked_for, most_chars)
        if turns == asked_for:
            turns = self._around(first, last, room_for_neighbours)
        else:
            last = turns[-1].line
        lines = [first, last, *(turn.line for turn in turns)]
        text = self.text_of(turns)
        is_cut = bool(turns) and turns[0].chars > most_chars
        if is_cut:
            text = text[:most_chars] + CUT
        next_line = next((turn.line for turn in self._turns if turn.line > max(lines)), None)
        return Page(text, min(lines), max(lines), next_line, is_cut)

    def whole(self) -> str:
        return self.text_of(self._turns)

    def text_of(self, turns: Sequence[Turn]) -> str:
        return "\n\n".join(map(self._shown, turns))

    def said(self, turn: Turn) -> str:
        return self._read(turn)[1]

    def _read(self, turn: Turn) -> tuple[Entry, str]:
        stored = self._note.catalog.entries(range(turn.first_id, turn.last_id + 1))
        entries = [each.entry for _, each in sorted(stored.items())]
        source = "".join(entry.lead + entry.text for entry in entries)
        masked = self._note.part(source, turn.first_id, -len(entries[0].lead))
        return entries[0], masked.lstrip("\n").partition("\n")[2]  # the first line names the speaker

    def _shown(self, turn: Turn) -> str:
        opening, said = self._read(turn)
        time_and_speaker = opening.headings.partition(HEADING_SEPARATOR)[0]
        day = f"{opening.day} " if opening.day else ""
        return f"[L{turn.line}] {day}{time_and_speaker}:\n{quoted(said)}"


def _fitting(turns: Sequence[Turn], most_chars: int) -> list[Turn]:
    """The first turns that fit, and at least one."""
    taken: list[Turn] = []
    for turn in turns:
        most_chars -= turn.chars
        if taken and most_chars < 0:
            break
        taken.append(turn)
    return taken
