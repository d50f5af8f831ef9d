"""The features that need no first ranking. Each gives every candidate a value of about 0 to 1."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cache, cached_property, lru_cache

from indexer.notes.entry import shown_tokens
from indexer.store.catalog import document_of
from indexer.text import stopwords
from indexer.text.analysis import analyse
from indexer.text.token_cost import count_tokens
from retrieval.candidates.evidence import Evidence, Match
from retrieval.query.small_talk import is_wrapping
from retrieval.rank.weights import TUNED

Column = list[float]

FUSION_K = 60
_HIGH_SIMILARITY = 4.0
_VAGUE_SPAN_DAYS = 100
_LABEL = re.compile(r"([^:：\n]{1,30})[:：]")


class Candidates:
    """The evidence, with what several features derive from it."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.question = evidence.question
        self.ids = [each.id for each in evidence.candidates]
        self.entries = [each.entry for each in evidence.candidates]
        self.notes = list(map(document_of, self.ids))
        self.zeros = [0.0] * len(self.ids)
        self._columns: dict[Feature, Column] = {}

    def __getitem__(self, feature: "Feature") -> Column:
        if feature not in self._columns:
            self._columns[feature] = feature(self)
        return self._columns[feature]

    def trust_in(self, match: Match) -> float:
        """Stray matches must not bury a hit in other words, or in another language."""
        return min(match.strength / TUNED.convincing_match, 1.0) if self.evidence.similarities else 1.0

    @cached_property
    def trust(self) -> float:
        return sum(map(self.trust_in, self.evidence.matches)) / max(len(self.evidence.matches), 1)

    @cached_property
    def story(self) -> float:
        """From 0 to 1. A long question, most of all one that names a time, asks what many entries tell between them.

        No one of those is much like the question, so the models' scores count less.
        """
        length = min(math.log(max(count_tokens(self.question.text) / TUNED.short_question_tokens, 1)), 1.0)
        return length if self.question.spans else length / 2

    @cached_property
    def tokens(self) -> list[int]:
        return list(map(shown_tokens, self.entries))

    def by_wording(self, values: Callable[[Match], Iterable[float]]) -> list[Column]:
        """Each as far as its wording's matches are trusted."""
        trusted = ((match, self.trust_in(match)) for match in self.evidence.matches)
        return [[trust * value for value in values(match)] for match, trust in trusted] or [self.zeros]

    def terms_held(self, match: Match) -> list[int]:
        """By each entry and its headings."""
        return list(map(match.terms_of, self.ids))

    @cached_property
    def shares_held(self) -> list[Column]:
        return self.by_wording(lambda match: map(idf_share(match), self.terms_held(match)))

    def bm25(self, step: int = 0) -> list[Column]:
        """Of the entry this many places on."""
        return self.by_wording(lambda match: [match.scores.get(each + step, 0.0) for each in self.ids])

    def similarity(self, step: int = 0) -> Column:
        scores = self.evidence.mean_similarity
        return [scores.get(each + step, 0.0) / _HIGH_SIMILARITY for each in self.ids]

    def asks(self, pattern: str) -> bool:
        return re.search(pattern, self.question.text.lower()) is not None


Feature = Callable[[Candidates], Column]
FEATURES: dict[str, Feature] = {}


def feature(function: Feature) -> Feature:
    FEATURES[function.__name__] = function
    return function


def mean(columns: Sequence[Column]) -> Column:
    return columns[0] if len(columns) == 1 else [sum(row) / len(columns) for row in zip(*columns, strict=True)]


def scaled(column: Iterable[float], factor: float) -> Column:
    return [factor * value for value in column]


def product(first: Iterable[float], second: Iterable[float]) -> Column:
    return [one * other for one, other in zip(first, second, strict=True)]


def _as_shares(column: Column) -> Column:
    """Of the best, which makes memories of all sizes comparable."""
    best = max(column, default=0.0)
    return scaled(column, 1 / best) if best > 0 else column


def _gain_of_the_best(columns: Sequence[Column]) -> Column:
    return [max(row) - row[0] for row in zip(*columns, strict=True)]


def idf_share(match: Match) -> Callable[[int], float]:
    """For a mask of terms, their share of the wording's IDF."""
    whole = sum(match.idfs.values()) or 1.0

    @cache
    def share(mask: int) -> float:
        return sum(idf for bit, idf in enumerate(match.idfs.values()) if mask >> bit & 1) / whole

    return share


def is_question(text: str) -> bool:
    return text.rstrip(" \"'”」)）*").endswith(("?", "？"))


