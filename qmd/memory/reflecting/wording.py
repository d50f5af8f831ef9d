"""Comparing what two events speak of, and quoting one."""

import re
from itertools import pairwise

from indexer.notes.entry import CUT
from indexer.text import stopwords
from indexer.text.analysis import is_cjk, units, word_terms
from indexer.text.token_cost import fitting_length

_FILLER = re.compile(
    r"\b(?:users?|still|same|another|once|twice|second|third|time|keeps?|today|yesterday|hit|got|gets?)\b"
    r"|用户|再次|还是|仍然|依然|同样|今天|昨天|反复|遇到|出现|第.次|[又的了]",
    re.IGNORECASE,
)
USER_NAMES = ("user", "用户")


def telling_terms(text: str) -> frozenset[str]:
    """Stems and, since single Chinese characters are shared by chance, pairs of them."""
    terms: set[str] = set()
    for unit in units(_FILLER.sub(" ", text)):
        if is_cjk(unit):
            terms.update(first + second for first, second in pairwise(unit))
        elif unit.lower() not in stopwords.ENGLISH:
            terms.update(word_terms(unit)[0])
    return frozenset(terms)


def share_found(wanted: frozenset[str], terms: frozenset[str]) -> float:
    return len(wanted & terms) / max(len(wanted), 1)


def shortened(text: str, tokens: int) -> str:
    """On one line."""
    line = " ".join(text.split())
    length = fitting_length(line, tokens)
    if length == len(line):
        return line
    return line[:length].rstrip() + CUT
