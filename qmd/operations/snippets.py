"""The few lines around a hit that the search commands show."""

from typing import NamedTuple

from indexer.store.catalog import Catalog, first_entry_id
from indexer.text.analysis import fold
from qmd.secrets.masking import Masker
from retrieval.question import Question, literal, match_offset
from retrieval.ranking import Hit

CUT = "..."


class Snippet(NamedTuple):
    text: str
    start_line: int
    end_line: int
    line: int
    """The best line."""
    is_literal: bool
    """Whether that line spells out a word of the question."""


def _weight_in(line: str, question: Question) -> float:
    folded = fold(line).lower()
    return sum(weight for term, weight in question.terms.items() if literal(term) in folded)


def snippet_for(hit: Hit, catalog: Catalog, question: Question, masker: Masker, limit: int) -> Snippet:
    """The best line, one before it and two after, cut to about `limit` characters around the match."""
    around = catalog.entries(range(max(hit.id - 2, first_entry_id(hit.document.id)), hit.id + 3))
    pieces = {entry_id: stored.entry.lead + stored.entry.text for entry_id, stored in sorted(around.items())}
    opening = around[min(pieces)].entry
    text = masker.cover("".join(pieces.values()), before=f"{opening.header}\n")
    begin = sum(len(piece) for entry_id, piece in pieces.items() if entry_id < hit.id)
    own_lines = text[begin : begin + len(pieces[hit.id])].split("\n")
    weights = [_weight_in(line, question) for line in own_lines]
    body_starts = hit.entry.lead.count("\n")
    best = max(range(len(own_lines)), key=lambda place: (weights[place], place >= body_starts, -place))
    match = begin + sum(len(line) + 1 for line in own_lines[:best]) + (match_offset(own_lines[best], question) or 0)

    lines = text.split("\n")
    place = text.count("\n", 0, match)
    column = match - (text.rfind("\n", 0, match) + 1)
    number = opening.start_line - opening.lead.count("\n") + place
    opens_the_note = min(pieces) == first_entry_id(hit.document.id)
    shown = lines[place : place + 3]
    if column > limit * 2 // 3 or (not place and not opens_the_note):
        shown[0] = CUT + shown[0][max(column - limit // 3, 0) :]
        first = number
    elif place > (not opens_the_note) and len(lines[place - 1]) + min(len(shown[0]), column + limit // 2) < limit:
        shown = [lines[place - 1], *shown]
        first = number - 1
    else:
        first = number
    body = "\n".join(shown)
    goes_on = place + 3 >= len(lines) and around[max(pieces)].entry.cut_after
    if len(body) > limit or goes_on:
        body = body[: limit - len(CUT)] + CUT
    return Snippet(body, first, first + body.count("\n"), number, weights[best] > 0)


def header(snippet: Snippet, line_count: int) -> str:
    count = snippet.end_line - snippet.start_line + 1
    return (
        f"@@ -{snippet.start_line},{count} @@ ({snippet.start_line - 1} before, {line_count - snippet.end_line} after)"
    )


def numbered(text: str, first: int = 1) -> str:
    return "\n".join(f"{number}: {line}" for number, line in enumerate(text.split("\n"), first))
