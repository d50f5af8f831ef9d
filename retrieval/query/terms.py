"""The keyword terms of a question, and their weights. A plain word has a weight of 1."""

from typing import NamedTuple

from indexer.text import stopwords
from indexer.text.analysis import WORD_MARK, is_cjk, is_unspaced, units, word_terms

GUESS_WEIGHT = 0.5
"""The weight of a word that is searched for in place of one that no note holds."""
_CJK_WEIGHT = 0.5  # each character counts alone, in two pairs and in a word
_FRAMING_WEIGHT = 0.1
_DATE_WEIGHT = 0.25
_LONGEST_CJK_WORD = 4


class Weighed(NamedTuple):
    subject: dict[str, float]
    framing: dict[str, float]
    """Terms such as "what" and 什么, which say little about the subject."""


def weigh(text: str) -> Weighed:
    weighed = Weighed({}, {})
    for unit in units(text):
        if is_cjk(unit):
            _weigh_cjk_run(unit, weighed)
        else:
            _weigh_word(unit, weighed)
    return weighed


def _weigh_word(word: str, weighed: Weighed) -> None:
    is_acronym = word.isupper() and len(word) > 1
    is_framing = word.lower().replace("'", "") in stopwords.ENGLISH and not is_acronym
    group = weighed.framing if is_framing else weighed.subject
    parts, wholes = word_terms(word)
    if wholes and is_unspaced(word):
        parts = ()  # a letter of an alphabet stands in every note, so only pairs tell
    group.update(dict.fromkeys(parts + wholes, 1.0))


def _weigh_cjk_run(run: str, weighed: Weighed) -> None:
    """Each character and pair is a term, and each longer piece may be a dictionary word."""
    blanked = blank_chinese_stopwords(run)
    for length in range(1, _LONGEST_CJK_WORD + 1):
        for start in range(len(run) - length + 1):
            piece = run[start : start + length]
            without_stopwords = blanked[start : start + length]
            if length <= 2:
                group = weighed.subject if without_stopwords == piece else weighed.framing
                group[piece] = _CJK_WEIGHT
            if length >= 2 and without_stopwords.strip():
                weighed.subject[WORD_MARK + piece] = _CJK_WEIGHT


def _scaled(terms: dict[str, float], factor: float) -> dict[str, float]:
    return {term: weight * factor for term, weight in terms.items()}


def keyword_terms(weighed: Weighed, date_words: dict[str, float]) -> dict[str, float]:
    if not weighed.subject:
        return weighed.framing | date_words
    framing_pairs = {term: weight for term, weight in weighed.framing.items() if len(term) == 2 and is_cjk(term)}
    return _scaled(framing_pairs, _FRAMING_WEIGHT) | _scaled(date_words, _DATE_WEIGHT) | weighed.subject


def blank_chinese_stopwords(text: str) -> str:
    """Replaces each character of a stop word with a space, so that the rest keeps its place."""
    for word in stopwords.CHINESE:
        text = text.replace(word, " " * len(word))
    return text
