"""Splitting a long block at sentence ends."""

import re
from collections.abc import Iterator

from indexer.text.token_cost import CHARS_IN_A_TOKEN, count_tokens, fitting_length

_BREAKS = (
    re.compile(r"\n|[。！？][”’」』）]*|(?<![A-Z])(?<!\b[A-Z][a-z])[.!?][\"')\]”]*(?=\s+[^a-z\s])"),
    re.compile(r"[；;，、：]|[,:](?=\s)"),
    re.compile(r"\s"),
)
_SHORTEST_PIECE = 16


def split_block(text: str, max_tokens: int) -> Iterator[tuple[int, int]]:
    """Character ranges of at most `max_tokens` each, with only white space between them."""
    start = 0
    while start < len(text):
        piece = text[start : start + CHARS_IN_A_TOKEN * max_tokens + 1]
        if len(piece) > max_tokens and count_tokens(piece) > max_tokens:
            piece = piece[: _break_point(piece, max_tokens)]
        end = start + len(piece)
        if piece.strip():
            starts_a_line = start == 0 or text[start - 1] == "\n"
            kept = piece if end == len(text) else piece.rstrip()
            yield start + _white_space_to_skip(piece, starts_a_line), start + len(kept)
        start = end


def _white_space_to_skip(piece: str, starts_a_line: bool) -> int:
    """The length of a piece's leading white space, less the indentation of its first line."""
    white_space = piece[: len(piece) - len(piece.lstrip())]
    if starts_a_line or "\n" in white_space:
        return white_space.rfind("\n") + 1
    return len(white_space)


def _break_point(window: str, max_tokens: int) -> int:
    limit = max(fitting_length(window, max_tokens), 1)
    for pattern in _BREAKS:
        ends = [match.end() for match in pattern.finditer(window) if _SHORTEST_PIECE <= match.end() <= limit]
        if ends:
            return ends[-1]
    return limit
