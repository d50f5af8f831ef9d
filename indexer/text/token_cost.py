"""The token estimate that budgets and entry sizes use."""

import math
import re
from bisect import bisect_right

CITATION_TOKENS = 8
CHARS_IN_A_TOKEN = 4
_WIDE = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]+")


def count_tokens(text: str) -> int:
    """One token for a CJK character, one for every four others."""
    narrow = len(text) if text.isascii() else len(_WIDE.sub("", text))
    wide = len(text) - narrow
    return wide + math.ceil(narrow / CHARS_IN_A_TOKEN)


def fitting_length(text: str, tokens: int) -> int:
    """The length of the longest prefix of `text` that costs at most `tokens`."""
    lengths = range(1, min(len(text), CHARS_IN_A_TOKEN * tokens) + 1)
    return bisect_right(lengths, tokens, key=lambda length: count_tokens(text[:length]))
