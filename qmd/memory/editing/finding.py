"""Finding the exact place of words that were copied from a reply or typed from memory."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from indexer.notes.entry import CUT
from indexer.notes.statements import folded
from qmd.memory.editing.spans import EMPHASIS, Span, with_emphasis

_LETTER = r"[A-Za-zÀ-ÖØ-öø-\u052f\u1e00-\u1fff]"
_WORD_END = re.compile(rf"{_LETTER}*")
_DIGITS = re.compile(r"(?:^[-+.])?\d+")


@cache
def _folded_length(char: str) -> int:
    return len(folded(char))


def _without_ellipsis(words: str) -> str:
    return words.strip().strip(CUT).removesuffix("...").strip()


def sought(words: str) -> str:
    """The words as they are compared: folded, and without the ellipsis of a reply that was cut."""
    return folded(_without_ellipsis(words))


def _numbers(text: str) -> list[str]:
    """Spacing counts in numbers: `1 2` is not `12`, and `- 5` is not `-5`."""
    pieces = re.split(r"[\s*_`\\]+", unicodedata.normalize("NFKD", text.strip(EMPHASIS)))
    return _DIGITS.findall(" ".join(map(folded, pieces)))


def splits_a_word(text: str, offset: int) -> bool:
    """True inside a word or a number. A colon joins a time, but not an address and its port."""
    around = text[max(offset - 2, 0) : offset] + "\0" + text[offset : offset + 4]
    in_a_number = r"\d\0[.,]?\d|\d[.,]\0\d|\d(?:\0:|:\0)[0-5]\d(?!\d)"
    return re.search(rf"{in_a_number}|{_LETTER}\0{_LETTER}|n\0['’]t\b", around) is not None


def find(text: str, words: str) -> Iterator[Span]:
    """Each place of the words, other than inside a longer number or word."""
    wanted = sought(words)
    is_cut = words.rstrip().endswith((CUT, "..."))
    words = _without_ellipsis(words)
    lines = text.split("\n")
    folded_lines = list(map(folded, lines))
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    folded_starts = [0, *accumulate(map(len, folded_lines))]

    @cache
    def ends_in(number: int) -> list[int]:
        return list(accumulate(map(_folded_length, lines[number])))

    def offset_of(folded_offset: int) -> int:
        number = bisect_right(folded_starts, folded_offset) - 1
        return starts[number] + bisect_right(ends_in(number), folded_offset - folded_starts[number])

    whole = "".join(folded_lines)
    at = whole.find(wanted) if wanted else -1
    while at >= 0:
        start, end = offset_of(at), offset_of(at + len(wanted) - 1) + 1
        is_found = not splits_a_word(text, start) and _numbers(text[start:end]) == _numbers(words)
        if is_found and is_cut and (rest := _WORD_END.match(text, end)):  # a reply may end inside a word
            end = rest.end()
        if is_found := is_found and not splits_a_word(text, end):
            yield with_emphasis(text, Span(start, end), words)
        at = whole.find(wanted, at + (len(wanted) if is_found else 1))


def holds(text: str, words: str) -> bool:
    return sought(words) in folded(text) and any(find(text, words))
