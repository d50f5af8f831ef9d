"""Facts that repeat or contradict one another. docs/review.md says how the constants were set."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from indexer.models.interface import Floats
from indexer.notes.entry import is_in_cjk
from indexer.store.catalog import document_of
from qmd.memory.review.claims import Claim
from qmd.memory.review.lines import Kind, Line, Pair
from qmd.memory.review.meanings import cosine_rows, highest

_NEIGHBOURS = 3
_TERMS_LOOKED_UP = 3
_LATEST_HOLDERS = 4
_SELF_CONTAINED_TERMS = 3
_USES_OF_A_FIELD = 3
_SHARED_OF_A_REWORDING = 0.6
_SHARED_BESIDE_A_VALUE = 0.5

_ALIKE = 0.5
"""The likeness at which two facts are as likely as not to have one subject."""
_ALIKE_ACROSS_LANGUAGES = 0.4
_FROM_ONE_HEADING = 0.3
"""A vector includes its entry's headings."""
_MOST_BELOW_ALIKE = 0.15
_LIKENESS = 10.0
_SAME_WORDS = 3.0
_SIMILAR_WORDS = 0.5
_ANOTHER_ENDING = -1.0
_WITHOUT_VALUES = -2.5


def clashes(facts: Sequence[Line], vectors: Floats) -> Iterator[Pair]:
    """The first of each pair is the older, or else the one that stands first."""
    labels = Counter(fact.claim.label for fact in facts)
    fields = {label for label, count in labels.items() if label and count >= _USES_OF_A_FIELD}
    for earlier, later in _candidates(facts, vectors):
        first, second = sorted((facts[earlier], facts[later]), key=lambda fact: fact.day)
        if _are_side_by_side(first, second, fields):
            continue
        verdict = _by_words(first.claim, second.claim)
        if verdict is None:
            verdict = _by_meaning(first, second, float(vectors[earlier] @ vectors[later]))
        if verdict:
            yield Pair(verdict[0], first, second, verdict[1])


def _candidates(facts: Sequence[Line], vectors: Floats) -> Iterator[tuple[int, int]]:
    """Each fact with the few before it that are most like it, or that share its rarest terms."""
    counts = Counter(term for fact in facts for term in fact.claim.terms)
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for place, cosines in enumerate(cosine_rows(vectors, vectors)):
        others = set(highest(cosines[:place], _NEIGHBOURS, _ALIKE_ACROSS_LANGUAGES - _MOST_BELOW_ALIKE))
        shared = sorted((counts[term], term) for term in facts[place].claim.terms if counts[term] > 1)
        for _, term in shared[:_TERMS_LOOKED_UP]:
            others.update(holders[term][-_LATEST_HOLDERS:])
            holders[term].append(place)
        for other in sorted(others):
            yield other, place


def _under_one_heading(first: Line, second: Line) -> bool:
    return document_of(first.id) == document_of(second.id) and first.entry.headings == second.entry.headings


def _are_side_by_side(first: Line, second: Line, fields: set[str]) -> bool:
    """They say a like thing of two subjects: two rows of a table, or one field of two records."""
    one = first.claim
    other = second.claim
    if _under_one_heading(first, second):
        return bool(one.label and other.label and one.label != other.label)
    is_terse = max(len(one.terms), len(other.terms)) < _SELF_CONTAINED_TERMS
    if not (is_terse or one.label in fields or other.label in fields or (one.label and one.label == other.label)):
        return False
    return _has_its_own_subject(one, other) and _has_its_own_subject(other, one)


def _has_its_own_subject(claim: Claim, other: Claim) -> bool:
    """Its heading names something that the other does not."""
    return bool(claim.heading_terms - other.heading_terms - other.terms)


def _by_words(first: Claim, second: Claim) -> tuple[Kind, float] | None:
    shared = len(first.terms & second.terms) / len(first.terms | second.terms)
    if shared < _SHARED_BESIDE_A_VALUE - 0.2:
        return None
    if second.retires(first) or first.retires(second):
        return "conflict", _SIMILAR_WORDS
    adds_only = first.terms <= second.terms or second.terms <= first.terms
    if not adds_only or shared < _SHARED_BESIDE_A_VALUE:
        if _differ_in_the_ending(first, second):
            return "conflict", _ANOTHER_ENDING
        return None
    odds = _SAME_WORDS if shared == 1 else _SIMILAR_WORDS
    if _differ_in_value(first, second) or first.is_negated != second.is_negated:
        return "conflict", odds
    if shared >= _SHARED_OF_A_REWORDING:
        return "duplicate", odds
    return None


def _differ_in_value(first: Claim, second: Claim) -> bool:
    return bool(first.values - second.values and second.values - first.values)


def _differ_in_the_ending(first: Claim, second: Claim) -> bool:
    """One subject, and one word in place of another: "Editor: Vim" and "Editor: Helix"."""
    if first.label and first.label == second.label:
        return True
    if len(first.terms - second.terms) != 1 or len(second.terms - first.terms) != 1:
        return False
    return len(first.terms) >= _SELF_CONTAINED_TERMS and first.sequence[:2] == second.sequence[:2]


def _by_meaning(first: Line, second: Line, likeness: float) -> tuple[Kind, float] | None:
    one = first.claim
    other = second.claim
    alike = _ALIKE
    if is_in_cjk(first.entry) != is_in_cjk(second.entry):
        alike = _ALIKE_ACROSS_LANGUAGES
    if _under_one_heading(first, second) or (one.heading_terms & other.heading_terms):
        alike += _FROM_ONE_HEADING
    if likeness < alike - _MOST_BELOW_ALIKE:
        return None
    odds = _LIKENESS * (likeness - alike)
    if _differ_in_value(one, other):
        if one.kinds and other.kinds and one.kinds.isdisjoint(other.kinds):
            odds += _WITHOUT_VALUES
        return "conflict", odds
    if not (one.values and other.values):
        odds += _WITHOUT_VALUES
    if one.is_negated != other.is_negated:
        return "conflict", odds
    return "duplicate", odds