@feature
def keyword(candidates: Candidates) -> Column:
    return mean(candidates.bm25())


@feature
def keyword_neighbours(candidates: Candidates) -> Column:
    return mean([mean(candidates.bm25(step)) for step in (-2, -1, 1, 2)])


@feature
def coverage(candidates: Candidates) -> Column:
    """How much of the question the entry, its headings and its neighbours hold between them."""

    def of_a_wording(match: Match) -> Column:
        share = idf_share(match)
        totals = []
        for entry_id in candidates.ids:
            seen = match.heading_masks.get(entry_id, 0)
            total = share(seen)
            for step, nearness in TUNED.nearness:
                if new := match.masks.get(entry_id + step, 0) & ~seen:
                    seen |= new
                    total += nearness * share(new)
            totals.append(total)
        return _as_shares(totals)

    return mean(candidates.by_wording(of_a_wording))


def own_coverage(candidates: Candidates) -> Column:
    """Without the neighbours."""
    return _as_shares(mean(candidates.shares_held))


@feature
def note_coverage(candidates: Candidates) -> Column:
    """How much of the question the candidates of the entry's note hold between them."""

    def of_a_wording(match: Match) -> Iterable[float]:
        held = dict.fromkeys(candidates.notes, 0)
        for note, mask in zip(candidates.notes, candidates.terms_held(match), strict=True):
            held[note] |= mask
        return map(idf_share(match), map(held.__getitem__, candidates.notes))

    return mean(candidates.by_wording(of_a_wording))


@feature
def also_agreement(candidates: Candidates) -> Column:
    """Coverage again, since it tells more when it is the mean of several wordings."""
    return scaled(candidates[coverage], len(candidates.evidence.matches) > 1)


@feature
def also_keyword(candidates: Candidates) -> Column:
    """How much better the entry matches another wording than the question."""
    return _gain_of_the_best(candidates.bm25())


@feature
def also_coverage(candidates: Candidates) -> Column:
    return _gain_of_the_best(candidates.shares_held)


def coverage_of_parts(candidates: Candidates) -> list[Column]:
    """For each part of a question that has several, how much of it each entry holds."""
    columns = []
    for match in candidates.evidence.matches[:1]:
        share = idf_share(match)
        held = candidates.terms_held(match)
        for terms in candidates.question.parts:
            wanted = sum(1 << bit for bit, term in enumerate(match.idfs) if term in terms)
            columns.append(_as_shares([share(mask & wanted) for mask in held]))
    return columns


@feature
def part(candidates: Candidates) -> Column:
    """How much better the entry covers one part of the question than the whole."""
    parts = coverage_of_parts(candidates)
    if not parts:
        return candidates.zeros
    match = candidates.evidence.matches[0]
    whole = _as_shares(list(map(idf_share(match), candidates.terms_held(match))))
    return scaled(_gain_of_the_best([whole, *parts]), candidates.trust)


@lru_cache(maxsize=4096)
def _terms_of_a_label(text: str) -> tuple[str, ...]:
    terms = analyse(text)
    return tuple(term for term in terms.sequence + terms.compounds if len(term) > 1)


@feature
def label(candidates: Candidates) -> Column:
    """The question names what the entry opens with, before a colon: its speaker, sender or field."""
    terms = candidates.question.terms.keys()
    labels = (_LABEL.match(entry.text) for entry in candidates.entries)
    return [
        candidates.trust if found and not terms.isdisjoint(_terms_of_a_label(found[1])) else 0.0 for found in labels
    ]


@feature
def answers_a_match(candidates: Candidates) -> Column:
    """The entry before is a question, and matches."""
    before = (candidates.evidence.entries.get(each - 1) for each in candidates.ids)
    return product(mean(candidates.bm25(-1)), [bool(entry and is_question(entry.text)) for entry in before])


def _own_similarity(candidates: Candidates) -> Column:
    """An entry that has no vector yet is credited as its keywords suggest."""
    scores = candidates.similarity()
    best = max(scores, default=0.0)
    embedded = candidates.evidence.mean_similarity
    rows = zip(candidates.ids, scores, candidates[keyword], strict=True)
    return [score if entry_id in embedded else best * matched for entry_id, score, matched in rows]


def _share_of_similarity(candidates: Candidates) -> Column:
    """Below the mean counts as nothing: in a memory of two entries, one always is."""
    return _as_shares([max(score, 0.0) for score in candidates[_own_similarity]])


@feature
def vector(candidates: Candidates) -> Column:
    return scaled(candidates[_share_of_similarity], 1 - candidates.story)


