"""Finding words that were copied from a reply or typed from memory, and the clause and sentence around them."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, reduce
from itertools import accumulate, pairwise
from typing import NamedTuple

from indexer.notes.entry import CUT
from indexer.notes.statements import BOX

MARKER = re.compile(rf"[ \t>]*(?:(?:[-*+]|\d{{1,9}}[.)])[ \t]+(?:{BOX}[ \t]+)?)?(?:#{{1,6}}[ \t]+)?")
"""What opens a line before its words: indentation, quote marks, a list marker, a box, the marks of a heading."""
STAMP = re.compile(r"\[\d{4}-\d\d-\d\d[^\]]{0,10}\] +|\[\d\d?:\d\d(?::\d\d)?\] +|\d\d:\d\d(?::\d\d)? +")
"""As the verbs write them."""
EMPHASIS = "*_`"
WIDE = r"[\u3041-\u30ff\u3400-\u9fff]"
"""Chinese and Japanese, in which a space ends a clause."""
_IGNORED = re.compile(r"[\s*_`\\\u200b-\u200d\ufe0f\ufeff]+")
_PLAIN_MARKS = str.maketrans("‘’“”「」。–—−‹", '\'\'"""".---<')
_LETTER = r"[A-Za-zÀ-ÖØ-öø-\u052f\u1e00-\u1fff]"
_WORD_END = re.compile(rf"{_LETTER}*")
_INNER_UNDERSCORE = re.compile(r"(?<=[^\W_])_++(?=[^\W_])")
_DIGITS = re.compile(r"(?:^[-+.])?\d+")
_CLOSERS = r"[*_~=`\"'”’」)）\]]{0,6}+"
FULL_STOP = (
    r"(?<!\.[A-Za-z])(?<!\b(?:Mr|Ms|Dr|St|No|vs|Co|Jr))(?<!\b(?:Mrs|etc|Inc|Ltd))(?<!\.)\.++"
    rf"(?={_CLOSERS}(?:\s|$))|(?<![!?])[!?]++(?={_CLOSERS}(?:\s|$|{WIDE}))|[。！？]++"
)
_SENTENCE_END = (
    rf"{FULL_STOP}|;(?={_CLOSERS}(?:\s|$|{WIDE}))|；"
    r"|\n(?![ \t>]*+[a-z][\w']*+[ ,.])"  # a line that goes on in lower case was only wrapped
)
_CLAUSE_END = (
    rf"[,:](?={_CLOSERS}(?:\s|$|{WIDE}))|[，、]|：(?!\d\d\b(?<=\d：\d\d))|(?<!\d) [-–—/|·] | [-–—/|·] (?!\d)|——"
    rf"|(?<={WIDE})[ \t\u3000]++(?=[*_]{{0,3}}{WIDE})|(?<=\S\*\*) (?=[A-Z*])"
)


def _break_at(marks: str) -> re.Pattern[str]:
    """With the quotes or emphasis that close after the mark."""
    return re.compile(rf"(?:(?:{marks})(?:(?<!\s)(?:{_CLOSERS}(?=\s|$)|[”’」）]|\*\*(?={WIDE})))?[\s>]*+)++")


_SENTENCE_BREAK = _break_at(_SENTENCE_END)
_CLAUSE_BREAK = _break_at(f"{_SENTENCE_END}|{_CLAUSE_END}")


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


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _uncut(words: str) -> str:
    return words.strip().strip(CUT).removesuffix("...").strip()


def sought(words: str) -> str:
    """Folded, less the mark of a reply that was cut."""
    return folded(_uncut(words))


def _numbers(text: str) -> list[str]:
    """Spacing counts here: `1 2` is not `12`, and `- 5` is not `-5`."""
    return _DIGITS.findall(unicodedata.normalize("NFKD", text.strip(EMPHASIS)).translate(_PLAIN_MARKS))


