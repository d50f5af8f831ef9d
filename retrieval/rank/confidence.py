"""Whether the memory answers a question at all. docs/retrieval.md says how the constants were set."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from indexer.notes.entry import is_in_cjk
from indexer.text.analysis import is_cjk
from indexer.text.token_cost import is_mostly_cjk
from retrieval.candidates.pool import Evidence
from retrieval.hits import Hit
from retrieval.query import stopwords
from retrieval.similarity import content_terms

Level = Literal["high", "medium", "low"]

HOPELESS = 0.06
"""Below this, nothing is returned."""
DOUBTFUL = 0.5
"""Below this, the confidence is low and the budget shrinks."""
_SURE = 0.75


class Margins(NamedTuple):
    """How far each model's best score lies above its `Model.answering_score`. None where that is not known."""

    cosine: float | None
    logit: float | None


class _Fit(NamedTuple):
    """The log-odds are the reranker's margin, if there is one, plus this weighted sum."""

    words: float
    cosine: float = 0.0
    base: float = 0.0


_BOTH_MODELS = _Fit(words=3.5, cosine=60)
_RERANKER_ALONE = _Fit(words=6, base=2.5)
_EMBEDDER_ALONE = _Fit(words=2, cosine=70, base=-1.2)
# With these two, nothing can be ruled out.
_UNKNOWN_EMBEDDER = _Fit(words=2)
_KEYWORDS_ALONE = _Fit(words=8, base=-1.5)

_LOWEST_ODDS = -30
_FULL_CREDIT_MATCH = 0.5
_WHOLE_MATCH = 0.55
_FAIR = 0.7

# The log-odds that a question on a subject of the memory is also answered by it.
_LOGIT = 0.25
_COSINE = 20.0
_UNKNOWN_SHARE = -3.5
_OTHER_LANGUAGE = 1.5
_FOR_EACH_WORD = 0.7
_BASE = -2.8
_FEWEST_WORDS = 3
_MOST_WORDS = 7
_WORTH_A_GUESS = 0.1
_HITS_READ = 3
_STRAY_MATCH = 0.15
_PLAUSIBLE_LOGIT = -3.0


def _likelihood(odds: float) -> float:
    return 1 / (1 + math.exp(-max(odds, _LOWEST_ODDS)))


def level_of(confidence: float) -> Level:
    if confidence < DOUBTFUL:
        return "low"
    return "medium" if confidence < _SURE else "high"


def of_the_subject(evidence: Evidence, margins: Margins, *, is_in_other_language: bool = False) -> float:
    """From 0 to 1, that the memory speaks of the question's subject."""
    fit = _fit_for(evidence, margins)
    words = min(evidence.match / _FULL_CREDIT_MATCH, 1.0)
    odds = fit.words * words + fit.cosine * (margins.cosine or 0.0) + fit.base + (margins.logit or 0.0)
    odds += _OTHER_LANGUAGE * is_in_other_language  # where no word can match
    if evidence.match >= _WHOLE_MATCH:
        # An entry that holds the very words is wanted, whatever the models make of an identifier.
        return max(_likelihood(odds), _FAIR)
    return _likelihood(odds)


def _fit_for(evidence: Evidence, margins: Margins) -> _Fit:
    if margins.cosine is not None and margins.logit is not None:
        return _BOTH_MODELS
    if margins.logit is not None:
        return _RERANKER_ALONE
    if margins.cosine is not None:
        return _EMBEDDER_ALONE
    if evidence.vector is not None:
        return _UNKNOWN_EMBEDDER
    return _KEYWORDS_ALONE


def of_an_answer(evidence: Evidence, margins: Margins, hits: list[Hit], unknown_terms: Sequence[str]) -> float:
    """From 0 to 1. A memory may know much of the boiler, and still not its make."""
    asked = evidence.question.text
    is_in_other_language = _is_answered_in_another_language(evidence, margins, hits[0])
    unknown_share = 0.0 if is_in_other_language else words_in(" ".join(unknown_terms)) / max(words_in(asked), 1)
    knows_the_subject = of_the_subject(evidence, margins, is_in_other_language=is_in_other_language)
    ceiling = min(knows_the_subject, _FAIR if unknown_share else 1.0)
    if margins.cosine is None or margins.logit is None:
        return ceiling
    odds = (
        _BASE
        + _LOGIT * margins.logit
        + _COSINE * margins.cosine
        + _UNKNOWN_SHARE * min(unknown_share, 1.0)
        + _OTHER_LANGUAGE * is_in_other_language
        # No one line answers all of a long question, so the reranker scores its answers lower.
        + _FOR_EACH_WORD * min(max(words_in(asked), _FEWEST_WORDS), _MOST_WORDS)
    )
    floor = _FAIR if not unknown_terms and _holds_every_term(evidence, hits) else _WORTH_A_GUESS
    return min(max(_likelihood(odds), floor), ceiling)


def _is_answered_in_another_language(evidence: Evidence, margins: Margins, best: Hit) -> bool:
    """Then it means nothing that the question's words are unknown. A weak hit may be in that language by chance."""
    if is_in_cjk(best.entry) == is_mostly_cjk(evidence.question.text):
        return False
    return evidence.match < _STRAY_MATCH or margins.logit is None or margins.logit > _PLAUSIBLE_LOGIT


def words_in(text: str) -> float:
    """Those that tell of its subject. A Chinese word has about two characters."""
    for word in stopwords.CHINESE:
        text = text.replace(word, " ")
    return sum(0.5 if is_cjk(term) else 1 for term in content_terms(text))


def _holds_every_term(evidence: Evidence, hits: list[Hit]) -> bool:
    """As the hit for a name or a few keywords does, which the reranker does not take for a question."""
    every_term = 2 ** len(evidence.terms) - 1
    masks = (evidence.masks.get(hit.id, 0) | evidence.heading_masks.get(hit.id, 0) for hit in hits[:_HITS_READ])
    return evidence.match >= _WHOLE_MATCH and every_term in masks
