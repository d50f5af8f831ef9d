"""The mark that `memory correct` puts on a fact, such as `[2026-03-05 corrected]`, and the one that it removes."""

import re
from datetime import date

from indexer.dates.patterns import ISO_DAY
from indexer.text.token_cost import is_mostly_cjk

MARK = re.compile(rf"\[{ISO_DAY} (?:corrected|更正)\](?!\()")
_OPENING = re.compile(rf"(?P<edge>(?:[ \t>]*\|)?[ \t]*)(?P<mark>(?:{MARK.pattern}\s*)*)(?P<rest>.*)", re.DOTALL)
"""A table row has the mark in its first cell."""
_LONGEST_OPENING = 60
UNVERIFIED = re.compile(r"待验证\s*[(（]([^)）]{8,30})[)）]")
"""The mark of a fact that is still to be verified, with its date."""


def without_the_mark(words: str) -> str:
    return _OPENING.sub(r"\g<edge>\g<rest>", words, count=1)


def with_the_mark(words: str, day: date) -> str:
    """The new mark replaces an earlier one. Any other date is a part of the fact, and stays."""
    label = "更正" if is_mostly_cjk(without_the_mark(words)) else "corrected"
    return _OPENING.sub(rf"\g<edge>[{day} {label}] \g<rest>", words, count=1)


def with_the_mark_of(earlier: str, words: str) -> str:
    """Carry the mark of a row over to the row that is written in its place."""
    mark = _OPENING.sub(r"\g<mark>", earlier, count=1)
    return _OPENING.sub(rf"\g<edge>{mark}\g<rest>", words, count=1)


def has_the_mark(text: str) -> bool:
    return MARK.search(text, 0, _LONGEST_OPENING) is not None
