"""The few lines around a hit that the search commands show."""

from typing import NamedTuple

from indexer.notes.entry import Entry, shown_in_place
from indexer.notes.transcripts.speakers import speaker_of
from indexer.store.catalog import first_entry_id
from qmd.index.masked_notes import MaskedNote
from retrieval.hits import Hit
from retrieval.query.question import Question, literal, match_offset, plain
from retrieval.reply.quoting import retired_mark

CUT = "..."
_ENTRIES_AROUND = 2
_LINES_AFTER = 2


class Snippet(NamedTuple):
    text: str
    start_line: int
    end_line: int
    line: int
    """The best line."""
    is_literal: bool
    """True if the best line spells out a word of the question."""


def _weight_in(line: str, question: Question) -> float:
    folded = plain(line)
    return sum(weight for term, weight in question.terms.items() if literal(term) in folded)


def _best_match(lines: list[str], first_own_line: int, question: Question) -> tuple[int, bool]:
    """The offset of the match in the best line, and whether there is one. Ties go to the entry's own first line."""
    weights = [_weight_in(line, question) for line in lines]
    best = max(range(len(lines)), key=lambda place: (weights[place], place >= first_own_line, -place))
    line_start = sum(len(line) + 1 for line in lines[:best])
    return line_start + (match_offset(lines[best], question) or 0), weights[best] > 0


def _shown(note: MaskedNote, entry_id: int, entry: Entry) -> str:
    """The entry with its lead, masked."""
    masked = note.part(entry.lead + entry.text, entry_id, -len(entry.lead))
    return shown_in_place(entry, masked)


def snippet_for(hit: Hit, note: MaskedNote, question: Question, limit: int) -> Snippet:
    """The best line, one before it and two after, cut to about `limit` characters around the match."""
    note_start = first_entry_id(hit.document.id)
    around = note.catalog.entries(range(max(hit.id - _ENTRIES_AROUND, note_start), hit.id + _ENTRIES_AROUND + 1))
    unlike = [entry_id for entry_id, stored in around.items() if stored.entry.retired != hit.entry.retired]
    for other in unlike:  # one mark must hold for all of the snippet
        around = {key: stored for key, stored in around.items() if (key - other) * (hit.id - other) > 0}
    pieces = {entry_id: _shown(note, entry_id, stored.entry) for entry_id, stored in sorted(around.items())}
    opening = around[min(pieces)].entry
    closing = around[max(pieces)].entry
    text = "".join(pieces.values())

    begin = sum(len(piece) for entry_id, piece in pieces.items() if entry_id < hit.id)
    own_lines = text[begin : begin + len(pieces[hit.id])].split("\n")
    offset, is_literal = _best_match(own_lines, hit.entry.lead.count("\n"), question)
    match = begin + offset
    lines = text.split("\n")
    place = text.count("\n", 0, match)
    column = match - (text.rfind("\n", 0, match) + 1)
    best_line = opening.start_line - opening.lead.count("\n") + place

    # Unless these entries open the note, their text starts with the end of a line.
    first_whole_line = 0 if note_start in pieces else 1
    shown = lines[place : place + 1 + _LINES_AFTER]
    start_line = best_line
    first_mark = ""
    last_mark = ""
    needed = min(len(shown[0]), column + limit // 2)
    if column > limit * 2 // 3 or place < first_whole_line:
        skipped = max(column - limit // 3, 0)
        shown[0] = shown[0][skipped:]
        first_mark = CUT
    elif place > first_whole_line and len(lines[place - 1]) + needed < limit:
        shown.insert(0, lines[place - 1])
        start_line -= 1
    body = "\n".join(shown)
    goes_on = place + 1 + _LINES_AFTER >= len(lines) and closing.cut_after
    room = limit - len(first_mark)
    if len(body) > room or goes_on:
        body = body[: room - len(CUT)]
        last_mark = CUT
    return Snippet(first_mark + body + last_mark, start_line, start_line + body.count("\n"), best_line, is_literal)


def snippet_of_a_turn(hit: Hit, note: MaskedNote, question: Question, limit: int) -> Snippet:
    """The speaker and the words around the match, on one line as the transcript has them."""
    speaker = speaker_of(hit.entry)
    masked = note.part(hit.entry.text, hit.id)
    text = " ".join(shown_in_place(hit.entry._replace(lead=""), masked).split())
    match, is_literal = _best_match([text], 0, question)
    room = limit - len(f"{speaker}: {CUT}{CUT}")
    start = max(min(match - room // 3, len(text) - room), 0)
    first_mark = CUT if start or hit.entry.cut_before else ""
    last_mark = CUT if start + room < len(text) or hit.entry.cut_after else ""
    line = hit.entry.start_line
    return Snippet(f"{speaker}: {first_mark}{text[start : start + room]}{last_mark}", line, line, line, is_literal)


def header(snippet: Snippet, line_count: int, retired: str) -> str:
    """The `@@` line. It carries the mark of retired text, since some programs pass on nothing but the snippet."""
    count = snippet.end_line - snippet.start_line + 1
    around = f"({snippet.start_line - 1} before, {line_count - snippet.end_line} after)"
    return f"@@ -{snippet.start_line},{count} @@ {around} {retired_mark(retired)}".rstrip()


def numbered(text: str, first: int = 1) -> str:
    return "\n".join(f"{number}: {line}" for number, line in enumerate(text.split("\n"), first))
