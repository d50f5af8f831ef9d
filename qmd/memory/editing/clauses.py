"""Where the sentences and clauses of an entry end, as its punctuation shows."""

import re
from itertools import pairwise

from qmd.memory.editing.spans import Span, unpaired, with_emphasis

WIDE = r"[\u3041-\u30ff\u3400-\u9fff]"
"""Chinese and Japanese, in which a space ends a clause."""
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
    """A break takes in the quotes or emphasis that close after its mark."""
    return re.compile(rf"(?:(?:{marks})(?:(?<!\s)(?:{_CLOSERS}(?=\s|$)|[”’」）]|\*\*(?={WIDE})))?[\s>]*+)++")


_SENTENCE_BREAK = _break_at(_SENTENCE_END)
_CLAUSE_BREAK = _break_at(f"{_SENTENCE_END}|{_CLAUSE_END}")


def _parts(text: str, within: Span, separator: re.Pattern[str]) -> list[Span]:
    breaks = [(within.start,) * 2, *(match.span() for match in separator.finditer(text, *within)), (within.end,) * 2]
    parts = [Span(start, end) for (_, start), (end, _) in pairwise(breaks)]
    return [part.trimmed(text) for part in parts if part.of(text).strip()]


def sentences_in(text: str, within: Span | None = None) -> list[Span]:
    """The sentences, without their closing marks. A semicolon ends one too."""
    return _parts(text, within or Span(0, len(text)), _SENTENCE_BREAK)


def clauses_in(text: str, within: Span | None = None) -> list[Span]:
    """The clauses, without their closing marks. A label before a colon is one too."""
    return _parts(text, within or Span(0, len(text)), _CLAUSE_BREAK)


def is_a_label(text: str, clause: Span) -> bool:
    return text.startswith((":", "："), clause.end)


def clause_of(text: str, body: Span, words: Span) -> Span:
    """The clause around the words, with its emphasis, and no further than the brackets that they stand in."""
    start, end = words.widened(clauses_in(text, body))
    opening = max(text.rfind(each, start, words.start) for each in "(（")
    closing = re.compile(r"[(（)）]").search(text, words.end, end)
    if opening >= 0 and unpaired(text[opening : words.start]).round_brackets > 0:
        start = opening + 1
    if closing and closing[0] in ")）" and unpaired(text[start : closing.start()]).round_brackets == 0:
        end = closing.start()
    return with_emphasis(text, Span(start, end))