def on_the_subject(candidates: Candidates) -> Column:
    """By words or by meaning, as a share of the best."""
    return list(map(max, candidates[coverage], candidates[_share_of_similarity]))


@feature
def vector_alone(candidates: Candidates) -> Column:
    """Similarity again, as far as the keywords know nothing."""
    return scaled(candidates[_own_similarity], 1 - candidates.trust)


@feature
def vector_neighbours(candidates: Candidates) -> Column:
    return mean([[max(value, 0.0) for value in candidates.similarity(step)] for step in (-1, 1)])


@feature
def vector_section(candidates: Candidates) -> Column:
    """The best similarity under the entry's heading."""
    sections = [
        (note, entry.headings, entry.day) for note, entry in zip(candidates.notes, candidates.entries, strict=True)
    ]
    best = dict(sorted(zip(sections, candidates[_own_similarity], strict=True), key=lambda pair: pair[1]))
    return [best[section] for section in sections]


@feature
def story_length(candidates: Candidates) -> Column:
    return scaled(map(math.log1p, candidates.tokens), candidates.story)


def _date(candidates: Candidates) -> Column:
    """Closeness to a day that the question names. People write of a thing for days before and after it."""

    @cache
    def closeness(day: date) -> float:
        values = [0.0]
        for span in candidates.question.spans:
            off = max((span.first - day).days, (day - span.last).days, 0) / TUNED.date_days
            values.append(math.exp(-off) * (TUNED.vague_period if span.days >= _VAGUE_SPAN_DAYS else 1))
        return max(values)

    return [closeness(entry.day) if entry.day else 0.0 for entry in candidates.entries]


FEATURES["date"] = _date


@feature
def substance(candidates: Candidates) -> Column:
    """A fragment says less than a sentence."""
    return [
        math.log1p(min(tokens, TUNED.sentence_tokens)) - math.log1p(TUNED.sentence_tokens)
        for tokens in candidates.tokens
    ]


@feature
def cut(candidates: Candidates) -> Column:
    """The entry is only a piece of a long line."""
    return [float(entry.cut_before or entry.cut_after) for entry in candidates.entries]


@feature
def bold(candidates: Candidates) -> Column:
    return [float("**" in entry.text) for entry in candidates.entries]


@feature
def opens_a_section(candidates: Candidates) -> Column:
    return [float("#" in entry.lead) for entry in candidates.entries]


@feature
def number(candidates: Candidates) -> Column:
    return [float(re.search(r"\d", entry.text) is not None) for entry in candidates.entries]


@feature
def reason(candidates: Candidates) -> Column:
    """The question asks why, and the entry or its heading gives a cause."""
    if not candidates.asks(stopwords.ASKING_WHY):
        return candidates.zeros
    texts = (f"{entry.headings[-20:]} {entry.text}".lower() for entry in candidates.entries)
    return [float(re.search(stopwords.GIVING_A_REASON, text) is not None) for text in texts]


@feature
def time_told(candidates: Candidates) -> Column:
    """The question asks when, and the entry says so."""
    if not candidates.question.asks_when:
        return candidates.zeros
    return [float(re.search(stopwords.TELLING_WHEN, entry.text.lower()) is not None) for entry in candidates.entries]


@feature
def only_asks(candidates: Candidates) -> Column:
    """The entry ends in a question."""
    return [float(is_question(entry.text)) for entry in candidates.entries]


@feature
def memory(candidates: Candidates) -> Column:
    """Counts against a file that is not memory."""
    return [-float(note in candidates.evidence.other_files) for note in candidates.notes]


@feature
def note_length(candidates: Candidates) -> Column:
    return [math.log(max(candidates.evidence.documents[note].entry_count, 1)) for note in candidates.notes]


@feature
def status_line(candidates: Candidates) -> Column:
    return [float(each.shape in candidates.evidence.repeats) for each in candidates.evidence.candidates]


@feature
def chatter(candidates: Candidates) -> Column:
    return [float(is_wrapping(entry.text)) for entry in candidates.entries]


def list_ranks(scores: dict[int, float]) -> dict[int, int]:
    return {entry_id: rank for rank, entry_id in enumerate(sorted(scores, key=scores.__getitem__, reverse=True), 1)}


@feature
def rank_fusion(candidates: Candidates) -> Column:
    """Reciprocal rank fusion, as a baseline."""
    evidence = candidates.evidence
    lists = list(map(list_ranks, [*(match.scores for match in evidence.matches), *evidence.similarities]))
    return mean([[FUSION_K / (FUSION_K + ranks.get(each, math.inf)) for each in candidates.ids] for ranks in lists])
