"""Finding the unlabelled repeats of a secret in its text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from indexer.support.ranges import Range

_SHORTEST = 3
_SHORTEST_INSIDE_A_WORD = 8
_JOINED_BEFORE = re.compile(r"(?:[A-Za-z\d]|\d[-:/.,])\Z", re.ASCII)
_JOINED_AFTER = re.compile(r"[A-Za-z\d]|(?<=\d)[-:/.,]\d", re.ASCII)


def repeats(text: str, secrets: Sequence[Range]) -> Iterator[Range]:
    """Values are looked up by their first characters, so that thousands of them cost one pass over the text."""
    lines = (line.strip() for start, end in secrets for line in text[start:end].split("\n"))
    known = {line for line in lines if len(line) >= _SHORTEST}
    if not known:
        return
    lengths = defaultdict(set)
    for value in known:
        lengths[value[:_SHORTEST]].add(len(value))
    first, second = (re.escape("".join(sorted({value[place] for value in known}))) for place in (0, 1))
    opening = re.compile(f"[{first}](?=[{second}])")
    position = 0
    for next_secret, after_it in [*secrets, (len(text), len(text))]:
        while found := opening.search(text, position, next_secret):
            start = found.start()
            values = (text[start : start + length] for length in lengths.get(text[start : start + _SHORTEST], ()))
            value = max(
                (each for each in values if each in known and _is_whole(text, start, each)), key=len, default=""
            )
            position = start + (len(value) or 1)
            if value:
                yield start, position
        position = max(position, after_it)


def _is_whole(text: str, start: int, value: str) -> bool:
    """False if the value is only part of a longer word or number, as 2026 is of a date."""
    if not value.isascii() or (len(value) >= _SHORTEST_INSIDE_A_WORD and not value.isalpha() and not value.isdigit()):
        return True
    before = text[max(start - 2, 0) : start]
    if not value[0].isdigit():
        before = before[-1:]
    return not (_JOINED_BEFORE.search(before) or _JOINED_AFTER.match(text, start + len(value)))
