"""Splitting a long block at sentence ends."""

import re
from collections.abc import Iterator

from indexer.text.token_cost import count_tokens, fitting_length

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
        window = text[start : start + 4 * max_tokens + 1]
        fits = len(window) <= max_tokens or count_tokens(window) <= max_tokens
        length = len(window) if fits else _break_point(window, max_tokens)
        piece = window[:length]
        if piece.strip():
            indent = len(piece) - len(piece.lstrip())
            opens_line = start == 0 or text[start - 1] == "\n" or "\n" in piece[:indent]
            skipped = piece.rfind("\n", 0, indent) + 1 if opens_line else indent
            yield start + skipped, start + (length if start + length == len(text) else len(piece.rstrip()))
        start += length


def _break_point(window: str, max_tokens: int) -> int:
    limit = max(fitting_length(window, max_tokens), 1)
    for pattern in _BREAKS:
        ends = [match.end() for match in pattern.finditer(window) if _SHORTEST_PIECE <= match.end() <= limit]
        if ends:
            return ends[-1]
    return limit
