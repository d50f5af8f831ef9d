"""Whether two entries say the same thing, or speak of the same thing."""

import re
from functools import lru_cache

from indexer.notes.entry import Entry, embedded_text
from indexer.notes.omissions import shown_text
from indexer.text.analysis import is_cjk, units, word_terms
from retrieval.query import stopwords

_SELF_CONTAINED_TERMS = 4
_DUPLICATE_LENGTH_SHARE = 0.9
_LEAST_SHARED_TERMS = 3
_SHARED_OF_THE_SHORTER = 0.6
_SHARED_OF_THE_LONGER = 0.25
_LEAST_AROUND_A_WORD = 2
_TERMS_OF_A_CHINESE_WORD = 3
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


def _common_opening(first: list[str], second: list[str]) -> int:
    count = 0
    for one, other in zip(first, second, strict=False):
        if one != other:
            break
        count += 1
    return count


def place_of_the_one_other_word(first: list[str], second: list[str]) -> int | None:
    """How many terms come before it, if the two are the same but for one word."""
    before = _common_opening(first, second)
    after = _common_opening(first[before:][::-1], second[before:][::-1])
    if before + after < _LEAST_AROUND_A_WORD:
        return None
    for terms in (first, second):
        own = terms[before : len(terms) - after]
        most = 1 if "".join(own).isascii() else _TERMS_OF_A_CHINESE_WORD
        if not 1 <= len(own) <= most:
            return None
    return before


def is_same_subject(first: list[str], second: list[str]) -> bool:
    shorter, longer = sorted((set(first), set(second)), key=len)
    needed = max(
        min(_LEAST_SHARED_TERMS, len(longer)),
        _SHARED_OF_THE_SHORTER * len(shorter),
        _SHARED_OF_THE_LONGER * len(longer),
    )
    return len(shorter & longer) >= needed


@lru_cache(maxsize=2048)
def entry_terms(entry: Entry) -> list[str]:
    """A short entry, such as "done", takes its meaning from its headings."""
    terms = content_terms(entry.text)
    if len(terms) < _SELF_CONTAINED_TERMS:
        return content_terms(embedded_text(entry))
    return terms
