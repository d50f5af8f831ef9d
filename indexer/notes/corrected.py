"""The stamp that `memory correct` puts on a fact, such as `[2026-03-05 corrected]`."""

import re
from datetime import date

from indexer.text.token_cost import is_mostly_cjk

_MARK = re.compile(r"\[\d{4}-\d\d-\d\d (?:corrected|更正)\]")
_LONGEST_OPENING = 60


def without_the_mark(words: str) -> str:
    mark = _MARK.match(words)
    return words[mark.end() :].lstrip() if mark else words


def with_the_mark(words: str, day: date) -> str:
    """It takes the place of an earlier one. Any other date is a part of the fact."""
    words = without_the_mark(words)
    label = "更正" if is_mostly_cjk(words) else "corrected"
    return f"[{day} {label}] {words}"


def has_the_mark(text: str) -> bool:
    return _MARK.search(text, 0, _LONGEST_OPENING) is not None
