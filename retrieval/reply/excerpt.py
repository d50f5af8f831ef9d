"""A part of an entry, where the budget is too small for all of it."""

from indexer.notes.entry import CUT
from indexer.notes.omissions import Abridged
from indexer.text.token_cost import fitting_length
from retrieval.hits import Hit
from retrieval.query.question import Question, match_offset
from retrieval.reply.packer import Passage, passage_of

_SHORTEST_EXCERPT = 4
_EXCERPT_PARTS = 4
"""One of this many parts of an excerpt stands before its match."""


def excerpt(hit: Hit, question: Question, budget: int, path: str) -> list[Passage]:
    """Returns the part of the hit around its match, with its headings if they fit."""
    abridged = Abridged(hit.entry.text, CUT)
    text = abridged.text
    frame = passage_of([hit._replace(repeats=0)], path)._replace(header="", text=CUT * 2, omissions=())
    if frame.tokens > budget // 2:
        frame = frame._replace(headings=())
    room = budget - frame.tokens
    if room < _SHORTEST_EXCERPT:
        return []
    match = match_offset(text, question) or 0
    start_before_match = match - _fitting_end(text[:match], room // _EXCERPT_PARTS)
    start_that_fills_the_room = len(text) - _fitting_end(text, room)
    start = min(start_before_match, start_that_fills_the_room)
    end = start + fitting_length(text[start:], room)
    return [sliced(frame, abridged, start, end)]


def sliced(passage: Passage, abridged: Abridged, start: int, end: int) -> Passage:
    """Cuts a passage of one entry down to `abridged.text[start:end]`."""
    entry = passage.best.entry
    start = abridged.in_source(start)
    end = abridged.in_source(end)
    return passage._replace(
        # All lines of a transcript's entry lie on one line of its file.
        start_line=min(entry.start_line + entry.text.count("\n", 0, start), entry.end_line),
        end_line=min(entry.start_line + entry.text.count("\n", 0, end), entry.end_line),
        text=entry.text[start:end],
        cut_before=bool(start or entry.cut_before),
        cut_after=bool(end < len(entry.text) or entry.cut_after),
        offset=start,
        omissions=tuple(abridged.omissions_within(start, end)),
    )


def _fitting_end(text: str, tokens: int) -> int:
    """How many of the text's last characters fit."""
    return fitting_length(text[::-1], tokens)
