"""Facts that repeat or contradict one another. docs/evaluation.md says how the constants were set."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from indexer.models.interface import Floats
from qmd.memory.reviewing.claims import Claim
from qmd.memory.reviewing.lines import LEAST_ODDS, Kind, Line, Pair
from qmd.memory.reviewing.meanings import cosine_rows, highest
from qmd.memory.subjects import place_of_the_one_other_word

_NEIGHBOURS = 3
_TERMS_LOOKED_UP = 3
_LATEST_HOLDERS = 4
_SELF_CONTAINED_TERMS = 3
_USES_OF_A_FIELD = 3
_LEAST_SHARED = 0.6
_LEAST_SHARED_WITH_A_DENIAL = 0.33

_ALIKE = 0.55
"""The likeness at which two of `_USUAL_FACTS` are as likely as not to have one subject."""
_USUAL_FACTS = 100
_FOR_MORE_FACTS = 0.04
_ACROSS_LANGUAGES = -0.08
_FROM_THE_HEADINGS = 0.3
"""A vector includes its entry's headings."""
_LEAST_LIKENESS = 0.3

# Log-odds.
_LIKENESS = 20.0
_MOST_BY_MEANING = 2.0
_SAME_WORDS = 3.0
_SIMILAR_WORDS = 0.5
_ANOTHER_WORD = -1.0
_ANOTHER_VALUE = -1.0
_NO_NUMBER_IN_COMMON = -2.0
_EACH_FURTHER_VALUE = -2.5
_UNDER_OTHER_SUBJECTS = -2.0


class _Verdict(NamedTuple):
    kind: Kind
    odds: float


def clashes(facts: Sequence[Line], vectors: Floats) -> Iterator[Pair]:
    """The first of each pair is the older, or else the one that stands first."""
    labels = Counter(fact.claim.label for fact in facts)
    fields = {label for label, count in labels.items() if label and count >= _USES_OF_A_FIELD}
    # The more facts there are, the more are alike by chance.
    alike = _ALIKE + _FOR_MORE_FACTS * math.log(len(facts) / _USUAL_FACTS)
    for earlier, later in _candidates(facts, vectors):
        first, second = sorted((facts[earlier], facts[later]), key=lambda fact: fact.day)
        verdict = _by_words(first.claim, second.claim)
        if verdict is None:
            verdict = _by_meaning(first, second, float(vectors[earlier] @ vectors[later]) - alike)
        if verdict is None or _are_side_by_side(first, second, fields):
            continue
        odds = verdict.odds + _EACH_FURTHER_VALUE * max(first.claim.values_unlike(second.claim) - 1, 0)
        if _have_other_subjects(first, second):
            odds += _UNDER_OTHER_SUBJECTS
        yield Pair(verdict.kind, first, second, odds)


def _candidates(facts: Sequence[Line], vectors: Floats) -> Iterator[tuple[int, int]]:
    """Each fact with the few before it that are most like it, or that share its rarest terms."""
    counts = Counter(term for fact in facts for term in fact.claim.terms)
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for place, cosines in enumerate(cosine_rows(vectors, vectors)):
        others = set(highest(cosines[:place], _NEIGHBOURS, _LEAST_LIKENESS))
        shared = sorted((counts[term], term) for term in facts[place].claim.terms if counts[term] > 1)
        for _, term in shared[:_TERMS_LOOKED_UP]:
            others.update(holders[term][-_LATEST_HOLDERS:])
            holders[term].append(place)
        for other in sorted(others):
            yield other, place


def _are_side_by_side(first: Line, second: Line, fields: set[str]) -> bool:
    """They say a like thing of two subjects, as two rows of a table do, or one field of two records."""
    one = first.claim
    other = second.claim
    swapped_at = place_of_the_one_other_word(one.sequence, other.sequence)
    if swapped_at == 0 or (swapped_at and one.values_unlike(other)):
        return True
    if first.section == second.section:
        is_a_list = one.label in fields and one.terms != other.terms
        return is_a_list or bool(one.label and other.label and one.label != other.label)
    is_terse = max(len(one.terms), len(other.terms)) < _SELF_CONTAINED_TERMS
    is_a_field = one.label in fields or other.label in fields or (one.label != "" and one.label == other.label)
    return (is_terse or is_a_field) and _have_other_subjects(first, second)


def _have_other_subjects(first: Line, second: Line) -> bool:
    """The headings of each name something that the other does not."""
    only_of_the_first = first.claim.subject_terms - second.claim.subject_terms - second.claim.terms
    only_of_the_second = second.claim.subject_terms - first.claim.subject_terms - first.claim.terms
    return bool(only_of_the_first and only_of_the_second)


def _by_words(first: Claim, second: Claim) -> _Verdict | None:
    if first.label and first.label == second.label and first.terms != second.terms:
        if first.terms < second.terms or second.terms < first.terms:
            return _Verdict(_kind_of_clash(first, second), _SIMILAR_WORDS)
        return _Verdict("conflict", _ANOTHER_WORD)
    shared = len(first.terms & second.terms)
    shorter, longer = sorted((len(first.terms), len(second.terms)))
    if shared == longer:
        return _Verdict(_kind_of_clash(first, second), _SAME_WORDS)
    if shared == shorter and shared >= _LEAST_SHARED * longer:
        return _Verdict(_kind_of_clash(first, second), _SIMILAR_WORDS)
    is_a_denial = first.is_negated != second.is_negated and shared >= _LEAST_SHARED_WITH_A_DENIAL * longer
    if shared == shorter > 1 and is_a_denial:
        return _Verdict("conflict", _ANOTHER_WORD)
    if shared < max(_LEAST_SHARED * shorter - 1, _SELF_CONTAINED_TERMS - 1):
        return None
    if 2 * shared >= longer and (second.retires(first) or first.retires(second)):
        return _Verdict("conflict", _SIMILAR_WORDS)
    if place_of_the_one_other_word(first.sequence, second.sequence):
        return _Verdict("conflict", _ANOTHER_WORD)
    return None


def _kind_of_clash(first: Claim, second: Claim) -> Kind:
    if first.values_unlike(second) or first.is_negated != second.is_negated:
        return "conflict"
    return "duplicate"


def _by_meaning(first: Line, second: Line, margin: float) -> _Verdict | None:
    """`margin` is how much more alike they are than two facts of one subject need be."""
    one = first.claim
    other = second.claim
    if first.in_cjk != second.in_cjk:
        margin -= _ACROSS_LANGUAGES
    if first.section == second.section and not (one.values and other.values):
        return None
    if one.heading_terms & other.heading_terms:
        margin -= _FROM_THE_HEADINGS
    odds = min(_LIKENESS * margin, _MOST_BY_MEANING)
    if one.values_unlike(other):
        if one.kinds and other.kinds and first.in_cjk == second.in_cjk and one.kinds.isdisjoint(other.kinds):
            return None
        odds += _ANOTHER_VALUE
    elif all(map(str.isalpha, one.values & other.values)):
        odds += _NO_NUMBER_IN_COMMON
    if odds < LEAST_ODDS:
        return None
    return _Verdict(_kind_of_clash(one, other), odds)
