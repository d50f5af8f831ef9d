"""Whether two entries say the same thing."""

import re
from functools import lru_cache

from indexer.notes.entry import Entry, embedded_text
from indexer.notes.omissions import shown_text
from indexer.text import stopwords
from indexer.text.analysis import is_cjk, units, word_terms

_SELF_CONTAINED_TERMS = 4
_DUPLICATE_LENGTH_SHARE = 0.9
_NEGATIONS = frozenset(
    ("not", "no", "never", "dont", "doesnt", "didnt", "wont", "cant", "isnt", "stop", "without", *"不没别未无非勿停")
)
_PREAMBLE = re.compile(r"^[\s*+-]*(?:\[[^\]]*\d[^\]]*\]|\d\d?:\d\d(?::\d\d)?|\d+\.\s)?")


def content_terms(text: str) -> list[str]:
    """An entry's terms in order, without its stamp and the words that carry nothing."""
    terms: list[str] = []
    for unit in units(_PREAMBLE.sub("", shown_text(text, ""))):
        if is_cjk(unit):
            terms += unit.replace("的", "").replace("了", "")
        elif unit.lower() not in stopwords.ENGLISH:
            terms += word_terms(unit)[0]
    return terms


def is_duplicate(first: list[str], second: list[str]) -> bool:
    """One is the other, in the same order, with at most a few words added that negate or count nothing."""
    shorter, longer = sorted((first, second), key=len)
    if not shorter or len(shorter) < _DUPLICATE_LENGTH_SHARE * len(longer):
        return False
    added = set(longer) - set(shorter)
    if any(term in _NEGATIONS or term.isdigit() for term in added):
        return False
    remaining = iter(longer)  # each test moves it on, so the order must agree too
    return all(term in remaining for term in shorter)


@lru_cache(maxsize=2048)
def entry_terms(entry: Entry) -> list[str]:
    """A short entry, such as "done", takes its meaning from its headings."""
    terms = content_terms(entry.text)
    if len(terms) < _SELF_CONTAINED_TERMS:
        return content_terms(embedded_text(entry))
    return terms