def find(text: str, words: str) -> Iterator[Span]:
    """Where the words stand, but not as a part of a longer number or word."""
    wanted = sought(words)
    is_cut = words.rstrip().endswith((CUT, "..."))
    words = _uncut(words)
    lines = text.split("\n")
    folded_lines = list(map(folded, lines))
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    folded_starts = [0, *accumulate(map(len, folded_lines))]

    @cache
    def ends_in(number: int) -> list[int]:
        return list(accumulate(map(_folded_length, lines[number])))

    def place_of(folded_place: int) -> int:
        number = bisect_right(folded_starts, folded_place) - 1
        return starts[number] + bisect_right(ends_in(number), folded_place - folded_starts[number])

    whole = "".join(folded_lines)
    place = whole.find(wanted) if wanted else -1
    while place >= 0:
        start, end = place_of(place), place_of(place + len(wanted) - 1) + 1
        is_found = not splits(text, start) and _numbers(text[start:end]) == _numbers(words)
        if is_found and is_cut and (rest := _WORD_END.match(text, end)):  # a reply may end inside a word
            end = rest.end()
        if is_found := is_found and not splits(text, end):
            yield with_marks(text, Span(start, end), words)
        place = whole.find(wanted, place + (len(wanted) if is_found else 1))


def with_marks(text: str, span: Span, words: str) -> Span:
    """With the emphasis around it that `words` has too, and the other mark of any that it leaves open."""
    start, end = span
    opening = words[: len(words) - len(words.lstrip(EMPHASIS))]
    closing = words[len(words.rstrip(EMPHASIS)) :]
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


def left_open(text: str) -> tuple[int, ...]:
    """For each kind of paired marks, how many lack their partner."""
    plain = unicodedata.normalize("NFKC", text)
    brackets = (plain.count(opener) - plain.count(closer) for opener, closer in ("()", "[]"))
    return plain.count("**") % 2, plain.count("~~") % 2, plain.count("`") % 2, *brackets


def holds(text: str, words: str) -> bool:
    return sought(words) in folded(text) and any(find(text, words))


def splits(text: str, place: int) -> bool:
    """A number or a word. A colon joins a time, but not an address and its port."""
    around = text[max(place - 2, 0) : place] + "\0" + text[place : place + 4]
    in_a_number = r"\d\0[.,]?\d|\d[.,]\0\d|\d(?:\0:|:\0)[0-5]\d(?!\d)"
    return re.search(rf"{in_a_number}|{_LETTER}\0{_LETTER}|n\0['’]t\b", around) is not None


def _parts(text: str, within: Span, separator: re.Pattern[str]) -> list[Span]:
    breaks = [(within.start,) * 2, *(match.span() for match in separator.finditer(text, *within)), (within.end,) * 2]
    parts = [Span(start, end) for (_, start), (end, _) in pairwise(breaks)]
    return [trimmed(text, part) for part in parts if part.of(text).strip()]


def sentences(text: str, within: Span) -> list[Span]:
    """Without their closing marks. A semicolon ends one too."""
    return _parts(text, within, _SENTENCE_BREAK)


def clauses(text: str, within: Span) -> list[Span]:
    """A label before a colon is one too."""
    return _parts(text, within, _CLAUSE_BREAK)


def is_a_label(text: str, clause: Span) -> bool:
    return text.startswith((":", "："), clause.end)


def around(parts: list[Span], words: Span) -> Span:
    """The words with all of each part that they touch."""
    return reduce(Span.joined, filter(words.overlaps, parts), words)


def clause_of(text: str, body: Span, words: Span) -> Span:
    """With its emphasis, and no further than the brackets that the words stand in."""
    start, end = around(clauses(text, body), words)
    opening = max(text.rfind(each, start, words.start) for each in "(（")
    closing = re.compile(r"[(（)）]").search(text, words.end, end)
    if opening >= 0 and left_open(text[opening : words.start])[3] > 0:
        start = opening + 1
    if closing and closing[0] in ")）" and left_open(text[start : closing.start()])[3] == 0:
        end = closing.start()
    return with_marks(text, Span(start, end), "")


def trimmed(text: str, span: Span) -> Span:
    part = span.of(text)
    start = span.end - len(part.lstrip())
    return Span(start, start + len(part.strip()))
