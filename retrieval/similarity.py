"""Whether two entries say the same thing, or speak of the same thing."""

import re
from functools import lru_cache

from indexer.notes.entry import Entry, embedded_text
from indexer.text.analysis import is_cjk, units, word_terms
from retrieval import stopwords

_SELF_CONTAINED = 4
_NEGATIONS = frozenset(
    ("not", "no", "never", "dont", "doesnt", "didnt", "wont", "cant", "isnt", "stop", "without", *"不没别未无非勿停")
)
_PREAMBLE = re.compile(r"^[\s*+-]*(?:\[[^\]]*\d[^\]]*\]|\d\d?:\d\d(?::\d\d)?|\d+\.\s)?")


def content_terms(text: str) -> list[str]:
    """An entry's terms in order, without its stamp and the words that carry nothing."""
    terms: list[str] = []
    for unit in units(_PREAMBLE.sub("", text)):
        if is_cjk(unit):
            terms += unit.replace("的", "").replace("了", "")
        elif unit.lower() not in stopwords.ENGLISH:
            terms += word_terms(unit)[0]
    return terms


def is_duplicate(first: list[str], second: list[str]) -> bool:
    """One is the other, in the same order, with at most a few words added that negate or count nothing."""
    shorter, longer = sorted((first, second), key=len)
    if not shorter or len(shorter) < 0.9 * len(longer):
        return False
    remaining = iter(longer)
    added = set(longer) - set(shorter)
    return all(term in remaining for term in shorter) and not any(
        term in _NEGATIONS or term.isdigit() for term in added
    )


def is_same_subject(first: list[str], second: list[str]) -> bool:
    shared, sizes = len(set(first) & set(second)), sorted((len(set(first)), len(set(second))))
    return shared >= min(3, sizes[1]) and shared >= 0.6 * sizes[0] and shared >= 0.25 * sizes[1]


@lru_cache(maxsize=2048)
def entry_terms(entry: Entry) -> list[str]:
    """A short entry, such as "done", takes its meaning from its headings."""
    terms = content_terms(entry.text)
    return terms if len(terms) >= _SELF_CONTAINED else content_terms(embedded_text(entry))
