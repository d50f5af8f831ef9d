"""The token estimate that budgets and entry sizes use."""

import math
import re

CITATION_TOKENS = 8
CHARS_IN_A_TOKEN = 4
# Compiling one pattern for all wide characters takes a twentieth of a search, so most go by their block of 256.
_WIDE_BLOCKS = bytes([0x30, *range(0x34, 0xA0), *range(0xAC, 0xD8), 0xF9, 0xFA, 0xFF])
_NARROW_IN_THOSE_BLOCKS = re.compile(r"[\ud7b0-\ud7ff\ufff0-\uffff]")


def _count_wide(text: str) -> int:
    if text.isascii():
        return 0
    blocks = text.encode("utf-16-be", "surrogatepass")[::2]
    other_blocks = blocks.translate(None, _WIDE_BLOCKS)
    return len(blocks) - len(other_blocks) - len(_NARROW_IN_THOSE_BLOCKS.findall(text))


def count_tokens(text: str) -> int:
    """One token for a CJK character, one for every four others."""
    wide = _count_wide(text)
    return wide + math.ceil((len(text) - wide) / CHARS_IN_A_TOKEN)


def is_mostly_cjk(text: str) -> bool:
    """Whether CJK gives over a third of the tokens, so that a few English names leave a sentence Chinese."""
    wide = _count_wide(text)
    return wide * CHARS_IN_A_TOKEN * 2 > len(text) - wide


def fitting_length(text: str, tokens: int) -> int:
    """The length of the longest prefix of `text` that costs at most `tokens`."""
    from bisect import bisect_right

    lengths = range(1, min(len(text), CHARS_IN_A_TOKEN * tokens) + 1)
    return bisect_right(lengths, tokens, key=lambda length: count_tokens(text[:length]))


def shortened(text: str, tokens: int) -> str:
    """The text on one line, within `tokens`. If it had to be cut, it ends in `…`."""
    line = " ".join(text.split())
    return line if count_tokens(line) <= tokens else line[: fitting_length(line, tokens - 1)].rstrip() + "…"
