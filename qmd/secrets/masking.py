"""The one place where secrets are masked on their way out."""

import re
from pathlib import Path
from typing import Any

from indexer.support.cache import SizedCache

MASK = "•"
LONG_TEXT = 200_000
"""From this many bytes on, `update` records where a note's secrets stand."""
_MOST_BYTES_IN_A_CHARACTER = 4
_OPENING_MARKUP = r"(?:title:)?[\W\d]*+"

_MASKED: SizedCache[str, str] = SizedCache(4_000_000)


class Masker:
    """Masks secrets. Give it the whole note: a label, or an earlier mention, may be all that marks a secret.

    Masking keeps a text's length and line breaks, so line numbers and offsets hold.
    """

    def __init__(self, *, enabled: bool) -> None:
        self.enabled = enabled
        self.masked = 0
        self.records: Path | None = None

    def recorded(self, digest: str) -> list[tuple[int, int]] | None:
        from qmd.secrets.records import Records

        return Records(self.records).read(digest) if self.records else None

    def _masked(self, text: str) -> str:
        if not self.enabled or not text:
            return text
        masked = _MASKED.get(text)
        if masked is None:
            from indexer.support.digests import sha256_hex
            from qmd.secret_patterns import find_secrets

            may_be_long = len(text) * _MOST_BYTES_IN_A_CHARACTER >= LONG_TEXT
            secrets = self.recorded(sha256_hex(text)) if may_be_long else None
            pieces = []
            position = 0
            for start, end in find_secrets(text) if secrets is None else secrets:
                pieces += [text[position:start], "\n".join(MASK * len(line) for line in text[start:end].split("\n"))]
                position = end
            masked = "".join([*pieces, text[position:]]) if pieces else text
            _MASKED.add(text, masked, len(text))
        return masked

    def finds_secrets(self, text: str) -> bool:
        return self._masked(text) != text

    def mask(self, text: str) -> str:
        return self.mask_part(text, 0, len(text))

    def mask_part(self, whole: str, start: int, end: int) -> str:
        """A slice of the text, as it is once the whole is masked."""
        part = self._masked(whole)[start:end]
        self.masked += part != whole[start:end]
        return part

    def mask_passage(self, passage: str, whole: str) -> str:
        """Masks a passage as it is masked in `whole`. One that is not in `whole` is masked alone."""
        start = whole.find(passage)
        return self.mask_part(whole, start, start + len(passage)) if start >= 0 else self.mask(passage)

    def mask_quote(self, quote: str, whole: str, end: int | None = None) -> str:
        """Masks words such as a heading as they are masked where they last stand in `whole` before `end`.

        Their line may have more between them. Words that are not there are masked alone.
        """
        words = quote.split()
        if not self.enabled or not words:
            return quote
        starts = _word_starts(words, whole, len(whole) if end is None else end)
        if not starts:
            return self.mask(quote)
        line = self.mask_part(whole, starts[0], starts[-1] + len(words[-1]))
        offsets = [start - starts[0] for start in starts]
        masked = (line[offset : offset + len(word)] for offset, word in zip(offsets, words, strict=True))
        return re.sub(r"\S+", lambda _: next(masked), quote)

    def mask_all(self, value: Any) -> Any:
        """Masks every string in a JSON value."""
        if isinstance(value, str):
            return self.mask(value)
        if isinstance(value, dict):
            return {key: self.mask_all(item) for key, item in value.items()}
        return [self.mask_all(item) for item in value] if isinstance(value, list | tuple) else value


def _word_starts(words: list[str], text: str, end: int) -> list[int]:
    """Where each word starts, on the last line that they open, or else the last that holds them. Empty if none does."""
    longest = max(words, key=len)
    elsewhere: list[int] = []
    found = text.rfind(longest, 0, end)
    while found >= 0:
        line_start = text.rfind("\n", 0, found) + 1
        line_end = text.find("\n", found, end)
        starts = _word_starts_in_line(words, text, line_start, end if line_end < 0 else line_end)
        if starts and re.fullmatch(_OPENING_MARKUP, text[line_start : starts[0]]):
            return starts
        elsewhere = elsewhere or starts
        found = text.rfind(longest, 0, line_start)
    return elsewhere


def _word_starts_in_line(words: list[str], text: str, position: int, end: int) -> list[int]:
    starts = []
    for word in words:
        start = text.find(word, position, end)
        if start < 0:
            return []
        starts.append(start)
        position = start + len(word)
    return starts
