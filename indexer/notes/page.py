"""A note without its comments and machine data, and the offsets in its text that entries are cut at."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from indexer.notes.blocks import blank_comments
from indexer.notes.chunk import split_block
from indexer.notes.comments import BLANK, blank_generated, with_blanks
from indexer.notes.entry import CUT, has_content
from indexer.notes.machine_data import data_spans
from indexer.notes.omissions import Abridged

_DATA = "\x01"


class Piece(NamedTuple):
    start: int
    end: int
    cut_before: bool
    cut_after: bool


class Page:
    """A note's lines without comments, and with `CUT` for machine data. So one may be several lines of the note."""

    def __init__(self, text: str, front_lines: int) -> None:
        self.text = text
        front_end = len("\n".join(text.split("\n", front_lines)[:front_lines]))
        blanked = blank_comments(text, front_lines)
        front = _blank_data(blanked[:front_end])
        self._blanked = front + _blank_data(blanked[front_end:])
        self.body_start = front.count("\n") + 1 if front_lines else 0
        """The first of `lines` after the front matter."""
        self.lines = self._blanked.split("\n")
        self.offsets = [0, *accumulate(len(line) + 1 for line in self.lines)]
        """Where each of `lines` starts in the text."""
        if self._blanked != text:
            self.lines = re.sub(f"{_DATA}+", CUT, self._blanked.replace(BLANK, "")).split("\n")

    def reveal_comments(self) -> None:
        self._blanked = _blank_data(blank_generated(self.text))

    def pieces(self, begin: int, stop: int, max_tokens: int) -> list[Piece]:
        """This range of the text, cut at comments and to size."""
        is_short = 0 < stop - begin <= max_tokens and not self.text[begin].isspace()
        if is_short and self._blanked.find(BLANK, begin, stop) < 0:  # as most are
            return [Piece(begin, stop, False, False)]
        pieces: list[Piece] = []
        for start, end in self._between_comments(begin, stop):
            for left, right in self._split(start, end, max_tokens):
                is_cut = bool(pieces) and "\n" not in self._blanked[pieces[-1].end : start + left]
                if is_cut:
                    pieces[-1] = pieces[-1]._replace(cut_after=True)
                pieces.append(Piece(start + left, start + right, is_cut, False))
        return pieces

    def _split(self, start: int, end: int, max_tokens: int) -> Iterable[tuple[int, int]]:
        """Cut a range to size. Machine data costs no tokens, and stays whole."""
        text = self.text[start:end]
        if len(text) <= max_tokens and text[:1].strip():
            return [(0, len(text))]
        if self._blanked.find(_DATA, start, end) < 0:
            return split_block(text, max_tokens)
        abridged = Abridged(text, CUT)
        ranges = split_block(abridged.text, max_tokens)
        return [(abridged.in_source(left), abridged.in_source(right)) for left, right in ranges]

    def _between_comments(self, begin: int, stop: int) -> Iterator[tuple[int, int]]:
        if self._blanked.find(BLANK, begin, stop) < 0:
            yield begin, stop
            return
        for part in re.compile(f"[^{BLANK}]+").finditer(self._blanked, begin, stop):
            start = part.start()
            text = self.text[start : part.end()].rstrip()
            end = start + len(text)
            if start and self.text[start - 1] != "\n":
                start += len(text) - len(text.lstrip(" \t"))
            if has_content(text):
                yield start, end


def _blank_data(text: str) -> str:
    return with_blanks(text, data_spans(text), _DATA)
