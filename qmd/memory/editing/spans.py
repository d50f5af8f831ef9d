"""A stretch of a text, and the paired marks (emphasis, brackets) that an edit must not cut through."""

import re
import unicodedata
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

EMPHASIS = "*_`"
_INNER_UNDERSCORE = re.compile(r"(?<=[^\W_])_++(?=[^\W_])")


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end

    def joined(self, other: "Span") -> "Span":
        return Span(min(self.start, other.start), max(self.end, other.end))

    def widened(self, parts: Iterable["Span"]) -> "Span":
        """This span with all of each part that it touches."""
        return reduce(Span.joined, filter(self.overlaps, parts), self)

    def trimmed(self, text: str) -> "Span":
        part = self.of(text)
        start = self.end - len(part.lstrip())
        return Span(start, start + len(part.strip()))

    def outside(self, inner: "Span", text: str) -> str:
        """The text of this span before and after `inner`."""
        return text[self.start : inner.start] + text[inner.end : self.end]

    def spliced(self, inner: "Span", new: str, text: str) -> str:
        """The text of this span, with `new` in place of `inner`."""
        return text[self.start : inner.start] + new + text[inner.end : self.end]


class Unpaired(NamedTuple):
    """How many marks of each kind lack their partner."""

    bold: int
    struck: int
    code: int
    round_brackets: int
    square_brackets: int


def unpaired(text: str) -> Unpaired:
    count = unicodedata.normalize("NFKC", text).count
    return Unpaired(count("**") % 2, count("~~") % 2, count("`") % 2, count("(") - count(")"), count("[") - count("]"))


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def with_emphasis(text: str, span: Span, like: str = "") -> Span:
    """The span with the emphasis around it that `like` has too, and the partner of any that it leaves open."""
    start, end = span
    opening = like[: len(like) - len(like.lstrip(EMPHASIS))]
    closing = like[len(like.rstrip(EMPHASIS)) :]
    start -= len(opening) * text.endswith(opening, 0, start)
    end += len(closing) * text.startswith(closing, end)
    for mark in ("**", "__", *EMPHASIS):
        if _INNER_UNDERSCORE.sub("", text[start:end]).count(mark) % 2 == 0:
            continue
        if text.endswith(mark, 0, start):
            start -= len(mark)
        elif text.startswith(mark, end):
            end += len(mark)
    return Span(start, end)
