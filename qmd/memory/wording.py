"""Finding words that were copied from a reply or typed from memory, and the clause and sentence around them."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from indexer.notes.entry import CUT
from indexer.notes.tasks import BOX

MARKER = re.compile(rf"[ \t>]*(?:(?:[-*+]|\d{{1,9}}[.)])[ \t]+(?:{BOX}[ \t]+)?)?(?:#{{1,6}}[ \t]+)?")
"""What opens a line before its words: indentation, quote marks, a list marker, a box, the marks of a heading."""
STAMP = re.compile(r"\[\d{4}-\d\d-\d\d[^\]]{0,10}\] +|\[\d\d?:\d\d(?::\d\d)?\] +|\d\d:\d\d(?::\d\d)? +")
"""As the verbs write them."""
_IGNORED = re.compile(r"[\s*_`\\\u200b-\u200d\ufe0f\ufeff]+")
_PLAIN_MARKS = str.maketrans("‘’“”「」。–—", '\'\'"""".--')
_SURELY_MEANT_CHARS = 30
_ENCLOSED = re.compile(
    r"`+[^`\n]+`+|\[\[[^\]\n]+\]\]|\[[^\]\n]+\]|[(（][^()（）]+[)）]|\"[^\"\n]+\"|“[^”]+”|「[^」]+」"
    r"|(?<![:：])\*\*[^*\n]*[^*\n:：]\*\*|<!--.*?-->"
)
_WIDE = r"[\u3400-\u9fff]"
_SENTENCE_END = (
    r"(?<!\b[A-Za-z])(?<!\b(?:Mr|Ms|Dr|St|No|vs))(?<!\b(?:Mrs|etc))\.+(?=\s|$)"
    rf"|[!?;]+(?=\s|$|{_WIDE})|[。！？；]+"
    r"|\n(?![ \t>]*[a-z][\w']*[ ,.])"  # a line that goes on in lower case was only wrapped
)
_CLAUSE_END = rf"[,:]\**(?=\s|{_WIDE})|[，、]|：(?!\d\d\b(?<=\d：\d\d))\**| [-–—] |——"
_BETWEEN = r"[\s>]*"
_SENTENCE_BREAK = re.compile(rf"(?:(?:{_SENTENCE_END}){_BETWEEN})+")
_CLAUSE_BREAK = re.compile(rf"(?:(?:{_SENTENCE_END}|{_CLAUSE_END}){_BETWEEN})+")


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


def folded(text: str) -> str:
    """Without what copying changes: case, spacing, width and emphasis. Each character folds alone."""
    return _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN_MARKS)


@cache
def _folded_length(char: str) -> int:
    return len(folded(char))


def without_marker(line: str) -> str:
    return MARKER.sub("", line, count=1)


def without_marker_and_stamp(line: str) -> str:
    words = without_marker(line)
    stamp = STAMP.match(words)
    return words[stamp.end() :] if stamp else words


def sought(words: str) -> str:
    """Folded, less a list marker and the mark of a reply that was cut."""
    return folded(without_marker(words.strip().strip(CUT).removesuffix("...")))


def find(text: str, words: str) -> Iterator[Span]:
    """Where the words stand, but not as a part of a longer number or word."""
    wanted = sought(words)
    lines = text.split("\n")
    folded_lines = list(map(folded, lines))
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    folded_starts = [0, *accumulate(map(len, folded_lines))]

    def place_of(folded_place: int) -> int:
        number = bisect_right(folded_starts, folded_place) - 1
        ends = list(accumulate(map(_folded_length, lines[number])))
        return starts[number] + bisect_right(ends, folded_place - folded_starts[number])

    # A reply may have cut a long quotation inside a word.
    may_be_cut = len(wanted) >= _SURELY_MEANT_CHARS or words.rstrip().endswith((CUT, "..."))
    for match in re.finditer(re.escape(wanted), "".join(folded_lines)) if wanted else ():
        span = Span(place_of(match.start()), place_of(match.end() - 1) + 1)
        if _splits_a_number(text, span.start) or _splits_a_word(text, span.start) or _splits_a_number(text, span.end):
            continue
        if may_be_cut or not _splits_a_word(text, span.end):
            yield _balanced(text, span)


def _balanced(text: str, span: Span) -> Span:
    """With the other mark of any emphasis or code that the words leave open."""
    start, end = span
    for mark in ("**", "`"):
        if text.count(mark, start, end) % 2 == 0:
            continue
        if text.endswith(mark, 0, start):
            start -= len(mark)
        elif text.startswith(mark, end):
            end += len(mark)
    return Span(start, end)


def holds(text: str, words: str) -> bool:
    return sought(words) in folded(text) and any(find(text, words))


def _splits_a_number(text: str, place: int) -> bool:
    """A colon joins a time, but not an address and its port."""
    around = text[max(place - 2, 0) : place] + "|" + text[place : place + 4]
    return re.search(r"\d\|[.,]?\d|\d[.,]\|\d|\d(?:\|:|:\|)[0-5]\d(?!\d)", around) is not None


def _splits_a_word(text: str, place: int) -> bool:
    return place > 0 and re.fullmatch(r"[A-Za-zÀ-ɏ]{2}", text[place - 1 : place + 1]) is not None


def enclosure(text: str, within: Span, words: Span) -> Span | None:
    """The inside of the brackets, quotes or emphasis that the words stand in."""
    for match in _ENCLOSED.finditer(text, *within):
        opening = re.match(r"`+|\[\[|\*\*|<!-- ?|.", match[0])
        marks = opening.end() if opening else 1
        closing = marks - match[0].startswith("<!--")
        inside = Span(match.start() + marks, match.end() - closing)
        if inside.holds(words):
            return inside
    return None


def _parts(text: str, within: Span, separator: re.Pattern[str]) -> list[Span]:
    unbroken = _ENCLOSED.sub(lambda match: "0" * len(match[0]), within.of(text))
    breaks = [(0, 0), *(match.span() for match in separator.finditer(unbroken)), (len(unbroken), len(unbroken))]
    parts = [Span(within.start + start, within.start + end) for (_, start), (end, _) in pairwise(breaks)]
    return [trimmed(text, part) for part in parts if part.of(text).strip()]


def sentences(text: str, within: Span) -> list[Span]:
    """Without their closing marks. A semicolon ends one too."""
    return _parts(text, within, _SENTENCE_BREAK)


def clauses(text: str, within: Span) -> list[Span]:
    """A label before a colon is one too."""
    return _parts(text, within, _CLAUSE_BREAK)


def trimmed(text: str, span: Span) -> Span:
    part = span.of(text)
    start = span.end - len(part.lstrip())
    return Span(start, start + len(part.strip()))
